"""From Docs to the rows of a data frame."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import ConnormError
from ..linking.finding import read, register_extensions
from ..mentions import select_spans
from ..pipeline.loading import find_normalizer
from ..terminology import Terminology
from ..util.options import as_list
from .records import (
    COLUMN_TYPES,
    Record,
    by_concept,
    check_attrs,
    context_cells,
    mention_record,
    with_unlinked,
)


def to_rows(
    docs: Doc | Iterable[Doc | tuple[Doc, Any]],
    nlp: Language | None = None,
    *,
    spans_key: str | None = None,
    attrs: str | Sequence[str] = (),
) -> list[dict[str, Any]]:
    """A flat dict for each mention and concept, as `pandas.DataFrame` and `polars.DataFrame` take.

    docs: Docs, or pairs of a Doc and its ID, as `nlp.pipe(as_tuples=True)` gives them. A Doc
        without an ID is named by its position.
    nlp (Language): The pipeline, whose normalizer then says where the spans are.
    spans_key (str): Read this span group, and not `doc.ents`. By default it is where the links are.
    attrs (list[str]): Further span attributes.
    """
    register_extensions()
    names = as_list(attrs or None)
    normalizer = find_normalizer(nlp) if nlp else None
    terminology = normalizer.terminology if normalizer else None
    rows = []
    for position, item in enumerate([docs] if isinstance(docs, Doc | str) else docs):
        doc, note = item if isinstance(item, tuple) and len(item) == 2 else (item, position)
        if not isinstance(doc, Doc):
            raise ConnormError(
                f"Item {position} is a {type(doc).__name__}, not a Doc. Give nlp.pipe(texts)."
            )
        check_attrs(names)
        text, key = doc.text, spans_key or (normalizer.spans_key if normalizer else _linked(doc))
        for span in with_unlinked(doc, select_spans(doc, key, None)):
            mention = mention_record(span, text, None, names)
            rows += [{"note": note, **row} for row in _concept_rows(mention, terminology)]
    # polars takes a column's type from its first rows, so a gap among numbers is not None.
    for title in COLUMN_TYPES:
        if any(isinstance(row.get(title), float) for row in rows):
            for row in rows:
                row[title] = math.nan if row.get(title) is None else row[title]
    return rows


def _linked(doc: Doc) -> str | None:
    """The key of the span group that has the links, or None for the entities."""
    groups = {None: doc.ents, **doc.spans}
    linked = [key for key, spans in groups.items() if any(read(s, "cuis") for s in spans)]
    if len(linked) > 1 and None not in linked:
        raise ConnormError(f"The span groups {linked} have links. Name one with spans_key.")
    # The entities may be only a few of a group's spans.
    whole = [key for key in linked if all(read(s, "cuis") is not None for s in groups[key])]
    return max(whole, key=lambda key: len(groups[key]), default=next(iter(linked), None))


def _concept_rows(mention: Record, terminology: Terminology | None) -> Iterator[Record]:
    names = {candidate["cui"]: candidate["name"] for candidate in mention["candidates"]}
    place = {key: mention[key] for key in ("start", "end", "text", "label")}
    for cui, own in by_concept(mention):
        cells = context_cells(own) if "status" in own else {}
        cells |= {k: "" for k, cell in cells.items() if cell is None and k not in COLUMN_TYPES}
        name = terminology[cui].name if terminology and cui in terminology else names.get(cui, "")
        link = {"concept_id": cui, "concept_name": name, "score": mention["score"]}
        yield place | link | cells | mention["attrs"]
