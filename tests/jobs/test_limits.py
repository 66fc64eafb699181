"""No note stalls or kills a job."""

import gzip
import json
import pickle
import tracemalloc

import pyarrow
import pyarrow.parquet
import pytest
import spacy
from helpers import pipeline, write
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_connorm.io import sizes
from spacy_connorm.jobs.linking import link_batch
from spacy_connorm.jobs.note import Note
from spacy_connorm.jobs.records import mention_records
from spacy_connorm.pipeline.loading import blank_pipeline

RUNS = ["_" * 3000, "([" * 1500, json.dumps([{"a": [1]}] * 300, separators=(",", ":"))]


def watch_lengths(tokenizer):
    """spaCy's time for a string grows with the square of the length that this search gets."""
    lengths, search = [], tokenizer.suffix_search
    tokenizer.suffix_search = lambda text: lengths.append(len(text)) or search(text)
    return lengths


@pytest.mark.parametrize("run", RUNS, ids=["underscores", "brackets", "json"])
def test_a_job_cuts_long_runs_for_spacys_own_tokenizer(terms, run):
    nlp, text = pipeline(terms, spotter=True), f"Headache {run} and pneumonia"
    nlp.tokenizer = spacy.blank("en", vocab=nlp.vocab).tokenizer
    lengths = watch_lengths(nlp.tokenizer)
    [record] = link_batch(nlp, [Note(1, text)], mention_records)
    assert [text[m["start"] : m["end"]] for m in record["mentions"]] == ["Headache", "pneumonia"]
    assert max(lengths) <= 100


def test_a_blank_pipeline_cuts_them_with_no_setting_and_keeps_its_rules(terms, tmp_path):
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("qday", [{"ORTH": "q"}, {"ORTH": "day"}])
    nlp.add_pipe("concept_normalizer", config={"terminology": str(terms), "encoder": None})
    nlp.to_disk(tmp_path)
    for copy in (nlp, spacy.load(tmp_path)):
        lengths = watch_lengths(copy.tokenizer)
        assert copy(f"qday {'_' * 8000}")[0].text == "q" and max(lengths) <= 100


@pytest.mark.slow
def test_a_built_pipeline_cuts_them_too_and_no_word(connorm, terms, tmp_path):
    assert connorm("build", terms, tmp_path, "--no-encoder").ok
    nlp = pickle.loads(pickle.dumps(spacy.load(tmp_path)))
    lengths = watch_lengths(nlp.tokenizer)
    doc = nlp(f"{RUNS[0]} {'headache,pneumonia,' * 50}")
    assert [ent._.cui for ent in doc.ents] == ["S4", "D12"] * 50 and max(lengths) <= 100


@pytest.fixture(scope="module")
def tokenizers():
    return blank_pipeline("en").tokenizer, spacy.blank("en").tokenizer


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["a" * 49, "_" * 60, "can't", "é,", " ", "\n", "\xa0", "1."])))
def test_the_text_stays_whole_and_ordinary_text_is_cut_as_by_spacy(tokenizers, pieces):
    text = "".join(pieces)
    ours, theirs = (tokenizer(text) for tokenizer in tokenizers)
    assert ours.text == text and not (len(ours) > 1 and ours.has_annotation("SENT_START"))
    if all(len(run) <= 100 for run in text.split()):
        assert [token.text for token in ours] == [token.text for token in theirs]


def test_a_language_with_its_own_tokenizer_keeps_it():
    assert len(blank_pipeline("zh")("头痛发烧")) == 4


@pytest.mark.slow
def test_a_packed_giant_fails_alone_and_is_never_held(connorm, terms, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt.gz").write_bytes(gzip.compress(b"pain\n" * 200_000) * 300)
    giant = gzip.compress(b"x" * 10**6) * 300
    (folder / "b.jsonl.gz").write_bytes(giant + gzip.compress(b'\n{"text": "MI"}\n'))
    write(folder / "c.txt", "headache")
    pipeline(terms, spotter=True).to_disk(tmp_path / "p")
    tracemalloc.start()
    result = connorm("link", folder, "-p", tmp_path / "p", "-f", "jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    text, line, *others = map(json.loads, result.out.splitlines())
    assert "over 1,000,000 characters" in text["error"] and "10,000,000" in line["error"]
    assert [record["mentions"][0]["cui"] for record in others] == ["D1", "S4"]
    assert peak < 150 * 10**6


def test_a_parquet_file_that_unpacks_out_of_proportion(connorm, terms, tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "ANY_RATIO_UP_TO_BYTES", 10**6)
    path = tmp_path / "n.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"text": ["x" * 10**7]}), path, compression="zstd")
    assert "unpacks to over" in connorm("link", path, "-t", terms, "--no-encoder").error
