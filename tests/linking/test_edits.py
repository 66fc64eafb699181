"""Edits survive threads, and what they said of an ID never passes to another concept."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from helpers import SITES, TERMS, link, marked, normalizer, write


@pytest.fixture
def release(tmp_path):
    return write(tmp_path / "next.csv", f"{TERMS}L007,Hip fracture,Disease,,ward fever\n")


def test_a_removed_concept_of_ones_own_leaves_nothing_for_the_next_with_its_id(nlp, release):
    component = normalizer(nlp)
    component.add_concept("L007", ["Zebra fever", "ward fever"], parents="D12")
    component.add_concept("L008", ["Striped zebra fever"], parents="L007")
    component.add_names("L007", ["wobbles"])
    component.correct({"the jitters": ["L007"]})
    component.add_mentions([marked(nlp, "[horse flu]", ["L007"])])
    component.remove_names("L007", ["ward fever"])
    component.remove_concepts("L007")
    component.set_terminology(release)
    assert [link(nlp, text).cui for text in ("wobbles", "the jitters", "horse flu")] == [None] * 3
    assert link(nlp, "ward fever").cui == "L007"
    assert component.terminology["L008"].parents == ["D12"]


def test_names_wait_for_their_concept_and_not_for_its_id(nlp, terms, tmp_path):
    normalizer(nlp).add_names("S4", ["sore noggin"])
    normalizer(nlp).set_terminology(write(tmp_path / "less.csv", "id,name\nX,Gout\n"))
    nlp.to_disk(tmp_path / "saved")
    nlp = spacy.load(tmp_path / "saved")
    normalizer(nlp).set_terminology(write(tmp_path / "other.csv", "id,name\nS4,Hip fracture\n"))
    assert link(nlp, "sore noggin").cui is None
    normalizer(nlp).set_terminology(terms)
    assert link(nlp, "sore noggin").cui == "S4"


def test_a_new_concept_does_not_inherit_the_names_of_a_removed_one(nlp):
    normalizer(nlp).correct({"sore noggin": ["S4"]})
    normalizer(nlp).remove_concepts("S4")
    normalizer(nlp).add_concept("S4", ["Hip fracture"])
    assert [link(nlp, text).cui for text in ("sore noggin", "hip fracture")] == [None, "S4"]


def test_every_edit_from_several_threads_arrives(nlp):
    component, sites = normalizer(nlp), SITES[:20]

    def edit(site):
        component.add_concept(site, [f"{site} wobble", f"{site} shake"])
        component.add_names(site, [f"{site} quiver"])
        component.correct({f"{site} jiggle": [site]})
        component.remove_names(site, [f"{site} shake"])

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(edit, sites))
    finally:
        sys.setswitchinterval(interval)
    for site in sites:
        names = [f"{site} {word}" for word in ("wobble", "quiver", "jiggle")]
        assert component.terminology[site].names == names
