"""ICD-10-CM's conventions on terms. The expected codes are model-labelled."""

import re

import pytest
from helpers import ROOT, link, normalizer


def cases(table):
    """Each line is a term and, after an equals sign, its codes."""
    pairs = (line.split("=") for line in table.strip().splitlines())
    return pytest.mark.parametrize(("term", "codes"), [(a.strip(), b.strip()) for a, b in pairs])


@pytest.fixture
def code(icd10cm):
    return lambda term: " ".join(link(icd10cm, term).cuis)


@cases("""
    HTN = I10
    hyperlipidemia = E78.5
    asthma = J45.909
    urinary tract infection = N39.0
    cystic fibrosis = E84.9
    schizophrenia = F20.9
    primary open angle glaucoma = H40.1190
""")
def test_a_bare_term_gets_the_billable_unspecified_code_and_no_other_one(code, term, codes):
    assert code(term) == codes


@cases("""
    essential hypertension = I10
    primary hypertension = I10
    traumatic subdural hemorrhage = S06.5XAA
    chronic systolic heart failure = I50.22
    chronic systolic congestive heart failure = I50.22
    moderate persistent asthma with exacerbation = J45.41
    asthma NOS = J45.909
""")
def test_words_in_brackets_are_optional(code, term, codes):
    assert code(term) == codes


@pytest.mark.parametrize("term", ["club foot", "gall stones", "Head ache", "hypo-thyroidism"])
def test_a_gap_in_a_word_changes_nothing(code, term):
    assert code(term) == code(re.sub("[ -]", "", term)) != ""


@cases("""
    left carpal tunnel syndrome = G56.02
    sciatica, right = M54.31
    L shoulder pain = M25.512
    shoulder pain = M25.519
    right foot ulcer = L97.519
    bilateral carpal tunnel syndrome = G56.03
    bilateral shoulder pain = M25.511 M25.512
""")
def test_the_side(code, term, codes):
    assert code(term) == codes


@cases("""
    right distal radius fracture = S52.501A
    right distal radius fracture, subsequent encounter = S52.501D
    open fracture of right tibial shaft = S82.201B
    left femoral neck fracture with nonunion = S72.002K
    left ankle sprain, sequela = S93.402S
    heat stroke = T67.01XA
""")
def test_the_seventh_character_is_initial_unless_the_term_says_more(code, term, codes):
    assert code(term) == codes


@cases("""
    anemia = D64.9
    anemia in pregnancy, third trimester = O99.013
    UTI in pregnancy = O23.40
    jaundice = R17
    neonatal jaundice = P59.9
    subdural hemorrhage = I62.00
    traumatic subdural hematoma = S06.5XAA
    acute kidney injury = N17.9
    acute liver injury =
    traumatic liver injury = S36.119A
    metastatic lung cancer = C34.90
    metastatic kidney cancer = C64.9
    lung metastases = C78.00
""")
def test_a_pregnancy_newborn_injury_or_metastasis_code_needs_a_word_for_it(code, term, codes):
    assert code(term) == codes


@cases("""
    h/o stroke = Z86.73
    h/o MI = I25.2
    history of DVT = Z86.718
    history of prostate cancer = Z85.46
    pneumonia, resolved = Z87.01
    s/p appendectomy = Z90.49
    FH diabetes = Z83.3
    mother with breast cancer = Z80.3
    family history of heart disease = Z82.49
""")
def test_history_and_family_history_get_their_z_codes(code, term, codes):
    assert code(term) == codes


@cases("""
    history of hypertension = I10
    h/o asthma = J45.909
    history of metastatic breast cancer = C50.919
    personal history of asthma = Z87.09
""")
def test_a_lasting_condition_keeps_its_code_unless_it_is_said_to_be_over(code, term, codes):
    assert code(term) == codes


@cases("""
    diabetes with neuropathy = E11.40
    type 1 diabetes with ketoacidosis = E10.10
    diabetes with CKD stage 4 = E11.22 N18.4
    DM2 c/b retinopathy and neuropathy = E11.319 E11.40
    hypertension with CKD 3a = I12.9 N18.31
    HTN and CHF = I11.0 I50.9
    CAD with unstable angina = I25.110
    anemia due to CKD = N18.9 D63.1
    nausea/vomiting = R11.2
    acute on chronic respiratory failure = J96.20
""")
def test_combinations(code, term, codes):
    assert code(term) == codes


@cases("""
    cough and fever = R05.9 R50.9
    acute on chronic kidney failure = N17.9 N18.9
    breast cancer metastatic to bone = C50.919 C79.51
    gout and history of stroke = M10.9 Z86.73
    klebsiella cystitis = N30.90 B96.1
""")
def test_conditions_without_a_combination_get_a_code_each(code, term, codes):
    assert code(term) == codes


@cases("""
    atrial fibrillation = I48.91
    ventricular fibrillation = I49.01
    hypotension = I95.9
    hypokalemia = E87.6
    hyperkalemia = E87.5
    portal hypertension = K76.6
    diabetes insipidus = E23.2
    hypothyrodism = E03.9
""")
def test_siblings_are_never_swapped(code, term, codes):
    assert code(term) == codes


@cases("""
    E119 = E11.9
    j45.909 = J45.909
    Asthma (J45) = J45.909
    Other asthma = J45.998
""")
def test_a_term_that_was_coded_before(code, term, codes):
    assert code(term) == codes


@pytest.mark.parametrize(
    "term",
    [
        *("no diabetes", "no history of stroke", "pneumonia ruled out", "risk of stroke"),
        *("caffeine", "metformin", "chest x-ray", "N/A", "other", "left", "12345", "", "-"),
    ],
)
def test_what_is_no_diagnosis_gets_no_code(code, term):
    assert code(term) == ""


def test_a_name_that_only_clinical_has(icd10cm, code):
    assert code("Lou Gehrig's disease") == "G12.21"
    assert "Lou Gehrig disease" in normalizer(icd10cm).terminology["G12.21"].names


def test_each_rule_in_the_docs(code):
    page = (ROOT / "docs/icd10cm.md").read_text("utf-8")
    _, _, *rows = re.search(r"\| Rule \|.*?\n\n", page, re.DOTALL)[0].strip().splitlines()
    shown = {row.split("|")[2].strip(): row.split("|")[3].strip().replace(",", "") for row in rows}
    assert {term: code(term) for term in shown} == shown
    assert len(shown) > 10
