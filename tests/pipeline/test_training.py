import json
import logging

import pytest
import spacy
from helpers import ROOT, SITES, TROUBLES, examples, link, marked, normalizer, pipeline
from spacy.cli.assemble import assemble_cli
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from spacy.util import load_config
from thinc.api import Config

from spacy_connorm import ConnormError
from spacy_connorm.corpora import write_docs
from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.shortlist import Shortlist

PREFIX = "components.concept_normalizer"


def site_docs(nlp, sites):
    """Two words stand for one, so that no substitute can be learned and the ranker is needed."""
    return [
        marked(nlp, f"Seen for [{site} {word} pain] today.", [f"{site}-{trouble}"])
        for site in sites
        for trouble, word in TROUBLES.items()
    ]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The dev set's concepts are never seen in training."""
    folder, nlp = tmp_path_factory.mktemp("corpus"), spacy.blank("en")
    # Two concepts of each site, so that the gold cannot be told by elimination.
    docs = [doc for i, doc in enumerate(site_docs(nlp, SITES[:90])) if (i + i // 4) % 4 < 2]
    write_docs(docs, folder / "train.spacy")
    write_docs(site_docs(nlp, SITES[90:]), folder / "dev.spacy")
    return folder


@pytest.fixture(scope="module")
def settings(corpus, sites, tiny_bert):
    return {
        "paths.train": str(corpus / "train.spacy"),
        "paths.dev": str(corpus / "dev.spacy"),
        "paths.terminology": str(sites),
        # The subword encoder knows what "bleed" means, and would leave the ranker nothing to do.
        f"{PREFIX}.encoder": None,
        f"{PREFIX}.ranker_reads": "mentions",
        f"{PREFIX}.model.name": tiny_bert,
        "training.max_steps": 2,
        "training.eval_frequency": 2,
    }


@pytest.fixture(scope="module")
def trained(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    longer = {
        "training.max_steps": 300,
        "training.eval_frequency": 300,
        "training.optimizer.learn_rate.initial_rate": 0.003,
        "training.optimizer.learn_rate.total_steps": 300,
    }
    train(ROOT / "configs/cpu.cfg", folder, overrides=settings | longer)
    return folder / "model-best"


def accuracy(folder):
    return json.loads((folder / "meta.json").read_text())["performance"]["cui_acc"]


def train_with(components, settings, folder, **training):
    config = load_config(ROOT / "configs/cpu.cfg", overrides=settings)
    config["components"] = {
        name: block or config["components"][name] for name, block in components.items()
    }
    config["nlp"]["pipeline"] = list(components)
    config["training"].update(training)
    Config(config).to_disk(folder / "config.cfg", interpolate=False)
    train(folder / "config.cfg", folder)
    return spacy.load(folder / "model-last")


@pytest.mark.slow
def test_the_ranker_learns_to_link_concepts_never_seen_in_training(trained, settings, tmp_path):
    assert (trained / "concept_normalizer" / "ranker.bin").is_file()
    assert accuracy(trained) >= 0.9
    nlp = spacy.load(trained)
    assert link(nlp, "lip bleed pain").cui == "lip-hemorrhage"
    train(ROOT / "configs/cpu.cfg", tmp_path, overrides=settings | {f"{PREFIX}.model": None})
    assert accuracy(tmp_path / "model-best") < 0.7


@pytest.mark.slow
def test_spacy_evaluate_agrees_with_training(trained, corpus):
    scores = evaluate(str(trained), corpus / "dev.spacy", silent=True)
    assert (scores["cui_acc"], scores["cui_recall"]) == pytest.approx((accuracy(trained), 1.0))


@pytest.mark.slow
def test_a_ranker_that_learned_nothing_is_not_heard(settings, tmp_path, sites):
    ruinous = {"training.max_steps": 6, "training.optimizer.learn_rate.initial_rate": 50.0}
    train(ROOT / "configs/cpu.cfg", tmp_path, overrides=settings | ruinous)
    assert not normalizer(spacy.load(tmp_path / "model-last")).linker.decision.uses_ranker
    untrained = pipeline(sites)
    dev = examples(untrained, site_docs(untrained, SITES[90:]))
    assert accuracy(tmp_path / "model-best") >= untrained.evaluate(dev)["cui_acc"]


@pytest.mark.slow
def test_the_gpu_config_trains_with_a_small_model_in_its_place(
    settings, tiny_bert, tmp_path, capsys
):
    own = {key: value for key, value in settings.items() if key != f"{PREFIX}.encoder"}
    train(ROOT / "configs/gpu.cfg", tmp_path, overrides=own | {f"{PREFIX}.encoder.name": tiny_bert})
    table = capsys.readouterr().out
    assert "CUI_ACC" in table and "CUI_RECALL" in table
    assert (tmp_path / "model-last" / "concept_normalizer" / "ranker.bin").is_file()


@pytest.mark.slow
def test_alone_and_without_sentence_boundaries(settings, tmp_path):
    nlp = train_with({"concept_normalizer": None}, settings, tmp_path)
    assert nlp.meta["performance"]["cui_recall"] == 1.0
    assert link(nlp, "kidney lump pain").candidates[0]["source"] == "training"


@pytest.mark.slow
def test_beside_an_ner(settings, tmp_path):
    components = {"ner": {"factory": "ner"}, "concept_normalizer": None}
    nlp = train_with(components, settings, tmp_path, annotating_components=["ner"])
    performance = nlp.meta["performance"]
    assert performance["ner_loss"] > 0 and performance["concept_normalizer_loss"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("frozen", [True, False])
def test_sourced(trained, settings, tmp_path, frozen):
    source = {"source": str(trained)}
    components = {"concept_spotter": source, "concept_normalizer": source}
    nlp = train_with(
        components, settings, tmp_path, frozen_components=["concept_normalizer"] * frozen
    )
    before, after = (normalizer(p) for p in (spacy.load(trained), nlp))
    pair = [Shortlist(Mention.of("lip bleed"), [("lip hemorrhage",)], [frozenset()])]
    assert (before.model.predict(pair).item() == after.model.predict(pair).item()) == frozen
    assert before.linker.dictionary.counts == after.linker.dictionary.counts
    assert nlp("lip hemorrhage").ents[0]._.cui == "lip-hemorrhage"


@pytest.mark.slow
def test_a_little_more_training_keeps_the_rankers_weight(trained):
    nlp = spacy.load(trained)
    decision = normalizer(nlp).linker.decision
    before = decision.parameters
    nlp.update(examples(nlp, site_docs(nlp, SITES[:14])), sgd=False)
    normalizer(nlp).warm_up()
    assert decision.parameters.weights != before.weights
    assert decision.parameters.with_ranker == before.with_ranker is not None


def test_assemble(settings, tmp_path):
    class Context:
        args = [f"--{key}={json.dumps(value)}" for key, value in settings.items()]

    assemble_cli(Context(), ROOT / "configs/cpu.cfg", tmp_path, None, False)
    assert spacy.load(tmp_path)("lip atrophy").ents[0]._.cui == "lip-atrophy"
    assert not list(tmp_path.rglob("ranker*"))


def test_unknown_ids_and_other_spans_are_reported_once(terms, tiny_bert, caplog):
    nlp = pipeline(terms, spotter=True, model={"name": tiny_bert})
    docs = [marked(nlp, "[secret pain] and [odd diabetes]", ["GONE", "OLD1"])]
    with caplog.at_level(logging.WARNING, "spacy_connorm"):
        optimizer = nlp.initialize(lambda: examples(nlp, docs))
        for _ in range(2):
            nlp.update(examples(nlp, docs), sgd=optimizer, annotates=["concept_spotter"])
    unknown, spans = caplog.messages
    assert unknown.startswith("1 gold IDs (1 distinct, such as GONE)")
    assert spans.startswith("1 predicted spans differ")
    assert "secret" not in caplog.text
    assert link(nlp, "odd diabetes").cui == "D1"


def test_a_corpus_without_gold_ids_is_refused(nlp):
    with pytest.raises(ConnormError, match="no gold IDs in doc.ents"):
        nlp.initialize(lambda: examples(nlp, [marked(nlp, "[pain]")]))


def test_scores_worked_out_on_paper(terms):
    nlp = pipeline(terms, spotter=True)
    text = "[heart attack], [qqq], [pain], [breast cancer], [www], [headache], pneumonia"
    doc = marked(nlp, text, ["OLD1", "NIL", "S1", "D15|D16", "S4", ""])
    scores = nlp.evaluate(examples(nlp, [doc]))
    assert (scores["cui_acc"], scores["cui_any_acc"], scores["cui_recall"]) == (2 / 5, 3 / 5, 1 / 4)
    assert (scores["cui_p"], scores["cui_r"]) == pytest.approx((2 / 4, 2 / 5))
