"""Other forms of a word: the noun of an adjective, and the word that a slip of the pen meant."""

import string
from collections.abc import Iterator
from itertools import chain

from rapidfuzz.distance import OSA

from .words import WordTable, remembered

_VOWELS = "aeiouy"
# Shorter words are too often one edit from another real word.
_MIN_MISSPELT = 7
_MAX_MISSPELT = 30


@remembered
def known_nouns(word: str, word_table: WordTable) -> list[str]:
    """The words of the names that may be this adjective's noun."""
    return word_table.known(word_table.rules.noun_guesses(word), word_table.rules.stem)


@remembered
def corrections(word: str, word_table: WordTable) -> list[str]:
    """The one word of the names that is a slip away from a word that no name has, or none."""
    stem = word_table.rules.stem
    if (
        not _MIN_MISSPELT <= len(word) <= _MAX_MISSPELT
        or not word.isalpha()
        or word_table.has(stem(word))
    ):
        return []
    forms = dict.fromkeys([stem(word), word])
    found = word_table.known(list(chain.from_iterable(map(_slips, forms))))
    return found if len(found) == 1 else []


def is_slip(first: str, second: str) -> bool:
    """One edit, but no consonant changed: "dysphasia" is not "dysphagia"."""
    if OSA.distance(first, second, score_cutoff=1) > 1:
        return False
    changed = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    return len(first) != len(second) or len(changed) != 1 or set(changed[0]) <= set(_VOWELS)


def _slips(word: str) -> Iterator[str]:
    """One consonant is never changed for another: that makes "injection" of "infection"."""
    for position in range(1, len(word) + 1):
        head, tail = word[:position], word[position:]
        yield from [f"{head}{letter}{tail}" for letter in string.ascii_lowercase]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        if tail[:1] and tail[0] in _VOWELS:
            yield from (head + vowel + tail[1:] for vowel in _VOWELS)
