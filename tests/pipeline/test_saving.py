import json
import os
import pickle
import shutil

import pytest
import spacy
from helpers import link, normalizer, pipeline, python, write

from spacy_connorm import ConnormError


@pytest.fixture
def saved(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.slow
def test_a_saved_pipeline_needs_no_source_no_model_no_network_and_no_import(tiny_bert, tmp_path):
    table = write(tmp_path / "t.csv", "id,name\n1,Fever\n2,Chest pain\n3,Pain\n")
    model = shutil.copytree(tiny_bert, tmp_path / "model")
    nlp = pipeline(table, spotter=True, encoder={"name": str(model)})
    nlp.to_disk(tmp_path / "first")
    [expected] = nlp("chest pains").ents
    table.unlink()
    shutil.rmtree(model)
    (tmp_path / "first").rename(tmp_path / "moved")
    script = (
        "import spacy; [e] = spacy.load('moved')('chest pains').ents; print(e._.cui, e._.cui_score)"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert python("-c", script, cwd=tmp_path, env=offline).split() == [
        "2",
        str(expected._.cui_score),
    ]
    assert (
        str(model).encode()
        not in (tmp_path / "moved/concept_normalizer/encoder.model.bin").read_bytes()
    )


def test_added_names_link_at_once_and_after_loading(nlp, tmp_path):
    assert link(nlp, "sugar disease").cui is None
    normalizer(nlp).add_names("D2", ["sugar disease"])
    normalizer(nlp).add_names("S3", ["cold"])
    nlp.to_disk(tmp_path)
    for copy in (nlp, spacy.load(tmp_path)):
        texts = ["sugar disease", "sugar diseases", "cold"]
        assert [result.cui for result in normalizer(copy).normalize(texts)] == ["D2", "D2", "S3"]
    with pytest.raises(ConnormError, match="no concept 'X'"):
        normalizer(nlp).add_names("X", ["y"])


def test_bytes_and_pickle(terms, tiny_bert):
    nlp = pipeline(terms, spotter=True, encoder={"name": tiny_bert})
    expected = link(nlp, "chest pains")
    from_bytes = pipeline("absent.csv", spotter=True, encoder={"name": "absent"})
    assert link(from_bytes.from_bytes(nlp.to_bytes()), "chest pains") == expected
    assert pickle.loads(pickle.dumps(nlp))("a heart attack").ents[0]._.cui == "D1"


@pytest.mark.slow
def test_saving_over_the_folder_that_was_loaded(saved):
    nlp = spacy.load(saved)
    normalizer(nlp).add_names("D2", ["sugar disease"])
    nlp.to_disk(saved)
    assert link(nlp, "chest pains").cui == "S1"
    assert link(spacy.load(saved), "sugar disease").cui == "D2"


@pytest.mark.slow
def test_settings_can_be_overridden_at_load(saved):
    nlp = spacy.load(saved, config={"components.concept_normalizer.threshold": 0.99})
    assert link(nlp, "cold").cui is None


def test_an_untrained_ranker_is_neither_loaded_nor_saved(terms, tmp_path):
    nlp = pipeline(terms, model={"name": "absent"})
    nlp.initialize()
    assert link(nlp, "chest pains").cui == "S1"
    nlp.to_disk(tmp_path)
    assert not list(tmp_path.rglob("ranker*"))


def test_a_newer_format_names_both_versions(saved):
    path = saved / "concept_normalizer" / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(ConnormError, match="version 99.*version 3"):
        spacy.load(saved)


def test_a_truncated_file_is_named(saved):
    os.truncate(saved / "concept_normalizer" / "terminology.names.data.npy", 130)
    with pytest.raises(ConnormError, match="terminology.names.data.npy is missing or damaged"):
        spacy.load(saved)
