"""The flags in the outputs of `link`, and --code."""

import csv
import json
import shutil

import pandas
import pytest
import spacy
from helpers import python, write

RELEASED = ["note", "start", "end", "text", "concept_id", "concept_name", "score", "error"]
FLAGS = "is_present is_negated is_uncertain is_hypothetical is_family is_historical"
ADDED = [*FLAGS.split(), "section", "cues", "sentence", "status", "status_score"]
ATTRIBUTES = [
    "dose",
    "route",
    "frequency",
    "value",
    "unit",
    "side",
    "dose_number",
    "dose_comparator",
    "dose_unit",
    "route_name",
    "times_a_day",
    "value_number",
    "value_comparator",
    "value_unit",
    "side_name",
]
OF_NOTES = ["patient", "date", "source", "terminology"]
CODE = """
from spacy.language import Language
from spacy.tokens import Span

Span.set_extension("is_loud", getter=lambda span: span.text.isupper(), force=True)


@Language.component("ward_component")
def ward_component(doc):
    return doc
"""


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_terminal_shows_the_status(on_ward):
    lines = on_ward("link", notes="No fever. History of asthma.").out.splitlines()
    assert lines[0].split()[-1] == "Status"
    assert " negated" in lines[2] and "present, historical" in lines[3]
    assert "Status" not in on_ward("link", "--no-assertion", notes="No fever here.").out


def test_json_lines_gain_keys(on_ward):
    result = on_ward("link", "-f", "jsonl", notes="Seen today.\nROS:\n- Denies\nfever or\nchills.")
    [mention] = json.loads(result.out)["mentions"]
    assert set(mention) >= set(ADDED) and mention["attrs"] == {}
    assert (mention["is_negated"], mention["section"]) == (True, "review_of_systems")
    assert mention["sentence"] == "Denies fever or chills."


def test_a_table_keeps_its_columns_and_gains_the_rest_after_them(on_ward, tmp_path):
    assert on_ward("link", "-o", tmp_path / "a.csv").ok
    rows = read_csv(tmp_path / "a.csv")
    assert list(rows[0]) == RELEASED + ADDED + ATTRIBUTES + OF_NOTES
    assert (rows[1]["cues"], rows[1]["sentence"]) == ("negated: Denies", "Denies fever.")
    assert on_ward("link", "-o", tmp_path / "b.csv", "--no-assertion").ok
    assert list(read_csv(tmp_path / "b.csv")[0]) == RELEASED + OF_NOTES


def test_an_attribute_keeps_its_name_its_place_and_its_type(on_ward, tmp_path):
    assert on_ward("link", "-o", tmp_path / "a.parquet", "--attrs", "is_negated").ok
    frame = pandas.read_parquet(tmp_path / "a.parquet")
    others = [title for title in ADDED if title != "is_negated"]
    assert list(frame) == [*RELEASED[:-1], "is_negated", "error", *others, *ATTRIBUTES, *OF_NOTES]
    assert list(frame.is_negated[:2]) == ["false", "true"] and frame.is_present.dtype == bool


def test_a_sentence_is_cut_to_length_and_stays_text(on_ward, tmp_path):
    notes = write(tmp_path / "n.txt", "=1+1 fever\n\n" + "word " * 500 + "asthma " + "word " * 500)
    assert on_ward("link", "-o", tmp_path / "a.csv", notes=notes).ok
    first, second = (row["sentence"] for row in read_csv(tmp_path / "a.csv"))
    assert first == "'=1+1 fever" and len(second) < 520 and "asthma" in second


@pytest.mark.slow
def test_a_saved_pipeline_stays_as_it_is_unless_asked(connorm, ward, tmp_path):
    build = ["build", ward / "terms.csv", tmp_path / "p", "--no-encoder"]
    assert connorm(*build, "--no-assertion").ok
    assert spacy.load(tmp_path / "p").pipe_names == ["concept_spotter", "concept_normalizer"]
    link = ["link", "No fever today.", "-p", tmp_path / "p"]
    assert "negated" not in connorm(*link).out and "negated" in connorm(*link, "--assertion").out
    assert connorm(*build, "--no-spotter").ok
    assert spacy.load(tmp_path / "p").pipe_names == ["concept_normalizer", "concept_assertion"]
    assert "no spotter or NER" in connorm(*link).error


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_a_note_without_its_patient_fails_alone(on_ward, tmp_path, suffix):
    frame = pandas.DataFrame({"MRN": ["007", None], "text": ["fever", "asthma"]})
    path = tmp_path / f"notes{suffix}"
    if suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{'excel' if suffix == '.xlsx' else suffix[1:]}")(path, index=False)
    result = on_ward("link", "--patient-column", "mrn", "-f", "jsonl", notes=path)
    good, bad = map(json.loads, result.out.splitlines())
    assert good["patient"] == "007" and "patient's ID is missing" in bad["error"] and not result.ok
    assert "--patient-column" in on_ward("link", "--patient-column", "who", notes=path).error


@pytest.mark.slow
def test_code_registers_what_a_pipeline_needs(connorm, ward, tmp_path):
    # The standard library has a module of this name.
    code = write(tmp_path / "code.py", CODE)
    shutil.copytree(ward / "pipeline", tmp_path / "p")
    config = spacy.util.load_config(tmp_path / "p/config.cfg")
    config["nlp"]["pipeline"].append("ward_component")
    config["components"]["ward_component"] = {"factory": "ward_component"}
    config.to_disk(tmp_path / "p/config.cfg")
    link = ["link", "Has ASTHMA today.", "-p", tmp_path / "p", "-f", "jsonl", "--attrs", "is_loud"]
    assert "uses ward_component, which is not registered. Give --code" in connorm(*link).error
    assert "--code takes a Python file" in connorm("info", "hpo", "--code", "nothing.py").error
    lacking = write(tmp_path / "lacking.py", "import ward_package")
    assert "needs ward_package, which is not installed" in connorm(*link, "-c", lacking).error
    printed = python("-m", "spacy_connorm", *link, "--code", code, "--processes", 2)
    assert json.loads(printed)["mentions"][0]["attrs"] == {"is_loud": True}
