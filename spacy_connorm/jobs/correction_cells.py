"""What a reviewer typed or pasted into one cell under correction."""

import re

from ..errors import ConnormError
from ..io.sheets import check_id
from ..mentions import NIL
from ..terminology import Terminology
from ..text.flags import HISTORICAL, STATUSES
from .review import LETTERS, PARTING

_AGREED = frozenset(["ok", "yes", "y", "correct"])
_NO_CONCEPT = frozenset(["nil", "none", "cui-less", "cuiless", "no mention", "not a mention"])
_MORE_AFTER_SCORE = re.compile(r"\(\d\.\d\d\)\s*[,;|+]\s*\S")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_AS_TEXT = "Paste the candidate's cell, or format the column as text and type the ID again."
_STATUS_WORDS = (*STATUSES, HISTORICAL)

# A cell's IDs, which are None where it gives only a status, and its words for a status.
Parsed = tuple[tuple[str, ...] | None, list[str]]


def parse_cell(cell: str, row: dict[str, list[str]], terminology: Terminology) -> Parsed:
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


def is_agreement(cell: str) -> bool:
    """Whether it only says ok, perhaps with a status."""
    words = {word.strip() for word in re.split("[,;|]", cell.lower())}
    return words.difference(_STATUS_WORDS) <= _AGREED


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
