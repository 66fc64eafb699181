"""Statuses, attributes and unlinked mentions reach every output."""

import json
import math

import pandas
import polars
import spacy

from spacy_connorm import to_rows
from spacy_connorm.jobs.records import by_concept

NOTE = "Lantus {stopped;dose=10 mg;frequency=bid}. Zorbitis {negated}. HbA1c {value=>8;unit=%}."


def test_the_terminal(connorm, clinic):
    _, _, drug, unlinked, test = connorm("link", NOTE, "-p", clinic).out.splitlines()
    assert "stopped 0.99" in drug and "10 mg bid" in drug and ">8 %" in test
    assert unlinked.split() == ["Zorbitis", "problem", "-", "unlinked", "negated", "0.99"]


def test_json(connorm, clinic):
    drug, unlinked, _ = json.loads(connorm("link", NOTE, "-p", clinic, "-f", "jsonl").out)[
        "mentions"
    ]
    dose = drug["attributes"]["dose"]
    assert (drug["status"], drug["status_score"], drug["is_present"]) == ("stopped", 0.99, False)
    assert (NOTE[dose["start"] : dose["end"]], dose["number"], dose["unit"]) == ("10 mg", 10, "mg")
    assert (unlinked["cui"], unlinked["cuis"], unlinked["status"]) == (None, [], "negated")


def test_a_table_and_to_rows_agree(connorm, clinic, tmp_path):
    assert connorm("link", NOTE, "-p", clinic, "-o", tmp_path / "o.parquet").ok
    titles = [
        "concept_id",
        "status",
        "dose_number",
        "times_a_day",
        "value_comparator",
        "value_unit",
    ]
    for frame in (
        pandas.read_parquet(tmp_path / "o.parquet"),
        pandas.DataFrame(to_rows(spacy.load(clinic)(NOTE))),
    ):
        assert frame[titles].astype(object).fillna("").values.tolist() == [
            ["D2", "stopped", 10, 2, "", ""],
            ["", "negated", "", "", "", ""],
            ["T1", "present", "", "", ">", "%"],
        ]


def test_polars_takes_a_number_that_comes_late(clinic):
    nlp = spacy.load(clinic)
    frame = polars.DataFrame(to_rows([nlp("Gout {}.")] * 120 + [nlp(NOTE)]))
    assert frame["value_number"][-1] == 8 and math.isnan(frame["value_number"][0])


def test_findings_that_share_a_span_keep_their_own_facts():
    findings = [{"cui": "A", "status": "present", "attributes": {"side": {"text": "left"}}}]
    findings += [{"cui": "B", "status": "planned", "attributes": {}}]
    mention = {"cuis": ["A", "B"], "findings": findings, "is_present": True, **findings[0]}
    (_, first), (_, second) = by_concept(mention)
    assert first["attributes"] and first["is_present"]
    assert (second["status"], second["attributes"], second["is_present"]) == ("planned", {}, False)
