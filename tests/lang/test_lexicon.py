import re

import pytest
from helpers import ROOT, link, links, pipeline, write

from spacy_connorm.lang import ENGLISH
from spacy_connorm.lang.lexicon import Lexicon, Wordings


def test_a_class_may_include_another_and_hold_phrases_and_pairs():
    lexicon = Lexicon([["low", "mild low_grade"], ["any", "<low> bad"], ["pair", "up/down"]])
    assert lexicon.listed("any") == ("mild", "low grade", "bad")
    assert lexicon.pairs("pair") == [["up", "down"]]
    assert re.findall(lexicon.pattern("any"), "a bad, low  grade fever") == ["bad", "low  grade"]
    assert not lexicon["unknown"] and not re.search(lexicon.pattern("unknown"), "mild")


def test_every_class_that_the_code_asks_for_is_in_the_english_lexicon():
    source = "".join(p.read_text("utf-8") for p in (ROOT / "spacy_connorm").rglob("*.py"))
    asked = re.findall(r"(?i)lexicon(?:\[|\.\w+\()[\"']([a-z ]+)[\"']", source)
    assert len(asked) > 20
    assert set(asked) - set(ENGLISH.lexicon) == set()


def test_the_longest_wording_is_replaced():
    wordings = Wordings([(["a"], ["x"]), (["a", "b"], ["y"]), (["b"], ["z"])])
    assert wordings.replaced(["a", "b", "c", "b"]) == ["y", "c", "z"]


@pytest.mark.parametrize(("words", "cui"), [("threw up", "1"), ("tummy pain", "2")])
def test_a_given_mention_gets_the_wordings_that_the_finder_has(tmp_path, words, cui):
    terms = write(tmp_path / "terms.csv", "id,name\n1,Vomiting\n2,Abdominal pain\n")
    nlp = pipeline(terms, spotter=True)
    assert link(nlp, words).cui == cui
    assert links(nlp(f"Today {words}.")) == [(words, cui)]
