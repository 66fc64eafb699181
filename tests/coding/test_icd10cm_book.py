"""The tabular list's notes, on a term and on its words in a note. The codes are model-labelled."""

import pytest
from helpers import link, normalizer

BY_THE_BOOK = {
    # No code says what the text denies or leaves out.
    "heart failure not due to hypertension": "I50.9",
    "chronic gout": "M1A.9XX0",
    "left hemiparesis": "G81.94",
    "right hemiparesis": "G81.91",
    "aortic stenosis and mitral regurgitation": "I08.0",
    "diabetes without retinopathy or neuropathy": "E11.9",
    # "With" and "without"
    "BPH with nocturia": "N40.1 R35.1",
    "BPH with urinary retention": "N40.1 R33.8",
    "gastric ulcer and GI bleed": "K25.4",
    "GERD with esophagitis": "K21.00",
    "low back pain and sciatica": "M54.40",
    "hypertension with CKD 3a": "I12.9 N18.31",
    # Excludes1
    "CKD 5 on dialysis": "N18.6 Z99.2",
    "hydronephrosis with ureteral stone": "N13.2",
    "history of stroke with left hemiparesis": "I69.354",
    # "Code first" and "use additional code"
    "Alzheimer's dementia": "G30.9 F02.80",
    "Alzheimer's disease and dementia": "G30.9 F02.80",
    "COVID pneumonia": "U07.1 J12.82",
    "sepsis with septic shock": "A41.9 R65.21",
    "anemia due to CKD": "N18.9 D63.1",
    "klebsiella cystitis": "N30.90 B96.1",
    "type 2 diabetes on insulin": "E11.9 Z79.4",
}
BY_STATUS = {
    "PMH: current smoker": "F17.200",
    "History of lung cancer, on pembrolizumab": "C34.90",
    "History of diabetes, asthma and diabetic foot ulcer.": "E11.9 J45.909 Z86.31",
    "aunt with breast cancer": "Z80.3",
    "on long-term Coumadin": "Z79.01",
    "Ms. Jones": "",
}


def present(nlp, note):
    return {code for ent in nlp(note).ents if ent._.is_present for code in ent._.cuis}


@pytest.mark.parametrize(("term", "codes"), (BY_THE_BOOK | BY_STATUS).items())
def test_a_term_gets_its_codes_in_the_books_order(icd10cm, term, codes):
    assert link(icd10cm, term).cuis == codes.split()


@pytest.mark.parametrize(("words", "codes"), (BY_THE_BOOK | BY_STATUS).items())
def test_the_same_words_in_a_note_get_the_same_codes(icd10cm, words, codes):
    note = (
        words if words in BY_STATUS or words.startswith("history") else f"The patient has {words}."
    )
    assert present(icd10cm, note) == set(codes.split())


@pytest.mark.parametrize(
    ("note", "codes"),
    [
        ("She has hypertension. She has CHF. She has CKD stage 4.", "I13.0 I50.9 N18.4"),
        ("He has BPH. He reports nocturia.", "N40.1 R35.1"),
        ("He has BPH. He denies nocturia.", "N40.0"),
        ("He has hypertension. His father has CKD.", "I10 Z84.19"),
        ("She has hypertension. Her heart failure is not due to hypertension.", "I10 I50.9"),
        ("She has type 2 diabetes. She also has neuropathy.", "E11.40"),
        ("MEDICATIONS: Eliquis 5 mg twice daily, prednisone 20 mg for five days.", "Z79.01"),
        ("Allergies: Keflex.", "Z88.1"),
        ("We stopped the warfarin.", ""),
    ],
)
def test_a_notes_present_findings_bear_on_each_other(icd10cm, note, codes):
    assert present(icd10cm, note) == set(codes.split())


def test_a_code_has_its_notes_and_its_chronic_mark(icd10cm):
    terminology = normalizer(icd10cm).terminology
    assert "Code first: COVID-19 (U07.1)" in terminology["J12.82"].definition
    assert [terminology.is_chronic(code) for code in ("I10", "E11.9", "J18.9")] == [
        True,
        True,
        False,
    ]


def test_a_code_with_words_left_over_scores_lower(icd10cm):
    plain, partial = (link(icd10cm, term).candidates[0] for term in ("gout", "zzyzx gout"))
    assert plain["cui"] == partial["cui"]
    assert plain["score"] > 0.8 > partial["score"]
