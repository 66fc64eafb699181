"""Notes in HL7 v2's reports and documents: ORU and MDM."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

import hl7

from ...errors import ConnormError
from ...io.files import limited_lines
from ..dates import leading_date
from ..note import UNDECODED, Note
from .documents import MAX_DOCUMENT_BYTES, RTF, attachment_text, document_text, format_of

_HEADER, _NAME = re.compile(r"MSH[^\w\s]\^~"), re.compile("[A-Z][A-Z0-9]{2}")
# MLLP's frame, the end of a DOS file, and the byte order marks of files that were joined.
_FRAMING = "\r\n\x0b\x1c\x1a\ufeff"
_TEXTS, _CODES = ("TX", "FT", "ST", ""), ("CE", "CWE", "CNE")
# OBX-11: deleted, or posted for the wrong patient. OBR-25 and TXA-19: cancelled.
_WITHDRAWN, _CANCELLED = ("D", "W"), ("X", "CA")


def message_notes(
    file: IO[bytes], source: str, encoding: str, passed_over: Counter[str]
) -> Iterator[Note]:
    """A note for each report, that is for each OBR or TXA with its OBX segments."""
    lines = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
    for number, segments in enumerate(_messages(limited_lines(lines, source)), 1):
        place = f"{source}:{number}"
        try:
            if any(map(UNDECODED.search, segments)):
                raise ConnormError("It has another encoding. Name it with --encoding.")
            notes = list(_reports(hl7.parse("\r".join(segments)), place))
        except ConnormError as error:
            notes = [Note(place, "", str(error))]
        except (hl7.HL7Exception, AssertionError, LookupError, ValueError):
            notes = [Note(place, "", "It is no valid HL7 v2 message.")]
        passed_over["HL7 messages with no report"] += not notes
        yield from notes


def _messages(lines: Iterator[str]) -> Iterator[list[str]]:
    """The segments of each. Files end them as their system ends lines."""
    segments: list[list[str]] = []
    size = 0
    for line in (line.strip(_FRAMING) for line in lines):
        if _HEADER.match(line):
            yield from [["\n".join(own) for own in segments]] if segments else ()
            segments, size = [[line]], 0
        elif (size := size + len(line) + 1) > MAX_DOCUMENT_BYTES:
            raise ConnormError(f"A message has over {MAX_DOCUMENT_BYTES:,} characters.")
        elif segments and _NAME.match(line) and line[3:4] == segments[0][0][3]:
            segments.append([line])
        elif segments and line:
            # A sender has left a line break in a text.
            segments[-1].append(line)
    yield from [["\n".join(own) for own in segments]] if segments else ()


def _reports(message: Any, place: str) -> Iterator[Note]:
    head = Note(_part(message[0], 10) or place, "", date=leading_date(_part(message[0], 7)))
    reports: list[tuple[Note, list[Any]]] = [(head, [])]
    for segment in message:
        name = _part(segment, 0)
        if name == "PID":
            head = head._replace(patient=_patient(segment))
            reports.append((head, []))
        elif name in ("OBR", "TXA"):
            ids, times, status = ((3, 2), (7, 22), 25) if name == "OBR" else ((12,), (4, 6), 19)
            note_id = next(filter(None, (_part(segment, at) for at in ids)), head.id)
            date = next(filter(None, (leading_date(_part(segment, at)) for at in times)), head.date)
            reports.append((head._replace(id=note_id, date=date), []))
            if _part(segment, status) in _CANCELLED:
                reports[-1][1].append(None)
        elif name == "NTE" or (name == "OBX" and _part(segment, 11) not in _WITHDRAWN):
            reports[-1][1].append(segment)
    taken: Counter[str] = Counter()
    for note, segments in reports:
        if None not in segments and any(_part(own, 0) == "OBX" for own in segments):
            # The reports of one order may share its number.
            taken[note.id] += 1
            note = note._replace(id=f"{note.id}.{taken[note.id]}") if taken[note.id] > 1 else note
            try:
                yield note._replace(text=_text(segments))
            except ConnormError as error:
                yield note.failed(str(error))


def _patient(pid: Any) -> str | None:
    """The medical record number, or else the first ID that is no social security number."""
    ids = [
        own.split(pid.separators[3]) + [""] * 5 for own in _field(pid, 3).split(pid.separators[2])
    ]
    ids = sorted(
        (own for own in ids if own[4] != "SS"), key=lambda own: own[4] not in ("MR", "MRN")
    )
    return next(filter(None, [*(own[0].strip(' "') for own in ids), _part(pid, 2)]), None)


def _text(segments: list[Any]) -> str:
    """Each observation is a line, after its name where that changes."""
    lines, previous = [], ""
    for segment in segments:
        is_remark = _part(segment, 0) == "NTE"
        label = previous if is_remark else _part(segment, 3, 1)
        lines.append((label * (label != previous), _value(segment, is_remark)))
        previous = label
    whole = "\n".join(value for _, value in lines)
    if format_of(whole.encode()) == RTF:
        # It is cut into segments anywhere, also inside a word.
        return document_text("".join(value for _, value in lines).encode())
    if not whole.strip() and any(_part(segment, 2) == "RP" for segment in segments):
        raise ConnormError("Its report is only a reference, and nothing is fetched.")
    return "\n".join(f"{label}: {value}" if label else value for label, value in lines).strip()


def _value(segment: Any, is_remark: bool) -> str:
    kind, value = (
        ("TX", _field(segment, 3)) if is_remark else (_part(segment, 2), _field(segment, 5))
    )
    repeats = [] if value == '""' else value.split(segment.separators[2])
    parts = [own.split(segment.separators[3]) + [""] * 5 for own in repeats]
    if kind == "ED":
        texts = (
            attachment_text(_unescaped(data, segment), media)
            if coding.lower() == "base64"
            else _unescaped(data, segment)
            for _, media, _, coding, data, *_ in parts
        )
        return "\n".join(texts)
    if kind in _CODES:
        repeats = [own[1] or own[0] for own in parts]
    elif kind not in _TEXTS:
        repeats = ["".join(own) for own in parts] if kind in ("NM", "SN") else []
    unit = "" if is_remark else _part(segment, 6)
    return _unescaped("\n".join(repeats) + (f" {unit}" if unit else ""), segment)


def _unescaped(text: str, segment: Any) -> str:
    """The library's own method logs the text, and drops all that follows a lone backslash."""
    meanings = dict(zip("FRST", segment.separators[1:], strict=False)) | {"E": segment.esc}
    meanings |= dict.fromkeys([".br", ".sp", ".ce"], "\n") | {".sk": " "}

    def meaning(match: re.Match) -> str:
        if match["hex"]:
            return bytes.fromhex(match["hex"]).decode("cp1252", "replace")
        return meanings.get(match["name"], "")

    mark = re.escape(segment.esc)
    body = r"(?P<name>[FRSTEHN]|\.[a-z]{2})[ +-]{0,2}\d{0,3}|X(?P<hex>(?:[0-9A-Fa-f]{2})+)"
    return re.sub(f"{mark}(?:{body}){mark}", meaning, text)


def _field(segment: Any, number: int) -> str:
    return str(segment[number]) if number < len(segment) else ""


def _part(segment: Any, number: int, component: int = 0) -> str:
    """A component of a field, counted from 0."""
    parts = _field(segment, number).split(segment.separators[3])
    return parts[component].strip(' "') if component < len(parts) else ""
