"""A text's words as names are matched against them, and what parts each from the one before."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..lang import LanguageRules
from .lines import LABEL
from .sentences import Sentence

_ITEM_NUMBER = re.compile(r"\s*\(?\d{1,2}[.)]\s")


class Break(IntEnum):
    """What stands between a word and the one before.

    SENTENCE: Also a semicolon or a bar, which no name reaches across.
    LINE: A sentence's end with nothing but a line break to show for it.
    """

    SPACE = 0
    HYPHEN = 1
    BRACKET = 2
    COMMA = 3
    COLON = 4
    CLAUSE = 5
    SENTENCE = 6
    LINE = 7


class Words(NamedTuple):
    """Each word's stem, its offsets and the break before it."""

    stems: list[str]
    starts: np.ndarray
    ends: np.ndarray
    breaks: np.ndarray

    def between(self, extents: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """For each pair of offsets, the first word that it touches and the one after the last."""
        pairs = np.array(extents, int).reshape(-1, 2)
        return self.ends.searchsorted(pairs[:, 0], "right"), self.starts.searchsorted(pairs[:, 1])


def read_words(text: str, sentences: Sequence[Sentence], rules: LanguageRules) -> Words:
    folded, starts, ends = rules.folding.columns(text)
    breaks = np.full(len(folded), Break.SPACE.value)
    is_space = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32) == ord(" ")
    lefts, rights = ends[:-1], starts[1:]
    at = np.flatnonzero((rights != lefts + 1) | ~is_space.take(lefts, mode="clip"))
    gaps = zip(lefts[at].tolist(), rights[at].tolist(), strict=True)
    breaks[at + 1] = [_within_a_sentence(text[start:end]) for start, end in gaps]
    for sentence in sentences:
        first = int(ends.searchsorted(sentence.start, "right"))
        if first < len(folded):
            is_bare = first and _is_bare(text, starts[first - 1], ends[first - 1], starts[first])
            breaks[first] = Break.LINE if is_bare else Break.SENTENCE
            if _ITEM_NUMBER.match(text, sentence.start):
                breaks[first + 1 : first + 2] = Break.SENTENCE
    return Words(list(map(rules.stem, folded)), starts, ends, breaks)


@lru_cache(maxsize=20_000)
def stems_of(phrase: str, rules: LanguageRules) -> list[str]:
    """The stems of a phrase that recurs, such as an abbreviation's sense."""
    return rules.stems(rules.fold(phrase))


def _is_bare(text: str, start: int, end: int, following: int) -> bool:
    """Whether only a line break follows a word, and the next line starts as if it went on."""
    is_alike = (
        text[following].islower() or (text[start:end] + text[following : following + 2]).isupper()
    )
    return text[end:following].strip(" ") == "\n" and is_alike and not LABEL.match(text, following)


@lru_cache(maxsize=20_000)
def _within_a_sentence(gap: str) -> Break:
    if gap == "-":
        return Break.HYPHEN
    if ":" in gap:
        return Break.COLON
    if any(mark in gap for mark in (";", "|", "•", "? ")):
        return Break.SENTENCE
    if any(mark in gap for mark in (" - ", " / ", "--", "–", "—", "\t", "=", "*")):
        return Break.CLAUSE
    if "," in gap:
        return Break.COMMA
    return Break.BRACKET if any(mark in gap for mark in "()[]/&?") else Break.SPACE
