import numpy as np
import pytest
import spacy
from helpers import SITES, link, normalizer, pipeline, python

from spacy_connorm import ConnormError
from spacy_connorm.index.dense import faiss
from spacy_connorm.index.dense.vectors import Vectors
from spacy_connorm.models import onnx, transformer

TEXTS = ["pain", "chest pain after a heart attack", "kidney lump", "a b c d e f g h i j k"]


def encoder(terms, tiny_bert, backend):
    return normalizer(pipeline(terms, encoder={"name": tiny_bert}, backend=backend)).linker.encoder


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["onnx", "bfloat16"])
def test_a_backend_gives_nearly_the_same_vectors(terms, tiny_bert, monkeypatch, backend):
    monkeypatch.setattr(transformer, "has_bfloat16", lambda device: True)
    exact, fast = (encoder(terms, tiny_bert, name).vectors(TEXTS) for name in ("float32", backend))
    assert 0 < np.abs(exact - fast).max() < 0.05


@pytest.mark.slow
def test_the_onnx_copy_follows_the_weights(terms, tiny_bert):
    changed = encoder(terms, tiny_bert, "onnx")
    before = changed.vectors(TEXTS)
    changed.model.layers[0].shims[0]._model.encoder.layer[-1].output.LayerNorm.bias.data += 1
    assert np.abs(changed.vectors(TEXTS) - before).max() > 0.1


@pytest.mark.slow
def test_the_onnx_copy_is_saved_and_works_after_a_fork(terms, tiny_bert, tmp_path, monkeypatch):
    nlp = pipeline(terms, spotter=True, encoder={"name": tiny_bert}, backend="onnx")
    nlp.to_disk(tmp_path)
    expected = link(nlp, "chest pain attack")
    monkeypatch.delattr(onnx, "_export")
    assert link(spacy.load(tmp_path), "chest pain attack") == expected
    script = """
import spacy, sys
nlp = spacy.load(sys.argv[1])
nlp.pipeline[1][1].normalize(["pain attack"])
print(*(doc.ents[0]._.cui for doc in nlp.pipe(["a cold"] * 4, n_process=2, batch_size=1)))
"""
    assert len(set(python("-c", script, tmp_path).split())) == 1


def test_an_unknown_backend_is_refused(terms):
    with pytest.raises(ConnormError, match="backend must be one of"):
        pipeline(terms, backend="int4")


@pytest.mark.parametrize("share_allowed", [1, 0.5])
def test_approximate_search_finds_nearly_what_a_scan_does(monkeypatch, share_allowed):
    monkeypatch.setattr(faiss, "MIN_VECTORS", 1000)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(100, 32)).repeat(200, axis=0) + 0.7 * rng.normal(size=(20_000, 32))
    points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)
    vectors = Vectors.of(list(map(str, range(20_000))), lambda t: points[list(map(int, t))], 32)
    allowed, queries = rng.random(20_000) < share_allowed, points[::400]
    index = faiss.ApproximateIndex.restore(faiss.ApproximateIndex.build(vectors).state())
    exact, found = (
        vectors.nearest(queries, 40, allowed)[0],
        index.nearest(vectors, queries, 40, allowed)[0],
    )
    scores = np.where(allowed, queries @ vectors[:].T, -1)
    assert (exact[:, 0] == scores.argmax(axis=1)).all()
    assert index.load() is not None and allowed[found].all()
    assert np.mean([np.isin(a[:10], b).mean() for a, b in zip(exact, found, strict=True)]) > 0.95


@pytest.mark.slow
def test_a_pipeline_with_an_approximate_index_opens_without_faiss(
    sites, tiny_bert, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(faiss, "MIN_VECTORS", len(SITES))
    nlp = pipeline(sites, encoder={"name": tiny_bert}, generator={"dense": True})
    nlp.to_disk(tmp_path)
    expected = link(nlp, "kidney neoplasm growth").cui
    monkeypatch.setattr(faiss, "find_spec", lambda name: None)
    assert link(spacy.load(tmp_path), "kidney neoplasm growth").cui == expected == "kidney-neoplasm"
    assert "extra [faiss]" in caplog.text
