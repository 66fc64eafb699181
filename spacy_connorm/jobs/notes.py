"""A job's inputs: strings, folders, text files, JSON Lines, tables and standard input."""

import os.path
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ConnormError
from ..files import DEFAULT_ENCODING, files_in, parse_json, plain_suffix, read_lines
from ..sheets import SHEET_SUFFIXES, header_key, open_sheet
from ..sheets.parquet import parquet_header, parquet_rows

_JSON_LINES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*_JSON_LINES, ".json")
_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".rtf")
_FILE_SUFFIXES = (*JSON_SUFFIXES, *SHEET_SUFFIXES, *_DOCUMENT_SUFFIXES, ".txt", ".text", ".md")
_WORDS_IN_A_FILE_NAME = 3


class Note(NamedTuple):
    """`error` says why the text could not be read."""

    id: Any
    text: str
    error: str | None = None


def is_path(argument: str) -> bool:
    """A mistyped file name must not be linked as if it were a note."""
    if os.path.exists(argument):
        return True
    if len(argument.split()) > _WORDS_IN_A_FILE_NAME or len(argument) > 255:
        return False
    in_folder = os.path.isdir(os.path.dirname(argument)) or re.fullmatch(r"\S+/|~/\S+", argument)
    return plain_suffix(Path(argument)) in _FILE_SUFFIXES or bool(in_folder)


@dataclass(frozen=True)
class Notes:
    """The notes that a command's arguments stand for, streamed in a fixed order."""

    arguments: Sequence[str]
    encoding: str | None = None
    jsonl: bool = False
    text_column: str | None = None
    id_column: str | None = None

    def check(self) -> None:
        """Find the faults that need no reading, before any work is done."""
        if not self.arguments and sys.stdin.isatty():
            raise ConnormError('Give some text or files, as in: connorm link "bad headaches"')
        for number, argument in enumerate(self.arguments, 1):
            if not is_path(argument):
                continue
            if not os.path.exists(argument):
                # With spaces in it, it may be a note after all, which must not be shown.
                shown = argument if len(argument.split()) == 1 else f"The file of argument {number}"
                raise ConnormError(f"{shown} does not exist. Check the path.")
            path = next(self._files(Path(argument)), None)
            if path is None:
                raise ConnormError(
                    f"{argument} holds no .txt, .jsonl or .parquet files. Its CSV, TSV and xlsx "
                    "files are read with --text-column."
                )
            if plain_suffix(path) in (".json", *_DOCUMENT_SUFFIXES) and not self.jsonl:
                raise ConnormError(
                    f"{argument} is not plain text. Save it as text or as JSON Lines, which take "
                    "the extension .jsonl or the option --jsonl-input."
                )
            if plain_suffix(path) in SHEET_SUFFIXES:
                next(self._from_table(path), None)

    def __iter__(self) -> Iterator[Note]:
        for number, argument in enumerate(self.arguments or ["-"], 1):
            if argument == "-":
                yield from self._from_lines("stdin", self._standard_input(), self.jsonl)
            elif not is_path(argument):
                yield Note(number, argument)
            else:
                for path in self._files(Path(argument)):
                    yield from self._from_file(path)

    def _files(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            return iter([path])
        # A table beside the notes is more likely a list of them, unless its column is named.
        tables = SHEET_SUFFIXES if self.text_column else (".parquet",)
        return (f for f in files_in(path) if plain_suffix(f) in (".txt", *_JSON_LINES, *tables))

    def _from_file(self, path: Path) -> Iterator[Note]:
        lines = read_lines(path, self.encoding or DEFAULT_ENCODING)
        is_jsonl = self.jsonl or plain_suffix(path) in _JSON_LINES
        is_table, rest = plain_suffix(path) in SHEET_SUFFIXES, ""
        notes = self._from_table(path) if is_table else self._from_lines(str(path), lines, is_jsonl)
        try:
            for note in notes:
                yield note
                rest = " The rest of the file was not read."
        except ConnormError as error:
            yield Note(str(path), "", f"{error}{rest}")

    def _standard_input(self) -> Iterator[str]:
        stdin: Any = sys.stdin
        try:
            stdin.reconfigure(
                encoding=self.encoding or DEFAULT_ENCODING, errors="strict", newline=""
            )
            yield from stdin
        except (UnicodeError, LookupError):
            raise ConnormError(
                "Standard input has another encoding. Name it with --encoding."
            ) from None

    def _from_lines(self, source: str, lines: Iterable[str], is_jsonl: bool) -> Iterator[Note]:
        if not is_jsonl:
            yield Note(source, "".join(lines))
            return
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield self._from_object(
                        parse_json(line.strip(), source, number - 1), source, number
                    )
            except ConnormError as error:
                yield Note(f"{source}:{number}", "", str(error))

    def _from_object(self, record: Any, source: str, number: int) -> Note:
        record, key = record if isinstance(record, dict) else {}, self.text_column or "text"
        note_id = record.get(self.id_column or "id", f"{source}:{number}")
        if self.id_column and self.id_column not in record:
            return Note(note_id, "", f'{source}, line {number}: there is no "{self.id_column}".')
        if not isinstance(record.get(key, 0), str | None):
            cause = f'expected an object with a "{key}" string. --text-column names another key.'
            return Note(note_id, "", f"{source}, line {number}: {cause}")
        return Note(note_id, record[key] or "")

    def _from_table(self, path: Path) -> Iterator[Note]:
        wanted = header_key(self.text_column or "text")
        rows: Iterable[tuple[int, Sequence[Any]]]
        if plain_suffix(path) == ".parquet":
            header = parquet_header(path)
            columns = self._columns(path, header)
            rows = enumerate(parquet_rows(path, [header[column] for column in columns]), 1)
        else:
            sheet = open_sheet(
                path, lambda keys: wanted in keys, encoding=self.encoding, prose=True
            )
            columns = self._columns(path, sheet.header)
            rows = ((number, [cells[at] for at in columns]) for number, cells in sheet.rows())
        for number, (text, *ids) in rows:
            given = ids[0] if ids and ids[0] not in (None, "") else f"{path}:{number}"
            note_id = given if type(given) is int else str(given)
            if isinstance(text, str | None):
                yield Note(note_id, str(text or ""))
            else:
                yield Note(note_id, "", f"{path}: its text is {type(text).__name__}, not a string.")

    def _columns(self, path: Path, header: list[str]) -> list[int]:
        """The text's, and the ID's if there is one."""
        keys = list(map(header_key, header))
        text, note_id = self.text_column or "text", self.id_column or "id"
        if header_key(text) not in keys:
            raise ConnormError(
                f"{path} is a table with no column {text!r}. Name a column of notes with "
                "--text-column, or one of terms with --column."
            )
        if self.id_column and header_key(note_id) not in keys:
            raise ConnormError(f"{path} has no column {note_id!r}. Check --id-column.")
        return [keys.index(key) for key in map(header_key, (text, note_id)) if key in keys]
