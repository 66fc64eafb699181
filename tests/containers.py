"""Writers of the files in which notes come, with invented patients."""

import base64
import io
import json
from xml.sax.saxutils import escape

import docx
import pypdf
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def encoded(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def document_reference(data, content_type="text/plain", id="n1", **fields):
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "status": "current",
        "subject": {"reference": "Patient/P1"},
        "date": "2024-03-05T23:30:00-05:00",
        "content": [{"attachment": {"contentType": content_type, "data": encoded(data)}}],
    } | fields


def bundle(*resources):
    entries = [{"resource": resource} for resource in resources]
    return json.dumps({"entry": entries, "resourceType": "Bundle", "type": "collection"}, indent=1)


def oru(*segments, id="n1"):
    head = [
        r"MSH|^~\&|RIS|H|EHR|H|20240306101500||ORU^R01|m1|P|2.5.1",
        "PID|1||000-00-0000^^^SSA^SS~P1^^^H^MR||Doe^Pat",
        f"OBR|1|o1|{id}^RIS|71046^Chest|||202403051200-0500",
    ]
    return "\r".join([*head, *segments]) + "\r"


def oru_of(text, id="n1"):
    return oru(
        *(f"OBX|{n}|TX|||{line}||||||F" for n, line in enumerate(text.split("\n"), 1)), id=id
    )


def cda(body, id="n1"):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="CDA.xsl"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="1.2.3" extension="{id}"/>
<effectiveTime value="202403051905-0400"/><recordTarget><patientRole>
<id root="2.16.840.1.113883.4.1" extension="000-00-0000"/><id root="1.2.4" extension="P1"/>
</patientRole></recordTarget><component>{body}</component></ClinicalDocument>"""


def section(narrative, title=""):
    inner = f"<section><title>{title}</title><text>{narrative}</text></section>"
    return f"<structuredBody><component>{inner}</component></structuredBody>"


def cda_of(text, id="n1"):
    return cda(section("<br/>".join(map(escape, text.split("\n")))), id)


def rtf_of(text):
    body = text.replace("\n", "\\par\r\n").replace("é", r"\'e9")
    return (
        r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fnil\fcharset0 Calibri;}}\pard\f0 "
        + body
        + "}"
    )


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def docx_of(text):
    document = docx.Document()
    for line in text.split("\n"):
        document.add_paragraph(line)
    return saved(document)


def pdf_of(*pages, password=None):
    """A page that is None has only a picture."""
    writer = pypdf.PdfWriter()
    for text in pages:
        page, content = writer.add_blank_page(612, 792), DecodedStreamObject()
        font = {
            "/Type": "/Font",
            "/Subtype": "/Type1",
            "/BaseFont": "/Helvetica",
            "/Encoding": "/WinAnsiEncoding",
        }
        font = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F1"): font})
        lines = " ".join(
            f"<{line.encode('cp1252').hex()}> Tj T*" for line in (text or "").split("\n")
        )
        picture = "q BI /W 1 /H 1 /BPC 8 /CS /G ID x\nEI Q"
        content.set_data(
            (picture if text is None else f"BT /F1 9 Tf 12 TL 40 750 Td {lines} ET").encode()
        )
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()


# Each makes the bytes of a file with one note.
WRITERS = {
    "n.ndjson": lambda text: json.dumps(document_reference(text)).encode(),
    "n.json": lambda text: bundle(document_reference(text)).encode(),
    "n.hl7": lambda text: oru_of(text).encode(),
    "n.xml": lambda text: cda_of(text).encode(),
    "n.rtf": lambda text: rtf_of(text).encode(),
    "n.docx": docx_of,
    "n.pdf": pdf_of,
}
