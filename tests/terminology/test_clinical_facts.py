"""The hierarchy, the codes and the marks of the built-in terminology, asked by name."""

from collections import Counter

import pytest
from helpers import ROOT, link, normalizer

from spacy_connorm.io.files import read_lines
from spacy_connorm.terminology.clinical.facts import read_facts


@pytest.fixture(scope="module")
def terms(clinical):
    return normalizer(clinical).terminology


@pytest.fixture(scope="module")
def cui(clinical):
    def linked(name):
        (only,) = link(clinical, name).cuis
        return only

    return linked


@pytest.mark.parametrize(
    ("head", "members", "others"),
    [
        ("statin", "atorvastatin, Crestor", "nystatin, ezetimibe"),
        ("anticoagulant", "warfarin, Eliquis, enoxaparin", "aspirin, clopidogrel"),
        ("insulin", "insulin glargine, Humalog", "metformin"),
        ("opioid", "oxycodone, tramadol", "naloxone, loperamide"),
        ("vaccine", "Shingrix, flu shot", "influenza"),
        ("cancer", "melanoma, lymphoma, bladder cancer", "uterine fibroids, bladder neoplasm"),
        ("infection", "pneumonia, cellulitis, sepsis", "Crohn's disease, pancreatitis"),
        ("heart disease", "coronary artery disease, atrial fibrillation", "stroke, hypertension"),
        ("depression", "major depression, dysthymia", "bipolar disorder"),
        ("hypertension", "essential hypertension", "pulmonary hypertension, portal hypertension"),
        ("neurological disease", "epilepsy, multiple sclerosis", "cataract, schizophrenia"),
        ("ovarian neoplasm", "ovarian cancer", "ovarian torsion"),
        ("substance use", "tobacco use, alcohol use, cocaine use", "overweight"),
        ("medical device", "mechanical valve, hearing aid", "valve replacement"),
        ("code status", "full code, do not resuscitate", "cardiac arrest"),
        ("altered mental status", "decreased mental status, confusion", "headache"),
    ],
)
def test_a_head_has_what_a_clinician_expects(terms, cui, head, members, others):
    names = [*members.split(", "), *others.split(", ")]
    assert [name for name in names if terms.is_a(cui(name), cui(head))] == members.split(", ")


def test_twins_are_one_concept(cui):
    assert cui("infection") == cui("infectious disease")
    assert cui("Coronary Disease") == cui("coronary artery disease") == "HP:0001677"


def test_different_things_are_apart(terms, cui):
    assert terms.is_a(cui("ovarian cancer"), cui("cancer"))
    assert not terms.is_a(cui("ovarian neoplasm"), cui("cancer"))
    assert cui("overactive bladder") != cui("urinary urgency")
    assert cui("elliptocytosis") in terms.ancestors(cui("hereditary elliptocytosis"))
    inborn, any_kind = "central nervous system malformation", "Abnormality of the nervous system"
    assert cui(any_kind) in terms.ancestors(cui(inborn))


@pytest.mark.parametrize(
    ("name", "code_set", "codes"),
    [
        ("asthma", "SNOMEDCT_US", ["195967001"]),
        ("seizure", "SNOMEDCT_US", ["91175000"]),
        ("sinusitis", "ICD10CM", []),
        ("dementia", "ICD10CM", ["F03"]),
        ("breast cancer", "ICD10CM", ["C50"]),
        ("urinary tract infection", "ICD10CM", ["N39.0"]),
        ("hemoglobin A1c", "LOINC", ["4548-4"]),
        ("serum sodium", "LOINC", ["2951-2"]),
    ],
)
def test_an_xref_means_the_same(terms, cui, name, code_set, codes):
    xrefs = [xref.split(":") for xref in terms[cui(name)].xrefs]
    assert [code for prefix, code in xrefs if prefix == code_set] == codes


def test_no_concept_has_two_codes_of_a_set_and_no_two_share_one(terms):
    xrefs = [(row, xref) for row in range(len(terms)) for xref in terms.xrefs_of(row)]
    assert max(Counter((row, xref.partition(":")[0]) for row, xref in xrefs).values()) == 1
    assert max(Counter(xref for _, xref in xrefs).values()) == 1


def test_its_icd10cm_codes_are_real(icd10cm):
    codes = normalizer(icd10cm).terminology
    xrefs = [xref.split(":") for facts in read_facts()[1] for xref in facts.xrefs]
    given = [xref[1] for xref in xrefs if xref[0] == "ICD10CM"]
    assert given and [code for code in given if code not in codes] == []


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [
        ("Enhertu", ["trastuzumab deruxtecan"]),
        ("dextran 40", ["dextran"]),
        ("lactated Ringer's", ["Lactated Ringer's"]),
        ("Paxlovid", ["nirmatrelvir", "ritonavir"]),
        ("GTN", ["nitroglycerin"]),
        # A release form is no shorthand, and a dose form no drug.
        ("Diltiazem CR", ["diltiazem"]),
        ("Fluticasone Nasal Spray", ["fluticasone"]),
    ],
)
def test_a_drug_has_its_own_ingredients(clinical, terms, name, ingredients):
    assert sorted(terms[own].name for own in link(clinical, name).cuis) == ingredients


@pytest.mark.parametrize("fragment", ["OxyCO", "depa", "Amin"])
def test_the_ranker_does_not_bring_back_a_drug_that_only_looks_alike(clinical, terms, fragment):
    assert [own for own in link(clinical, fragment).cuis if "drug" in terms[own].types] == []


def test_findings_that_notes_need(terms, cui):
    assert terms[cui("biliary sludge")].name == "Biliary sludge"
    assert cui("smoking") == cui("tobacco use") != cui("tobacco use disorder")


def test_what_lasts_is_chronic(terms, cui):
    lasting = ["hypertension", "diabetes", "type 2 diabetes", "asthma", "GERD", "HIV infection"]
    passing = ["pneumonia", "stroke", "breast cancer", "gestational diabetes", "DVT", "warfarin"]
    assert [name for name in lasting + passing if terms.is_chronic(cui(name))] == lasting
    with pytest.raises(KeyError):
        terms.is_chronic("HP:none")


def test_every_released_id_leads_to_a_concept(terms):
    lines = read_lines(ROOT / "scripts/clinical/tables/released_ids.txt.gz")
    released = [own for line in lines for own in line.split()]
    assert len(released) > 60_000 and [own for own in released if own not in terms] == []
    assert terms.resolve("MESH:D003327") == "HP:0001677"
