"""The review sheet: the mentions most worth a person's time, and that person's corrections."""

import datetime
import heapq
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, Span

from ..errors import ConnormError
from ..io.sheets import Sheet, check_id, header_key, open_sheets
from ..io.sheets.cells import FAILED_FORMULA
from ..io.sheets.reading import QUOTING_ADVICE
from ..lang import ENGLISH
from ..matching.mentions import NIL
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from .records import Record, mention_records

_LETTERS = ("A", "B", "C", "D", "E")
# Whoever fills in the sheet has seldom seen the command or its manual.
_HOW_TO = "Under correction write: ok / a letter / an ID / no mention"
_HEADER = ["mention", "count", "example", "linked", "score", "correction", *_LETTERS, _HOW_TO]
_CONTEXT_TOKENS = 8
_AGREED = frozenset(["ok", "yes", "y", "correct"])
_NO_CONCEPT = frozenset(["nil", "none", "cui-less", "cuiless", "no mention", "not a mention"])
# Between the IDs and the name in a cell. With a name beside it, no spreadsheet rounds an ID.
_PARTING = " || "
_SCORE = re.compile(r" \([01]\.\d\d\)$")
_MORE_AFTER_SCORE = re.compile(r"\(\d\.\d\d\)\s*[,;|+]\s*\S")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_AS_TEXT = "Paste the candidate's cell, or format the column as text and type the ID again."


def with_examples(doc: Doc, normalizer: ConceptNormalizer) -> list[Record]:
    """Records whose text is all that the link rests on, as a correction's must be.

    The document's abbreviations are expanded, and a label that gave the body part comes first.
    """
    spans, records = normalizer.spans(doc), mention_records(doc, normalizer)
    text = doc.text
    for span, mention, record in zip(spans, normalizer.mentions(doc, spans), records, strict=True):
        before = doc[max(0, span.start - _CONTEXT_TOKENS) : span.start]
        example = f"{before} [{span}] {doc[span.end : span.end + _CONTEXT_TOKENS]}"
        words = ": ".join(filter(None, [_label(span, text), mention.text]))
        record.update(text=words, example=" ".join(example.split()))
    return records


def _label(span: Span, text: str) -> str:
    pieces = {tuple(piece) for finding in span._.findings or () for piece in finding["pieces"]}
    return " ".join(text[start:end] for start, end in sorted(pieces) if end <= span.start_char)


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
        if key := ENGLISH.fold(mention["text"]):
            doubt = doubts.setdefault(key, _Doubt(0, 0, 1, ()))
            doubt.expected_errors += 1 - mention["score"]
            doubt.count += 1
            if mention["score"] < doubt.score:
                doubt.score, doubt.cells = mention["score"], _cells(mention)
    yield _HEADER
    for doubt in heapq.nlargest(limit, doubts.values(), key=lambda doubt: doubt.expected_errors):
        if doubt.cells:
            text, example, linked, *candidates = doubt.cells
            yield [text, doubt.count, example, linked, round(doubt.score, 2), "", *candidates, ""]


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
    opened = open_sheets(path, {"mention", "correction"}.issubset, encoding=encoding)
    sheets = {tab: sheet for tab, sheet in opened.items() if sheet.header}
    if not sheets:
        raise ConnormError(
            f"{path} has no header with the columns mention and correction. If it was sorted with "
            "the rows, move it back to the top."
        )
    found: dict[str, tuple[str, str, tuple[str, ...]]] = {}
    for tab, sheet in sheets.items():
        of_tab = f" of the sheet {tab!r}" if len(sheets) > 1 else ""
        for number, cells in _corrected_rows(sheet, terminology):
            try:
                text, ids = _correction(sheet, cells, terminology)
                first, _, earlier = found.setdefault(
                    ENGLISH.fold(text), (f"{number}{of_tab}", text, ids)
                )
                if set(earlier) != set(ids):
                    raise ConnormError(f"its mention has another correction in row {first}.")
            except ConnormError as error:
                raise sheet.error(number, f"{error}{of_tab and f' (Sheet {tab!r})'}") from None
    if not found:
        raise ConnormError(f"{path} has no correction. Fill in that column, and save the sheet.")
    return {text: ids for _, text, ids in found.values()}


def _corrected_rows(sheet: Sheet, terminology: Terminology) -> Iterator[tuple[int, list[str]]]:
    """Also those above the header, which a spreadsheet may have sorted in among them."""
    _, at = sheet.column("mention"), sheet.column("correction")

    def is_no_title(cells: list[str]) -> bool:
        try:
            return bool(_correction(sheet, cells, terminology))
        except ConnormError:
            return any(_PARTING in cell or cell == NIL for cell in cells)

    above = ((n, cells + [""] * (len(sheet.header) - len(cells))) for n, cells in sheet.rows_above)
    links = [place for place, title in enumerate(sheet.header) if header_key(title) == "linked"]
    for number, cells in chain((row for row in above if is_no_title(row[1])), sheet.rows()):
        if cells[at].strip():
            yield number, cells
        elif len(links) == 1 and _is_typed_over(cells[links[0]].strip()):
            raise sheet.error(number, "linked was changed. Move that to the column correction.")


def _is_typed_over(linked: str) -> bool:
    """A link is NIL, or IDs and a name. Only a candidate's cell ends in a score."""
    return linked not in ("", NIL) and (_PARTING not in linked or bool(_SCORE.search(linked)))


def _correction(
    sheet: Sheet, cells: list[str], terminology: Terminology
) -> tuple[str, tuple[str, ...]]:
    mention, at = cells[sheet.column("mention")], sheet.column("correction")
    is_date = isinstance(getattr(mention, "value", None), datetime.date | datetime.time)
    if is_date or FAILED_FORMULA.fullmatch(mention):
        raise ConnormError("a spreadsheet took the mention for a date or formula. Type it as text.")
    # A CSV has an apostrophe before what a spreadsheet would run as a formula.
    text = mention.strip().removeprefix("'")
    if not ENGLISH.fold(text):
        raise ConnormError("the mention has no letters or digits.")
    row: dict[str, list[str]] = {}
    for title, cell in zip(sheet.header, cells, strict=False):
        row.setdefault(header_key(title), []).append(cell)
    # A comma typed into a CSV moves the rest of the correction under the first candidate.
    is_pushed = sheet.delimiter and len(cells) > len(sheet.header) and "A" in sheet.header[at + 1 :]
    if is_pushed and (pushed := row["a"][0]).strip() and _PARTING not in pushed:
        raise ConnormError(f"the row has more cells than the header. {QUOTING_ADVICE}")
    return text, _parse(cells[at], row, terminology)


def _parse(cell: str, row: dict[str, list[str]], terminology: Terminology) -> tuple[str, ...]:
    """IDs, candidates' letters, "ok", "no mention" or "NIL"; or candidates' cells, pasted."""
    try:
        lines = check_id(cell).removeprefix("'").splitlines()
    except ConnormError:
        # That message shows the cell, and a date in it may be the patient's.
        raise ConnormError(
            "A spreadsheet has turned the correction into a date, a rounded number or an error. "
            f"{_AS_TEXT}"
        ) from None
    _check_zeros(cell, terminology)
    ids: list[str] = []
    for line in lines:
        written, pasted, name = line.partition(_PARTING)
        if _PARTING in name or _MORE_AFTER_SCORE.search(name):
            raise ConnormError(
                "more follows a pasted cell. For several concepts, write as in A, C."
            )
        # IDs may hold commas, so those part a list only if the whole is no ID.
        if "|" not in written and _as_listed(written.strip(), terminology) not in terminology:
            written = written.replace(",", "|").replace(";", "|")
        for part in filter(None, map(str.strip, written.split("|"))):
            chosen = [part] if pasted else _chosen(part, row, terminology)
            ids += [_as_listed(cui.strip(), terminology) for cui in chosen]
    if not ids or (NIL in ids and len(set(ids)) > 1):
        raise ConnormError("the correction must be either concepts or NIL.")
    if unknown := [cui for cui in ids if cui != NIL and cui not in terminology]:
        # What is no ID may be a remark about the patient, so it is not shown.
        raise ConnormError(
            f"{'one part of ' * (len(ids) > len(unknown))}the correction is no ID of "
            f"{terminology.name}. Write an ID, a candidate's letter, ok, no mention or NIL."
        )
    return tuple(dict.fromkeys(terminology[cui].id for cui in ids if cui != NIL))


def _as_listed(cui: str, terminology: Terminology) -> str:
    """An ID that was typed in another case, unless several concepts fit."""
    if cui == NIL or cui in terminology:
        return cui
    cases = (cui.upper(), cui.lower(), cui.capitalize())
    fitting = {found for case in cases if (found := terminology.resolve(case))}
    return fitting.pop() if len(fitting) == 1 else cui


def _check_zeros(cell: str, terminology: Terminology) -> None:
    """To a spreadsheet, 038.10 and 38.1 are one number."""
    text = cell.strip()
    # Of a CSV's cell nothing shows that it was a number, so there an ID is taken as it stands.
    if not _NUMBER.fullmatch(text) or (text in terminology and not hasattr(cell, "value")):
        return
    stem = text if "." in text else f"{text}."
    endings = [text, f"{stem}0", f"{stem}00"]
    padded = {terminology.resolve("0" * zeros + end) for zeros in range(8) for end in endings}
    if padded - {None, terminology.resolve(text)}:
        raise ConnormError(f"a spreadsheet may have dropped zeros from the ID. {_AS_TEXT}")


def _chosen(part: str, row: dict[str, list[str]], terminology: Terminology) -> list[str]:
    word = " ".join(part.lower().split())
    column = "linked" if word in _AGREED else word if part.upper() in _LETTERS else None
    if not column and word not in _NO_CONCEPT:
        return [part]
    if part in terminology:
        raise ConnormError(
            f"{part!r} is both an ID and a choice. Paste the candidate's cell, or write the ID and "
            f"its name with{_PARTING}between them."
        )
    if not column:
        return [NIL]
    cell, *others = row.get(column, [""])
    if others:
        raise ConnormError(f"the correction {part!r} points to several columns. Rename one.")
    if not cell.strip():
        raise ConnormError(f"the correction {part!r} points to an empty or missing column.")
    return cell.removeprefix("'").partition(_PARTING)[0].split("|")
