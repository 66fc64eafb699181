"""OMOP's NOTE_NLP and FHIR's resources."""

import datetime
import json

import duckdb
import pandas
import pytest
from fhir.resources.R4B import get_fhir_model_class
from fhir.resources.R4B.condition import Condition
from helpers import write

from spacy_connorm import load_terminology
from spacy_connorm.terminology.code_systems import codes_of

COLUMNS = ["--id-column", "note_id", "--patient-column", "mrn"]
CONCEPTS = [
    "concept_id concept_name domain_id vocabulary_id concept_code standard_concept invalid_reason",
    "101 Asthma Condition SNOMED 9001 S ",
    "102 Aspirin Drug RxNorm 9002 S ",
]
# The types, lengths and required columns of version 5.4.
NOTE_NLP = """create table note_nlp (
    note_nlp_id integer primary key, note_id integer not null, section_concept_id integer,
    snippet varchar check (length(snippet) <= 250), "offset" varchar check (length("offset") <= 50),
    lexical_variant varchar not null check (length(lexical_variant) <= 250),
    note_nlp_concept_id integer, note_nlp_source_concept_id integer,
    nlp_system varchar check (length(nlp_system) <= 250), nlp_date date not null,
    nlp_datetime timestamp, term_exists varchar check (length(term_exists) = 1),
    term_temporal varchar check (length(term_temporal) <= 50),
    term_modifiers varchar check (length(term_modifiers) <= 2000)
)"""


def loaded(path):
    with duckdb.connect() as database:
        database.execute(NOTE_NLP)
        database.execute(f"copy note_nlp from '{path}' (header)")
        frame = database.sql("select * from note_nlp").df()
    assert path.read_text("utf-8").splitlines()[0].split(",") == list(frame)
    return frame


@pytest.fixture
def omop(tmp_path):
    return write(tmp_path / "CONCEPT.csv", "\n".join(CONCEPTS).replace(" ", "\t") + "\n")


def conditions(result):
    assert result.ok, result.error
    resources = list(map(json.loads, result.out.splitlines()))
    for resource in resources:
        Condition.model_validate(resource)
    return resources


def test_note_nlp_loads_into_its_table(connorm, omop, tmp_path):
    texts = ["History of asthma.", "Mother has asthma.", "word " * 90 + "aspirin" + " word" * 90]
    lines = (json.dumps({"id": number, "text": text}) for number, text in enumerate(texts, 7))
    notes = write(tmp_path / "notes.jsonl", "\n".join(lines))
    assert connorm(
        "link", notes, "-t", omop, "--no-encoder", "-f", "omop", "-o", tmp_path / "n.csv"
    ).ok
    frame = loaded(tmp_path / "n.csv")
    shown = frame[["note_id", "offset", "note_nlp_concept_id", "term_exists", "term_temporal"]]
    assert shown.values.tolist() == [
        [7, "11", 101, "Y", "past"],
        [8, "11", 101, "N", "present"],
        [9, "450", 102, "Y", "present"],
    ]
    assert frame.term_modifiers[1].startswith("negated=false,subject=family,")
    assert "aspirin" in frame.snippet[2]


@pytest.mark.slow
def test_another_terminologys_ids_are_not_passed_off_as_omops(on_ward, tmp_path):
    assert on_ward("link", *COLUMNS, "-f", "omop", "-o", tmp_path / "n.parquet").ok
    first = pandas.read_parquet(tmp_path / "n.parquet").iloc[0]
    assert first.note_nlp_concept_id == 0 and first.term_modifiers.endswith(",concept=H1")
    assert first.note_id == 1 and isinstance(first.nlp_date, datetime.date)
    assert (
        "note_id is an integer" in on_ward("link", "-f", "omop", "-o", tmp_path / "m.parquet").error
    )


def test_conditions_are_the_patients_own_findings(on_ward):
    arguments = ["link", *COLUMNS, "-f", "fhir", "--code-system", "urn:example:ward"]
    resources = conditions(on_ward(*arguments))
    found = [
        (
            r["subject"].get("reference") or r["subject"]["identifier"]["value"],
            r["code"]["coding"][0]["code"],
            r["verificationStatus"]["coding"][0]["code"],
            "clinicalStatus" in r,
        )
        for r in resources
    ]
    assert found == [
        ("Patient/P1", "H1", "confirmed", True),
        ("Patient/P1", "F1", "refuted", False),
        ("Patient/P1", "A1", "confirmed", True),
        ("P_2", "H1", "refuted", False),
        ("Patient/P3", "H2", "confirmed", False),
        ("Patient/P3", "A1", "provisional", False),
    ]
    assert resources[0]["code"]["coding"][0]["system"] == "urn:example:ward"
    assert len({r["id"] for r in resources}) == 6 and conditions(on_ward(*arguments)) == resources


def test_a_concept_is_one_condition_of_a_note(connorm, omop):
    text = "Has asthma.\0 On aspirin for asthma."
    [resource] = conditions(connorm("link", text, "-t", omop, "--no-encoder", "-f", "fhir"))
    assert [(c["system"], c["code"]) for c in resource["code"]["coding"]] == [
        ("http://snomed.info/sct", "9001"),
        ("https://fhir-terminology.ohdsi.org", "101"),
    ]


def test_the_validator_is_not_satisfied_with_anything(on_ward):
    resource = conditions(on_ward("link", "-f", "fhir"))[0]
    del resource["subject"]
    with pytest.raises(ValueError, match="subject"):
        Condition.model_validate(resource)


def test_an_ids_prefix_names_its_system(tmp_path):
    table = write(tmp_path / "t.csv", "id,name\nHP:0000001,One\nMESH:D000001,Two\nX:1,Three\n")
    terminology = load_terminology(table)
    assert [codes_of(terminology, cui) for cui in terminology] == [
        [("http://human-phenotype-ontology.org", "HP:0000001")],
        [("https://www.nlm.nih.gov/mesh", "D000001")],
        [],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "fhir", "--no-assertion"], "needs the assertion"),
        (["-f", "fhir", "-o", "c.csv"], "writes NDJSON"),
        (["--omop-vocabulary", "v"], "goes with --format omop"),
        (["-f", "omop", "-o", "c.jsonl"], "writes a table"),
        (["--code-system", "urn:x"], "goes with --format fhir"),
    ],
)
def test_options_that_do_not_fit(on_ward, arguments, message):
    assert message in on_ward("link", *arguments).error


def test_the_users_vocabulary_gives_standard_concepts(connorm, clinic, tmp_path, caplog):
    concepts = [
        "201 a Condition SNOMED 9001 S ",
        "202 b Condition SNOMED 9002 S ",
        "203 c Condition ICD10CM J18.9  ",
    ]
    concepts += [
        "204 d Condition SNOMED 9100 S ",
        "205 e Drug RxNorm 9004 S ",
        "206 f Measurement LOINC 9005-1 S ",
    ]
    write(tmp_path / "CONCEPT.csv", "\n".join([CONCEPTS[0], *concepts]).replace(" ", "\t"))
    maps = "concept_id_1,concept_id_2,relationship_id,invalid_reason\n"
    maps += "203,204,Maps to,\n203,202,Maps to,D\n"
    write(tmp_path / "CONCEPT_RELATIONSHIP.csv", maps.replace(",", "\t"))
    note = """Type 2 diabetes {}. Pneumonia {resolved}. Lantus {planned;dose=1,000 U}.
        HbA1c {value=>8;unit=%}. Gout {}. Zorbitis {}."""
    options = ["-f", "omop", "--omop-vocabulary", tmp_path, "-o", tmp_path / "n.csv"]
    assert connorm("link", note, "-p", clinic, *options).ok
    frame = loaded(tmp_path / "n.csv")
    assert frame.iloc[:, [6, 7, 11, 12]].values.tolist() == [
        [201, 201, "Y", "present"],
        [204, 203, "Y", "past"],
        [205, 205, "N", "present"],
        [206, 206, "Y", "present"],
        *[[0, 0, "Y", "present"]] * 2,
    ]
    modifiers = [dict(pair.split("=") for pair in cell.split(",")) for cell in frame.term_modifiers]
    assert modifiers[1].items() >= {"negated": "false", "status": "resolved"}.items()
    assert modifiers[2]["dose"] == "1%2C000 U"
    assert (
        modifiers[3].items() >= {"value_number": "8", "value_comparator": ">", "unit": "%"}.items()
    )
    assert "Rows without a standard concept: 2 of 6." in caplog.text


@pytest.fixture
def exported(connorm, clinic, tmp_path):
    """A note's valid resources, by their type."""

    def export(text, *options):
        notes = write(
            tmp_path / "n.jsonl", json.dumps({"id": 1, "mrn": "P1", "day": DAY, "text": text})
        )
        options += ("--patient-column", "mrn", "--date-column", "day", "--code-system", "urn:x")
        assert connorm(
            "link", notes, "-p", clinic, "-f", "fhir", "-o", f"{tmp_path}/out/", *options
        ).ok
        found = {}
        for path in (tmp_path / "out").iterdir():
            for resource in map(json.loads, path.read_text().splitlines()):
                get_fhir_model_class(path.stem).model_validate(resource)
                assert resource.get("subject", resource.get("patient")) == {
                    "reference": "Patient/P1"
                }
                found.setdefault(resource["resourceType"], []).append(resource)
        return found

    return export


def code(concept):
    return (concept[0] if isinstance(concept, list) else concept)["coding"][0]["code"]


DAY = "2024-03-05"


@pytest.mark.slow
def test_problems(exported):
    found = exported(
        "Pneumonia {}. Pneumonia {resolved}. Gout {side=left}. Type 2 diabetes {family}."
    )
    pneumonia, gout = found.pop("Condition")
    statuses = [
        code(pneumonia[key]) for key in ("verificationStatus", "clinicalStatus", "category")
    ]
    assert statuses == ["confirmed", "resolved", "encounter-diagnosis"]
    assert (gout["recordedDate"], gout["bodySite"][0]["text"]) == (DAY, "left")
    [history] = found.pop("FamilyMemberHistory")
    assert (code(history["condition"][0]["code"]), history["date"]) == ("P1", DAY) and not found
    assert not exported(
        "Gout {family;negated}. Pneumonia {hypothetical}. Colonoscopy {planned}. Zorbitis {}."
    )


def test_drugs(exported):
    found = exported(
        "Lantus {}. Lantus {dose=20 U;route=subcutaneous;frequency=bid}. "
        "Warfarin {stopped;frequency=weekly}. Warfarin {planned}. "
        "Insulin {negated}. Insulin {allergy}."
    )
    statements = found.pop("MedicationStatement")
    assert [own["status"] for own in statements] == ["active", "stopped", "intended", "not-taken"]
    [taken], [stopped] = (own["dosage"] for own in statements[:2])
    assert taken["doseAndRate"][0]["doseQuantity"].items() >= {"value": 20, "code": "U"}.items()
    assert (code(taken["route"]), statements[0]["dateAsserted"]) == ("34206005", DAY)
    assert [list(own["timing"]["repeat"].values()) for own in (taken, stopped)] == [
        [2, 1, "d"],
        [1, 7, "d"],
    ]
    [allergy] = found.pop("AllergyIntolerance")
    assert (code(allergy["code"]), allergy["category"]) == ("D1", ["medication"]) and not found


def test_procedures_and_results(exported):
    found = exported(
        "Colonoscopy {present;historical}. Colonoscopy {negated}. HbA1c {value=>14;unit=%}. "
        "Glucose {value=0}. Lipase {value=normal}. Blood pressure {value=136/80}. Lipase {planned}."
    )
    past, refused = found["Procedure"]
    assert (past["status"], refused["status"]) == ("completed", "not-done")
    assert "performedDateTime" not in past
    high, zero, normal, pressure = found["Observation"]
    assert high["valueQuantity"].items() >= {"value": 14, "comparator": ">", "code": "%"}.items()
    assert (high["effectiveDateTime"], code(high["category"])) == (DAY, "laboratory")
    assert (zero["valueQuantity"], normal["valueString"]) == ({"value": 0}, "normal")
    assert [own["valueQuantity"]["value"] for own in pressure["component"]] == [136, 80]
    assert code(pressure["category"]) == "vital-signs"


@pytest.mark.slow
def test_only_an_xref_that_stands_alone_is_a_coding(exported):
    found = exported("Type 2 diabetes {}. Pneumonia {}.", "--xrefs", "SNOMEDCT_US")["Condition"]
    assert [[c["code"] for c in own["code"]["coding"]] for own in found] == [["P1", "9001"], ["P2"]]


def test_the_relative_is_named(on_ward, tmp_path):
    assert on_ward("link", "-f", "fhir", "-o", tmp_path).ok
    assert (
        code(json.loads((tmp_path / "FamilyMemberHistory.ndjson").read_text())["relationship"])
        == "MTH"
    )


def test_a_code_systems_own_url_is_its_system(connorm, tmp_path):
    system = {"resourceType": "CodeSystem", "url": "urn:example:own"}
    path = write(
        tmp_path / "s.json", json.dumps(system | {"concept": [{"code": "a", "display": "Asthma"}]})
    )
    [found] = conditions(connorm("link", "Has asthma.", "-t", path, "--no-encoder", "-f", "fhir"))
    assert found["code"]["coding"][0]["system"] == "urn:example:own"


def test_a_drug_of_rxnorm_is_no_condition(connorm, tmp_path):
    row = "11289|ENG||||||1||11289||RXNORM|IN|11289|warfarin||N||\n"
    command = [
        "link",
        "Takes warfarin.",
        "-t",
        write(tmp_path / "RXNCONSO.RRF", row),
        "--no-encoder",
    ]
    assert connorm(*command, "-f", "fhir", "-o", f"{tmp_path}/out/").ok
    assert [p.stem for p in (tmp_path / "out").iterdir() if p.stat().st_size] == [
        "MedicationStatement"
    ]
