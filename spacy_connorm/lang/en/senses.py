"""What the words around a name make of it, such as a treatment of "hernia repair"."""

import re

from .lexicon import LEXICON

_TREATMENT = re.compile(
    rf"""(?:\w+(?:ectom|otom|ostom|plast|scop|graph|pex|orrhaph|therap|trips)(?:y|ie)
    | \w*(?:centesi|dialysi|desi|pheresi)s | \w{{4,}}ogram | anti[a-z]+(?:ic|ive|ant|al)
    | {LEXICON.pattern("treatment")})s?""",
    re.VERBOSE,
)
_PREPOSITION = re.compile(r" (?:of|for|with|to|in|by|from|after|on) ")
_BARRIER = re.compile(
    rf"\b{LEXICON.pattern('barrier')}-$|\b{LEXICON.pattern('title')}\.? $", re.IGNORECASE
)
_PART = re.compile(rf"{LEXICON.pattern('part')}\s+of\s", re.IGNORECASE)
_NEAR = 24


def is_treatment_word(word: str) -> bool:
    """Whether a word names a procedure, a device or a class of drugs."""
    return len(word) < 40 and _TREATMENT.fullmatch(word) is not None


def names_a_treatment(key: str) -> bool:
    """By its head: "hernia repair" and "repair of hernia" do, and "catheter infection" does not."""
    return is_treatment_word(_PREPOSITION.split(key)[0].rpartition(" ")[2])


def follows_a_barrier(text: str, start: int, end: int) -> bool:
    """As in "non-anemic" and "Dr. Brady"."""
    if not (before := _BARRIER.search(text, max(0, start - _NEAR), start)):
        return False
    return before[0].endswith("-") or (text[start:end].istitle() and before[0].istitle())


def names_a_part(text: str) -> bool:
    """As "back of the knee" does, which is no "back knee"."""
    return bool(_PART.match(text))
