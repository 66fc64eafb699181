"""What a saved pipeline holds, beside what it has learned."""

import json

import numpy as np
import pytest
import spacy
from helpers import ROOT, examples, link, marked, pipeline
from spacy.cli.package import package
from spacy.cli.train import train
from spacy.training import Example

from spacy_connorm.corpora import write_docs

NOTE = "Mrs Quibbleton, MRN 8675309, has a [zorbly nut]."
SECRETS = [b"quibbleton", b"8675309"]


def held(folder):
    return b" ".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


def leaks(data):
    assert b"zorbly" in data
    return [secret for secret in SECRETS if secret in data.lower()]


@pytest.fixture
def corpus(tmp_path):
    write_docs([marked(spacy.blank("en"), NOTE, ["S4"])], tmp_path / "notes.spacy")
    return tmp_path / "notes.spacy"


@pytest.mark.slow
@pytest.mark.parametrize("other", [None, "ner", "trainable_lemmatizer"])
def test_no_word_outside_a_mention_is_saved(terms, tmp_path, other):
    nlp, doc = pipeline(terms, spotter=True), marked(spacy.blank("en"), NOTE, ["S4"])
    for token in doc:
        token.lemma_ = token.text
    if other:
        nlp.add_pipe(other, config={} if other == "ner" else {"min_tree_freq": 1})
    nlp.initialize(lambda: examples(nlp, [doc]))
    nlp(doc.text)[1].lemma_ = "quibbletonian" if other != "ner" else ""
    nlp.to_disk(tmp_path)
    assert leaks(held(tmp_path)) == leaks(nlp.to_bytes()) == []
    assert link(spacy.load(tmp_path), "zorbly nut").cui == "S4"


@pytest.mark.slow
@pytest.mark.parametrize("is_sourced", [False, True])
def test_nor_by_spacys_train_and_package(nlp, corpus, tmp_path, is_sourced):
    config = nlp.config.copy()
    if is_sourced:
        nlp.to_disk(tmp_path / "source")
        config["components"]["concept_normalizer"] = {"source": str(tmp_path / "source")}
    config.to_disk(tmp_path / "config.cfg")
    settings = {"paths.train": str(corpus), "paths.dev": str(corpus), "training.max_steps": 1}
    train(tmp_path / "config.cfg", tmp_path / "trained", overrides=settings)
    (tmp_path / "packaged").mkdir()
    package(tmp_path / "trained/model-best", tmp_path / "packaged", create_sdist=False)
    assert leaks(held(tmp_path / "trained")) == leaks(held(tmp_path / "packaged")) == []
    assert b"creativecommons.org/licenses/by/4.0" in held(tmp_path / "packaged")


def test_nor_by_add_mentions_which_also_cleans_an_earlier_releases(nlp, corpus, connorm, tmp_path):
    nlp.to_disk(tmp_path / "before")
    (tmp_path / "before/vocab/strings.json").write_text(json.dumps(["Quibbleton"]))
    assert connorm("add-mentions", tmp_path / "before", corpus, tmp_path / "after").ok
    assert leaks(held(tmp_path / "after")) == []


@pytest.mark.slow
def test_other_components_keep_their_labels_and_strings(terms, tmp_path):
    def with_others():
        nlp = pipeline(terms)
        for name in ("tagger", "morphologizer"):
            nlp.add_pipe(name)
        return nlp

    def tags(nlp):
        return [(token.tag_, str(token.morph)) for token in nlp("HOT COLD day")]

    nlp = with_others()
    gold = {"tags": ["HOT", "COLD"], "morphs": ["Heat=Much", "Heat=Little"]}
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("HOT day"), gold)])
    nlp.vocab.set_vector("day", np.ones(2))
    own, expected = nlp.vocab.strings.add("a component's own"), tags(nlp)
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), with_others().from_bytes(nlp.to_bytes())):
        assert [copy.vocab.strings[key] for key in copy.vocab.vectors] == ["day"]
        assert copy.vocab.strings[own] == "a component's own"
        assert tags(copy) == expected and expected[0][0] in gold["tags"]


def test_a_pipeline_without_our_components_is_saved_as_ever(tmp_path):
    nlp = spacy.blank("en")
    nlp("Quibbleton")
    nlp.to_disk(tmp_path)
    assert b"quibbleton" in held(tmp_path) and not (tmp_path / "NOTICE").exists()


@pytest.mark.slow
def test_the_credits_go_with_the_data(nlp, tmp_path):
    notice = (ROOT / "NOTICE").read_bytes()
    nlp.to_disk(tmp_path)
    assert (tmp_path / "NOTICE").read_bytes() == notice and notice in nlp.to_bytes()
    assert "NOTICE" in spacy.load(tmp_path).meta["license"]
    nlp.meta["license"] = "Ours"
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).meta["license"] == "Ours"
