"""ICD-10-CM's conventions on raw text. The notes are invented, and their codes model-labelled."""

import re

import pytest
from helpers import ROOT, marked


@pytest.fixture
def present(icd10cm):
    return lambda note: " ".join(c for e in icd10cm(note).ents if e._.is_present for c in e._.cuis)


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("She has pain in the left wrist.", "M25.532"),
        ("Assessment: right distal radius fracture.", "S52.501A"),
        ("Knee pain, left.", "M25.562"),
        ("Asthma (mild intermittent).", "J45.20"),
        ("He has T2DM with neuropathy and CKD 3b.", "E11.40 E11.40 E11.22 N18.32"),
        ("Admitted with acute on chronic diastolic heart failure.", "I50.33"),
    ],
)
def test_the_words_beside_a_mention_choose_its_code(present, note, codes):
    assert present(note) == codes


def test_a_bare_mention_takes_the_code_of_the_only_fuller_one(present):
    assert present("She has type 1 diabetes. Her diabetes is stable.") == "E10.9 E10.9"
    two_sides = "Left knee pain. Right knee pain. The knee pain is worse at night."
    assert present(two_sides) == "M25.562 M25.561 M25.569"


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("He has a history of stroke.", "Z86.73"),
        ("She had a heart attack in 2010.", "I25.2"),
        ("PAST MEDICAL HISTORY: Breast cancer, DVT, hypothyroidism.", "Z85.3 Z86.718 E03.9"),
        ("PAST SURGICAL HISTORY: Right knee replacement.", "Z96.651"),
        ("Her mother had colon cancer.", "Z80.0"),
        ("FAMILY HISTORY: Stroke, diabetes.", "Z82.3 Z83.3"),
        ("Allergies: Penicillin.", "Z88.0"),
    ],
)
def test_a_cue_or_a_section_chooses_a_z_code_which_is_present(present, note, codes):
    assert present(note) == codes


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("He had a stroke yesterday.", "I63.9"),
        ("A history of stroke. She presents with an acute stroke.", "Z86.73 I63.9"),
        ("History of breast cancer, currently on chemotherapy.", "C50.919"),
        ("She presents with a two-day history of pneumonia.", "J18.9"),
    ],
)
def test_what_is_not_over_gets_no_z_code(present, note, codes):
    assert present(note) == codes


@pytest.mark.parametrize(
    ("note", "code", "flag"),
    [
        ("Denies chest pain.", "R07.9", "is_negated"),
        ("No family history of diabetes.", "Z83.3", "is_negated"),
        ("Possible pneumonia.", "J18.9", "is_uncertain"),
        ("Return if she develops hypoglycemia.", "E16.2", "is_hypothetical"),
        ("Her husband has diabetes.", "E11.9", "is_family"),
    ],
)
def test_what_the_patient_does_not_have_keeps_its_flag(icd10cm, note, code, flag):
    [ent] = icd10cm(note).ents
    assert (ent._.cui, ent._.get(flag), ent._.is_present) == (code, True, False)


@pytest.mark.parametrize(
    "note",
    [
        "A stress test is planned in the fall.",
        "There is ST depression.",
        "We discussed hip replacement.",
        "She was seen in the diabetes clinic.",
        "She got her COVID-19 vaccine.",
        "Examination of ears is normal.",
        "Use ice and activity modification.",
    ],
)
def test_a_diagnosis_inside_another_phrase_gets_no_code(present, note):
    assert present(note) == ""


@pytest.mark.parametrize(
    ("note", "code"),
    [
        ("Her father had a [stroke].", "Z82.3"),
        ("She has left [carpal tunnel syndrome].", "G56.02"),
        ("A [history of breast cancer], currently on chemotherapy.", "C50.919"),
    ],
)
def test_the_normalizer_alone_reads_around_given_mentions(icd10cm, note, code):
    doc = icd10cm.get_pipe("concept_normalizer")(marked(icd10cm, note))
    assert [ent._.cui for ent in doc.ents] == [code]


@pytest.mark.slow
def test_the_example_in_the_docs(capsys):
    page = (ROOT / "docs/icd10cm.md").read_text("utf-8")
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", page, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out == printed
