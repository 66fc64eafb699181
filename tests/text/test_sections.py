import pytest

from spacy_connorm.context.tables import shipped_tables
from spacy_connorm.lang import language_rules

HEADINGS = shipped_tables(language_rules("en")).layout.headings


def sections(text):
    return [(s.kind, text[s.body : s.end].strip(" *\r\n")) for s in HEADINGS.sections(text)]


@pytest.mark.parametrize(
    "text",
    [
        "FAMILY HISTORY\n\ngout",
        "Family history\r\ngout",
        "family history: gout",
        "  FHx:gout",
        "FH: gout",
        "Fam. Hx: gout",
        "## Family History\ngout",
        "**Family history:** gout",
        "3. Family History: gout",
        "FAMILY HISTORY gout",
        "Seen today. Family history: gout",
        "seen today FAMILY HISTORY: gout",
    ],
)
def test_a_heading_as_notes_write_it(text):
    assert sections(text) == [("family_history", "gout")]


@pytest.mark.parametrize(
    "text",
    [
        "Her family history is unknown.",
        "Allergies.",
        "- Allergies",
        "PE",
        "Seasonal Allergies: cetirizine",
        "He takes these medications: aspirin",
        "No family history: adopted",
        "Seen at 10:30",
    ],
)
def test_what_only_looks_like_a_heading(text):
    assert sections(text) == []


def test_an_unknown_heading_ends_a_section_and_an_item_does_not():
    text = "PAST HISTORY\n\nCOPD\n\nSurgical:\nhernia\n\nSLEEP STUDY\n\napnea"
    assert sections(text) == [("past_medical_history", "COPD\n\nSurgical:\nhernia")]


def test_a_section_goes_on_after_an_item_with_a_heading():
    text = "PLAN\n- Medications: aspirin\n- rest\nRESULTS\nnone"
    expected = [("plan", "-"), ("medications", "aspirin"), ("plan", "- rest"), ("results", "none")]
    assert sections(text) == expected


def test_a_language_without_a_table_has_no_sections():
    assert shipped_tables(language_rules("de")).layout.headings.sections("Plan: x") == []
