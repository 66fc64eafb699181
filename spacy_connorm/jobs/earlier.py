"""Reading back what `connorm link` wrote."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..errors import ConnormError
from ..io.files import DEFAULT_ENCODING, open_input, plain_suffix, read_lines
from ..io.sheets import SHEET_SUFFIXES, Sheet, header_key, open_sheet
from .inputs import JSON_SUFFIXES
from .records import Record

_OWN_COLUMNS = {"note", "start", "end", "conceptid"}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_NO_FLAGS = (
    "it does not say which mentions are present. Run `connorm link` again with --assertion, "
    "or give the notes themselves."
)


def is_link_output(path: Path, encoding: str | None = None) -> bool:
    if not path.is_file():
        return False
    if plain_suffix(path) in SHEET_SUFFIXES:
        try:
            return bool(_open(path, encoding).header)
        except ConnormError:
            return False
    if plain_suffix(path) not in JSON_SUFFIXES:
        return False
    with open_input(path, encoding or DEFAULT_ENCODING, "replace") as file:
        try:
            return _is_record(json.loads(next(filter(str.strip, file), "")))
        except (ValueError, RecursionError):
            return False


def read_link_output(path: Path, encoding: str | None = None) -> Iterator[Record]:
    """A table has no row for a note without mentions, and so gives no record for it."""
    if plain_suffix(path) in SHEET_SUFFIXES:
        yield from _from_table(_open(path, encoding))
        return
    for number, line in enumerate(read_lines(path, encoding or DEFAULT_ENCODING), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not _is_record(record):
            raise ConnormError(f"{path}, line {number}: `connorm link` did not write this line.")
        if not all("is_present" in mention for mention in record["mentions"]):
            raise ConnormError(f"{path}, line {number}: {_NO_FLAGS}")
        yield record


def _is_record(value: object) -> bool:
    if not isinstance(value, dict) or not {"id", "mentions", "error"} <= value.keys():
        return False
    mentions = value["mentions"]
    return isinstance(mentions, list) and all(
        isinstance(m, dict) and {"text", "start", "end", "cuis"} <= m.keys() for m in mentions
    )


def _open(path: Path, encoding: str | None) -> Sheet:
    return open_sheet(path, _OWN_COLUMNS.issubset, encoding=encoding, prose=True)


def _from_table(sheet: Sheet) -> Iterator[Record]:
    keys = list(map(header_key, sheet.header))
    if "ispresent" not in keys:
        raise ConnormError(f"{sheet.path}: {_NO_FLAGS}")
    rows = ((n, dict(zip(keys, map(_as_given, cells), strict=False))) for n, cells in sheet.rows())
    for (note, patient), group in groupby(rows, lambda p: (p[1]["note"], p[1].get("patient"))):
        mentions, error = [], None
        for number, row in group:
            error = error or row.get("error") or None
            try:
                mentions += [] if row.get("error") else [_mention(row)]
            except (KeyError, ValueError):
                cause = "start and end must be numbers, and the flags true or false."
                raise sheet.error(number, cause) from None
        yield {"id": note, "mentions": mentions, "error": error} | (
            {"patient": patient} if patient else {}
        )


def _mention(row: dict[str, str]) -> Record:
    return {
        "text": row.get("text", ""),
        "start": int(float(row["start"])),
        "end": int(float(row["end"])),
        "cuis": [cui for cui in row["conceptid"].split("|") if cui],
        "is_present": _TRUTHS[row["ispresent"].strip().lower()],
        "is_historical": _TRUTHS[row.get("ishistorical", "").strip().lower() or "false"],
        "sentence": row.get("sentence", ""),
    }


def _as_given(cell: str) -> str:
    """Without the apostrophe that kept it from running as a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else str(cell)
