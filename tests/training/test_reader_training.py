"""The reader learns a ward's own wording through spaCy, and is kept only if it wins."""

import random
from collections import Counter

import pytest
import spacy
from helpers import ROOT, examples, marked, python, write
from spacy.util import fix_random_seed
from thinc.api import Adam

from spacy_connorm.context.tables import ContextTables
from spacy_connorm.corpora import AnnotatedText, to_docs, write_docs
from spacy_connorm.corpora.records import GoldSpan
from spacy_connorm.lang import ENGLISH
from spacy_connorm.training.reader_teacher import ReaderTeacher

DRUGS = ["aspirin", "warfarin", "metformin", "Lasix", "digoxin", "sertraline", "Keppra", "heparin"]


def ward_notes(nlp, status_of):
    """On this ward, "parked" is said of a drug that was stopped."""
    texts = []
    for number in range(120):
        word, drug = ("parked", "taking")[number % 2], DRUGS[number // 2 % len(DRUGS)]
        text = f"Day {number}. Now {word} {drug} 5 mg."
        start, status = text.index(drug), status_of(word)
        dose = {"dose": (start + len(drug) + 1, len(text) - 1)}
        span = GoldSpan(((start, start + len(drug)),), "drug", None, status, False, dose)
        texts.append(AnnotatedText(str(number), text, [span]))
    return to_docs(nlp, texts, Counter())


def wards_status(word):
    return "stopped" if word == "parked" else "present"


def trained(status_of):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_assertion")
    gold = examples(nlp, ward_notes(nlp, status_of))
    optimizer = Adam(0.002, use_averages=False)
    nlp.initialize(lambda: gold)
    for _ in range(25):
        nlp.update(random.sample(gold, 16), sgd=optimizer)
    return nlp, gold


def status(nlp, text):
    return nlp(marked(nlp, text, label="drug")).ents[0]._.status


@pytest.mark.slow
def test_it_learns_a_wording_and_is_saved(tmp_path):
    nlp, gold = trained(wards_status)
    assert status(nlp, "Now parked [lithium] 5 mg.") != "stopped", "predicting must refit nothing"
    scores = nlp.evaluate(gold)
    assert scores["status_acc"] == scores["attributes_f"] == 1
    nlp.to_disk(tmp_path)
    other = spacy.blank("en")
    other.add_pipe("concept_assertion", config={"reader": str(tmp_path)})
    for opened in (spacy.load(tmp_path), other):
        assert status(opened, "Now parked [lithium] 5 mg.") == "stopped"
        assert status(opened, "Denies [fever].") == "negated"


@pytest.mark.slow
def test_a_run_that_wins_nothing_keeps_the_shipped_reader(tmp_path, caplog):
    nlp, _ = trained(lambda word: None)
    nlp.to_disk(tmp_path)
    assert "It keeps its earlier weights" in caplog.text
    assert not list(tmp_path.glob("*/reader*"))


def test_a_cue_for_a_status_is_taught_as_the_flag_that_prediction_reads(tmp_path):
    cues = write(tmp_path / "cues.csv", "cue,kind,direction\nparked,resolved,forward\n")
    teacher = ReaderTeacher(ContextTables(ENGLISH, str(cues)), held_out_share=0)
    doc = next(iter(ward_notes(spacy.blank("en"), wards_status)))
    [lesson] = teacher.lessons(doc, lambda doc: list(doc.ents))
    assert lesson.flags == [{"negated"}]


@pytest.mark.slow
def test_the_config_makes_a_whole_pipeline_that_evaluate_scores(tmp_path, connorm):
    write_docs(ward_notes(spacy.blank("en"), wards_status), corpus := tmp_path / "ward.spacy")
    paths = ["--paths.train", corpus, "--paths.dev", corpus, "--training.batcher.size", 150]
    python("-m", "spacy", "train", ROOT / "configs/reader.cfg", "--output", tmp_path, *paths)
    [ent] = spacy.load(tmp_path / "model-last")("Now parked lithium 5 mg.").ents
    assert (ent.label_, ent._.status, ent._.attributes["dose"]["number"]) == ("drug", "stopped", 5)
    printed = " ".join(connorm("evaluate", tmp_path / "model-last", corpus).out.split())
    assert "Status 100.0" in printed and "Dose, F 100.0" in printed
