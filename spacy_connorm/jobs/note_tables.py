"""Notes in the rows of a CSV, TSV, xlsx or Parquet file."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import located
from ..io.files import plain_suffix
from ..io.sheets import Sheet, header_key, open_sheets
from ..io.sheets.parquet import parquet_header, parquet_rows
from ..io.sheets.reading import QUOTING_ADVICE
from .note import Note, Titles, find_columns, note_of

logger = logging.getLogger("spacy_connorm")

_MISMATCH = f"Its cells do not match the header's. {QUOTING_ADVICE}"
_NO_ID = (
    "Its ID looks like a piece of a note, cut at a separator or a line break. Put such a note in "
    "quotation marks. If the ID is right, save the table as xlsx."
)


def table_notes(
    path: Path, titles: Titles, encoding: str | None, date_format: str | None
) -> Iterator[Note]:
    """Of a workbook, every sheet that has the column is read."""
    if plain_suffix(path) == ".parquet":
        header = parquet_header(path)
        with located(str(path)):
            columns = find_columns(header, titles)
        rows = parquet_rows(path, [header[at] for at in columns.values()])
        columns = {role: at for at, role in enumerate(columns)}
        for number, cells in enumerate(rows, 1):
            yield note_of(f"{path}:{number}", cells, columns, date_format)
        return
    text, note_id = (header_key(titles[role] or role) for role in ("text", "id"))
    sheets = open_sheets(
        path,
        lambda keys: text in keys,
        encoding=encoding,
        prose=True,
        # Further down, a line of a note could look like a header with only the one title.
        is_lower_header={text, note_id}.issubset,
    )
    fitting = {tab: sheet for tab, sheet in sheets.items() if sheet.header}
    for tab, sheet in (fitting or sheets).items():
        with located(str(path)):
            columns = find_columns(sheet.header, titles)
        source = f"{path}:{tab}" if len(fitting) > 1 else str(path)
        yield from _sheet_notes(sheet, source, columns, date_format)
    unread = [s for s in sheets.values() if not s.header and any(any(row) for _, row in s.rows())]
    if unread:
        logger.warning("Sheets of %s with no column %r, not read: %d.", path, text, len(unread))


def _sheet_notes(
    sheet: Sheet, source: str, columns: dict[str, int], date_format: str | None
) -> Iterator[Note]:
    keys, text_at, id_at = sheet.keys, columns["text"], columns.get("id")
    known_id, was_quoted = "", False
    for number, row in sheet.unchecked_rows():
        if not any(map(str.strip, row)) or _repeats_header(row, sheet.header, keys):
            continue
        place, cells = f"{source}:{number}", row + [""] * (len(keys) + 1 - len(row))
        is_quoted = any(mark in cells[text_at] for mark in (sheet.delimiter, "\r", "\n"))
        if _is_misaligned(row, sheet, text_at):
            yield Note(place, "", _MISMATCH)
        # A workbook's cells are whole, and so is a note that had quotation marks around it.
        elif (
            id_at is not None
            and sheet.delimiter
            and not (is_quoted or (was_quoted and id_at < text_at))
            and _is_prose(cells[id_at], cells[id_at + 1], known_id)
        ):
            yield Note(place, "", _NO_ID)
        else:
            note = note_of(place, cells, columns, date_format)
            known_id = known_id if note.id == place else note.id
            # A failure is logged, and in a faulty row the ID may be a word of a note.
            yield note._replace(id=place) if note.error and sheet.delimiter else note
        was_quoted = is_quoted


def _repeats_header(row: list[str], header: list[str], keys: list[str]) -> bool:
    """In files that were joined, perhaps with a byte order mark."""
    return row == header or (row[0].startswith("\ufeff") and list(map(header_key, row)) == keys)


def _is_misaligned(row: list[str], sheet: Sheet, text_at: int) -> bool:
    width, after = len(sheet.header), text_at + 1
    if sheet.delimiter and (len(row) < width or any(map(str.strip, row[width:]))):
        return True
    # What follows a comma in a note may push out only empty cells, or land under no title.
    is_clause = after < len(row) and re.match(r" \S", row[after])
    is_pushed = sheet.delimiter and len(row) > width
    return bool(is_clause and (is_pushed or after >= width or not sheet.header[after].strip()))


def _is_prose(cell: str, next_cell: str, known_id: str) -> bool:
    """Whether an ID is more like words of a note than like the ID before it. IDs get logged."""
    if not cell.strip():
        return False
    has_words, has_digit = len(cell.split()) > 1, re.search(r"\d", cell)
    if not known_id:
        return cell.startswith(" ") and (has_words or not has_digit)
    if has_words and len(known_id.split()) == 1:
        return True
    is_clause = cell.startswith(" ") or next_cell.startswith(" ")
    return is_clause and not has_digit and bool(re.search(r"\d", known_id))
