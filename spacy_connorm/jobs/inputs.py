"""A job's inputs: strings, folders, text files, JSON Lines, tables and standard input."""

import logging
import os.path
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..errors import ConnormError, located
from ..io.files import (
    DEFAULT_ENCODING,
    MAX_LINE_LENGTH,
    files_in,
    open_input,
    parse_json,
    plain_suffix,
)
from ..io.sheets.reading import TABLE_SUFFIXES
from .note import MAX_NOTE_LENGTH, NO_PATIENT, TOO_LONG, Note, Titles, find_columns, note_of
from .note_tables import table_notes

logger = logging.getLogger("spacy_connorm")

_JSON_LINES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*_JSON_LINES, ".json")
_OTHER_SUFFIXES = (".json", ".pdf", ".doc", ".docx", ".rtf", ".zip", ".bz2", ".xz", ".zst")
_FILE_SUFFIXES = (*_JSON_LINES, *TABLE_SUFFIXES, *_OTHER_SUFFIXES, ".txt", ".text", ".md")
_WORDS_IN_A_FILE_NAME = 3
_UNDECODED = re.compile("[\udc80-\udcff]")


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

    inputs: Sequence[str] | None
    encoding: str | None = None
    jsonl_input: bool = False
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None

    @property
    def titles(self) -> Titles:
        return {"text": self.text_column, "id": self.id_column, "patient": self.patient_column}

    @property
    def are_typed(self) -> bool:
        """Whether the arguments are the notes themselves."""
        return not any(item == "-" or is_path(item) for item in self.inputs or ["-"])

    def check(self, is_a_job: bool) -> None:
        """Find the faults that need no reading, before any work is done.

        is_a_job: Whether a lone word is more likely a mistyped folder than a note.
        """
        if not self.inputs and sys.stdin.isatty():
            raise ConnormError('Give some text or files, as in: connorm link "bad headaches"')
        for number, argument in enumerate(self.inputs or (), 1):
            is_lone_word = is_a_job and len(argument.split()) == 1
            if argument == "-" or not (is_path(argument) or is_lone_word or self.text_column):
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
            if plain_suffix(path) in _OTHER_SUFFIXES and not self.jsonl_input:
                raise ConnormError(
                    f"{argument} is not plain text. Save it as text or as JSON Lines, which take "
                    "the extension .jsonl or the option --jsonl-input."
                )
            if plain_suffix(path) in TABLE_SUFFIXES:
                next(table_notes(path, self.titles, self.encoding), None)

    def __iter__(self) -> Iterator[Note]:
        for note in self._all():
            yield note.failed(NO_PATIENT) if self.patient_column and note.patient is None else note

    def _all(self) -> Iterator[Note]:
        for number, argument in enumerate(self.inputs or ["-"], 1):
            if argument == "-":
                yield from self._from_standard_input()
            elif not is_path(argument):
                yield Note(number, argument)
            else:
                for path in self._files(Path(argument)):
                    yield from self._from_file(path)

    def _files(self, path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        # A table beside the notes is more likely a list of them, unless its column is named.
        suffixes = (".txt", *_JSON_LINES, *(TABLE_SUFFIXES if self.text_column else [".parquet"]))
        skipped: Counter[str] = Counter()
        for file in files_in(path):
            if plain_suffix(file) in suffixes:
                yield file
            elif file.suffix:
                skipped[plain_suffix(file)] += 1
        if skipped:
            kinds = ", ".join(f"{count:,} {suffix}" for suffix, count in skipped.most_common(5))
            logger.warning("Files in %s that were not read: %s.", path, kinds)

    def _from_file(self, path: Path) -> Iterator[Note]:
        is_table, rest = plain_suffix(path) in TABLE_SUFFIXES, ""
        notes = (
            table_notes(path, self.titles, self.encoding)
            if is_table
            else self._from_text_file(path)
        )
        try:
            for note in notes:
                yield note
                rest = " The rest of the file was not read."
        except ConnormError as error:
            yield Note(str(path), "", f"{error}{rest}")

    def _from_text_file(self, path: Path) -> Iterator[Note]:
        is_jsonl = self.jsonl_input or plain_suffix(path) in _JSON_LINES
        # One line's wrong bytes must not cost the other lines.
        errors = "surrogateescape" if is_jsonl else "strict"
        with open_input(path, self.encoding or DEFAULT_ENCODING, errors) as file:
            yield from self._from_stream(str(path), file, is_jsonl)

    def _from_standard_input(self) -> Iterator[Note]:
        stdin: Any = sys.stdin
        try:
            stdin.reconfigure(
                encoding=self.encoding or DEFAULT_ENCODING, errors="strict", newline=""
            )
            yield from self._from_stream("stdin", stdin, self.jsonl_input)
        except (UnicodeError, LookupError):
            raise ConnormError(
                "Standard input has another encoding. Name it with --encoding."
            ) from None

    def _from_stream(self, source: str, file: IO[str], is_jsonl: bool) -> Iterator[Note]:
        """Nothing past a limit is held, since a small packed file may unpack to gigabytes."""
        if not is_jsonl:
            text = file.read(MAX_NOTE_LENGTH + 1)
            if len(text) > MAX_NOTE_LENGTH:
                yield Note(source, "", TOO_LONG.format(MAX_NOTE_LENGTH))
            elif text.count("\0") > len(text) / 3:
                raise ConnormError(f"{source} looks like UTF-16. Name that with --encoding.")
            else:
                yield Note(source, text)
            return
        for number, line in enumerate(_lines(file), 1):
            try:
                if line is None:
                    raise ConnormError(f"Its line has {MAX_LINE_LENGTH:,} characters or more.")
                # Files that were joined keep their byte order marks.
                if content := line.removeprefix("\ufeff").strip():
                    yield self._from_json(content, source, number)
            except ConnormError as error:
                yield Note(f"{source}:{number}", "", str(error))

    def _from_json(self, line: str, source: str, number: int) -> Note:
        place = f"{source}, line {number}"
        if _UNDECODED.search(line):
            raise ConnormError(f"{place} has another encoding. Name it with --encoding.")
        if line.startswith("[") or line == "{":
            raise ConnormError(
                f"{place}: JSON Lines has one whole object on each line, and no list around them."
            )
        record = parse_json(line, source, number - 1)
        fields = record if isinstance(record, dict) else {}
        with located(place):
            columns = find_columns(list(fields), self.titles)
        return note_of(f"{source}:{number}", list(fields.values()), columns)


def _lines(file: IO[str]) -> Iterator[str | None]:
    """A line that is too long is passed over, and gives None."""
    while line := file.readline(MAX_LINE_LENGTH):
        yield line if len(line) < MAX_LINE_LENGTH else None
        while len(line) == MAX_LINE_LENGTH and line[-1] not in "\r\n":
            line = file.readline(MAX_LINE_LENGTH)
