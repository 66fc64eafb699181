import pytest
from helpers import examples, marked, normalizer
from transformers import AutoTokenizer

from spacy_connorm.linking.cache import Cache
from spacy_connorm.matching.candidates import Annotation
from spacy_connorm.mentions import Mention
from spacy_connorm.models.transformer import tokenize
from spacy_connorm.ranking.cross_encoder import build_cross_encoder
from spacy_connorm.ranking.ranker import synonyms
from spacy_connorm.training.decision_fit import labelled_lists
from spacy_connorm.training.lists import Lesson, ranker_lists


@pytest.fixture
def linker(nlp):
    docs = [
        marked(nlp, "[cardiac event] and [sore chest]", ["D1", "S1"]),
        marked(nlp, "[cardiac event] and [zzz]", ["D1", "S4"]),
    ]
    nlp.initialize(lambda: examples(nlp, docs))
    return normalizer(nlp).linker


def annotation(linker, text, cui):
    return Annotation(Mention.of(text), linker.dictionary.answer_for([cui]))


def test_the_ranker_never_sees_the_mention_among_the_names(linker):
    [(item, gold)] = ranker_lists(linker, [annotation(linker, "cardiac event", "D1")], 8)
    names = synonyms(item.query, item.candidates[gold])
    assert set(names) == {"Myocardial infarction", "heart attack", "MI"}


def test_a_gold_that_the_generator_missed_is_injected(linker):
    missed = annotation(linker, "diabetes of some type", "S4")
    [(item, gold)] = ranker_lists(linker, [missed], 3)
    assert len(item.candidates) == 3
    assert item.candidates[gold].answer == missed.answer


def test_the_decision_sees_other_documents_but_not_its_own(linker):
    own = [annotation(linker, "cardiac event", "D1"), annotation(linker, "sore chest", "S1")]
    found = labelled_lists(linker, [Lesson.of(linker, own)], Cache(keeps_evidence=True))
    shared, private = (example.candidates for example in found)
    assert shared.settled
    assert shared.query.concept_count(own[0].answer[0]) == 1
    assert not private.settled
    assert private.query.concept_count(own[1].answer[0]) == 0


def test_a_pair_has_the_papers_layout_and_a_literal_separator_stays_out(tiny_bert):
    transformer = build_cross_encoder(tiny_bert).initialize().layers[0]
    [pieces] = tokenize(transformer, [("chest [SEP] pain", ["pain", "headache"])])
    tokens = AutoTokenizer.from_pretrained(tiny_bert).convert_ids_to_tokens(pieces["input_ids"])
    assert " ".join(tokens) == "[CLS] chest pain [SEP] pain [SEP] headache [SEP]"
    assert pieces["token_type_ids"] == [0, 0, 0, 0, 1, 1, 1, 1]
