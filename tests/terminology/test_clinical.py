import csv
import json
from collections import Counter

import pytest
import spacy
from helpers import ROOT, link, normalizer, pipeline, write

from spacy_connorm import load_terminology
from spacy_connorm.terminology.clinical.facts import FACTS

FUROSEMIDE, POTASSIUM, POTASSIUM_LEVEL = "RXNORM:4603", "RXNORM:8588", "NCIT:C64853"


@pytest.fixture(scope="module")
def nlp():
    nlp = pipeline("clinical", spotter=True, encoder={}, transformers=False)
    nlp.add_pipe("concept_assertion")
    return nlp


@pytest.fixture(scope="module")
def clinical(nlp):
    return normalizer(nlp).terminology


def found(nlp, text):
    names = normalizer(nlp).terminology
    return [(ent.label_, *(names[cui].name for cui in ent._.cuis)) for ent in nlp(text).ents]


def test_each_concept_has_one_of_the_four_types(clinical):
    assert set(clinical.type_names) == {"problem", "drug", "procedure", "test"}
    assert Counter(clinical.concept_types.owners().tolist()).most_common(1)[0][1] == 1
    assert len(clinical.concept_types.values) == len(clinical)
    assert FACTS.stat().st_size <= 6_000_000


def test_one_thing_is_one_concept(clinical):
    others = ["MONDO:0005148", "NCIT:C26747", "MESH:D003924", "DOID:9352"]
    assert set(map(clinical.resolve, others)) == {"HP:0005978"}
    assert {"UMLS:C0011860", "ICD10CM:E11", "MESH:D003924"} <= set(clinical["HP:0005978"].xrefs)
    assert clinical.is_a("MONDO:0005148", "HP:0000819")


def test_spans_are_labelled_by_type(nlp):
    doc = nlp("Denies chest pain. Parkinson's disease. On Lasix. Chest x-ray and echo. A1c 7.1.")
    assert [(ent.text, ent.label_, ent._.is_present) for ent in doc.ents] == [
        ("chest pain", "problem", False),
        ("Parkinson's disease", "problem", True),
        ("Lasix", "drug", True),
        ("Chest x-ray", "procedure", True),
        ("echo", "procedure", True),
        ("A1c", "test", True),
    ]
    assert doc.ents[2]._.cui == FUROSEMIDE


@pytest.mark.parametrize(
    ("config", "labels"),
    [({"label": "X"}, ["X", "X"]), ({"method": "dictionary"}, ["problem", "drug"])]
    + [({"types": ["drug"]}, ["drug"])],
)
def test_the_spotters_settings(config, labels):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter", config=config)
    nlp.add_pipe("concept_normalizer", config={"terminology": "clinical", "encoder": None})
    assert [ent.label_ for ent in nlp("Gout, on Lasix.").ents] == labels


@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("Potassium 20 mEq daily.", POTASSIUM),
        ("She takes potassium.", POTASSIUM),
        ("Potassium 3.4.", POTASSIUM_LEVEL),
        ("Potassium 3.4 mEq/L.", POTASSIUM_LEVEL),
        ("We will recheck the potassium.", POTASSIUM_LEVEL),
    ],
)
def test_a_substance_is_a_drug_or_a_test_by_its_sentence(nlp, text, cui):
    assert [ent._.cui for ent in nlp(text).ents] == [cui]


def test_a_combination_links_to_its_ingredients(nlp):
    assert found(nlp, "Takes Percocet.") == [("drug", "acetaminophen", "oxycodone")]
    assert link(nlp, "Percocet").cuis == ["RXNORM:161", "RXNORM:7804"]


@pytest.mark.parametrize(
    "text",
    [
        "The patient has a history of this disease, and saw Dr. Lee for the exam.",
        "He raised his arms to his face, and was renovating the house for 3 months.",
        "One dose once daily gave relief.",
        "Regular rate. She runs, and has healed well.",
    ],
)
def test_everyday_words_are_no_mentions(nlp, text):
    assert found(nlp, text) == []


def test_the_words_around_tell_what_a_name_means(nlp):
    cases = [
        ("The tracing has ST depression.", [("problem", "ST segment depression")]),
        ("Dengue serology was sent.", [("test", "serology testing")]),
        ("Hepatitis C antibody: positive.", [("test", "Hepatitis C antibody")]),
        ("Pulses are normal. Pulse 72.", [("test", "Heart rate")]),
        ("Na 131, Hgb 9.8.", [("test", "Sodium Measurement"), ("test", "Hemoglobin Measurement")]),
        ("Mild bulges at L3-L4 and L5-S1.", [("problem", "Bulging disc")]),
        ("Skin: Warm, dry and intact.", []),
        ("Vitals:\nHR: 80", [("test", "Heart rate")]),
        ("He was placed in a brace today.", [("procedure", "Bracing")]),
        ("Muscle strength is 5/5.", []),
        ("We will limit sodium intake.", []),
        ("The digoxin level is 0.9.", [("test", "Drug level")]),
        ("Takes Fosamax.", [("drug", "alendronate")]),
        ("He flew in by chopper, under the sprinklers.", []),
        ("She takes metformen.", [("drug", "metformin")]),
        ("Aspirin, metformen.", [("drug", "aspirin"), ("drug", "metformin")]),
        ("She is scared, and we are ordering a cab.", []),
        ("He had some borderline elevated calcium.", [("problem", "Hypercalcemia")]),
        ("A long history of heroin abuse.", [("problem", "Addictive heroin use")]),
        ("Seen for ACS last week.", [("problem", "Acute coronary syndrome")]),
    ]
    wrong = [text for text, expected in cases if found(nlp, text) != expected]
    assert len(wrong) <= 0.15 * len(cases), wrong


@pytest.mark.parametrize("text", ["Exam: NAD.", "Afebrile, nontender.", "NKDA"])
def test_a_word_that_denies_leaves_nothing_present(nlp, text):
    assert [ent.text for ent in nlp(text).ents if ent._.is_present] == []


def test_the_search_around_a_doubt_cuts_no_mention_in_two(nlp):
    for gap in range(8):
        text = f"Has a pacemaker{' and' * gap} T2DM with chest pain."
        assert [ent.text for ent in nlp(text).ents] == ["pacemaker", "T2DM", "chest pain"]


def test_most_items_of_lists_without_commas_are_found(nlp):
    lists = [
        ("PMH:", "HTN pacemaker T2DM CKD"),
        ("PMH:", "hypertension diabetes asthma gout"),
        ("PMH:", "CKD anemia OSA obesity"),
        ("hx", "COPD CHF AF"),
        ("denies", "nausea vomiting diarrhea"),
        ("meds", "aspirin lisinopril metformin atorvastatin"),
    ]
    found = [
        word in [ent.text for ent in nlp(f"{opening} {items}").ents]
        for opening, items in lists
        for word in items.split()
    ]
    assert sum(found) >= 0.75 * len(found)


def test_most_allergens_that_are_no_drugs_are_found(nlp):
    notes = {
        "Allergies: latex, peanuts, shellfish, penicillin.": 4,
        "ALLERGIES:\nPeanuts\nLatex\nEggs": 3,
        "She is allergic to walnuts and latex.": 2,
        "He eats eggs and peanuts daily.": 0,
    }
    docs = list(nlp.pipe(notes))
    found = [sum(ent._.status == "allergy" for ent in doc.ents) for doc in docs]
    assert sum(found) >= 0.75 * sum(notes.values()) and not docs[-1].ents


def test_a_span_group_of_the_users_is_kept(nlp):
    doc = nlp.make_doc("Seen in clinic for asthma.")
    doc.spans["unlinked"] = [doc[2:3]]
    assert [span.text for span in nlp(doc).spans["unlinked"]] == ["clinic"]


def test_what_the_reader_has_no_labels_for_is_found(nlp):
    doc = nlp("She is DNR and uses a wheelchair. She is pregnant. Has a pacemaker.")
    assert [ent.text for ent in doc.ents] == ["DNR", "wheelchair", "pregnant", "pacemaker"]


def test_it_can_be_cut_and_joined(tmp_path):
    own = write(tmp_path / "own.csv", "id,name,types\nW1,Wardamycin,drug\n")
    drugs = load_terminology([{"path": "clinical", "types": "drug"}, own])
    assert drugs.type_names == ["drug"] and FUROSEMIDE in drugs and "W1" in drugs


def test_info_has_the_versions(connorm):
    sources = json.loads(connorm("info", "clinical", "--json").out)["sources"]
    assert sources["Mondo"] == "2026-05-05" and sources["HPO"]
    assert "model-written" in connorm("info", "clinical").out


@pytest.mark.slow
def test_outputs_show_any_xrefs(connorm, tmp_path):
    options = ["Parkinson's disease, on Lasix.", "-t", "clinical", "--no-encoder", "--xrefs"]
    assert connorm("link", *options, "ICD10CM,RXNORM", "-o", tmp_path / "out.csv").ok
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [(row["label"], row["ICD10CM"], row["RXNORM"]) for row in rows] == [
        ("problem", "G20", ""),
        ("drug", "", "4603"),
    ]
    condition = json.loads(connorm("link", *options, "SNOMEDCT_US", "-f", "fhir").out)
    assert condition["code"]["coding"][1] == {
        "system": "http://snomed.info/sct",
        "code": "49049000",
    }
    assert "no xrefs to SNOMED" in connorm("link", *options, "SNOMED").error


def test_a_note_with_all_four_types(nlp):
    doc = nlp("Denies chest pain. Parkinson's disease. On Lasix. Chest x-ray. K 3.4.")
    assert [(ent.label_, ent._.cui, ent._.is_present) for ent in doc.ents] == [
        ("problem", "HP:0100749", False),
        ("problem", "MONDO:0005180", True),
        ("drug", "RXNORM:4603", True),
        ("procedure", "MAXO:0010356", True),
        ("test", "NCIT:C64853", True),
    ]


def test_a_conjunction_stands_for_no_word_of_a_name(nlp):
    matches, _, _ = normalizer(nlp).linker.dictionary.matcher.matches(["and", "but"])
    assert set(normalizer(nlp).linker.dictionary.word_table.spell(matches.values)) <= {"and", "but"}


def test_the_demo_note(nlp):
    doc = nlp((ROOT / "assets/example_note.txt").read_text("utf-8"))
    assert {ent.label_ for ent in doc.ents} == {"problem", "drug", "procedure", "test"}
    assert all(ent._.cui for ent in doc.ents)
