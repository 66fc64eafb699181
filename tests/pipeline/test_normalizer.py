import gc
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from helpers import link, links, marked, normalizer, pipeline, python, write
from spacy.tokens import DocBin, Span

from spacy_connorm import ConnormError

both_levels = pytest.mark.parametrize("encoder", [None, {}], ids=["dictionary", "encoder"])


@pytest.mark.slow
def test_the_bare_default_links_and_logs_its_terminology_once(caplog):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter")
    nlp.add_pipe("concept_normalizer")
    with caplog.at_level(logging.INFO, "spacy_connorm"):
        doc = nlp("All left: she reports severe shortness of breath and bad headaches.")
        assert link(nlp, "kidneys are enlarged").cui == "HP:0000105"
    assert [ent._.cui for ent in doc.ents] == ["HP:0002094", "HP:0002315"]
    [message] = caplog.messages
    assert "Terminology: clinical, version" in message


def test_every_attribute_is_written(nlp):
    known, unknown = nlp(marked(nlp, "A [heart attack] and [qqq].")).ents
    assert (known._.cui, known._.cuis, known.kb_id_) == ("D1", ["D1"], "D1")
    assert known._.cui_score > 0.9
    assert known._.cui_candidates == [
        {
            "cui": "D1",
            "name": "Myocardial infarction",
            "score": known._.cui_score,
            "matched": "heart attack",
            "source": "exact",
        }
    ]
    assert (unknown._.cui, unknown._.cuis, unknown.kb_id_) == (None, [], "NIL")


def test_the_gold_is_never_read(nlp):
    assert links(nlp(marked(nlp, "[heart attack]", ["S4"]))) == [("heart attack", "D1")]


def test_short_names_with_signs_find_themselves_and_no_other(tmp_path):
    names = ["K+", "T3", "mg/dL", "HER2+", "HER2-"]
    table = "id,name\n" + "".join(f"C{i},{name}\n" for i, name in enumerate(names))
    results = normalizer(pipeline(write(tmp_path / "t.csv", table))).normalize(names)
    assert [[c["cui"] for c in r.candidates] for r in results] == [[f"C{i}"] for i in range(5)]


@both_levels
@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("β-thalassemia", "D8"),
        ("beta thalassemia", "D8"),
        ("β\u2011thalassemia", "D8"),
        ("type II diabetes", "D4"),
        ("diabetes type II", "D4"),
        ("diabtes mellitus", "D2"),
        ("ALL", "D10"),
        ("mild chest pains", "S1"),
    ],
)
def test_variants_link(terms, encoder, text, cui):
    assert link(pipeline(terms, encoder=encoder), text).cui == cui


@both_levels
def test_a_look_alike_is_not_a_confident_link(terms, encoder):
    result = link(pipeline(terms, encoder=encoder), "prednisolone")
    assert result.cui is None or result.score < 0.5


@both_levels
def test_a_shared_name_is_doubtful(terms, encoder):
    result = link(pipeline(terms, encoder=encoder), "cold")
    assert [c["cui"] for c in result.candidates[:2]] == ["D14", "S3"]
    assert result.score < 0.6


@pytest.mark.slow
def test_a_tie_breaks_the_same_way_whatever_the_hash_seed_and_batch(terms, tiny_bert):
    script = f"""
import spacy
for others in ([], ["chest pains"], ["a much longer kind of diabetes", "colds"]):
    config = {{"terminology": {str(terms)!r}, "encoder": {{"name": {tiny_bert!r}}}, "threshold": 0}}
    pipe = spacy.blank("en").add_pipe("concept_normalizer", config=config)
    result = pipe.normalize([*others, "cold"])[-1]
    print(result.cui, round(result.score, 3))
"""
    runs = [python("-c", script, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"]
    [line] = set("".join(runs).splitlines())
    assert line.startswith("D14 ")


def test_each_abbreviation_follows_its_own_document(nlp):
    texts = [
        "Has mitral stenosis (MS). [MS] is mild.",
        "Has multiple sclerosis (MS). [MS] is mild.",
    ]
    docs = nlp.pipe(marked(nlp, text) for text in texts)
    assert [doc.ents[0]._.cui for doc in docs] == ["D5", "D6"]


def test_types_are_applied_before_the_cut(tmp_path):
    rows = "".join(f"G{i},atlas,Gene\n" for i in range(500)) + "D,atlas,Disease\n"
    path = write(tmp_path / "t.csv", "id,name,types\n" + rows)
    nlp = pipeline(path, generator={"k": 5}, label_types={"PROBLEM": ["Disease"]}, threshold=0)
    assert links(nlp(marked(nlp, "[atlas], [atlass]"))) == [("atlas", "D"), ("atlass", "D")]
    assert len(link(nlp, "atlas").candidates) == 5


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"label_types": {"A:B": ["Disease"]}}, "corrupts"),
        ({"label_types": {"A": ["Diseases"]}}, "no type 'Diseases'"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"generator": {"k": 0}}, "at least 1"),
        ({"encoder": {"pooling": "mean", "max_length": 1}}, "at least 8"),
    ],
)
def test_bad_settings_are_refused(terms, config, message):
    with pytest.raises(ConnormError, match=message):
        link(pipeline(terms, **config), "pain")


@pytest.mark.slow
def test_only_the_chosen_labels_are_linked(terms):
    nlp = pipeline(terms, labels=["PROBLEM"])
    [other] = nlp(marked(nlp, "[pain]", ["kept"], label="OTHER")).ents
    assert (other._.cui, other.kb_id_) == (None, "kept")


def test_the_threshold(terms):
    assert link(pipeline(terms, threshold=0), "stenosis of pipes").cui == "D5"
    refused = link(pipeline(terms, threshold=0.9), "stenosis of pipes")
    assert (refused.cui, refused.candidates[0]["cui"]) == (None, "D5")


def test_empty_input(terms):
    nlp = pipeline(terms, spans_key="sc")
    assert not nlp("").spans and not nlp("no mentions").spans
    doc = nlp.make_doc("a \n b")
    doc.spans["sc"] = [doc[1:2], doc[0:0]]
    assert [(s._.cui, s.kb_id_) for s in nlp(doc).spans["sc"]] == [(None, "NIL")] * 2


def test_nested_spans_each_have_a_link(terms):
    nlp = pipeline(terms, spans_key="sc")
    doc = nlp.make_doc("chest pain")
    doc.spans["sc"] = [doc[:], doc[1:]]
    assert [(s._.cui, s.kb_id_) for s in nlp(doc).spans["sc"]] == [("S1", "S1"), ("S2", "S2")]


def test_a_sentence_break_inside_a_mention(terms):
    nlp = pipeline(terms, spotter=True)
    doc = nlp.make_doc("St. Louis encephalitis")
    doc[1].is_sent_start = True
    assert links(nlp(doc)) == [("St. Louis encephalitis", "D13")]


def test_attributes_survive_a_docbin(terms):
    def attributes(doc):
        return [
            (e.kb_id_, e._.cui, list(e._.cuis), e._.cui_score, list(e._.cui_candidates))
            for e in doc.ents
        ]

    doc = pipeline(terms, spotter=True)("atrial fibrillation (AF). AF persists.")
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [copy] = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert [ent._.cui for ent in copy.ents] == ["D7"] * 3
    assert attributes(copy) == attributes(doc)


@pytest.mark.parametrize("other_first", [True, False])
def test_another_package_may_register_cui(terms, other_first):
    if Span.has_extension("cui"):
        Span.remove_extension("cui")
    if other_first:
        Span.set_extension("cui", default=None)
    nlp = pipeline(terms, spotter=True)
    if not other_first:
        Span.set_extension("cui", default=None, force=True)
    assert links(nlp("pain")) == [("pain", "S2")]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_two_processes_give_the_output_of_one(terms, tiny_bert, tmp_path, method):
    script = f"""
import multiprocessing, spacy, torch
if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    torch.set_num_threads(2)
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter")
    config = {{"terminology": {str(terms)!r}, "encoder": {{"name": {tiny_bert!r}}}}}
    nlp.add_pipe("concept_normalizer", config=config)
    nlp("pains")
    torch.ones(500, 500) @ torch.ones(500, 500)
    for n_process in (2, 1):
        docs = nlp.pipe(["chest pains", "colds", "MS", "MI"], n_process=n_process, batch_size=1)
        print([(e._.cui, round(e._.cui_score, 3)) for doc in docs for e in doc.ents])
"""
    two, one = python(write(tmp_path / "run.py", script)).splitlines()
    assert two == one
    assert "'D1'" in one


@pytest.mark.slow
def test_threads_give_the_output_of_one(terms, tiny_bert):
    texts = [f"{word} number {i}" for i in range(20) for word in ("pain", "diabetes")]
    alone, shared = (pipeline(terms, encoder={"name": tiny_bert}, threshold=0) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda t: link(shared, t), texts)) == [link(alone, t) for t in texts]


@pytest.mark.parametrize("is_running", [True, False])
def test_a_failed_batch_leaves_the_cycle_collector_as_it_was(nlp, monkeypatch, request, is_running):
    request.addfinalizer(gc.enable)
    monkeypatch.setattr(normalizer(nlp), "predict", lambda docs: 1 / gc.isenabled())
    (gc.enable if is_running else gc.disable)()
    with pytest.raises(ZeroDivisionError):
        list(nlp.pipe(["A note."]))
    assert gc.isenabled() == is_running
