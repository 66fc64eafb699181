"""What earlier releases saved still opens whole, and is as accurate as it was."""

import json
import shutil
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import examples, normalizer

from spacy_connorm import load_terminology
from spacy_connorm.terminology.conventions import conventions_of
from spacy_connorm.util import storage

RELEASED = Path(__file__).parent
FORMATS = range(1, storage.FORMAT_VERSION + 1)
EARLIER = FORMATS[:-1]


def unpacked(name, folder):
    """The pipeline's folder, and what its release expected of it."""
    shutil.unpack_archive(next(RELEASED.glob(f"{name}.tar.*")), folder, filter="data")
    return folder / "pipeline", json.loads((folder / "expected.json").read_text())


def as_stored(pipeline, monkeypatch):
    """The normalizer's state, with no migration."""
    with monkeypatch.context() as patch:
        patch.setattr(storage, "MIGRATIONS", dict.fromkeys(EARLIER, dict))
        return storage.read_state(pipeline / "concept_normalizer")


def opened_and_saved_again(pipeline, **options):
    nlp = spacy.load(pipeline, **options)
    nlp.to_disk(pipeline.with_name("again"))
    return nlp, spacy.load(pipeline.with_name("again"))


def test_every_format_has_an_archive_and_every_earlier_one_a_migration():
    names = {path.name for path in RELEASED.glob("format-*")}
    assert names == {f"format-{version}.tar.gz" for version in FORMATS}
    assert list(storage.MIGRATIONS) == list(EARLIER)


@pytest.mark.slow
@pytest.mark.parametrize("version", FORMATS)
def test_the_terminology_and_a_users_changes_are_all_there(version, tmp_path):
    pipeline, expected = unpacked(f"format-{version}", tmp_path)
    names = json.loads((pipeline / "concept_normalizer/extra_names.bin").read_bytes())
    given = {"sugar trouble": ["D2"], "stones and failure": ["D3", "D4"], "bad day": []}
    given |= {"ticker trouble": ["D1"], "zebra fever": ["X1"], "pain": [], "gout": []}
    for nlp in opened_and_saved_again(pipeline):
        component = normalizer(nlp)
        assert [vars(concept) for concept in component.terminology.values()] == expected["concepts"]
        assert component.linker.dictionary.records() == names
        assert component.editor.edits.removed_concepts == ["D7"]
        assert [link.cuis for link in component.normalize(given)] == list(given.values())
        assert {"D1", "D2", "S2", "X1"} <= {ent._.cui for ent in nlp(expected["note"]).ents}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*(f"format-{version}" for version in FORMATS), "trained-2"])
def test_the_weights_thresholds_and_shorthand_are_all_there(name, tmp_path, monkeypatch):
    pipeline, _ = unpacked(name, tmp_path)
    stored, learned = as_stored(pipeline, monkeypatch), ("decision.", "finder.", "stages.subword.e")
    for nlp in opened_and_saved_again(pipeline):
        now = storage.unpack_state(normalizer(nlp).to_bytes())
        keys = [key for key in stored if key.startswith(learned) and key != "finder.is_default"]
        assert "decision.weights" in keys and "decision.threshold" in keys
        if "finder.weights" in keys:
            keys.remove("finder.weights")
            # The ranker no longer judges the finder's proposals, and has no weight there.
            ours, theirs = (srsly.json_loads(own["finder.weights"]) for own in (now, stored))
            assert ours == {key: value for key, value in theirs.items() if key != "with_ranker"}
        for key in [*keys, "shorthand", "learned_documents"]:
            assert srsly.msgpack_dumps(now[key]) == srsly.msgpack_dumps(stored[key]), key
        for key in {"ranker", "encoder.model"} & set(stored):
            assert transformer_weights(now[key]) == transformer_weights(stored[key]) != []


def transformer_weights(data):
    shims = (shim for layer in srsly.msgpack_loads(data)["shims"] for shim in layer)
    return [srsly.msgpack_loads(shim)["state"] for shim in shims]


@pytest.mark.slow
@pytest.mark.parametrize("version", FORMATS[1:])
def test_a_users_cues_and_assigned_threshold_are_there(version, tmp_path):
    pipeline, _ = unpacked(f"format-{version}", tmp_path)
    manifest = srsly.read_json(path := pipeline / "concept_normalizer/manifest.json")
    manifest["values"] |= {"threshold": [None, 0.125], "finder.least_score": 0.25}
    srsly.write_json(path, manifest)
    for nlp in opened_and_saved_again(pipeline):
        assert nlp("Nil of note for common cold.").ents[0]._.is_negated
        assert (normalizer(nlp).threshold, normalizer(nlp).linker.finder.least_score) == (
            0.125,
            0.25,
        )


@pytest.mark.slow
@pytest.mark.parametrize("version", FORMATS[2:])
def test_a_trained_reader_choice_and_ranker_are_there(version, tmp_path):
    pipeline, _ = unpacked(f"format-{version}", tmp_path)
    for nlp in opened_and_saved_again(pipeline):
        network = nlp.get_pipe("concept_assertion").tables.reader.network
        assert network.summary.weight.unique().tolist() == [2**-10]
        assert normalizer(nlp).linker.finder.choice.bar == 0.375
    for nlp in opened_and_saved_again(tmp_path / "ranked"):
        ranker = normalizer(nlp).linker.ranker
        assert ranker.model.shims[0]._model.names.weight.unique().tolist() == [2**-10]
        assert ranker.trust == 0.25


@pytest.mark.slow
def test_a_trained_pipeline_keeps_its_dev_accuracy_within_a_point(tmp_path):
    pipeline, expected = unpacked("trained-2", tmp_path)
    nlp, docs = spacy.load(pipeline), []
    for text, mentions in expected["cases"]:
        docs.append(doc := nlp.make_doc(text))
        doc.ents = [doc.char_span(start, end, "PROBLEM", cui) for start, end, cui in mentions]
    scores = nlp.evaluate(examples(nlp, docs))
    changes = {name: scores[name] - before for name, before in expected["scores"].items()}
    assert min(changes.values()) >= -0.01, changes


@pytest.mark.slow
def test_format_1_keeps_english_rules_whatever_its_language(tmp_path):
    pipeline, _ = unpacked("format-1", tmp_path)
    for nlp in opened_and_saved_again(pipeline, config={"nlp.lang": "de"}):
        links = normalizer(nlp).normalize(["T2DM", "kidney stones"])
        assert nlp.lang == "de" and [link.cui for link in links] == ["D2", "D4"]


@pytest.mark.parametrize("version", EARLIER)
def test_a_terminologys_folder_keeps_its_conventions(version, terms, tmp_path):
    state = load_terminology(terms).state()
    state["meta"] |= {"unspotted_ids": ["D1"], "unspotted_types": [], "made_of_mentions": True}
    storage.write_state(tmp_path, storage.nest("terminology", state))
    path = tmp_path / storage.MANIFEST
    srsly.write_json(path, srsly.read_json(path) | {"format": version})
    conventions = conventions_of(load_terminology(tmp_path))
    assert [type(own).__name__ for own in conventions] == ["Hpo", "FromMentions"]
