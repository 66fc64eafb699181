from collections import Counter

import spacy
from helpers import marked
from spacy.tokens import Span
from spacy.training import Corpus

from spacy_connorm.corpora import AnnotatedText, GoldSpan, to_docs, write_docs
from spacy_connorm.mentions import gold_spans, list_concepts, listed_concepts, pieces_of

NLP = spacy.blank("en")
HAIR = AnnotatedText(
    "1",
    "dry and brittle hair",
    [GoldSpan(((0, 3), (16, 20)), "", ("DRY",)), GoldSpan(((8, 20),), "", ("BRITTLE",))],
)


def as_training_reads(docs, tmp_path):
    write_docs(docs, tmp_path / "gold.spacy")
    return [example.reference for example in Corpus(tmp_path / "gold.spacy")(NLP)]


def test_overlapping_mentions_are_all_gold_with_their_pieces(tmp_path):
    [doc] = as_training_reads(to_docs(NLP, [HAIR], Counter()), tmp_path)
    assert len(doc.ents) == 1
    assert [(span.kb_id_, pieces_of(span)) for span in gold_spans(doc, None, None)] == [
        ("DRY", ((0, 3), (16, 20))),
        ("BRITTLE", ((8, 20),)),
    ]
    assert gold_spans(doc, None, ["DRUG"]) == gold_spans(doc, "other", None) == []


def test_the_group_of_a_span_categorizer_is_not_gold():
    doc = marked(NLP, "Has [chest pain] since Monday", ["S1"])
    for group in ([Span(doc, 1, 2, "SITE")], [*doc.ents, Span(doc, 4, 5, "DATE")]):
        doc.spans["sc"] = group
        assert [span.text for span in gold_spans(doc, None, None)] == ["chest pain"]
    doc.ents = []
    assert gold_spans(doc, None, None) == []


def test_a_list_of_concepts_is_told_from_no_labels_and_from_categories(tmp_path):
    texts = [AnnotatedText("", "Flu", [], ids) for ids in (("J11.1", "HP:1"), (), None)]
    docs = to_docs(NLP, texts, Counter())
    for doc in docs:
        doc.cats["URGENT"] = 1.0
    read = as_training_reads(docs, tmp_path)
    assert [listed_concepts(doc) for doc in read] == [("J11.1", "HP:1"), (), None]
    list_concepts(read[0], ["R05"])
    assert (listed_concepts(read[0]), read[0].cats["URGENT"]) == (("R05",), 1.0)
