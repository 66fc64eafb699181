"""Reading back what `connorm link` wrote."""

import json
import os.path
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import ConnormError, located
from ..io import json_fields
from ..io.files import (
    DEFAULT_ENCODING,
    JSON_SUFFIXES,
    MAX_LINE_LENGTH,
    files_in,
    open_input,
    plain_suffix,
    read_lines,
)
from ..io.sheets import SHEET_SUFFIXES, Sheet, header_key, open_sheet
from ..text.flags import FLAGS, status_of_flags
from .dates import read_date
from .records import (
    ATTRIBUTE_COLUMNS,
    COLUMN_TYPES,
    CONTEXT_COLUMNS,
    Record,
    by_concept,
    context_cells,
)
from .results import NOTE_COLUMNS

_OWN_COLUMNS = {"note", "start", "end", "conceptid"}
_TITLES = ["note", "error", "text", "start", "end", "concept_id", *CONTEXT_COLUMNS, *NOTE_COLUMNS]
_NOT_OURS = "`connorm link` did not write this, or it was changed."


def is_link_output(path: Path, encoding: str | None = None) -> bool:
    try:
        if plain_suffix(path) in SHEET_SUFFIXES:
            return bool(_open(path, encoding).header)
        if plain_suffix(path) not in JSON_SUFFIXES:
            return False
        with open_input(path, encoding or DEFAULT_ENCODING, "replace") as file:
            first = json.loads(file.read(MAX_LINE_LENGTH).lstrip().partition("\n")[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and {"id", "mentions", "error"} <= first.keys()


def link_outputs(argument: str, encoding: str | None) -> list[Path]:
    """The file, or those of a folder that holds nothing else. Beside notes they are passed over."""
    path = Path(argument)
    files = list(files_in(path)) if os.path.isdir(path) else [path] * os.path.isfile(path)
    return files if all(is_link_output(file, encoding) for file in files) else []


def read_link_output(path: Path, encoding: str | None, date_format: str | None) -> Iterator[Record]:
    """Records whose mentions have their words, their IDs and their context, whatever the format."""
    if plain_suffix(path) in SHEET_SUFFIXES:
        yield from _from_table(_open(path, encoding), date_format)
        return
    for number, line in enumerate(read_lines(path, encoding or DEFAULT_ENCODING), 1):
        with located(f"{path}, line {number}"):
            yield from [_from_json(line)] if line.strip() else ()


def _from_json(line: str) -> Record:
    """It is checked as a table's rows are."""
    try:
        record = json.loads(line)
        concepts = (pair for mention in record["mentions"] for pair in by_concept(mention))
        rows = [own | context_cells(own) | {"concept_id": cui} for cui, own in concepts]
        note = record | {"note": record["id"]}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise ConnormError(_NOT_OURS) from None
    return _record(note, None) | {"mentions": list(map(_mention, rows))}


def _open(path: Path, encoding: str | None) -> Sheet:
    return open_sheet(path, _OWN_COLUMNS.issubset, encoding=encoding, prose=True)


def _from_table(sheet: Sheet, date_format: str | None) -> Iterator[Record]:
    places = {t: sheet.keys.index(header_key(t)) for t in _TITLES if header_key(t) in sheet.keys}
    rows = ((n, {t: _as_given(cells[at]) for t, at in places.items()}) for n, cells in sheet.rows())
    for _, group in groupby(
        rows, lambda pair: [pair[1].get(t) for t in ("note", "error", *NOTE_COLUMNS)]
    ):
        record: Record = {}
        for number, row in group:
            with sheet.at_row(number):
                record = record or _record(row, date_format) | {"mentions": []}
                # A note without mentions has a row with no offsets.
                record["mentions"] += [_mention(row)] if row["start"] else []
        yield record


def _record(row: Record, date_format: str | None) -> Record:
    known = {key: text for key in NOTE_COLUMNS if (text := json_fields.text(row, key))}
    if "date" in known:
        known["date"] = read_date(row["date"], date_format)
    note_id = row["note"] if type(row["note"]) is int else json_fields.text(row, "note")
    return {"id": note_id, "error": json_fields.text(row, "error") or None, **known}


def _mention(row: Record) -> Record:
    if row.get("is_present") in (None, ""):
        raise ConnormError(
            "it does not say which mentions are present. Run `connorm link` again with "
            "--assertion, or give the notes themselves."
        )
    if row.get("sentence") is None or row.get("is_historical") is None:
        raise ConnormError(_NOT_OURS)
    mention: Record = {key: json_fields.whole_number(row, key) for key in ("start", "end")}
    mention |= {key: json_fields.text(row, key) for key in ("text", "sentence", "status")}
    mention |= {f"is_{flag}": json_fields.flag(row, f"is_{flag}") for flag in ("present", *FLAGS)}
    # The output of an earlier release has only the flags.
    mention["status"] = mention["status"] or status_of_flags(
        {f for f in FLAGS if mention[f"is_{f}"]}
    )
    mention["cuis"] = list(filter(None, json_fields.text(row, "concept_id").split("|")))
    mention["attributes"] = {}
    for title, (name, key) in ATTRIBUTE_COLUMNS.items():
        if cell := json_fields.text(row, title):
            # The column with the attribute's words may have been deleted.
            attribute = mention["attributes"].setdefault(name, {"text": ""})
            attribute[key] = _number(cell) if title in COLUMN_TYPES else cell
    return mention


def _number(cell: str) -> float:
    try:
        # A spreadsheet may have saved the table with decimal commas.
        return float(cell.replace(",", "."))
    except ValueError:
        raise ConnormError(_NOT_OURS) from None


def _as_given(cell: str) -> Any:
    """Without the apostrophe that kept it from running as a formula."""
    return cell[1:] if cell[:2] in ("'=", "'+", "'-", "'@") else cell
