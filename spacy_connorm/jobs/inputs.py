"""A job's inputs: strings, standard input, and files and folders of all the formats."""

import logging
import os.path
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from ..errors import ConnormError, located
from ..io.files import (
    DEFAULT_ENCODING,
    JSON_LINES_SUFFIXES,
    MAX_LINE_LENGTH,
    encodable,
    encoding_of,
    files_in,
    open_input,
    plain_suffix,
)
from ..io.json_records import parse_json
from ..io.sheets.reading import TABLE_SUFFIXES
from ..io.sizes import checked_size
from .containers import container_notes, format_of, resource_notes
from .containers.documents import CDA, FHIR, HEAD_BYTES, HL7, JSON, RTF
from .earlier import is_link_output
from .note import (
    MAX_NOTE_LENGTH,
    NO_PATIENT,
    TOO_LONG,
    UNDECODED,
    Note,
    Titles,
    find_columns,
    note_of,
)
from .note_tables import table_notes

logger = logging.getLogger("spacy_connorm")

_TEXTS = (".txt", ".text", ".htm", ".html")
_CONTAINERS = (".hl7", ".ccda", ".cda", ".rtf", ".docx", ".pdf")
# A folder's files of these kinds are read only if they prove to hold FHIR or C-CDA.
_GENERAL = (".json", ".xml")
_UNREAD = (".doc", ".odt", ".zip", ".bz2", ".xz", ".zst")
_FILE_SUFFIXES = (
    *_TEXTS,
    *_CONTAINERS,
    *_GENERAL,
    *_UNREAD,
    *JSON_LINES_SUFFIXES,
    *TABLE_SUFFIXES,
    ".md",
)
_NO_NOTE = re.compile("_|README|LICEN[CS]E")
_WORDS_IN_A_FILE_NAME = 3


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
            path = next(self._files(Path(argument), Counter()), None)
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
        passed_over: Counter[str] = Counter()
        is_empty = True
        for note in self._all(passed_over):
            is_empty = False
            if len(note.text) > MAX_NOTE_LENGTH:
                note = note.failed(TOO_LONG.format(MAX_NOTE_LENGTH))
            yield note.failed(NO_PATIENT) if self.patient_column and note.patient is None else note
        if counts := "; ".join(f"{kind}: {n:,}" for kind, n in (+passed_over).most_common(10)):
            if is_empty:
                raise ConnormError(f"The input holds no notes, but only {counts}.")
            logger.warning("Not read: %s.", counts)

    def _all(self, passed_over: Counter[str]) -> Iterator[Note]:
        for number, argument in enumerate(self.inputs or ["-"], 1):
            if argument == "-":
                for note in self._from_standard_input(passed_over):
                    yield from unwrapped(note, passed_over, may_be_several=not self.jsonl_input)
            elif not is_path(argument):
                yield from unwrapped(Note(number, argument), passed_over, may_be_several=True)
            else:
                for path in self._files(Path(argument), passed_over):
                    for note in self._from_file(path, passed_over):
                        yield from unwrapped(note._replace(source=str(path)), passed_over)

    def _files(self, path: Path, passed_over: Counter[str]) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        # A table beside the notes is more likely a list of them, unless its column is named.
        tables = TABLE_SUFFIXES if self.text_column else [".parquet"]
        for file in files_in(path):
            suffix = plain_suffix(file)
            if suffix in (*JSON_LINES_SUFFIXES, *tables) and is_link_output(file, self.encoding):
                passed_over["earlier outputs of `connorm link`"] += 1
            elif (
                suffix in (*_TEXTS, *_CONTAINERS, *JSON_LINES_SUFFIXES, *tables)
                or (suffix in _GENERAL and _format(file) in (FHIR, CDA))
                or not (suffix or _NO_NOTE.match(file.name))
            ):
                yield file
            else:
                passed_over[f"files named {suffix if suffix[1:].isalpha() else 'otherwise'}"] += 1

    def _from_file(self, path: Path, passed_over: Counter[str]) -> Iterator[Note]:
        rest = ""
        try:
            for note in self._by_format(path, passed_over):
                yield note
                rest = " The rest of the file was not read."
        except ConnormError as error:
            yield Note(str(path), "", f"{error}{rest}")

    def _by_format(self, path: Path, passed_over: Counter[str]) -> Iterator[Note]:
        suffix = plain_suffix(path)
        if suffix in TABLE_SUFFIXES:
            yield from table_notes(path, self.titles, self.encoding, self.date_format)
            return
        is_jsonl = self.jsonl_input or suffix in JSON_LINES_SUFFIXES
        format = "" if is_jsonl else _format(path)
        if format == JSON or (suffix == ".json" and not (format or is_jsonl)):
            raise ConnormError(
                f"It holds {JSON}. JSON Lines take the extension .jsonl, or --jsonl-input."
            )
        # In a text file RTF is markup, and offsets count its characters.
        if format and not (format == RTF and suffix in _TEXTS):
            checked_size(path)
            encoding = (
                self.encoding or encoding_of(path, is_quiet=True) if format in (FHIR, HL7) else ""
            )
            with open_input(path) as file:
                yield from container_notes(file, format, str(path), encoding, passed_over)
        elif not is_jsonl and suffix in (*_CONTAINERS, *_GENERAL, *_UNREAD):
            raise ConnormError(
                f"It is damaged, or this kind of {suffix} is not read. Save it as text."
            )
        else:
            # One line's wrong bytes must not cost the other lines.
            errors = "surrogateescape" if is_jsonl else "strict"
            with open_input(path, self.encoding or DEFAULT_ENCODING, errors) as file:
                yield from self._from_stream(str(path), file, is_jsonl, passed_over)

    def _from_standard_input(self, passed_over: Counter[str]) -> Iterator[Note]:
        stdin: Any = sys.stdin
        try:
            stdin.reconfigure(
                encoding=self.encoding or DEFAULT_ENCODING, errors="strict", newline=""
            )
            yield from self._from_stream("stdin", stdin, self.jsonl_input, passed_over)
        except (UnicodeError, LookupError):
            raise ConnormError(
                "Standard input has another encoding. Name it with --encoding."
            ) from None

    def _from_stream(
        self, source: str, file: IO[str], is_jsonl: bool, passed_over: Counter[str]
    ) -> Iterator[Note]:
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
                    yield from self._from_json(content, source, number, passed_over)
            except ConnormError as error:
                yield Note(f"{source}:{number}", "", str(error))

    def _from_json(
        self, line: str, source: str, number: int, passed_over: Counter[str]
    ) -> Iterator[Note]:
        place = f"{source}, line {number}"
        if UNDECODED.search(line):
            raise ConnormError(f"{place} has another encoding. Name it with --encoding.")
        if line.startswith("[") or line == "{":
            raise ConnormError(
                f"{place}: JSON Lines has one whole object on each line, and no list around them."
            )
        record = parse_json(line, source, number - 1)
        fields = record if isinstance(record, dict) else {}
        if "resourceType" in fields and not self.text_column:
            yield from resource_notes(fields, f"{source}:{number}", passed_over)
            return
        with located(place):
            columns = find_columns(list(fields), self.titles)
        yield note_of(f"{source}:{number}", list(fields.values()), columns, self.date_format)


def _format(path: Path) -> str:
    with suppress(ConnormError), open_input(path) as file:
        return format_of(file.read(HEAD_BYTES))
    return ""


def unwrapped(
    note: Note, passed_over: Counter[str], may_be_several: bool = False
) -> Iterator[Note]:
    """A warehouse's cell, or standard input, may hold a whole message or document."""
    format = format_of(encodable(note.text[:HEAD_BYTES]).encode())
    if format not in (FHIR, HL7, CDA):
        yield note
        return
    # What an XML declaration says of the encoding is no longer true.
    data = BytesIO(re.sub(r"^\s*<\?xml[^>]*>", "", encodable(note.text)).encode())
    try:
        inner = list(container_notes(data, format, str(note.id), DEFAULT_ENCODING, passed_over))
    except ConnormError as error:
        inner = [note.failed(str(error))]
    if may_be_several:
        yield from inner
    elif not inner:
        yield note.failed(f"Its {format} holds no note.")
    else:
        cause = next((own.error for own in inner if own.error), None)
        note = note._replace(text="\n\n".join(own.text for own in inner))
        patient = inner[0].patient if note.patient is None else note.patient
        note = note._replace(patient=patient, date=note.date or inner[0].date)
        yield note.failed(cause) if cause else note


def _lines(file: IO[str]) -> Iterator[str | None]:
    """A line that is too long is passed over, and gives None."""
    while line := file.readline(MAX_LINE_LENGTH):
        yield line if len(line) < MAX_LINE_LENGTH else None
        while len(line) == MAX_LINE_LENGTH and line[-1] not in "\r\n":
            line = file.readline(MAX_LINE_LENGTH)
