"""Linking a Spark DataFrame. docs/spark.md says how the pipeline reaches the executors."""

import os.path
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from .errors import ConnormError
from .io.files import files_in
from .jobs.linking import batches, link_batch, prepare
from .jobs.note import Note
from .jobs.records import Record, attr_cells, mention_records, term_record
from .jobs.term_status import term_status
from .linking.finding import CONTEXT, LINK, PLACE, schema_of
from .pipeline.loading import find_normalizer, has_assertion, load_pipeline, set_assertion
from .util.extras import require
from .util.options import as_list

__all__ = ["link"]

_PLACE, _LINK, _ASSERTION = map(schema_of, (PLACE, LINK, CONTEXT))
_ROWS_PER_STEP = 256
_TEXT = "text"
_NOT_IN_ARROW = ("YearMonthIntervalType", "CalendarIntervalType")


def link(
    frame: Any,
    pipeline: str | Path,
    *,
    column: str = "text",
    terms: bool = False,
    attrs: str | Sequence[str] = (),
    assertion: bool | None = None,
) -> Any:
    """A DataFrame with a row for each mention, and one of nulls for a note that has none.

    frame (DataFrame): Its other columns are repeated on each row.
    pipeline (str): An installed pipeline, or a folder on the executors or in `spark.archives`.
    column (str): The strings to link.
    terms (bool): Each string is one mention, not a note. The column then stays.
    attrs (list[str]): Further span attributes, which become columns of strings.
    assertion (bool): False leaves out the flags' columns. They are null if the pipeline has no
        concept_assertion, and True then adds one.
    """
    types = require("pyspark.sql.types", "spark", "Spark")
    if not isinstance(pipeline, str | Path):
        raise ConnormError("Give the pipeline's folder or package name. Save it with nlp.to_disk.")
    if column not in frame.columns:
        raise ConnormError(f"There is no column {column!r}. The columns: {frame.columns}.")
    if frame.columns.count(column) > 1:
        raise ConnormError(f"Several columns are named {column!r}. Rename all but one.")
    if not isinstance(frame.schema[column].dataType, types.StringType | types.NullType):
        raise ConnormError(f"The column {column!r} must hold strings. Cast it.")
    attrs = as_list(attrs or None)
    if clashing := sorted({*_PLACE, *_LINK, "mention", "error"}.intersection(attrs)):
        raise ConnormError(
            f"The result has a column {clashing[0]!r} already. Leave it out of attrs."
        )
    if terms and attrs:
        raise ConnormError("attrs is for notes. A term has no sentence around it.")
    kept = [name for name in frame.columns if terms or name != column]
    fields = {**_LINK} if terms else _PLACE | _LINK | dict.fromkeys([*attrs, "error"], "string")
    titles = ["mention" if field == "text" else field for field in fields]
    while not {name.lower() for name in kept}.isdisjoint(titles):
        titles = [f"linked_{title}" for title in titles]
    assessed = {"status": _ASSERTION["status"]} if terms else _ASSERTION
    for field, kind in () if assertion is False else assessed.items():
        if field not in fields:
            # Only this column gives way, so that the others are named as without the assertion.
            title, taken = field, {name.lower() for name in (*kept, *titles)}
            while title in taken:
                title = f"linked_{title}"
            fields[field] = kind
            titles.append(title)
    places = str(pipeline), os.path.abspath(pipeline)
    job = partial(_link_batches, places, terms, assertion, list(attrs))
    return _with_new_columns(frame, column, terms, fields, job).toDF(*kept, *titles)


def _with_new_columns(
    frame: Any, column: str, keeps_text: bool, fields: dict[str, str], job: Callable[..., Any]
) -> Any:
    """The frame's columns travel under their numbers, since a join may have repeated a name."""
    from pyspark.sql.functions import col, lit

    names = [_TEXT if name == column else f"_{at}" for at, name in enumerate(frame.columns)]
    frame = frame.toDF(*names)
    kinds = {field.name: field.dataType for field in frame.schema}
    as_text = [name for name, kind in kinds.items() if type(kind).__name__ in _NOT_IN_ARROW]
    frame = frame.withColumns({name: col(name).cast("string") for name in as_text})
    kept = [name for name in names if keeps_text or name != _TEXT]
    added = [lit(None).cast(kind).alias(f"new_{at}") for at, kind in enumerate(fields.values())]
    schema = frame.select(*kept, *added).schema
    new = dict(zip(fields, schema.fields[len(kept) :], strict=True))
    linked = frame.mapInArrow(partial(job, kept, new), schema)
    return linked.withColumns({name: col(name).cast(kinds[name]) for name in as_text})


def _link_batches(
    places: tuple[str, str],
    terms: bool,
    assertion: bool | None,
    attrs: list[str],
    kept: list[str],
    fields: dict[str, Any],
    arrow_batches: Iterator[Any],
) -> Iterator[Any]:
    import pyarrow
    from pyspark.sql.pandas.types import to_arrow_type

    kinds = {key: to_arrow_type(field.dataType) for key, field in fields.items()}
    titles = [*kept, *(field.name for field in fields.values())]
    source = _locate(*places)
    nlp = _load(source, _stamp(source), assertion)
    prepare(nlp, attrs, needs_mentions=not terms)
    for whole in arrow_batches:
        for start in range(0, whole.num_rows, _ROWS_PER_STEP):
            batch = whole.slice(start, _ROWS_PER_STEP)
            texts = [text or "" for text in batch[_TEXT].to_pylist()]
            rows = list(_term_rows(nlp, texts) if terms else _note_rows(nlp, texts, attrs))
            positions = pyarrow.array([position for position, _ in rows])
            columns = [batch[name].take(positions) for name in kept]
            columns += [pyarrow.array([r.get(key) for _, r in rows], kinds[key]) for key in kinds]
            yield pyarrow.RecordBatch.from_arrays(columns, titles)


def _term_rows(nlp: Language, texts: list[str]) -> Iterator[tuple[int, Record]]:
    normalizer = find_normalizer(nlp)
    for position, found in enumerate(normalizer.normalize(texts)):
        text = texts[position]
        record = term_record(found, normalizer.terminology) if text.strip() else {}
        if record and has_assertion(nlp):
            record["status"] = term_status(nlp, text, found)
        yield position, record


def _note_rows(nlp: Language, texts: list[str], attrs: list[str]) -> Iterator[tuple[int, Record]]:
    for batch in batches(Note(position, text) for position, text in enumerate(texts)):
        for record in link_batch(nlp, batch, partial(mention_records, attrs=attrs)):
            for mention in record["mentions"]:
                yield record["id"], mention | attr_cells(mention)
            if not record["mentions"]:
                yield record["id"], {"error": record["error"]}


def _locate(name: str, on_driver: str) -> str:
    from pyspark import SparkFiles

    return next(filter(os.path.isdir, [SparkFiles.get(name), name, on_driver]), name)


def _stamp(source: str) -> str:
    """What changes when a pipeline's folder does. An installed package has none."""
    files = files_in(Path(source)) if os.path.isdir(source) else ()
    return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@lru_cache(maxsize=2)
def _load(source: str, stamp: str, assertion: bool | None) -> Language:
    """Spark reuses a Python worker for many tasks, so each worker loads a pipeline once."""
    nlp = load_pipeline(source)
    set_assertion(nlp, assertion)
    return nlp
