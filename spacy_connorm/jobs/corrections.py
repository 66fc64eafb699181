"""Reading a review sheet back: a person's corrections of concepts and of statuses."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from ..corpora.records import AnnotatedText, GoldSpan
from ..errors import ConnormError
from ..io.sheets import Sheet, check_id, open_sheets
from ..io.sheets.cells import FAILED_FORMULA
from ..io.sheets.reading import QUOTING_ADVICE
from ..lang import ENGLISH
from ..mentions import NIL
from ..pipeline.loading import find_normalizer
from ..terminology import Terminology
from ..text.flags import HISTORICAL, PRESENT, STATUSES
from .records import mention_records
from .review import LETTERS, PARTING

_AGREED = frozenset(["ok", "yes", "y", "correct"])
_NO_CONCEPT = frozenset(["nil", "none", "cui-less", "cuiless", "no mention", "not a mention"])
_SCORE = re.compile(r" \([01]\.\d\d\)$")
_MORE_AFTER_SCORE = re.compile(r"\(\d\.\d\d\)\s*[,;|+]\s*\S")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_AS_TEXT = "Paste the candidate's cell, or format the column as text and type the ID again."
_STATUS_WORDS = (*STATUSES, HISTORICAL)
_EXAMPLE = re.compile(r"(?s)'?([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)")

# A cell's IDs, which are None where it gives only a status, and its words for a status.
_Parsed = tuple[tuple[str, ...] | None, list[str]]


class StatusExample(NamedTuple):
    """A mention's status in the words around it."""

    before: str
    mention: str
    after: str
    status: str
    is_historical: bool


class Corrections(NamedTuple):
    """`concepts` has each corrected string's IDs."""

    concepts: dict[str, tuple[str, ...]]
    statuses: list[StatusExample]


def read_corrections(path: Path, terminology: Terminology, encoding: str | None) -> Corrections:
    """A row with no correction is left as it is."""
    opened = open_sheets(path, {"mention", "correction"}.issubset, encoding=encoding)
    sheets = {tab: sheet for tab, sheet in opened.items() if sheet.header}
    if not sheets:
        raise ConnormError(
            f"{path} has no header with the columns mention and correction. If it was sorted with "
            "the rows, move it back to the top."
        )
    found: dict[str, tuple[str, str, tuple[str, ...]]] = {}
    statuses = []
    for tab, sheet in sheets.items():
        of_tab = f" of the sheet {tab!r}" if len(sheets) > 1 else ""
        for number, cells in _corrected_rows(sheet, terminology):
            try:
                text, (ids, words) = _correction(sheet, cells, terminology)
                statuses += [_status_example(sheet, cells, words)] if words else []
                if ids is None:
                    continue
                first, _, earlier = found.setdefault(
                    ENGLISH.fold(text), (f"{number}{of_tab}", text, ids)
                )
                if set(earlier) != set(ids):
                    raise ConnormError(f"its mention has another correction in row {first}.")
            except ConnormError as error:
                raise sheet.error(number, f"{error}{of_tab and f' (Sheet {tab!r})'}") from None
    if not (found or statuses):
        raise ConnormError(f"{path} has no correction. Fill in that column, and save the sheet.")
    return Corrections({text: ids for _, text, ids in found.values()}, statuses)


def _corrected_rows(sheet: Sheet, terminology: Terminology) -> Iterator[tuple[int, list[str]]]:
    """Also those above the header, which a spreadsheet may have sorted in among them."""
    _, at = sheet.column("mention"), sheet.column("correction")

    def is_no_title(cells: list[str]) -> bool:
        try:
            return bool(_correction(sheet, cells, terminology))
        except ConnormError:
            return any(PARTING in cell or cell == NIL for cell in cells)

    above = ((n, cells + [""] * (len(sheet.header) - len(cells))) for n, cells in sheet.rows_above)
    links = [place for place, key in enumerate(sheet.keys) if key == "linked"]
    for number, cells in chain((row for row in above if is_no_title(row[1])), sheet.rows()):
        if cells[at].strip():
            yield number, cells
        elif len(links) == 1 and _is_typed_over(cells[links[0]].strip()):
            raise sheet.error(number, "linked was changed. Move that to the column correction.")


def _is_typed_over(linked: str) -> bool:
    """A link is NIL, or IDs and a name. Only a candidate's cell ends in a score."""
    return linked not in ("", NIL) and (PARTING not in linked or bool(_SCORE.search(linked)))


def _correction(sheet: Sheet, cells: list[str], terminology: Terminology) -> tuple[str, _Parsed]:
    mention, at = cells[sheet.column("mention")], sheet.column("correction")
    is_date = isinstance(getattr(mention, "value", None), datetime.date | datetime.time)
    if is_date or FAILED_FORMULA.fullmatch(mention):
        raise ConnormError("a spreadsheet took the mention for a date or formula. Type it as text.")
    # A CSV has an apostrophe before what a spreadsheet would run as a formula.
    text = mention.strip().removeprefix("'")
    if not ENGLISH.fold(text):
        raise ConnormError("the mention has no letters or digits.")
    row: dict[str, list[str]] = {}
    for key, cell in zip(sheet.keys, cells, strict=False):
        row.setdefault(key, []).append(cell)
    # A comma typed into a CSV moves the rest of the correction under the first candidate.
    is_pushed = sheet.delimiter and len(cells) > len(sheet.header) and "A" in sheet.header[at + 1 :]
    if is_pushed and (pushed := row["a"][0]).strip() and PARTING not in pushed:
        raise ConnormError(f"the row has more cells than the header. {QUOTING_ADVICE}")
    return text, _parse(cells[at], row, terminology)


def _parse(cell: str, row: dict[str, list[str]], terminology: Terminology) -> _Parsed:
    """IDs, statuses, letters, "ok", "no mention" or "NIL"; or candidates' cells, pasted."""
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
        written, pasted, name = line.partition(PARTING)
        if PARTING in name or _MORE_AFTER_SCORE.search(name):
            raise ConnormError(
                "more follows a pasted cell. For several concepts, write as in A, C."
            )
        # IDs may hold commas, so those part a list only if the whole is no ID.
        if "|" not in written and _as_listed(written.strip(), terminology) not in terminology:
            written = written.replace(",", "|").replace(";", "|")
        for part in filter(None, map(str.strip, written.split("|"))):
            chosen = [part] if pasted else _chosen(part, row, terminology)
            ids += [_as_listed(cui.strip(), terminology) for cui in chosen]
    words = [own.lower() for own in ids if own.lower() in _STATUS_WORDS and own not in terminology]
    ids = [own for own in ids if own.lower() not in words]
    if words and not ids:
        return None, words
    if not ids or (NIL in ids and len(set(ids)) > 1):
        raise ConnormError("the correction must be either concepts or NIL.")
    if unknown := [cui for cui in ids if cui != NIL and cui not in terminology]:
        # What is no ID may be a remark about the patient, so it is not shown.
        raise ConnormError(
            f"{'one part of ' * (len(ids) > len(unknown))}the correction is no ID of "
            f"{terminology.name}. Write an ID, a letter, a status, ok, no mention or NIL."
        )
    return tuple(dict.fromkeys(terminology[cui].id for cui in ids if cui != NIL)), words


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
    column = "linked" if word in _AGREED else word if part.upper() in LETTERS else None
    if not column and word not in _NO_CONCEPT:
        return [part]
    if part in terminology:
        raise ConnormError(
            f"{part!r} is both an ID and a choice. Paste the candidate's cell, or write the ID and "
            f"its name with{PARTING}between them."
        )
    if not column:
        return [NIL]
    cell, *others = row.get(column, [""])
    if others:
        raise ConnormError(f"the correction {part!r} points to several columns. Rename one.")
    if not cell.strip():
        raise ConnormError(f"the correction {part!r} points to an empty or missing column.")
    return cell.removeprefix("'").partition(PARTING)[0].split("|")


def _status_example(sheet: Sheet, cells: list[str], words: Sequence[str]) -> StatusExample:
    statuses = set(words) - {HISTORICAL} or {PRESENT}
    if len(statuses) > 1:
        raise ConnormError(f"the correction must be one status, perhaps with {HISTORICAL}.")
    if not (example := _EXAMPLE.fullmatch(cells[sheet.column("example")])):
        raise ConnormError("a status needs its example, with the mention alone in square brackets.")
    return StatusExample(example[1], example[2], example[3], statuses.pop(), HISTORICAL in words)


def annotated(example: StatusExample, nlp: Language) -> AnnotatedText:
    """The rest stays as the pipeline reads it, or training would learn that nothing is there."""
    text, start = "".join(example[:3]), len(example.before)
    end = start + len(example.mention)
    corrected, others = GoldSpan(((start, end),), "", None), []
    for found in mention_records(nlp(text), find_normalizer(nlp)):
        attributes = {k: (v["start"], v["end"]) for k, v in (found.get("attributes") or {}).items()}
        span = GoldSpan(
            ((found["start"], found["end"]),), found["label"], None, attributes=attributes
        )
        if found["start"] < end and start < found["end"]:
            corrected = span._replace(pieces=corrected.pieces)
        else:
            others.append(span._replace(is_historical=found.get("is_historical", False)))
    corrected = corrected._replace(status=example.status, is_historical=example.is_historical)
    return AnnotatedText("", text, [corrected, *others])
