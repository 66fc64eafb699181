"""The words by which a term says that its condition is past or a relative's, as "h/o" does."""

from ...lang.en import icd10cm as english
from .coder import Coder
from .history import is_past_cancer
from .words import words

FAMILY, HISTORICAL = "family", "historical"


def split_history(coder: Coder, text: str) -> tuple[str, dict[str, str]]:
    """The condition, and the cue for all of it. A name such as "old infarction" stays whole."""
    family = english.FAMILY_HISTORY.search(text)
    cue = family or english.HISTORY.search(text)
    if not cue or _is_a_name(coder, text):
        return text, {}
    # In "gout and history of stroke", it is the second part's own.
    boundary = english.BETWEEN_CONDITIONS.search(text, 1)
    if boundary and boundary.start() <= cue.start() and words(text[cue.end() :]):
        return text, {}
    bare = bare_of(text)
    return (bare, {FAMILY if family else HISTORICAL: cue[0]}) if words(bare) else (text, {})


def _is_a_name(coder: Coder, text: str) -> bool:
    """Not a history of cancer, whose code depends on whether it is still treated."""
    return any(
        not coded.left_over
        and not (is_past_cancer(coder.id_of(coded)) and coder.whole(bare_of(text)))
        for coded in coder.code(text)[:1]
    )


def bare_of(text: str) -> str:
    return " ".join(english.HISTORY.sub(" ", english.FAMILY_HISTORY.sub(" ", text)).split())
