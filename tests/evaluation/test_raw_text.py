from collections import Counter

import pytest
import spacy
from helpers import examples, marked, normalizer, pipeline, write

from spacy_connorm import load_terminology
from spacy_connorm.corpora import AnnotatedText, GoldSpan, to_docs
from spacy_connorm.evaluation import (
    Counts,
    Judge,
    compare_raw_text,
    raw_text_report,
    raw_text_scores,
    scored_spans,
)
from spacy_connorm.evaluation.raw_report import Mistake, mistakes
from spacy_connorm.linking.finding import register_extensions

NLP = spacy.blank("en")
SPANS = scored_spans(None, None)
OBO = """format-version: 1.2
ontology: hp
""" + "".join(
    f"\n[Term]\nid: HP:{number:07}\nname: {name}\n" + f"is_a: HP:{parent:07}\n" * bool(parent)
    for number, name, parent in [
        (1, "All", 0),
        (118, "Phenotypic abnormality", 1),
        (5, "Mode of inheritance", 1),
        (6, "Autosomal dominant inheritance", 5),
        (707, "Abnormality of the nervous system", 118),
        (1250, "Seizure", 707),
    ]
)


@pytest.fixture(scope="module")
def terminology(terms):
    return load_terminology(terms)


def coded(text, *ids):
    return to_docs(NLP, [AnnotatedText("", text, [], ids)], Counter())[0]


def predicted(text, *cuis):
    register_extensions()
    doc = marked(NLP, text)
    for ent, ids in zip(doc.ents, cuis, strict=True):
        ent._.cuis, ent._.cui_score = ids.split(), 0.5
    return doc


def judged(terminology, gold, found):
    return Judge(terminology)(gold, SPANS(gold), found.ents)


@pytest.mark.parametrize(
    ("present_only", "by_document", "by_span"),
    [(True, (2 / 3, 2 / 4), (1 / 2, 1 / 4)), (False, (3 / 4, 3 / 4), (2 / 3, 2 / 4))],
)
def test_scores_worked_out_on_paper(terms, present_only, by_document, by_span):
    nlp = pipeline(terms, spotter=True, scorer={"present_only": present_only})
    nlp.add_pipe("concept_assertion")
    text = "Had a [heart attack], then [qqq]. Takes prednisone. Has [www]. No [headache]."
    docs = [marked(nlp, text, ["OLD1", "D1", "S1", "S4"]), coded("Has pneumonia.", "D12")]
    scores = nlp.evaluate(examples(nlp, docs))
    assert (scores["cui_doc_p"], scores["cui_doc_r"]) == pytest.approx(by_document)
    assert (scores["cui_p"], scores["cui_r"]) == pytest.approx(by_span)
    assert scores["cui_doc_f"] == pytest.approx(2 / sum(1 / share for share in by_document))


def test_each_document_has_its_own_counts(terms):
    nlp = pipeline(terms, spotter=True)
    docs = [coded("Pneumonia. Pneumonia. Headache.", "D12", "D2", "GONE"), coded("Headache.")]
    counts = [judged(normalizer(nlp).terminology, doc, nlp(doc.text)).by_document() for doc in docs]
    assert counts == [Counts(true=1, false=1, missed=2), Counts(true=0, false=1, missed=0)]


def test_coded_records_alone_have_no_score_by_span(terminology):
    scores = raw_text_scores([judged(terminology, coded("flu", "D1"), predicted("[flu]", "D1"))])
    assert (scores["cui_f"], scores["cui_doc_f"]) == (None, 1.0)


def test_a_covering_span_counts_by_each_of_its_findings(terminology):
    spans = [GoldSpan(((0, 6), (19, 25)), "", ("D15",)), GoldSpan(((11, 25),), "", ("D16",))]
    [gold] = to_docs(NLP, [AnnotatedText("", "breast and ovarian cancer", spans)], Counter())
    found = predicted("[breast and ovarian cancer]", "D15 D16")
    assert judged(terminology, gold, found).by_span() == (1, 1, 1)
    found.ents[0]._.findings = [
        {"cui": "D15", "score": 0.8, "pieces": [[0, 6], [19, 25]]},
        {"cui": "D16", "score": 0.9, "pieces": [[11, 25]]},
    ]
    assert judged(terminology, gold, found).by_span() == (2, 0, 0)


def test_a_span_without_an_id_is_no_gold(terminology):
    gold = marked(NLP, "normal [gait]", [""])
    missed, found = (predicted("normal gait"), predicted("normal [gait]", "S1"))
    assert judged(terminology, gold, missed).by_document() == (0, 0, 0)
    assert judged(terminology, gold, found).by_document() == (0, 1, 0)
    assert judged(terminology, gold, found).by_span() == (0, 0, 0)


def test_of_hpo_only_phenotypic_abnormalities_count_by_document(tmp_path):
    hpo = load_terminology(write(tmp_path / "hp.obo", OBO))
    gold = marked(NLP, "[dominant] [fits]", ["HP:0000006", "HP:0001250"])
    text = judged(hpo, gold, predicted("dominant [fits]", "HP:0001250"))
    assert (text.by_document(), text.by_span()) == ((1, 0, 0), (1, 0, 1))
    assert raw_text_report([text], hpo)["unspotted_gold"] == 1


def test_each_mistake_has_its_kind(terminology):
    gold = marked(NLP, "[a] [b] c [d] e", ["D1", "D1", "D2"])
    text = judged(terminology, gold, predicted("[a] b [c] d [e]", "D1", "D1", "D3"))
    assert [(kind, finding.extent[0]) for kind, finding in mistakes(text)] == [
        (Mistake.MISSED_SPAN, 2),
        (Mistake.MISSED, 6),
        (Mistake.FALSE_SPAN, 4),
        (Mistake.FALSE, 8),
    ]


def test_a_higher_threshold_drops_the_less_sure_findings(terminology):
    found = predicted("[a] [b] [c]", "D1", "D2", "D3")
    for ent, score in zip(found.ents, (0.9, 0.75, 0.5), strict=True):
        ent._.cui_score = score
    steps = raw_text_report([judged(terminology, coded("a b c", "D1", "D2"), found)], terminology)
    scores = {s["threshold"]: (s["cui_doc_p"], s["cui_doc_r"]) for s in steps["thresholds"]}
    assert [scores[t] for t in (0, 0.7, 0.9, 0.95)] == [(2 / 3, 1), (1, 1), (1, 0.5), (0, 0)]


def test_the_interval_and_the_paired_test_draw_documents(terminology):
    right, wrong = (
        judged(terminology, coded("a", "D1"), predicted("[a]", cui)) for cui in ("D1", "D2")
    )
    assert raw_text_report([right, wrong], terminology)["interval"] == [0.0, 1.0]
    interval = raw_text_report([right, wrong] * 50, terminology)["interval"]
    assert interval == pytest.approx([0.4, 0.6], abs=0.011)
    assert compare_raw_text([right] * 6, [wrong] * 6) == {"difference": 1.0, "p_value": 2 / 2**6}
    assert compare_raw_text([right] * 6, [right] * 6) == {"difference": 0.0, "p_value": 1.0}
