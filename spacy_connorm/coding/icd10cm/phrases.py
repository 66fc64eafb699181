"""The phrases of a clause that have a code, in whatever order and form their words stand."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ..base import Word
from .coder import Coded, Coder
from .lookup import Said
from .ranges import is_in
from .words import DENIED, word_set, words

_MAX_WORDS = 9
# Places, activities and examinations, which every note names without meaning them as codes.
_CIRCUMSTANCES = "Y92-Y99 Z00-Z04"


def codable_phrases(coder: Coder, clause: Sequence[Word]) -> Iterator[tuple[int, int, int]]:
    """From left to right, the longest runs of words that a code accounts for."""
    start = 0
    while start < len(clause):
        texts = [word.text for word in clause[start : start + _MAX_WORDS]]
        texts = list(takewhile(lambda text: text.lower() != english.ALTERNATIVE, texts))
        size = next((n for n in _sizes(coder, texts) if _is_coded(coder, texts[:n])), 0)
        before, after = (
            " ".join(word.text for word in side)
            for side in (clause[max(0, start - 3) : start], clause[start + size : start + size + 3])
        )
        if size and not means_something_else(f"{before} ", " ".join(texts[:size]), f" {after}"):
            concept = coder.code(" ".join(texts[:size]))[0].concept
            yield clause[start].start, clause[start + size - 1].end, concept
        start += size or 1


def means_something_else(before: str, text: str, after: str) -> bool:
    """As in "stress test", "hernia repair", "ST depression" and "in the fall"."""
    if english.NAMES_SOMETHING_ELSE.match(after):
        return True
    start, end = len(before), len(before + text)
    idioms = english.IDIOMS.finditer(before + text + after)
    return any(match.start() <= start and end <= match.end() for match in idioms)


def _sizes(coder: Coder, texts: Sequence[str]) -> range:
    """The lengths to try, the longest first. Most words open no phrase, and that is seen early."""
    if not texts or not _can_be_an_edge(texts[0]):
        return range(0)
    said = Said(words(" ".join(texts)))
    opens = any(said.explained_by(entry) & 1 for entry in coder.lookup.find(said))
    return range(len(texts) * opens, 0, -1)


def _can_be_an_edge(text: str) -> bool:
    found = words(text)
    return bool(found) and found[0][0] != DENIED and text not in english.NO_EDGES


def _is_coded(coder: Coder, texts: Sequence[str]) -> bool:
    if not _can_be_an_edge(texts[-1]):
        return False
    text = " ".join(texts)
    # The cues judge "history of", which may only say for how long, as in "a two-day history of".
    if (cue := english.OPENS_A_HISTORY.match(text)) and coder.whole(text[cue.end() :]):
        return False
    said = Said(words(text))
    edges = 1 | 1 << len(said.words) >> 1
    if len(said.positions) < len(said.words) - 1 or said.words[0] in said.words[1:]:
        return False
    if not any(said.explained_by(e) & edges == edges for e in coder.lookup.find(said)):
        return False
    return any(
        coded.is_whole
        and coded.explained & edges == edges
        and coder.is_plain(coded)
        and (not is_in(coder.id_of(coded), _CIRCUMSTANCES) or coded.name in _everyday_names())
        and (coder.joins(coded) or not english.CONNECTS.search(text))
        and (len(texts) > 1 or _is_meant_by(coder, coded, text))
        for coded in coder.code(text)[:1]
    )


def _is_meant_by(coder: Coder, coded: Coded, word: str) -> bool:
    """One word must be a whole name or plainly an illness, and "stress" is no circumstance."""
    if english.TOO_VAGUE.fullmatch(word):
        return False
    stems = set(ENGLISH.stems(ENGLISH.fold(word)))
    if not stems <= set(ENGLISH.stems(ENGLISH.fold(coded.name))):
        return False
    if coded.name in _everyday_names():
        return True
    title = set(words(english.ASIDES.sub("", coded.name))) - word_set(english.ASSUMED[0.0])
    is_plain = title <= set(words(word)) or english.NAMES_AN_ILLNESS.search(word)
    return bool(is_plain) and coder.id_of(coded)[0] not in "VWXYZ"


@cache
def _everyday_names() -> frozenset[str]:
    return frozenset(name for _, name in english.common_names())
