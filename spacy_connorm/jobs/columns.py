"""Linking a table's column of terms."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from spacy.util import minibatch

from ..errors import ConnormError
from ..pipeline import ConceptNormalizer
from ..progress import progress
from ..ranking import Link
from ..sheets import Sheet, header_key, open_sheet
from ..terminology import Terminology

_ROWS_PER_BATCH = 1000
_RUNNERS_UP = 3


def open_terms(path: Path, column: str | None, encoding: str | None) -> tuple[Sheet, int]:
    """A table and the index of its terms. With no column named, the table must have only one."""
    if column is None:
        sheet = open_sheet(path, any, encoding=encoding)
        if len([title for title in sheet.header if title.strip()]) != 1:
            raise ConnormError(f"{path}: name the column of terms with --column.")
        return sheet, 0
    sheet = open_sheet(path, lambda keys: header_key(column) in keys, encoding=encoding)
    if not sheet.header:
        raise ConnormError(f"{path} has no column {column!r} in a header. Check its spelling.")
    return sheet, sheet.column(column)


def linked_rows(
    normalizer: ConceptNormalizer, sheet: Sheet, column: int, xref_sources: Sequence[str]
) -> Iterator[list[str | float]]:
    """The header and each row in its order, with the link's columns after their own."""
    terminology = normalizer.terminology
    _check_sources(terminology, xref_sources)
    width = max(len(cells) for _, cells in chain([(0, sheet.header)], sheet.rows()))
    titles = ["concept_id", "concept_name", "concept_types", *xref_sources]
    titles += ["score", "runners_up", "terminology"]
    while not set(titles).isdisjoint(sheet.header):
        titles = [f"linked_{title}" for title in titles]
    yield [*_padded(sheet.header, width), *titles]
    for batch in minibatch(progress(sheet.rows(keep_all=True), "Linking", "rows"), _ROWS_PER_BATCH):
        links = normalizer.normalize([cells[column] for _, cells in batch])
        for (_, cells), link in zip(batch, links, strict=True):
            added = _link_cells(link, terminology, xref_sources)
            yield [*_padded(cells, width), *(added if cells[column].strip() else [""] * len(added))]


def _padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]


def _link_cells(link: Link, terminology: Terminology, sources: Sequence[str]) -> list[str | float]:
    concepts = [terminology[cui] for cui in link.cuis]
    xrefs = [xref.partition(":") for concept in concepts for xref in concept.xrefs]
    others = [candidate for candidate in link.candidates if candidate["cui"] not in link.cuis]
    return [
        "|".join(link.cuis),
        "|".join(concept.name for concept in concepts),
        "|".join(dict.fromkeys(name for concept in concepts for name in concept.types)),
        *("|".join(c for s, _, c in xrefs if s.lower() == source.lower()) for source in sources),
        link.score,
        " | ".join(f"{c['cui']} {c['name']} ({c['score']:.2f})" for c in others[:_RUNNERS_UP]),
        " ".join(filter(None, [terminology.name, terminology.version])),
    ]


def _check_sources(terminology: Terminology, sources: Sequence[str]) -> None:
    """A misspelt source would give an empty column that looks like a result."""
    wanted, present = {source.lower() for source in sources}, set()
    for xref in terminology.xrefs if wanted else ():
        present.add(source := xref.partition(":")[0])
        wanted.discard(source.lower())
        if not wanted:
            return
    if wanted:
        raise ConnormError(
            f"{terminology.name} has no xrefs to {min(wanted).upper()}. It has: "
            f"{', '.join(sorted(present)[:40]) or 'none'}."
        )
