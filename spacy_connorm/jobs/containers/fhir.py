"""Notes in FHIR's DocumentReference and DiagnosticReport, alone or in a Bundle."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import ijson

from ...errors import ConnormError
from ...io.json_fields import nested, objects, text
from ...io.json_records import Record
from ..dates import leading_date
from ..note import Note
from .documents import attachment_text

_PATIENT = re.compile(r"(?:\bPatient/|^urn:uuid:|^Patient\?identifier=(?:[^|]*\|)?)([^/]+)")
_WITHDRAWN = {"entered-in-error", "cancelled"}
_DEEPEST, _CHUNK_BYTES = 100, 2**20


def file_notes(
    file: IO[bytes], source: str, encoding: str, passed_over: Counter[str]
) -> Iterator[Note]:
    try:
        chunks = codecs.iterdecode(iter(partial(file.read, _CHUNK_BYTES), b""), encoding)
        values = _streamed(ijson.from_iter(map(str.encode, chunks)))
        for number, value in enumerate(values, 1):
            yield from resource_notes(value, f"{source}:{number}", passed_over)
    except (ijson.JSONError, UnicodeError):
        raise ConnormError(f"{source} is cut short, or is not valid JSON in UTF-8.") from None


def _streamed(file: Any) -> Iterator[Any]:
    """A Bundle's entries and a list's items are handed over, and dropped, as each ends."""
    builder, depth, key = ijson.ObjectBuilder(), 0, None
    for event, value in ijson.basic_parse(file, multiple_values=True, use_float=True):
        builder.event(event, value)
        depth += event.startswith("start_") - event.startswith("end_")
        if depth > _DEEPEST:
            raise ConnormError("Its JSON is nested too deeply.")
        if event == "map_key" and depth == 1:
            key = value
        elif depth == 0:
            yield from [builder.value] if isinstance(builder.value, dict) else ()
            builder, key = ijson.ObjectBuilder(), None
        elif event == "end_map" and depth == 1 and isinstance(builder.value, list):
            yield builder.value.pop()
        elif event == "end_map" and depth == 2 and key == "entry":
            entries = builder.value[key]
            if isinstance(entries, list) and "resource" in entries[-1]:
                yield entries.pop()["resource"]


def resource_notes(resource: Any, place: str, passed_over: Counter[str]) -> Iterator[Note]:
    note = Note(place, "")
    try:
        if not isinstance(resource, dict) or not (kind := text(resource, "resourceType")):
            raise ConnormError("It is no FHIR resource.")
        if kind == "Bundle":
            for number, entry in enumerate(objects(resource, "entry"), 1):
                if "resource" in entry:
                    yield from resource_notes(entry["resource"], f"{place}.{number}", passed_over)
        elif kind not in ("DocumentReference", "DiagnosticReport"):
            passed_over["FHIR resources of other types"] += 1
        elif _WITHDRAWN & {text(resource, "status"), text(resource, "docStatus")}:
            passed_over["FHIR notes that were entered in error or cancelled"] += 1
        else:
            note = Note(text(resource, "id") or place, "", patient=_patient(resource))
            attachments = [nested(own, "attachment") for own in objects(resource, "content")]
            attachments += objects(resource, "presentedForm")
            note = note._replace(date=_date(resource, attachments))
            if attachments or kind == "DocumentReference":
                yield note._replace(text=_first_readable(attachments))
            elif conclusion := text(resource, "conclusion"):
                yield note._replace(text=conclusion)
            else:
                passed_over["DiagnosticReports with no text"] += 1
    except ConnormError as error:
        yield note.failed(str(error))


def _patient(resource: Record) -> str | None:
    subject = nested(resource, "subject")
    found = _PATIENT.search(text(subject, "reference"))
    return (found[1] if found else text(nested(subject, "identifier"), "value")).strip() or None


def _date(resource: Record, attachments: list[Record]) -> str | None:
    periods = [nested(resource, "effectivePeriod")]
    periods += [nested(context, "period") for context in objects(resource, "context")]
    times = [text(resource, "date"), text(resource, "effectiveDateTime")]
    times += [text(own, "creation") for own in attachments] + [text(p, "start") for p in periods]
    return next(filter(None, map(leading_date, [*times, text(resource, "issued")])), None)


def _first_readable(attachments: list[Record]) -> str:
    """They are one document in several formats, of which plain text is the surest."""
    inline = [own for own in attachments if text(own, "data")]
    cause = (
        "Its attachment is missing or only a URL, and nothing is fetched. Export it with its data."
    )
    for own in sorted(inline, key=lambda own: "text/plain" not in text(own, "contentType")):
        try:
            return attachment_text(text(own, "data"), text(own, "contentType"))
        except ConnormError as error:
            cause = str(error)
    raise ConnormError(cause)
