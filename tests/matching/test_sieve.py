import pytest
from helpers import SITES, examples, link, marked, normalizer, pipeline, write
from spacy import registry

from spacy_connorm.matching.candidates import Match, Proposal


def sieve(*stages, **settings):
    blocks = {f"stage{i}": {"@misc": name} | options for i, (name, options) in enumerate(stages)}
    return {"@misc": "spacy_connorm.Sieve.v1", "*": blocks, **settings}


def only(stage):
    return sieve((f"spacy_connorm.{stage}.v1", {}))


def found(nlp, text):
    return {candidate["cui"]: candidate["source"] for candidate in link(nlp, text).candidates}


def test_an_unambiguous_exact_match_settles(nlp):
    assert found(nlp, "Chest Pain") == {"S1": "exact"}


@pytest.mark.parametrize(("stop", "more"), [("settled", {"S4": "tokens"}), ("exact", {})])
def test_an_ambiguous_one_is_pooled_with_the_inexact_stages_or_not(terms, stop, more):
    exact = "spacy_connorm.ExactMatch.v1", {"names": ["preferred", "synonyms"]}
    nlp = pipeline(terms, generator=sieve(exact, ("spacy_connorm.SharedTokens.v1", {}), stop=stop))
    normalizer(nlp).add_names("S4", ["head cold"])
    assert found(nlp, "cold") == {"D14": "exact", "S3": "exact", **more}


@pytest.mark.parametrize(
    ("stage", "hit", "miss"),
    [
        ("SharedTokens", "infarctions, acute", "myocardialinfarction"),
        ("EditDistance", "myocardal infraction", "myocardal infracton"),
        ("Trigrams", "myocardialinfarct", "xyzzy"),
        ("Contained", "two old heart attacks", "heart attacker"),
    ],
)
def test_each_inexact_stage(terms, stage, hit, miss):
    nlp = pipeline(terms, generator=only(stage))
    assert "D1" in found(nlp, hit)
    assert "D1" not in found(nlp, miss)


def test_first_match_stops_at_the_first_stage_that_finds_anything(terms):
    stages = [("spacy_connorm.EditDistance.v1", {}), ("spacy_connorm.SharedTokens.v1", {})]
    stopping = pipeline(terms, generator=sieve(*stages, stop="first_match"))
    assert found(stopping, "chezt pain") == {"S1": "edit_distance"}
    assert "S2" in found(pipeline(terms, generator=sieve(*stages)), "chezt pain")


def test_training_mentions_come_before_the_terminology(nlp):
    doc = marked(nlp, "[pain], [headache], [breast and ovarian cancer]", ["S1", "NIL", "D15|D16"])
    nlp.initialize(lambda: examples(nlp, [doc]))
    assert found(nlp, "pain") == {"S1": "training"}
    assert link(nlp, "headache").cui is None
    assert link(nlp, "headache").score > 0.9
    assert link(nlp, "breast and ovarian cancer").cuis == ["D15", "D16"]


def test_the_most_frequent_annotation_wins(nlp):
    doc = marked(nlp, "[ache], [ache], [ache]", ["S2", "S4", "S4"])
    nlp.initialize(lambda: examples(nlp, [doc]))
    assert link(nlp, "ache").cui == "S4"


def test_a_decisive_match_is_never_dropped_as_a_contradiction(tmp_path):
    nlp = pipeline(write(tmp_path / "t.csv", "id,name\n1,low sodium high potassium\n"))
    assert link(nlp, "sodium low potassium high").cui == "1"


def test_a_user_can_register_a_stage(terms):
    class AlwaysHeadache:
        name = "mine"

        def __call__(self, queries):
            return [Proposal([Match(q.equal_to("headache")[0], {})], True) for q in queries]

    registry.misc.register("test.AlwaysHeadache.v1", func=lambda: AlwaysHeadache())
    nlp = pipeline(terms, generator=sieve(("test.AlwaysHeadache.v1", {})))
    assert found(nlp, "anything") == {"S4": "mine"}


def test_an_overlong_mention_is_not_searched(nlp):
    assert link(nlp, "chest pain " * 200).candidates == []


def test_a_name_without_letters_does_no_harm(tmp_path):
    nlp = pipeline(write(tmp_path / "t.csv", "id,name\n1,???\n2,Fever\n3,!\n"))
    assert link(nlp, "fevers").cui == "2"


def test_contradicted_candidates_give_their_places_to_the_next(tmp_path):
    rows = "".join(f"{number},zebra fever type {number}\n" for number in range(1, 5))
    rows += "".join(f"F{number},{site}\n" for number, site in enumerate(SITES))
    table = write(tmp_path / "t.csv", f"id,name\n{rows}X,striped horse fever of the old world\n")
    assert "X" in found(pipeline(table, generator={"k": 4}), "zebra fever type 9")
