"""A job's inputs: arguments that are notes themselves, files, folders or standard input."""

import logging
import os.path
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import ConnormError
from ..io.files import (
    plain_suffix,
)
from ..io.sheets.reading import TABLE_SUFFIXES
from .earlier import is_link_output
from .note import (
    MAX_NOTE_LENGTH,
    NO_PATIENT,
    TOO_LONG,
    Note,
    Titles,
)
from .note_files import FILE_SUFFIXES, NoteReader, unwrapped
from .note_tables import table_notes

logger = logging.getLogger("spacy_connorm")

_WORDS_IN_A_FILE_NAME = 3


def is_path(argument: str) -> bool:
    """A mistyped file name must not be linked as if it were a note."""
    if os.path.exists(argument):
        return True
    if len(argument.split()) > _WORDS_IN_A_FILE_NAME or len(argument) > 255:
        return False
    in_folder = os.path.isdir(os.path.dirname(argument)) or re.fullmatch(r"\S+/|~/\S+", argument)
    return plain_suffix(Path(argument)) in (*FILE_SUFFIXES, ".md") or bool(in_folder)


@dataclass(frozen=True)
class Notes:
    """The notes that a command's arguments stand for, streamed in a fixed order."""

    inputs: Sequence[str] | None
    encoding: str | None = None
    jsonl_input: bool = False
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None

    @property
    def titles(self) -> Titles:
        return {role: getattr(self, f"{role}_column") for role in ("text", "id", "patient", "date")}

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
            path = next(self._reader().files(Path(argument)), None)
            if path is None:
                raise ConnormError(
                    f"{argument} holds no notes in a format that is read. Its CSV, TSV and xlsx "
                    "files are read with --text-column."
                )
            if not self.text_column and is_link_output(path, self.encoding):
                raise ConnormError(f"{path} is an output of `connorm link`. Give the notes.")
            if plain_suffix(path) in TABLE_SUFFIXES:
                next(table_notes(path, self.titles, self.encoding, self.date_format), None)

    def __iter__(self) -> Iterator[Note]:
        reader, is_empty = self._reader(), True
        for note in self._all(reader):
            is_empty = False
            if len(note.text) > MAX_NOTE_LENGTH:
                note = note.failed(TOO_LONG.format(MAX_NOTE_LENGTH))
            yield note.failed(NO_PATIENT) if self.patient_column and note.patient is None else note
        passed_over = (+reader.passed_over).most_common(10)
        if counts := "; ".join(f"{kind}: {n:,}" for kind, n in passed_over):
            if is_empty:
                raise ConnormError(f"The input holds no notes, but only {counts}.")
            logger.warning("Not read: %s.", counts)

    def _reader(self) -> NoteReader:
        return NoteReader(self.titles, self.encoding, self.date_format, self.jsonl_input)

    def _all(self, reader: NoteReader) -> Iterator[Note]:
        passed_over = reader.passed_over
        for number, argument in enumerate(self.inputs or ["-"], 1):
            if argument == "-":
                for note in reader.from_standard_input():
                    yield from unwrapped(note, passed_over, may_be_several=not self.jsonl_input)
            elif not is_path(argument):
                yield from unwrapped(Note(number, argument), passed_over, may_be_several=True)
            else:
                for path in reader.files(Path(argument)):
                    for note in reader.from_file(path):
                        yield from unwrapped(note._replace(source=str(path)), passed_over)
