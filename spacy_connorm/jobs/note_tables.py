"""Notes in the rows of a CSV, TSV, xlsx or Parquet file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import ConnormError
from ..files import plain_suffix
from ..sheets import header_key, open_sheet
from ..sheets.parquet import parquet_header, parquet_rows
from ..sheets.reading import QUOTING_ADVICE, WORKBOOK_SUFFIXES, sheet_names
from .note import Note


def table_notes(
    path: Path, text_column: str | None, id_column: str | None, encoding: str | None
) -> Iterator[Note]:
    """Of a workbook, every sheet that has the column is read."""
    title = text_column or "text"
    if plain_suffix(path) == ".parquet":
        header = parquet_header(path)
        names = [header[at] for at in _columns(path, header, title, id_column)]
        for number, cells in enumerate(parquet_rows(path, names), 1):
            yield Note.of(f"{path}:{number}", *cells)
        return
    tabs: Sequence[Any] = sheet_names(path) if plain_suffix(path) in WORKBOOK_SUFFIXES else [None]
    sheets = {
        tab: open_sheet(
            path, lambda keys: header_key(title) in keys, encoding=encoding, sheet=tab, prose=True
        )
        for tab in tabs
    }
    fitting = {tab: sheet for tab, sheet in sheets.items() if sheet.header}
    for tab, sheet in (fitting or sheets).items():
        columns, width = _columns(path, sheet.header, title, id_column), len(sheet.header)
        for number, row in sheet.unchecked_rows():
            place = f"{path}:{tab}:{number}" if len(fitting) > 1 else f"{path}:{number}"
            if not any(map(str.strip, row)) or row == sheet.header:
                continue
            if sheet.delimiter and (len(row) < width or any(map(str.strip, row[width:]))):
                yield Note(place, "", f"Its cells do not match the header's. {QUOTING_ADVICE}")
            else:
                yield Note.of(place, *((row + [""] * width)[at] for at in columns))


def _columns(path: Path, header: list[str], text: str, note_id: str | None) -> list[int]:
    """The text's, and the ID's if there is one."""
    keys, wanted = list(map(header_key, header)), [header_key(text), header_key(note_id or "id")]
    if wanted[0] not in keys:
        raise ConnormError(
            f"{path} is a table with no column {text!r}. Name a column of notes with "
            "--text-column, or one of terms with --column."
        )
    if note_id and wanted[1] not in keys:
        raise ConnormError(f"{path} has no column {note_id!r}. Check --id-column.")
    if twice := [key for key in wanted if keys.count(key) > 1]:
        raise ConnormError(f"{path} has several columns named {twice[0]!r}. Rename one.")
    return [keys.index(key) for key in wanted if key in keys]
