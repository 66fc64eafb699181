"""The table of how clinicians word each concept."""

import pytest
from helpers import link, marked, normalizer, write

from spacy_connorm.io.files import read_lines
from spacy_connorm.lang import ENGLISH
from spacy_connorm.linking.usage import TABLE
from spacy_connorm.pipeline.loading import new_pipeline

TERMS = """id,name,types
C1,Fever,T184
C2,Alcohol use,T033
C3,Alcoholism,T048
C4,Furosemide,T121
C5,Lasix,T121
C6,Multiple sclerosis,T047
C7,Morning stiffness,T184
"""
WORDING = "drinks alcohol"


@pytest.fixture
def table(tmp_path):
    return str(write(tmp_path / "terms.csv", TERMS))


def preset(table, **config):
    return new_pipeline(
        {"terminology": {"path": table, "preset": "clinical"}} | config, spotter=False
    )


def given(nlp, text):
    return nlp(marked(nlp, text)).ents[0]._.cui


def test_found_and_given_mentions_get_the_usual_concept(clinical):
    [fever] = link(clinical, "fever").cuis
    [found] = clinical("She is afebrile today.").ents
    assert (found.text, found._.cui, found._.status) == ("afebrile", fever, "negated")
    assert given(clinical, "She is [afebrile] today.") == fever


def test_it_serves_a_preset_by_names_and_no_other_terminology(table):
    assert given(preset(table), "She is [afebrile] today.") == "C1"
    plain = new_pipeline({"terminology": table}, spotter=False)
    assert "usage" not in [own["source"] for own in link(plain, WORDING).candidates]
    assert link(plain, WORDING).score < link(preset(table), WORDING).score


def test_a_denial_that_stands_alone_gains_nothing_from_it(table):
    assert link(preset(table), "nonsmoker").cui is None
    assert link(preset(table), "afebrile").source != "usage"


def test_a_brand_that_is_a_concept_stays_the_brand(table):
    assert given(preset(table), "Takes [Lasix] daily.") == "C5"


@pytest.mark.parametrize(
    ("change", "cui"),
    [
        (lambda nlp: normalizer(nlp).add_names("C3", WORDING), "C3"),
        (lambda nlp: normalizer(nlp).correct({WORDING: []}), None),
        (lambda nlp: normalizer(nlp).add_mentions([marked(nlp, f"[{WORDING}]", ["C3"])]), "C3"),
        (lambda nlp: normalizer(nlp).add_concept("N1", WORDING, types="problem"), "N1"),
    ],
)
def test_the_user_has_the_last_word(table, change, cui):
    nlp = preset(table)
    assert given(nlp, f"He [{WORDING}] daily.") == "C2"
    change(nlp)
    assert given(nlp, f"He [{WORDING}] daily.") == cui


def test_a_removed_name_does_not_come_back(tmp_path):
    nlp = preset(str(write(tmp_path / "terms.csv", TERMS + "C6,MS,T047\n")))
    normalizer(nlp).remove_names("C6", "MS")
    [ent] = nlp(marked(nlp, "She has [MS] too.")).ents
    assert "usage" not in [own["source"] for own in ent._.cui_candidates] and ent._.cui_score < 0.7


def test_the_users_shorthand_wins(table, tmp_path):
    own = write(tmp_path / "own.tsv", "abbreviation\tsense\nMS\tmorning stiffness\n")
    assert given(preset(table), "She has [MS] too.") == "C6"
    assert given(preset(table, shorthand=["default", str(own)]), "She has [MS] too.") == "C7"


def test_the_table_holds_only_short_wordings():
    assert max(len(line.split("\t")[0].split()) for line in read_lines(ENGLISH.table(TABLE))) == 4
