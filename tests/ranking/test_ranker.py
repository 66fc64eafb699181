"""The shipped ranker, and what training does with it."""

import pickle
import random

import pytest
import spacy
from helpers import ROOT, SITES, examples, link, marked, normalizer, pipeline, write
from spacy.cli.train import train

from spacy_connorm import ConnormError
from spacy_connorm.corpora import write_docs
from spacy_connorm.models.ranker import SHIPPED

PREFIX = "components.concept_normalizer"
IN_CONTEXT = {
    "BREASTS: Symmetric, with no [masses].": "breast mass",
    "ABDOMEN: Soft and flat. No [masses].": "abdominal mass",
    "NECK: Supple, without [masses].": "neck mass",
    "ABDOMEN:\nSoft and [nontender].": "abdominal tenderness",
    "The left knee is swollen, and the [pain] there is worse on stairs.": "knee pain",
    "The right kidney holds a 4 mm [stone].": "kidney stone",
    "The gallbladder is distended, and contains [stones].": "gallstones",
    "The echo shows a normal pericardium, and no [effusion].": "pericardial effusion",
    "The lungs are clear, without pneumothorax or [effusion].": "pleural effusion",
    "She takes ibuprofen as needed for [pain].": "pain",
    "PSYCH: Low mood. Denies [SI] and HI.": "suicidal ideation",
    "NECK: Supple. No [bruits] over the carotids.": "carotid bruit",
}


def rights(nlp):
    docs = [normalizer(nlp)(marked(nlp, text)) for text in IN_CONTEXT]
    pairs = zip(docs, IN_CONTEXT.values(), strict=True)
    return sum(doc.ents[0]._.cui == link(nlp, name).cui is not None for doc, name in pairs)


def test_the_sentence_and_the_heading_decide(clinical, monkeypatch):
    with_ranker = rights(clinical)
    monkeypatch.setattr(normalizer(clinical).linker, "ranker", None)
    assert with_ranker >= 9 and with_ranker >= rights(clinical) + 3


def test_few_strings_that_are_no_terms_get_a_link(clinical):
    _, *rows = (ROOT / "labels/non-terms/held-out.tsv").read_text("utf-8").splitlines()
    links = normalizer(clinical).normalize(row.split("\t")[0] for row in rows)
    assert len(links) > 200 and sum(bool(own.cuis) for own in links) <= 0.15 * len(links)


def test_a_found_mention_is_ranked_too(clinical):
    [mass] = clinical("BREASTS: Symmetric, with no masses.").ents
    assert mass._.cui == link(clinical, "breast mass").cui


def test_a_span_inside_another_means_its_own_words(clinical, monkeypatch):
    monkeypatch.setattr(normalizer(clinical), "spans_key", "sc")
    doc = clinical.make_doc("Sharp chest pain.")
    doc.spans["sc"] = [doc[1:3], doc[2:3]]
    cuis = [span._.cui for span in normalizer(clinical)(doc).spans["sc"]]
    assert cuis == [link(clinical, name).cui for name in ("chest pain", "pain")]


def test_scores_do_not_depend_on_the_batch(clinical):
    def scores(docs):
        return [doc.ents[0]._.cui_score for doc in docs]

    docs, pipe = [marked(clinical, text) for text in IN_CONTEXT], normalizer(clinical)
    assert scores(map(pipe, docs)) == pytest.approx(scores(pipe.pipe(docs)), abs=0.01)


@pytest.mark.parametrize(
    ("config", "has_ranker", "has_encoder"),
    [
        ({}, True, False),
        ({"transformers": False}, True, False),
        ({"encoder": None}, False, False),
        ({"model": None}, False, False),
        ({"encoder": {"name": "x"}}, True, True),
        ({"generator": {"dense": True}}, True, True),
        ({"encoder": {"name": "x"}, "model": {"name": "x"}, "transformers": False}, False, False),
    ],
)
def test_which_models_a_config_gives(config, has_ranker, has_encoder):
    linker = spacy.blank("en").add_pipe("concept_normalizer", config=config).linker
    assert (bool(linker.ranker), bool(linker.encoder)) == (has_ranker, has_encoder)


def test_it_stays_small():
    assert SHIPPED.stat().st_size < 5_000_000


@pytest.fixture(scope="module")
def rivals(tmp_path_factory):
    """Each site has two concepts with one name, which only a word of the sentence tells apart."""
    rows = [f"{s}-{kind},{s} spot {kind},{s} spot" for s in SITES for kind in ("one", "two")]
    return write(tmp_path_factory.mktemp("terms") / "t.csv", "id,name,synonyms\n" + "\n".join(rows))


def cued(nlp, sites):
    cues = {"one": "Monday", "two": "Friday"}
    kinds = random.Random(0).choices(list(cues), k=len(sites))
    return [
        marked(nlp, f"Visit {number}. On {cues[kind]} a [{site} spot] came.", [f"{site}-{kind}"])
        for number, (site, kind) in enumerate(zip(sites, kinds, strict=True))
    ]


@pytest.mark.slow
@pytest.mark.parametrize("is_shipped", [True, False])
def test_training_teaches_it_the_users_sentences(rivals, tiny_bert, tmp_path, is_shipped):
    settings = {"paths.terminology": str(rivals), f"{PREFIX}.keep_mentions": False}
    for split, sites in {"train": SITES[:80] * 3, "dev": SITES[80:] * 2}.items():
        write_docs(cued(spacy.blank("en"), sites), tmp_path / f"{split}.spacy")
        settings[f"paths.{split}"] = str(tmp_path / f"{split}.spacy")
    steps = 40 if is_shipped else 200
    settings |= {f"training.{key}": steps for key in ("max_steps", "eval_frequency")}
    settings["training.optimizer.learn_rate.initial_rate"] = 0.003
    settings[f"{PREFIX}.model.name"] = None if is_shipped else tiny_bert
    train(ROOT / "configs/cpu.cfg", tmp_path, overrides=settings)
    nlp = spacy.load(tmp_path / "model-best")
    dev = examples(nlp, cued(nlp, SITES[80:]))
    for copy in (nlp, pickle.loads(pickle.dumps(nlp))):
        assert copy.evaluate(dev)["cui_acc"] >= 0.95
    normalizer(nlp).linker.ranker.trust = 0.0
    assert nlp.evaluate(dev)["cui_acc"] < 0.8
    other = {f"{PREFIX}.model.name": tiny_bert if is_shipped else None}
    with pytest.raises(ConnormError, match="trained with another model"):
        spacy.load(tmp_path / "model-best", config=other)


def test_an_untrained_one_is_not_saved(terms, tmp_path):
    pipeline(terms, encoder={}, model={}).to_disk(tmp_path)
    assert not list(tmp_path.rglob("ranker*"))
    assert normalizer(spacy.load(tmp_path)).linker.reads_close_calls
