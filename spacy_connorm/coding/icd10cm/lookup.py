"""Looking a mention's words up among the names, as a coder does in the alphabetic index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ...index.word_matches import WordMatcher
from ...lang.en import icd10cm as english
from .entries import Entry, entries_of, needed_by, opening
from .ranges import is_in
from .words import DENIED, Phrase, implied, word_class, word_set, words

_FOR_AN_IMPLIED_WORD = 0.25
# A weaker match shares little more than its first letters.
_LEAST_OF_A_FORM = 0.7
# A word is a chapter's own if this share of the categories that have it are in the chapter.
_OWN_WORD = 0.8


class Said:
    """A mention's words, their other forms and what they imply. Positions are bits of a mask."""

    def __init__(self, said: Phrase, matcher: WordMatcher, granted: Iterable[str] = ()) -> None:
        self.words = said
        self.positions: dict[str, int] = dict.fromkeys(granted, 0)
        others = matcher.forms_of([word.removeprefix(DENIED) for word in said], _LEAST_OF_A_FORM)
        for position, (word, forms) in enumerate(zip(said, others, strict=True)):
            mark = DENIED * word.startswith(DENIED)
            forms = [] if word in word_class("coded only as written") else forms
            for form in (word, *(mark + own for own in forms)):
                self.positions[form] = self.positions.get(form, 0) | 1 << position
        self.literal = frozenset(self.positions)
        self._implied = [
            (frozenset(meaning), sum(1 << at for at in positions))
            for meaning, positions in implied(said)
        ]
        self.known = self.literal.union(*(meaning for meaning, _ in self._implied))

    def explained_by(self, entry: Entry) -> int:
        found = 0
        for word, positions in self.positions.items():
            if word in entry.required or word in entry.optional:
                found |= positions
        for meaning, positions in self._implied:
            # "Knee" implies "joint", which counts only if the entry has no better use for it.
            if meaning - entry.optional <= entry.required and not meaning <= self.literal:
                found |= positions
        return found

    def doubt_of(self, entry: Entry) -> float:
        assumed = sum(doubt for word, doubt in entry.assumed if word not in self.known)
        is_implied = not self.literal.issuperset(entry.required & self.known)
        return entry.doubt + assumed + _FOR_AN_IMPLIED_WORD * is_implied

    def outside(self, positions: int) -> list[str]:
        return [word for at, word in enumerate(self.words) if not positions >> at & 1]


class CodedName(NamedTuple):
    """A name of a concept that has this code, and the doubt that its source deserves."""

    concept: int
    code: str
    text: str
    doubt: float
    is_literal: bool

    def entries(self) -> Iterator[Entry]:
        """A name from elsewhere means its "and", and its "chronic" cannot be taken for granted."""
        for entry in entries_of(self.concept, self.text)[: 1 if self.is_literal else None]:
            if self.is_literal and entry.assumed:
                required = entry.required.union(word for word, _ in entry.assumed)
                entry = entry._replace(required=required, optional=entry.optional - required)
            yield entry._replace(doubt=entry.doubt + self.doubt)


class NameLookup:
    """Names are grouped by the words that they open with, and read in full when those are said."""

    def __init__(self, names: Iterable[CodedName]) -> None:
        by_opening: dict[str, list[CodedName]] = defaultdict(list)
        for name in names:
            by_opening[opening(name.text)].append(name)
        own = (text for text, group in by_opening.items() if not group[0].is_literal)
        parts = {match[1] for match in map(english.BODY_PART.search, own) if match}
        self.body_parts = frozenset(chain.from_iterable(map(words, parts)))
        self._groups: dict[frozenset[str], list[CodedName]] = defaultdict(list)
        for text, group in by_opening.items():
            if needed := needed_by(text):
                self._groups[needed] += group
                continue
            for name in group:
                for required in {entry.required for entry in name.entries()}:
                    self._groups[required].append(name)
        categories: dict[str, set[str]] = defaultdict(set)
        for needed, group in self._groups.items():
            for category in {name.code[:3] for name in group if not name.is_literal}:
                categories[category] |= needed
        self.counts = Counter(chain.from_iterable(categories.values()))
        self._words_for = {
            ranges: word_set(listed) | self._own_words(ranges, categories)
            for ranges, listed in english.guidelines("needs")
        }
        self._by_rarest_word: dict[str, list[frozenset[str]]] = defaultdict(list)
        for needed in self._groups:
            self._by_rarest_word[min(sorted(needed), key=self.counts.__getitem__)].append(needed)
        self._entries: dict[frozenset[str], list[Entry]] = {}

    def _own_words(self, letter: str, categories: dict[str, set[str]]) -> set[str]:
        inside = Counter(chain.from_iterable(v for k, v in categories.items() if k[0] == letter))
        own = {word for word, count in inside.items() if count >= _OWN_WORD * self.counts[word]}
        return own - self.body_parts

    def find(self, said: Said) -> Iterator[Entry]:
        """The entries whose required words are all said."""
        known = said.known
        groups = (
            g for word in sorted(known) for g in self._by_rarest_word.get(word, ()) if g <= known
        )
        for entry in chain.from_iterable(map(self._entries_of, groups)):
            if entry.required <= known and (
                entry.doubt < 0 or self._names_a_condition(entry, said)
            ):
                yield entry

    def _names_a_condition(self, entry: Entry, said: Said) -> bool:
        """Not the "heel bone" under a fracture, nor "acute abdomen" without its "acute"."""
        is_a_place = entry.required & said.literal <= self.body_parts and (
            entry.required - self.body_parts <= word_class("passed over") - said.literal
        )
        return not is_a_place or any(word in said.known for word, _ in entry.assumed)

    def _entries_of(self, needed: frozenset[str]) -> list[Entry]:
        if needed not in self._entries:
            self._entries[needed] = [e for name in self._groups[needed] for e in name.entries()]
        return self._entries[needed]

    def has_word_for(self, code: str, said: Said) -> bool:
        """No pregnancy, newborn, injury or cancer code is given without a word for it."""
        needed = (own for ranges, own in self._words_for.items() if is_in(code, ranges))
        return not next(needed, said.known).isdisjoint(said.known)
