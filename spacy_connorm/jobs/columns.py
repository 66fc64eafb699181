"""Linking a table's column of terms."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.util import minibatch

from ..errors import ConnormError
from ..io.sheets import Sheet, header_key, open_sheet, write_sheet
from ..linking.result import Link
from ..pipeline import ConceptNormalizer
from ..pipeline.loading import find_normalizer, has_assertion
from ..terminology import Terminology
from ..util.progress import progress
from .records import Record, edition, term_record
from .term_status import term_status
from .xrefs import check_sources, codes_in

_ROWS_PER_BATCH = 1000
_RUNNERS_UP = 3


def open_terms(path: Path, column: str | None, encoding: str | None) -> tuple[Sheet, int]:
    """A table and the index of its terms. With no column named, the table must have only one."""
    if column is None:
        sheet = open_sheet(path, any, encoding=encoding)
        titled = [index for index, title in enumerate(sheet.header) if title.strip()]
        if len(titled) != 1:
            raise ConnormError(f"{path}: name the column of terms with --column.")
        return sheet, titled[0]
    sheet = open_sheet(path, lambda keys: header_key(column) in keys, encoding=encoding)
    if not sheet.header:
        raise ConnormError(f"{path} has no column {column!r} in a header. Check its spelling.")
    return sheet, sheet.column(column)


def column_mentions(normalizer: ConceptNormalizer, sheet: Sheet, column: int) -> Iterator[Record]:
    """Each row's term as the record of a mention."""
    terms = (" ".join(cells[column].split()) for _, cells in sheet.rows())
    for texts in minibatch(terms, _ROWS_PER_BATCH):
        for text, link in zip(texts, normalizer.normalize(texts), strict=True):
            yield term_record(link, normalizer.terminology) | {"text": text}


def write_linked(
    output: Path | None,
    nlp: Language,
    sheet: Sheet,
    columns: Sequence[int],
    xref_sources: Sequence[str],
) -> None:
    """Write the header and each row in its order, with the link's columns after their own.

    columns: That of the terms, and then any that add to them, such as a test's unit.
    """
    normalizer, has_status = find_normalizer(nlp), has_assertion(nlp)
    check_sources(normalizer.terminology, xref_sources)
    # A workbook's rows may be wider than its header. This pass also meets a bad row before linking.
    width = max(len(cells) for _, cells in chain([(0, sheet.header)], sheet.rows()))
    titles = ["concept_id", "concept_name", "concept_types", *xref_sources]
    titles = _unused([*titles, "score", "runners_up", "terminology"], sheet.header)
    numbers = {titles[-3]: "float64"}
    # Many tables have a status of their own, for which only this column gives way.
    titles += _unused(["status"] * has_status, sheet.header)

    def rows() -> Iterator[Sequence[str | float]]:
        yield [*_padded(sheet.header, width), *titles]
        given = progress(sheet.rows(keep_all=True), "Linking", "rows")
        for batch in minibatch((cells for _, cells in given), _ROWS_PER_BATCH):
            links = normalizer.normalize([_term(cells, columns) for cells in batch])
            by_term = {cells[columns[0]]: link for cells, link in zip(batch, links, strict=True)}
            statuses = {t: [term_status(nlp, t, link)] for t, link in by_term.items() if has_status}
            for cells, link in zip(batch, links, strict=True):
                added = _link_cells(link, normalizer.terminology, xref_sources)
                added += statuses.get(cells[columns[0]], [])
                shown = added if _term(cells, columns) else [""] * len(added)
                yield [*_padded(cells, width), *shown]

    write_sheet(output, rows(), sheet.delimiter or ",", numbers)


def _unused(titles: list[str], header: list[str]) -> list[str]:
    while not set(titles).isdisjoint(header):
        titles = [f"linked_{title}" for title in titles]
    return titles


def _term(cells: list[str], columns: Sequence[int]) -> str:
    parts = [cells[column].strip() for column in columns]
    return ", ".join(filter(None, parts)) if parts[0] else ""


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]


def _link_cells(link: Link, terminology: Terminology, sources: Sequence[str]) -> list[str | float]:
    concepts = [terminology[cui] for cui in link.cuis]
    others = [candidate for candidate in link.candidates if candidate["cui"] not in link.cuis]
    return [
        "|".join(link.cuis),
        "|".join(concept.name for concept in concepts),
        "|".join(dict.fromkeys(name for concept in concepts for name in concept.types)),
        *("|".join(codes_in(source, link.cuis, terminology)) for source in sources),
        link.score,
        " | ".join(f"{c['cui']} {c['name']} ({c['score']:.2f})" for c in others[:_RUNNERS_UP]),
        edition(terminology),
    ]
