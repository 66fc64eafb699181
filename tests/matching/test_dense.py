from functools import partial

import numpy as np
import pytest
import spacy
from helpers import ROOT, SITES, TROUBLES, link, links, marked, normalizer, pipeline, write
from spacy.cli.train import train

from spacy_connorm import ConnormError
from spacy_connorm.corpora import write_docs
from spacy_connorm.index.dense.vectors import Vectors
from spacy_connorm.models.autograd import loss_and_gradient
from spacy_connorm.models.encoder import Encoder
from spacy_connorm.training.encoder_tuning import contrastive_loss

MINILM = {"name": "sentence-transformers/all-MiniLM-L6-v2"}


@pytest.fixture
def encoded(monkeypatch):
    """Every text that an encoder is given."""
    texts, vectors = [], Encoder.vectors
    monkeypatch.setattr(Encoder, "vectors", lambda e, new: texts.extend(new) or vectors(e, new))
    return texts


@pytest.mark.slow
def test_it_reaches_a_name_that_shares_no_word(tmp_path):
    table = write(tmp_path / "t.csv", "id,name\n1,Dizziness\n2,Jaundice\n3,Rash\n4,Cough\n")
    assert "1" not in [c["cui"] for c in link(pipeline(table), "head spinning a little").candidates]
    dense = pipeline(table, encoder=MINILM, generator={"dense": True})
    best = link(dense, "head spinning a little").candidates[0]
    assert (best["cui"], best["source"]) == ("1", "dense")


def test_the_words_around_decide_between_concepts_of_one_name(terms):
    nlp = pipeline(terms, encoder=MINILM)
    virus = marked(nlp, "Caught a [cold], with a runny nose and a cough from a common virus.")
    chill = marked(nlp, "Shivering, she feels [cold] and chilled despite warm blankets.")
    assert [links(doc)[0][1] for doc in nlp.pipe([virus, chill])] == ["D14", "S3"]


@pytest.mark.slow
def test_vectors_are_built_once_and_saved(terms, tiny_bert, tmp_path, connorm, encoded):
    assert connorm("build", terms, tmp_path / "built", "--encoder", tiny_bert).ok
    assert "Pneumonia" in encoded
    encoded.clear()
    nlp = spacy.load(tmp_path / "built")
    normalizer(nlp).add_names("D2", ["sugar disease"])
    normalizer(nlp).add_concept("N1", ["Gout"])
    assert {"dense"} <= {c["source"] for c in link(nlp, "zzz").candidates}
    assert sorted(encoded) == ["Gout", "sugar disease", "zzz"]


@pytest.mark.slow
def test_its_weights_are_not_used_without_it(terms, tiny_bert, tmp_path):
    pipeline(terms, encoder={"name": tiny_bert}, generator={"dense": True}).to_disk(tmp_path)
    with pytest.raises(ConnormError, match="fitted with the dense stage"):
        spacy.load(tmp_path, config={"components.concept_normalizer.generator.dense": False})


def test_a_bare_pipelines_transformer_reads_only_close_calls(terms, tiny_bert, encoded):
    nlp = pipeline(terms, encoder={"name": tiny_bert})
    assert link(nlp, "bad headaches").cui == "S4" and encoded == []
    link(nlp, "thalassemia")
    assert sorted(encoded) == ["alpha-Thalassemia", "beta-Thalassemia", "thalassemia"]


def test_types_apply_before_the_cut(sites, tiny_bert):
    config = {"generator": {"dense": True}, "label_types": {"A": ["atrophy"]}}
    nlp = pipeline(sites, encoder={"name": tiny_bert}, **config)
    [result] = normalizer(nlp).normalize(["zzz"], label="A")
    assert [c["cui"].split("-")[1] for c in result.candidates] == ["atrophy"] * 10


@pytest.mark.parametrize("cells", [1, 10_000], ids=["several scans", "one scan"])
def test_the_nearest_rows_are_those_of_a_float_scan(monkeypatch, cells):
    sizes = {"_ROWS_PER_SCAN": 64, "_CELLS_PER_SCAN": cells, "_ROWS_PER_PRODUCT": 50}
    for name, size in sizes.items():
        monkeypatch.setattr(f"spacy_connorm.index.dense.vectors.{name}", size)
    floats = np.random.default_rng(0).normal(size=(300, 384)).astype(np.float32)
    floats /= np.linalg.norm(floats, axis=1, keepdims=True)
    vectors = Vectors.of(list(map(str, range(300))), lambda ts: floats[list(map(int, ts))], 384)
    rows, cosines = vectors.nearest(floats[:20], 5)
    scan = floats[:20] @ floats.T
    assert np.sort(cosines) == pytest.approx(np.sort(scan)[:, -5:], abs=0.002)
    assert rows[np.arange(20), cosines.argmax(axis=1)].tolist() == list(range(20))


def test_the_contrastive_gradient_is_that_of_its_loss():
    vector, step = np.array([1.0, -0.5, 2.0, 0.3]), 1e-7
    objective = partial(contrastive_loss, names=np.eye(4), positives=2)
    loss, gradient = loss_and_gradient(objective, vector)
    numeric = [
        (loss_and_gradient(objective, vector + step * r)[0] - loss) / step for r in np.eye(4)
    ]
    assert gradient == pytest.approx(numeric, abs=1e-4)


def recall_of_lay_terms(nlp):
    """How often the encoder alone puts a lay term nearest to its own trouble."""
    encoder = normalizer(nlp).linker.encoder
    right = 0
    for site in SITES[90:]:
        names = encoder.vectors([f"{site} {trouble}" for trouble in TROUBLES])
        lay = encoder.vectors([f"{site} {word}" for word in TROUBLES.values()])
        right += ((lay @ names.T).argmax(axis=1) == np.arange(4)).sum()
    return right / 40


@pytest.mark.slow
def test_tuning_on_mentions_carries_over_to_the_rankers_run(sites, tiny_bert, tmp_path, encoded):
    blank = spacy.blank("en")
    for split, part in {"train": SITES[:90], "dev": SITES[90:92]}.items():
        docs = [
            marked(blank, f"[{s} {w}]", [f"{s}-{t}"]) for s in part for t, w in TROUBLES.items()
        ]
        write_docs(docs, tmp_path / f"{split}.spacy")
    settings = {f"paths.{split}": str(tmp_path / f"{split}.spacy") for split in ("train", "dev")}
    settings |= {"paths.terminology": str(sites)}
    settings |= {"components.concept_normalizer.encoder.name": tiny_bert}
    faster = {"training.optimizer.learn_rate.initial_rate": 0.003}
    train(ROOT / "configs/minilm_encoder.cfg", tmp_path / "first", overrides=settings | faster)
    assert encoded.count("lip atrophy") == 2
    tuned = recall_of_lay_terms(spacy.load(tmp_path / "first/model-last"))
    assert tuned > 0.9 > 0.6 > recall_of_lay_terms(pipeline(sites, encoder={"name": tiny_bert}))

    encoded.clear()
    settings |= {"paths.previous": str(tmp_path / "first/model-last"), "training.max_steps": 1}
    settings |= {"components.concept_normalizer.model.name": tiny_bert}
    train(ROOT / "configs/minilm.cfg", tmp_path / "second", overrides=settings)
    assert "lip atrophy" not in encoded
    assert recall_of_lay_terms(spacy.load(tmp_path / "second/model-last")) == tuned


@pytest.mark.slow
def test_tuning_on_synonyms_alone(tiny_bert, tmp_path, connorm, monkeypatch):
    monkeypatch.setattr("spacy_connorm.training.encoder_tuning._LEARN_RATE", 0.003)
    monkeypatch.setattr("spacy_connorm.training.encoder_tuning._STEPS_PER_REFRESH", 3)
    rows = [f"{s}-{t},{s} {t},{s} {w}" for s in SITES[:90] for t, w in TROUBLES.items()]
    table = write(tmp_path / "t.csv", "id,name,synonyms\n" + "\n".join(rows))
    assert connorm("build", table, tmp_path / "out", "--encoder", tiny_bert, "--tune-steps", 60).ok
    assert recall_of_lay_terms(spacy.load(tmp_path / "out")) > 0.9


def test_tuning_needs_synonyms(sites, tiny_bert, tmp_path, connorm):
    result = connorm("build", sites, tmp_path / "out", "--encoder", tiny_bert, "--tune-steps", 5)
    assert "no synonyms" in result.error and not (tmp_path / "out").exists()


def test_a_run_tunes_the_encoder_or_trains_the_ranker(terms, tiny_bert):
    tuning = {"@misc": "spacy_connorm.EncoderTuning.v1"}
    with pytest.raises(ConnormError, match="set model to null"):
        pipeline(terms, tuning=tuning, model={"name": tiny_bert})
    with pytest.raises(ConnormError, match="dense stage"):
        pipeline(terms, tuning=tuning)
