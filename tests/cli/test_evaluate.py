import json

import pytest
import spacy
from helpers import marked, pipeline, write

from spacy_connorm.corpora import write_docs

RECORDS = "HPI,Dx\nKnown CHF. Denies fever.,H1|F1\nOn aspirin for asthma.,A1|GONE\n"


@pytest.fixture
def coded(connorm, tmp_path):
    table, corpus = write(tmp_path / "records.csv", RECORDS), tmp_path / "records.spacy"
    options = ["--format", "coded", "--text-column", "HPI", "--id-column", "Dx"]
    assert "4  concepts listed" in connorm("convert", table, corpus, *options).out
    return corpus


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "true"), [([], 2), (["--all-mentions"], 3)])
def test_coded_records_are_scored_by_document_alone(connorm, ward, coded, tmp_path, flags, true):
    saved, scores = ward / "pipeline", tmp_path / "scores.json"
    outputs = ["-o", scores, "--html", tmp_path / "page.html", "--compare", saved]
    out = connorm("evaluate", saved, coded, *outputs, *flags).out
    assert "By document" in out and "By span" not in out and "accuracy" not in out
    raw = json.loads(scores.read_text())["raw_text"]
    assert raw["by_document"] == {"true": true, "false": 1, "missed": 4 - true}
    assert (raw["cui_doc_r"], raw["cui_f"], raw["unknown_gold"]) == (true / 4, None, 1)
    assert raw["comparison"]["difference"] == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (
        ("flagged not present: 1" in page) == ("Denies <mark>fever</mark>" in page) == (not flags)
    )


@pytest.mark.slow
def test_a_pipeline_that_finds_no_mentions_is_scored_on_gold_spans(connorm, nlp, coded, tmp_path):
    nlp.to_disk(tmp_path / "linker")
    write_docs([marked(nlp, "A [heart attack]", ["D1"])], tmp_path / "gold.spacy")
    out = connorm("evaluate", tmp_path / "linker", tmp_path / "gold.spacy").out
    assert "Strict accuracy" in out and "Raw text" not in out
    assert "a spotter or an NER" in connorm("evaluate", tmp_path / "linker", coded).error


def test_an_ner_is_scored_where_it_writes_though_the_gold_is_a_group(connorm, terms, tmp_path):
    nlp = pipeline(terms)
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "PROBLEM", "pattern": "pneumonia"}])
    nlp.to_disk(tmp_path / "ruled")
    doc = marked(spacy.blank("en"), "[pneumonia] and [pain]", ["D12", "S2"], spans_key="gold")
    write_docs([doc], tmp_path / "gold.spacy")
    out = connorm(
        "evaluate", tmp_path / "ruled", tmp_path / "gold.spacy", "--spans-key", "gold"
    ).out
    rows = [line.split() for line in out.splitlines()]
    assert ["Strict", "accuracy", "100.00"] in rows
    assert ["By", "span", "100.00", "50.00", "66.67", "1", "0", "1"] in rows


def test_records_without_any_id_are_not_converted(connorm, tmp_path):
    table = write(tmp_path / "records.csv", "text,codes\nFeels well.,\n")
    assert "no gold IDs" in connorm("convert", table, tmp_path / "out.spacy").error


def test_statuses_without_ids_are_converted_and_scored(connorm, clinic, tmp_path):
    write(tmp_path / "1.txt", "Gout {negated}. Pneumonia {present}.")
    marks = "T1\tproblem 0 4\tGout\nA1\tNegated T1\nT2\tproblem 16 25\tPneumonia\n"
    gold, scores = tmp_path / "gold.spacy", tmp_path / "scores.json"
    assert connorm("convert", write(tmp_path / "1.ann", marks), gold).ok
    assert "Status and attributes" in connorm("evaluate", clinic, gold, "-o", scores).out
    facts = json.loads(scores.read_text())["facts"]
    assert (facts["found_f"], facts["status"]) == (1, 1)


def test_statuses_alone_need_a_pipeline_that_gives_statuses(connorm, terms, tmp_path):
    pipeline(terms).to_disk(tmp_path / "links")
    write(tmp_path / "1.txt", "No gout.")
    marks = write(tmp_path / "1.ann", "T1\tproblem 3 7\tgout\nA1\tNegated T1\n")
    assert connorm("convert", marks, tmp_path / "gold.spacy").ok
    result = connorm("evaluate", tmp_path / "links", tmp_path / "gold.spacy")
    assert "has no concept_assertion" in result.error
