"""Notes as a hospital's systems send them."""

import csv
import datetime
import gzip
import io
import json
import zipfile

import docx
import pytest
from containers import (
    WRITERS,
    bundle,
    cda,
    cda_of,
    document_reference,
    docx_of,
    encoded,
    oru,
    oru_of,
    pdf_of,
    rtf_of,
    saved,
    section,
)
from docx.oxml import parse_xml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_connorm import ConnormError
from spacy_connorm.jobs.containers import documents
from spacy_connorm.jobs.dates import read_date
from spacy_connorm.jobs.inputs import Notes

TEXT = "No fever.\nHas Sjogrén's."
KNOWN = ("n1", TEXT, None, "P1", "2024-03-05")
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
SEEDED = settings(
    derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def read(tmp_path):
    def notes(name, data, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return list(Notes([str(tmp_path / name)], **options))

    return notes


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_its_text_whatever_the_files_name(read, name):
    data = WRITERS[name](TEXT)
    for [note] in read(name, data), read("note", data), read(f"{name}.gz", gzip.compress(data)):
        assert note[:5] == KNOWN if name[2] in "njhx" else note[1:3] == (TEXT, None)


@pytest.mark.parametrize("name", ["n.json", "n.hl7", "n.xml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(read, name, encoding):
    text = WRITERS[name](TEXT).decode().replace("\r", "\n").replace("\n", "\r\n")
    text = text.replace(
        "UTF-8", {"utf-16": "UTF-16", "cp1252": "windows-1252"}.get(encoding, "UTF-8")
    )
    assert [note[:5] for note in read(name, text.encode(encoding))] == [KNOWN]


@pytest.mark.parametrize(
    ("content_type", "data"),
    [
        ("text/plain; charset=iso-8859-1", TEXT.encode("latin-1")),
        ("text/plain; charset=utf-16le", TEXT.encode("utf-16le")),
        ("text/rtf", rtf_of(TEXT)),
        ("application/pdf", pdf_of(TEXT)),
        ("application/octet-stream", docx_of(TEXT)),
        ("application/xml", cda_of(TEXT)),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_attachments(read, content_type, data):
    assert read("n.ndjson", json.dumps(document_reference(data, content_type)))[0][:5] == KNOWN


def test_a_bundle_with_other_resources(read, caplog):
    report = {"resourceType": "DiagnosticReport", "id": "r1", "effectiveDateTime": "2023-01-02"}
    report["subject"] = {"reference": "https://example.org/fhir/Patient/P2/_history/3"}
    resources = [{"resourceType": "Patient"}, report | {"conclusion": "Clear."}, report]
    resources += [report | {"presentedForm": [{"url": "Binary/1"}, {"data": encoded("Whole.")}]}]
    resources += [document_reference("Wrong.", docStatus="entered-in-error")]
    for name, data in ("b.json", bundle(*resources)), ("l.json", json.dumps(resources)):
        found = [note[:5] for note in read(name, data)]
        assert found == [("r1", text, None, "P2", "2023-01-02") for text in ("Clear.", "Whole.")]
    assert "FHIR resources of other types: 1" in caplog.text and "entered in error" in caplog.text
    with pytest.raises(ConnormError, match="holds no notes"):
        read("p.ndjson", json.dumps(resources[0]))


def test_hl7s_escapes_results_and_batches(read, caplog):
    report = oru(
        r"OBX|1|FT|i^Impression||No mass\.br\A\T\P~C:\scans \H\clear\N\\.sp 999\ok",
        "OBX|2|TX|i^Impression||left\nover",
        "OBX|3|TX|i^Impression||Other patient||||||W",
        "OBX|4|SN|k^Potassium||>^5.1|mmol/L",
        "NTE|1||Hemolyzed",
        "OBR|2|o1|n1",
        f"OBX|1|ED|||^application^pdf^Base64^{encoded(pdf_of('Second.'))}",
    )
    admission = report.partition("OBR")[0].replace("ORU^R01", "ADT^A01")
    document = (
        admission
        + "TXA|1|DS||20230102||||||||d7\rOBX|1|TX|||"
        + rtf_of("Third.").replace("\\", "\\E\\")
    )
    batch = f"FHS|^~\\&\rBHS|^~\\&\r\x0b{report}\x1c\r{admission}{document}\rBTS|3\rFTS|1"
    first, second, third = read("batch.dat", batch)
    assert first.text.split("\n") == [
        *("Impression: No mass", "A&P", "C:\\scans clear", "ok", "left", "over"),
        *("Potassium: >5.1 mmol/L", "Hemolyzed"),
    ]
    assert second[:2] == ("n1.2", "Second.") and third[:5] == (
        "d7",
        "Third.",
        None,
        "P1",
        "2023-01-02",
    )
    assert caplog.messages == ["Not read: HL7 messages with no report: 1."]


def test_a_narratives_tables_and_lists_are_lines(read):
    narrative = """<table><tbody><tr><td>Asthma</td><td>No</td></tr><tr><td>Gout</td>
        <td><content>Yes</content></td></tr></tbody></table><list><item>left
        knee <content revised="delete">mass </content>pain</item></list>"""
    [note] = read("n.ccda", cda(section(narrative, "Problems")))
    assert note.text == "Problems:\nAsthma | No\nGout | Yes\n- left knee pain"
    body = f'<nonXMLBody><text representation="B64">{encoded(rtf_of(TEXT))}</text></nonXMLBody>'
    assert read("n.xml", cda(body))[0][:5] == KNOWN


def test_words_tracked_changes_controls_and_tables(read):
    document = docx.Document()
    paragraph = document.add_paragraph("Has ")
    paragraph.add_run("asthma ").font.strike = True
    paragraph._p.append(parse_xml(f"<w:del {W}><w:r><w:delText>no </w:delText></w:r></w:del>"))
    paragraph._p.append(parse_xml(f"<w:ins {W}><w:r><w:t>go</w:t></w:r></w:ins>"))
    paragraph._p.append(
        parse_xml(f"<w:sdt {W}><w:sdtContent><w:r><w:t>ut</w:t></w:r></w:sdtContent></w:sdt>")
    )
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["K", "3.1"], strict=True):
        cell.text = text
    assert read("n.docx", saved(document))[0].text == "Has gout\nK | 3.1"


def test_nothing_between_two_hyperlinks_is_lost(read):
    link = r'{\field{\*\fldinst{HYPERLINK "urn:x"}}{\fldrslt{\ul here}}}'
    assert (
        read("n.rtf", rtf_of(f"See {link}. Has gout. See {link}."))[0].text
        == "See here. Has gout. See here."
    )


FAULTS = [
    ("n.pdf", pdf_of("Cover.", None), "page 2 has a picture and no text"),
    ("n.pdf", pdf_of(TEXT, password="x"), "has a password"),
    ("n.pdf", "secret", "damaged"),
    ("n.txt", b"\xd0\xcf\x11\xe0secret", "no text"),
    ("n.txt", '<?xml version="1.0"?><a>secret</a>', "no C-CDA"),
    ("n.txt", '{"text": "secret"}', "--jsonl-input"),
    ("n.rtf", rtf_of("secret")[:-1], "cut short"),
    ("n.json", bundle(document_reference("a"))[:150], "cut short"),
    ("n.json", '{"resourceType": "Bundle", "a":' + "[" * 100_000, "nested too deeply"),
    (
        "n.ndjson",
        json.dumps(document_reference("", content=[{"attachment": {"url": "B/1"}}])),
        "nothing is fetched",
    ),
    ("n.ndjson", json.dumps(document_reference("secret", "image/tiff")), "a picture"),
    ("n.hl7", oru("OBX|1|RP|||secret^^image"), "nothing is fetched"),
    (
        "n.xml",
        cda('<nonXMLBody><text><reference value="a.pdf"/></text></nonXMLBody>'),
        "nothing is fetched",
    ),
    (
        "n.xml",
        cda_of("a").replace("<Clin", '<!DOCTYPE a [<!ENTITY e "secret">]><Clin'),
        "no valid C-CDA",
    ),
]


@pytest.mark.parametrize(("name", "data", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_what_cannot_be_read_fails_with_its_cause(read, caplog, name, data, cause):
    [note] = read(name, data)
    assert cause in note.error and not note.text and "secret" not in note.error + caplog.text


def test_limits_hold_after_unpacking(read, monkeypatch):
    assert "over 1,000,000 characters" in read("n.hl7", oru_of("a " * 600_000))[0].error
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 10**6)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2 * 10**6)
    assert "unpacks to over" in read("n.docx", file.getvalue())[0].error
    assert (
        "unpacks to over"
        in read("n.rtf.gz", gzip.compress(rtf_of(" " * 2 * 10**6).encode()))[0].error
    )


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_fails_only_with_our_error(read, name):
    whole = WRITERS[name](TEXT)
    pieces = st.binary(max_size=4) | st.sampled_from(
        [b"|", b"^", b"\\", b"\r", b"{", b"[", b'"', b"<"]
    )

    @SEEDED
    @given(st.lists(st.tuples(st.integers(0, len(whole)), st.integers(0, 30), pieces), max_size=3))
    def check(edits):
        data = whole
        for at, length, piece in edits:
            data = data[:at] + piece + data[at + length :]
        try:
            notes = read(name, data)
        except ConnormError as error:
            assert "holds no notes" in str(error)
        else:
            assert all(
                isinstance(note.text, str) and not (note.text and note.error) for note in notes
            )

    check()


KEYS = "resourceType id subject reference content attachment data date entry resource context"
VALUES = st.recursive(
    st.sampled_from([None, True, 1.5, "", "Bundle", "DocumentReference", "YQ==", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)


@SEEDED
@given(st.sampled_from(KEYS.split()), VALUES)
def test_a_field_of_the_wrong_type_costs_no_other_note(read, key, value):
    resources = document_reference("a") | {key: value}, document_reference(TEXT)
    assert read("n.ndjson", "\n".join(map(json.dumps, resources)))[-1][:5] == KNOWN


def test_a_cell_may_hold_a_message(read):
    csv.writer(file := io.StringIO()).writerows(
        [["id", "text"], [7, oru_of(TEXT)], [8, cda_of(TEXT)]]
    )
    assert [note[:5] for note in read("n.csv", file.getvalue())] == [(i, *KNOWN[1:]) for i in "78"]


def test_a_folders_files_are_read_or_counted(tmp_path, caplog):
    files = {
        "a": "One.",
        "b.txt": "Two.",
        "c.xml": cda_of("Three."),
        "d.json": "{}",
        "e.png": "",
        "_SUCCESS": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert [note.text for note in Notes([str(tmp_path)])] == ["One.", "Two.", "Three."]
    assert "files named .json: 1; files named .png: 1" in caplog.text


@pytest.mark.slow
def test_failures_of_one_kind_are_one_line_and_an_output_can_hold_the_text(
    connorm, terms, tmp_path, caplog
):
    lost = [document_reference("", id=f"n{number}", content=[]) for number in range(1000)]
    (path := tmp_path / "n.json").write_text(bundle(*lost, document_reference(rtf_of("Has pain."))))
    result = connorm("link", path, "-t", terms, "--no-encoder", "-f", "jsonl", "--with-text")
    assert (
        sum("failed" in line for line in caplog.messages) == 1 and "So did 999 more" in result.error
    )
    record = json.loads(result.out.splitlines()[-1])
    [mention] = record["mentions"]
    assert record["note_text"][mention["start"] : mention["end"]] == "pain"
    assert (record["patient"], record["date"]) == ("P1", "2024-03-05")


@pytest.mark.parametrize("gap", ["NULL", "#N/A", "NA", " ", "\\N", "nan"])
def test_a_gap_is_no_patient(read, gap):
    bad, good = read("n.csv", f"id,mrn,text\n1,{gap},a\n2,P1 ,b\n", patient_column="mrn")
    assert "patient's ID is missing" in bad.error and good.patient == "P1"
    assert read("n.jsonl", '{"mrn": " P1 ", "text": "a"}', patient_column="mrn")[0].patient == "P1"
    assert read("n.csv", "mrn,text\n4821.0,a\n", patient_column="mrn")[0].patient == "4821"


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-25", "2024-03-25T23:59:00Z", "20240325", "202403251200", "2024/3/25", 20240325),
        *("3/25/2024 4:05 PM", "25.03.2024", "25-MAR-24", "March 25, 2024"),
        datetime.datetime(2024, 3, 25, 23),
    ],
)
def test_dates_as_they_are_written(cell):
    assert read_date(cell, None) == "2024-03-25"


@pytest.mark.parametrize(
    "cell", ["03/04/2024", "2024", "March 2024", "45376", "2024-13-01", "soon"]
)
def test_an_unclear_date_needs_its_format(cell):
    with pytest.raises(ConnormError, match="--date-format"):
        read_date(cell, None)
    assert read_date("03/04/2024 16:05", "%d/%m/%Y") == "2024-04-03"
