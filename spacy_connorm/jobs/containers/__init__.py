"""Notes as a hospital's systems send them: FHIR, HL7 v2, C-CDA, RTF, DOCX and PDF."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from ..note import Note
from .documents import FHIR, HL7, document_note, format_of, read_document
from .fhir import file_notes, resource_notes
from .hl7 import message_notes

__all__ = ["container_notes", "format_of", "resource_notes"]


def container_notes(
    file: IO[bytes], format: str, source: str, encoding: str, passed_over: Counter[str]
) -> Iterator[Note]:
    """`passed_over` counts what holds no note, such as a Patient resource."""
    if format == FHIR:
        yield from file_notes(file, source, encoding, passed_over)
    elif format == HL7:
        yield from message_notes(file, source, encoding, passed_over)
    else:
        yield document_note(read_document(file), source)
