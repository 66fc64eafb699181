import pickle

import catalogue
import pytest
import spacy
from helpers import link, links, normalizer, write

from spacy_connorm import ConnormError
from spacy_connorm.lang import ENGLISH, LanguageRules

TERMS = """id,name
1,Amyotrophic lateral sclerosis
2,Myocardial infarction
3,Intracranial hemorrhage
4,Fièvre
5,Kidney stone
"""


def pipeline(tmp_path, lang, **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("concept_spotter")
    terms = str(write(tmp_path / "terms.csv", TERMS))
    nlp.add_pipe("concept_normalizer", config={"terminology": terms, "encoder": None, **config})
    return nlp


@pytest.mark.parametrize("lang", ["de", "es", "xx"])
def test_another_language_gets_folding_and_no_english(tmp_path, lang):
    pipeline(tmp_path, lang).to_disk(tmp_path / "saved")
    for nlp in (pipeline(tmp_path, lang), spacy.load(tmp_path / "saved")):
        nlp = pickle.loads(pickle.dumps(nlp))
        assert links(nlp("als ich mi MI FIEVRE kidney stones")) == [("FIEVRE", "4")]
        assert [link(nlp, text).cui for text in ("als", "ich", "mi")] == [None] * 3


def test_the_setting_names_other_rules_than_the_pipelines_language(tmp_path):
    nlp = pipeline(tmp_path, "xx", language="en")
    assert links(nlp("MI and kidney stones")) == [("MI", "2"), ("kidney stones", "5")]


@pytest.mark.slow
def test_another_language_can_have_a_shorthand_table(tmp_path):
    table = write(tmp_path / "short.csv", "abbreviation,sense\nFV,fièvre\n")
    assert link(pipeline(tmp_path, "fr", shorthand=str(table)), "FV").cui == "4"


@pytest.mark.slow
def test_ones_own_rules_are_chosen_by_the_language_and_needed_to_load(tmp_path):
    rules = LanguageRules("nl.v1", stem=lambda word: word.removesuffix("n"))
    spacy.registry.misc.register("spacy_connorm.nl.v1", func=lambda: rules)
    try:
        nlp = pipeline(tmp_path, "nl")
        assert normalizer(nlp).linker.rules is rules
        assert links(nlp("kidney stonen")) == [("kidney stonen", "5")]
        nlp.to_disk(tmp_path / "saved")
    finally:
        del catalogue.REGISTRY["spacy", "misc", "spacy_connorm.nl.v1"]
    with pytest.raises(ConnormError, match="'nl.v1' are not registered"):
        spacy.load(tmp_path / "saved")


def test_modifiers_keep_their_kind_and_place():
    text = "h/o possible mild left hip fx, no family history of it"
    found = ENGLISH.modifiers(text)
    kinds = ["history", "uncertain", "severity", "side", "negated", "family"]
    assert [modifier.kind for modifier in found] == kinds
    assert all(text[modifier.start : modifier.end] == modifier.text for modifier in found)
