"""Every English word list and suffix rule."""

from spacy import registry
from spacy.lang.en.stop_words import STOP_WORDS

from ..rules import LanguageRules
from . import medications, modifiers, morphology, senses, stemming
from .lexicon import LEXICON

ENGLISH = LanguageRules(
    "en.v1",
    tables=__name__,
    folding=stemming.FOLDING,
    stem=stemming.stem,
    function_words=stemming.FUNCTION_WORDS,
    lexicon=LEXICON,
    stop_words=frozenset(STOP_WORDS),
    is_ordinary_word=morphology.is_ordinary_word,
    noun_guesses=morphology.noun_guesses,
    forms=morphology.forms,
    relatives=morphology.relatives,
    compound_senses=morphology.compound_senses,
    modifiers=modifiers.modifiers,
    trimmings=modifiers.trimmings,
    parse_order=medications.parse_order,
    strengths=medications.strengths,
    end_of_details=medications.end_of_details,
    is_treatment_word=senses.is_treatment_word,
    names_a_treatment=senses.names_a_treatment,
    follows_a_barrier=senses.follows_a_barrier,
    names_a_part=senses.names_a_part,
)


@registry.misc("spacy_connorm.en.v1")
def make_english_rules() -> LanguageRules:
    return ENGLISH
