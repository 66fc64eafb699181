"""The review sheet: the mentions most worth a person's time, and that person's corrections."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..errors import ConnormError
from ..mentions import NIL
from ..pipeline import ConceptNormalizer
from ..sheets import check_id, open_sheet
from ..terminology import Terminology
from ..terminology.folding import fold
from .records import Record, mention_records

_LETTERS = ("A", "B", "C", "D", "E")
_HEADER = ["mention", "count", "example", "linked", "score", "correction", *_LETTERS]
_CONTEXT_TOKENS = 8
_AGREED = frozenset(["ok", "yes", "y", "correct"])
_NO_CONCEPT = frozenset(["nil", "none", "cui-less", "cuiless"])
# Between the IDs and the name in a cell. With a name beside it, no spreadsheet rounds an ID.
_PARTING = " || "


def with_examples(doc: Doc, normalizer: ConceptNormalizer) -> list[Record]:
    """Records whose text has the document's abbreviations expanded, as a correction's must."""
    spans, records = normalizer.spans(doc), mention_records(doc, normalizer)
    for span, mention, record in zip(spans, normalizer.mentions(doc, spans), records, strict=True):
        before = doc[max(0, span.start - _CONTEXT_TOKENS) : span.start]
        example = f"{before} [{span}] {doc[span.end : span.end + _CONTEXT_TOKENS]}"
        record.update(text=mention.text, example=" ".join(example.split()))
    return records


@dataclass(slots=True)
class _Doubt:
    """A distinct mention: how often it is expected to be wrong, and its least certain use."""

    expected_errors: float
    count: int
    score: float
    cells: tuple[str, ...]


def review_rows(mentions: Iterable[Record], limit: int) -> Iterator[list[Any]]:
    """The header, and then the mentions by the sum of their doubt."""
    doubts: dict[str, _Doubt] = {}
    for mention in mentions:
        if key := fold(mention["text"]):
            doubt = doubts.setdefault(key, _Doubt(0, 0, 1, ()))
            doubt.expected_errors += 1 - mention["score"]
            doubt.count += 1
            if mention["score"] < doubt.score:
                doubt.score, doubt.cells = mention["score"], _cells(mention)
    yield _HEADER
    for doubt in heapq.nlargest(limit, doubts.values(), key=lambda doubt: doubt.expected_errors):
        if doubt.cells:
            text, example, linked, *candidates = doubt.cells
            yield [text, doubt.count, example, linked, round(doubt.score, 2), "", *candidates]


def _cells(mention: Record) -> tuple[str, ...]:
    linked = f"{'|'.join(mention['cuis'])}{_PARTING}{mention['name']}" if mention["cuis"] else NIL
    candidates = [
        f"{c['cui']}{_PARTING}{c['name']} ({c['score']:.2f})" for c in mention["candidates"]
    ]
    candidates += [""] * (len(_LETTERS) - len(candidates))
    return mention["text"], mention.get("example", ""), linked, *candidates


def read_corrections(
    path: Path, terminology: Terminology, encoding: str | None
) -> dict[str, tuple[str, ...]]:
    """Each corrected mention's IDs. A row with no correction is left as it is."""
    sheet = open_sheet(path, {"mention", "correction"}.issubset, encoding=encoding)
    if not sheet.header:
        raise ConnormError(f"{path} has no header with the columns mention and correction.")
    text_at, correction_at = sheet.column("mention"), sheet.column("correction")
    titles = [title.strip().lower() for title in sheet.header]
    found: dict[str, tuple[int, str, tuple[str, ...]]] = {}
    for number, cells in sheet.rows():
        if not cells[correction_at].strip():
            continue
        # A CSV has an apostrophe before what a spreadsheet would run as a formula.
        text = cells[text_at].strip().removeprefix("'")
        try:
            if not (key := fold(text)):
                raise ConnormError("the mention has no letters or digits.")
            ids = _parse(cells[correction_at], dict(zip(titles, cells, strict=False)), terminology)
            first, _, earlier = found.setdefault(key, (number, text, ids))
            if set(earlier) != set(ids):
                raise ConnormError(f"its mention has another correction in row {first}.")
        except ConnormError as error:
            raise sheet.error(number, error) from None
    if not found:
        raise ConnormError(f"{path} has no correction. Fill in that column, and save the sheet.")
    return {text: ids for _, text, ids in found.values()}


def _parse(cell: str, row: dict[str, str], terminology: Terminology) -> tuple[str, ...]:
    """IDs, candidates' letters, "ok" or "NIL"; or a candidate's cell, pasted."""
    written, pasted, _ = check_id(cell).partition(_PARTING)
    # IDs may hold commas, so those part a list only if the whole is no ID.
    if "|" not in written and written not in terminology:
        written = written.replace(",", "|").replace(";", "|")
    ids: list[str] = []
    for part in filter(None, map(str.strip, written.split("|"))):
        ids += [part] if pasted else _chosen(part, row, terminology)
    if not ids or (NIL in ids and len(set(ids)) > 1):
        raise ConnormError("the correction must be either concepts or NIL.")
    if unknown := [cui for cui in ids if cui != NIL and cui not in terminology]:
        # What is no ID may be a remark about the patient, so it is not shown.
        raise ConnormError(
            f"{'one part of ' * (len(ids) > len(unknown))}the correction is no ID of "
            f"{terminology.name}. Write an ID, a candidate's letter, ok or NIL."
        )
    return tuple(dict.fromkeys(terminology[cui].id for cui in ids if cui != NIL))


def _chosen(part: str, row: dict[str, str], terminology: Terminology) -> list[str]:
    word = part.lower()
    column = "linked" if word in _AGREED else word if part.upper() in _LETTERS else None
    if not column and word not in _NO_CONCEPT:
        return [part]
    if part in terminology:
        raise ConnormError(
            f"{part!r} is both an ID and a choice. Paste the candidate's cell, or write the ID and "
            f"its name with{_PARTING}between them."
        )
    if column and not row.get(column, "").strip():
        raise ConnormError(f"the correction {part!r} points to an empty or missing column.")
    return row[column].removeprefix("'").partition(_PARTING)[0].split("|") if column else [NIL]
