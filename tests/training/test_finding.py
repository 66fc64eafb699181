"""`spacy train` on raw text teaches finding: from marked mentions, and from lists of concepts."""

import json
import logging
import pickle
from collections import Counter
from contextlib import redirect_stdout
from io import StringIO

import numpy as np
import pytest
import spacy
from helpers import (
    ROOT,
    SITES,
    examples,
    found,
    normalizer,
    pipeline,
    site_terms,
    write,
)
from spacy.cli.train import train

from spacy_connorm.corpora import AnnotatedText, GoldSpan, to_docs, write_docs
from spacy_connorm.linking.finder import FinderModel
from spacy_connorm.ranking.choice_model import ChoiceModel
from spacy_connorm.ranking.network import Schedule
from spacy_connorm.ranking.softmax import Table
from spacy_connorm.ranking.weights import FINDER
from spacy_connorm.training.choice_fit import Contest, fit_choice

ORGANS = [site for site in SITES if site.endswith(("wall", "tip", "base"))]
NOTE = "The liver had atrophy. Some pain. Treated for lung infection."


def note(organ, other, is_coded):
    """These coders never code pain, which an untrained pipeline finds."""
    text = f"The {organ} had atrophy. Some pain. Treated for {other} infection."

    def at(words):
        return text.index(words), text.index(words) + len(words)

    ids = f"{organ}-atrophy", f"{other}-infection"
    if is_coded:
        return AnnotatedText(organ, text, [], ids)
    pieces = [at(organ), at("atrophy")], [at(f"{other} infection")]
    spans = [GoldSpan(own, "PROBLEM", (cui,)) for own, cui in zip(pieces, ids, strict=True)]
    return AnnotatedText(organ, text, spans)


def notes(organs, is_coded=False):
    texts = [note(*pair, is_coded) for pair in zip(organs, organs[::-1], strict=True)]
    return to_docs(spacy.blank("en"), texts, Counter())


def train_on(docs, dev, table, folder, steps):
    """Returns what the run printed."""
    settings = {"paths.terminology": str(table)}
    for split, own in {"train": docs, "dev": dev}.items():
        write_docs(own, folder / f"{split}.spacy")
        settings[f"paths.{split}"] = str(folder / f"{split}.spacy")
    settings |= {"training.max_steps": steps, "training.eval_frequency": steps}
    with redirect_stdout(StringIO()) as printed:
        train(ROOT / "configs/cpu.cfg", folder, overrides=settings)
    return printed.getvalue()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("terms") / "terms.csv", site_terms() + "P,Pain,pain\n")


@pytest.fixture(scope="module", params=["marked", "coded"])
def run(request, table, tmp_path_factory):
    """The folder of a short run with the default config, and the table that it printed."""
    folder = tmp_path_factory.mktemp("run")
    docs = notes(ORGANS, request.param == "coded")
    return folder, train_on(docs[:54], docs[54:], table, folder, steps=3)


def findings(nlp):
    return [finding for ent in nlp(NOTE).ents for finding in ent._.findings]


@pytest.mark.slow
def test_it_learns_what_the_coders_leave_out(run, table):
    folder, printed = run
    assert found(pipeline(table, spotter=True), NOTE) == ["Pain", "liver atrophy", "lung infection"]
    assert found(spacy.load(folder / "model-best"), NOTE) == ["liver atrophy", "lung infection"]
    performance = json.loads((folder / "model-best/meta.json").read_text())["performance"]
    assert [performance[f"cui_doc_{key}"] for key in "prf"] == [1.0] * 3
    assert all(f"CUI_DOC_{key}" in printed for key in "PRF")


@pytest.mark.slow
def test_what_it_learned_is_saved_loaded_and_pickled(run, tmp_path):
    nlp = spacy.load(run[0] / "model-last")
    expected = findings(nlp)
    assert [finding["pieces"] for finding in expected] == [[[4, 9], [14, 21]], [[46, 60]]]
    nlp.to_disk(tmp_path)
    from_bytes = spacy.blank("en").from_config(nlp.config).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp)), from_bytes):
        assert findings(copy) == expected


@pytest.mark.slow
def test_a_pipeline_is_pickled_in_the_middle_of_training(table, tiny_bert):
    nlp = pipeline(table, spotter=True, model={"name": tiny_bert}, ranker_reads="sentences")
    corpus = examples(nlp, notes(ORGANS))
    nlp.update(corpus[:4], sgd=nlp.initialize(lambda: corpus))
    copy = pickle.loads(pickle.dumps(nlp))
    assert findings(copy) == findings(nlp) and len(findings(nlp)) == 2


@pytest.mark.slow
def test_a_loaded_pipeline_learns_from_batches_alone(table, tmp_path):
    pipeline(table, spotter=True).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    optimizer = nlp.resume_training()
    for batch in spacy.util.minibatch(examples(nlp, notes(ORGANS)), 15):
        nlp.update(batch, sgd=optimizer)
    normalizer(nlp).warm_up()
    assert found(nlp, NOTE) == ["liver atrophy", "lung infection"]


@pytest.mark.slow
def test_a_finder_that_does_not_win_keeps_its_weights(sites, caplog):
    nlp = pipeline(sites, spotter=True)
    with caplog.at_level(logging.WARNING, "spacy_connorm"):
        nlp.initialize(lambda: examples(nlp, notes(ORGANS, is_coded=True)))
        assert found(nlp, NOTE) == ["liver atrophy", "lung infection"]
    assert "has not raised its F on held-out documents" in caplog.text
    shipped = FinderModel.read(FINDER.read_bytes())
    assert normalizer(nlp).linker.finder.model.weights() == shipped.weights()


def test_the_choice_is_fitted_on_its_features_in_one_order_in_every_process():
    start = ChoiceModel.shipped().network
    contest = Contest([], Table.of([{"link": 1.0}, {"link": -1.0}]), np.array([1, 0]), 1)
    fitted = fit_choice([contest], Schedule(steps=0, learn_rate=0.1, pull=0.0), start)
    assert list(fitted.inputs) == list(start.inputs)
