"""The text of one document, be it a file or an attachment."""

import base64
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any

from defusedxml.ElementTree import fromstring
from striprtf.striprtf import rtf_to_text

from ...errors import ConnormError
from ...io.files import decoded
from ...util.extras import require
from ..dates import leading_date
from ..note import MAX_NOTE_LENGTH, TOO_LONG, Note
from .markup import xml_text

FHIR, HL7, CDA, RTF, DOCX, PDF = "FHIR", "HL7 v2", "C-CDA", "RTF", "DOCX", "PDF"
JSON, XML, BINARY = "JSON that is no FHIR resource", "XML that is no C-CDA", "no text"
HEAD_BYTES = 50_000
MAX_DOCUMENT_BYTES = 50_000_000

# The first that fits a document's start, from which the zeros of UTF-16 are gone.
_STARTS = {
    PDF: rb"%PDF-",
    DOCX: rb"PK\x03\x04",
    BINARY: rb"\xd0\xcf\x11\xe0|\x89PNG|\xd8\xff|GIF8|II\*\x08|\x1f\x8b|DICM",
    RTF: rb"\{\\rtf",
    HL7: rb"(?:MSH|FHS|BHS)[^\w\s]\^~",
    FHIR: rb'[\[\s]*\{\s*"(?s:.*?)(?:resourceType|attachment|presentedForm)"\s*:',
    JSON: rb'[\[\s]*\{\s*"',
    CDA: rb"(?=<)(?s:.*?)<(?:\w+:)?ClinicalDocument[\s>]",
    XML: rb"<\?xml(?!(?s:.*?)<(?i:html))|<\w+ xmlns=.http://hl7.org/",
}
_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"
_SCANNED = "has a picture and no text, as a scan does. Run it through OCR first."

# pypdf's complaints may quote a note.
logging.getLogger("pypdf").addHandler(logging.NullHandler())
logging.getLogger("pypdf").propagate = False


def format_of(head: bytes) -> str:
    """What a document's first bytes show it to be. For prose and HTML this is empty."""
    start = head[:HEAD_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x0b \t\r\n")
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), "")


def read_document(file: IO[bytes]) -> bytes:
    data = file.read(MAX_DOCUMENT_BYTES + 1)
    _check_size(len(data))
    return data


def document_note(data: bytes, source: str) -> Note:
    """Only C-CDA says which note it is, whose, and of when."""
    if format_of(data) != CDA:
        return Note(source, document_text(data))
    with _as_errors_of(CDA):
        root = fromstring(data.lstrip())
        ids = root.findall("{*}recordTarget/{*}patientRole/{*}id")
        patients = [_identifier(own) for own in ids if own.get("root") != _SOCIAL_SECURITY]
        time = root.find("{*}effectiveTime")
        return Note(
            _identifier(root.find("{*}id")) or source,
            _cda_text(root),
            patient=next(filter(None, patients), None),
            date=None if time is None else leading_date(time.get("value", "")),
        )


def attachment_text(encoded: str, media_type: str = "") -> str:
    """The text of a document in Base64."""
    _check_size(len(encoded) * 3 // 4)
    try:
        bare = "".join(encoded.split()).rstrip("=")
        data = base64.b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        raise ConnormError("Its attachment is not valid Base64.") from None
    if re.match("(?i)image|audio|video", media_type):
        raise ConnormError("Its attachment is a picture or a recording, and no text.")
    charset = re.search(r'(?i)charset="?([\w-]+)', media_type)
    return document_text(data, charset[1] if charset else None)


def document_text(data: bytes, encoding: str | None = None) -> str:
    format = format_of(data)
    if format == CDA:
        return document_note(data, "").text
    if format in _READERS:
        with _as_errors_of(format):
            return _READERS[format](data)
    text = "" if format else decoded(data, encoding).unicode_markup or ""
    if format or "\0" in text:
        raise ConnormError(f"It holds {format or BINARY}, which is not read. Save it as text.")
    return text


@contextmanager
def _as_errors_of(format: str) -> Iterator[None]:
    """On a damaged file the libraries raise errors of all kinds, which may quote the note."""
    try:
        yield
    except ConnormError:
        raise
    except Exception:
        raise ConnormError(f"It is damaged, has a password, or is no valid {format}.") from None


def _check_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise ConnormError(f"It unpacks to over {MAX_DOCUMENT_BYTES:,} bytes. Split it.")


def _identifier(element: Any) -> str | None:
    is_unknown = element is None or element.get("nullFlavor")
    return None if is_unknown else (element.get("extension") or element.get("root", "")).strip()


def _cda_text(root: Any) -> str:
    """The sections' titles and narratives. The coded entries only repeat them."""
    body = root.find("{*}component/{*}nonXMLBody/{*}text")
    if body is not None:
        content = "".join(body.itertext())
        if not content.strip():
            raise ConnormError("Its body is only a reference, and nothing is fetched.")
        if body.get("representation") == "B64":
            return attachment_text(content, body.get("mediaType", ""))
        return content
    sections = []
    for section in root.iterfind(".//{*}section"):
        title, narrative = (
            "".join(map(xml_text, section.findall(f"{{*}}{tag}"))) for tag in ("title", "text")
        )
        sections.append(f"{title.rstrip(':')}:\n{narrative}" if title else narrative)
    if not any(sections):
        raise ConnormError("It has no section with a narrative.")
    return "\n\n".join(filter(None, sections))


def _rtf_text(data: bytes) -> str:
    # Without the space, striprtf takes all between two hyperlinks of a line for one address.
    source = decoded(data).unicode_markup.replace("\\field{", "\\field {")
    braces = re.sub(r"(?s)\\.", "", source)
    if braces.count("{") > braces.count("}"):
        raise ConnormError("Its RTF is cut short.")
    text = rtf_to_text(source, errors="replace")
    # RTF spells a character beyond 16 bits in two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _docx_text(data: bytes) -> str:
    docx = require("docx", "documents", "DOCX")
    _check_size(sum(member.file_size for member in zipfile.ZipFile(BytesIO(data)).infolist()))
    body = docx.Document(BytesIO(data)).element.body
    if body.find(".//{*}altChunk") is not None:
        raise ConnormError("It embeds another document. Open it in Word, and save it again.")
    text = xml_text(body, is_word=True)
    if not text and body.find(".//{*}drawing") is not None:
        raise ConnormError(f"It {_SCANNED}")
    return text


def _pdf_text(data: bytes) -> str:
    pages, size = [], 0
    for page in require("pypdf", "documents", "PDF").PdfReader(BytesIO(data)).pages:
        pages.append(page.extract_text().strip())
        if not pages[-1] and page.images:
            raise ConnormError(f"Its page {len(pages)} {_SCANNED}")
        if (size := size + len(pages[-1])) > MAX_NOTE_LENGTH:
            raise ConnormError(TOO_LONG.format(MAX_NOTE_LENGTH))
    if not size:
        raise ConnormError("The PDF has no text. If it is a scan, run it through OCR first.")
    return "\n".join(pages)


_READERS = {RTF: _rtf_text, DOCX: _docx_text, PDF: _pdf_text}
