from helpers import pipeline

from spacy_connorm.linking.search import Linked
from spacy_connorm.linking.spots import Spot
from spacy_connorm.pipeline.placing import covers


def found(text, words, kind):
    start = text.index(words)
    extent = start, start + len(words)
    return Linked(Spot(*extent, (extent,), words, 1.0), None, kind)


def test_a_finding_that_overlaps_a_shorter_one_of_another_kind_keeps_its_other_words(terms):
    nlp, text = pipeline(terms), "Had an enlarged liver biopsy."
    findings = [found(text, "enlarged liver", "problem"), found(text, "liver biopsy", "procedure")]
    note = nlp.get_pipe("concept_normalizer").text(nlp.make_doc(text))
    spans = covers(findings, lambda own: [finding.type for finding in own], note)
    assert [text[start:end] for start, end, _ in spans] == ["enlarged", "liver biopsy"]
    assert [own for _, _, [own] in spans] == findings
