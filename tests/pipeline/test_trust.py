"""What a hospital relies on: whole pipelines, no leaks, and the same answers every time."""

import errno
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
from helpers import SITES, examples, link, marked, normalizer, pipeline, python

from spacy_connorm import ConnormError
from spacy_connorm.io import files
from spacy_connorm.linking import cache
from spacy_connorm.matching.candidates.stages.dense import Dense
from spacy_connorm.pipeline.loading import load_pipeline, save_pipeline
from spacy_connorm.util.replacing import replacing


@pytest.fixture
def saved(terms, tiny_bert, tmp_path):
    nlp = pipeline(terms, spotter=True, encoder={"name": tiny_bert}, generator={"dense": True})
    nlp.to_disk(tmp_path / "saved")
    return tmp_path / "saved"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in files.files_in(folder)}


@pytest.mark.slow
def test_loading_and_linking_unpickle_nothing_and_open_no_socket(saved):
    script = """
import sys, spacy, spacy_connorm, transformers.models.bert.modeling_bert
def watch(event, arguments):
    if event in ("pickle.find_class", "socket.connect", "socket.getaddrinfo"):
        print(event)
sys.addaudithook(watch)
print(spacy.load(sys.argv[1])("chest pains").ents[0]._.cui)
import pickle; pickle.loads(pickle.dumps(int))
"""
    # The last event shows that the hook works.
    assert python("-c", script, saved).split() == ["S1", "pickle.find_class"]


@pytest.mark.parametrize(
    "whole", [save_pipeline, lambda nlp, path: normalizer(nlp).to_disk(path / "concept_normalizer")]
)
def test_a_full_disk_leaves_the_old_pipeline_whole(saved, monkeypatch, whole):
    nlp, before, save = spacy.load(saved), contents(saved), np.save
    normalizer(nlp).add_concept("NEW", ["zebra fever"])

    def save_until_full(path, *arguments, **options):
        if "dense" in str(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        save(path, *arguments, **options)

    monkeypatch.setattr(np, "save", save_until_full)
    with pytest.raises(OSError, match="No space"):
        whole(nlp, saved)
    assert contents(saved) == before and os.listdir(saved.parent) == ["saved"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs an exchange of two folders")
def test_at_no_step_of_a_save_is_the_pipeline_missing(nlp, tmp_path):
    save_pipeline(nlp, tmp_path / "p")
    normalizer(nlp).add_names("S4", ["sore nut"])
    present = set()
    try:
        with replacing(tmp_path / "p") as draft:
            nlp.to_disk(draft)
            # A kill could come before or after any call.
            sys.setprofile(lambda *_: present.add(os.access(tmp_path / "p/config.cfg", os.F_OK)))
    finally:
        sys.setprofile(None)
    assert present == {True} and link(spacy.load(tmp_path / "p"), "sore nut").cui == "S4"


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: os.truncate(path, path.stat().st_size // 2)]
)
def test_whichever_file_is_damaged_is_named(nlp, tmp_path, damage):
    nlp.to_disk(tmp_path / "whole")
    paths = [path.relative_to(tmp_path / "whole") for path in files.files_in(tmp_path / "whole")]
    # spaCy does without these, which hold nothing here.
    optional = ("vectors", "key2row", "lookups") if damage is Path.unlink else ()
    paths = [path for path in paths if path.stem not in (*optional, "NOTICE")]
    for path in (p for p in paths if p.suffix != ".npy" or "names" in p.name):
        copy = shutil.copytree(tmp_path / "whole", tmp_path / f"without-{path.name}")
        damage(copy / path)
        with pytest.raises(ConnormError, match=f"{path} is missing or damaged"):
            load_pipeline(copy)


def test_damage_that_keeps_a_files_size_is_named(saved):
    path = saved / "concept_normalizer" / "index.token_norms.npy"
    path.write_bytes(path.read_bytes()[:-4] + bytes(4))
    with pytest.raises(ConnormError, match="token_norms.npy is missing or damaged"):
        spacy.load(saved)


def train(nlp):
    docs = [marked(nlp, "Mrs Quibbleton has a [zorbly nut].", ["S4"])]
    nlp.initialize(lambda: examples(nlp, docs))
    return nlp


def test_a_pipeline_can_be_trained_without_keeping_its_mentions(terms, tmp_path):
    train(pipeline(terms, keep_mentions=False)).to_disk(tmp_path)
    assert not any(b"zorbly" in data for data in contents(tmp_path / "concept_normalizer").values())
    assert link(spacy.load(tmp_path), "zorbly nut").cui is None


@pytest.mark.slow
def test_strip_leaves_no_training_mention(connorm, saved, tmp_path):
    nlp = train(spacy.load(saved))
    normalizer(nlp).add_names("D2", ["sugar disease"])
    nlp.to_disk(saved)
    assert connorm("strip", saved, tmp_path / "stripped").ok
    assert any(b"zorbly" in data for data in contents(saved).values())
    assert not any(b"zorbly" in data for data in contents(tmp_path / "stripped").values())
    stripped = spacy.load(tmp_path / "stripped")
    assert len(normalizer(stripped).linker.generator.find(Dense)._index.extra) == 1
    assert [ent._.cui for ent in stripped("Sugar disease, chest pains").ents] == ["D2", "S1"]


@pytest.mark.slow
def test_threads_give_what_one_gives(sites, tiny_bert):
    def results(nlp, text):
        return [(e.text, e._.cuis, round(e._.cui_score, 2)) for e in nlp(text).ents] + link(
            nlp, text
        ).cuis

    texts = [f"A {site} neoplasms, old {site} hemorrhages" for site in SITES] * 2
    one, several = (pipeline(sites, spotter=True, encoder={"name": tiny_bert}) for _ in range(2))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            found = list(pool.map(lambda text: results(several, text), texts))
    finally:
        sys.setswitchinterval(interval)
    assert found == [results(one, text) for text in texts] and all(found)


def test_the_caches_are_bounded(terms, monkeypatch):
    monkeypatch.setattr(cache, "_CACHED_MENTIONS", 40)
    component = normalizer(pipeline(terms))
    assert len(component.normalize([f"pain {number}x" for number in range(300)])) == 300
    caches = component.linker.cache
    assert len(caches.traces.results) == len(caches.verdicts.results) == 40
