"""Notes in files, folders and standard input, of all the formats."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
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
    TOO_LONG,
    UNDECODED,
    Note,
    Titles,
    find_columns,
    note_of,
)
from .note_tables import table_notes

_TEXTS = (".txt", ".text", ".htm", ".html")
_CONTAINERS = (".hl7", ".ccda", ".cda", ".rtf", ".docx", ".pdf")
# A folder's files of these kinds are read only if they prove to hold FHIR or C-CDA.
_GENERAL = (".json", ".xml")
_UNREAD = (".doc", ".odt", ".zip", ".bz2", ".xz", ".zst")
FILE_SUFFIXES = (*_TEXTS, *_CONTAINERS, *_GENERAL, *_UNREAD, *JSON_LINES_SUFFIXES, *TABLE_SUFFIXES)
_NO_NOTE = re.compile("_|README|LICEN[CS]E")


@dataclass(frozen=True)
class NoteReader:
    """One pass over a job's files. `passed_over` counts what holds no note."""

    titles: Titles
    encoding: str | None
    date_format: str | None
    jsonl_input: bool
    passed_over: Counter[str] = field(default_factory=Counter)

    def files(self, path: Path) -> Iterator[Path]:
        """The file itself, or those below a folder that hold notes."""
        if not path.is_dir():
            yield path
            return
        # A table beside the notes is more likely a list of them, unless its column is named.
        tables = TABLE_SUFFIXES if self.titles["text"] else [".parquet"]
        for file in files_in(path):
            suffix = plain_suffix(file)
            if suffix in (*JSON_LINES_SUFFIXES, *tables) and is_link_output(file, self.encoding):
                self.passed_over["earlier outputs of `connorm link`"] += 1
            elif (
                suffix in (*_TEXTS, *_CONTAINERS, *JSON_LINES_SUFFIXES, *tables)
                or (suffix in _GENERAL and _format(file) in (FHIR, CDA))
                or not (suffix or _NO_NOTE.match(file.name))
            ):
                yield file
            else:
                ending = suffix if suffix[1:].isalpha() else "otherwise"
                self.passed_over[f"files named {ending}"] += 1

    def from_file(self, path: Path) -> Iterator[Note]:
        rest = ""
        try:
            for note in self._by_format(path):
                yield note
                rest = " The rest of the file was not read."
        except ConnormError as error:
            yield Note(str(path), "", f"{error}{rest}")

    def _by_format(self, path: Path) -> Iterator[Note]:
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
                yield from container_notes(file, format, str(path), encoding, self.passed_over)
        elif not is_jsonl and suffix in (*_CONTAINERS, *_GENERAL, *_UNREAD):
            raise ConnormError(
                f"It is damaged, or this kind of {suffix} is not read. Save it as text."
            )
        else:
            # One line's wrong bytes must not cost the other lines.
            errors = "surrogateescape" if is_jsonl else "strict"
            with open_input(path, self.encoding or DEFAULT_ENCODING, errors) as file:
                yield from self._from_stream(str(path), file, is_jsonl)

    def from_standard_input(self) -> Iterator[Note]:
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
                    yield from self._from_json(content, source, number)
            except ConnormError as error:
                yield Note(f"{source}:{number}", "", str(error))

    def _from_json(self, line: str, source: str, number: int) -> Iterator[Note]:
        place = f"{source}, line {number}"
        if UNDECODED.search(line):
            raise ConnormError(f"{place} has another encoding. Name it with --encoding.")
        if line.startswith("[") or line == "{":
            raise ConnormError(
                f"{place}: JSON Lines has one whole object on each line, and no list around them."
            )
        record = parse_json(line, source, number - 1)
        fields = record if isinstance(record, dict) else {}
        if "resourceType" in fields and not self.titles["text"]:
            yield from resource_notes(fields, f"{source}:{number}", self.passed_over)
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
