"""From a category down to a billable code, as a coder does in the tabular list."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...lang.en import icd10cm as english
from ...terminology.concept import NameKind
from ...terminology.store import Terminology
from .entries import Entry, entries_of
from .lookup import Said
from .words import DENIED

# The doubt of each word that an "unspecified" code adds, and of each that it only carries on.
_ADDED, _CARRIED_ON = 0.12, 0.01
_MOST_ADDED = 4


class Step(NamedTuple):
    """A code, the positions of the mention's words that it accounts for, and the doubt."""

    concept: int
    explained: int
    doubt: float


class _Level(NamedTuple):
    """The codes under one: their entries, the words that tell none apart, and the defaults."""

    entries: list[Entry]
    shared: frozenset[str]
    unspecified: frozenset[str]


class Tabular:
    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology
        self._levels: dict[int, _Level] = {}

    def title(self, concept: int) -> list[Entry]:
        """The whole title first, and then its alternatives."""
        return entries_of(concept, self.terminology.preferred_name(concept))

    def title_words(self, concept: int) -> frozenset[str]:
        whole = self.title(concept)[:1]
        return whole[0].required | whole[0].optional if whole else frozenset()

    def required(self, concept: int) -> frozenset[str]:
        """The words of a title that a mention must have."""
        return next((entry.required for entry in self.title(concept)), frozenset())

    def is_divided(self, concept: int) -> bool:
        return bool(self.terminology.child_counts[concept])

    def descend(
        self, start: Step, said: Said, granted: frozenset[str], by_default: bool = True
    ) -> Iterator[Step]:
        """Each code under `start` that needs no word beyond the mention's and those `granted`.

        by_default: Go on to a billable code even where the mention says no more.
        """
        if not self.is_divided(start.concept) or not by_default:
            yield start
        if not self.is_divided(start.concept):
            return
        level = self._level(start.concept)
        granted |= level.shared
        best: dict[int, tuple[Step, Entry]] = {}
        for entry in level.entries:
            step = self._step(start, entry, said, granted, level)
            if step and (step.concept not in best or _rank(step) < _rank(best[step.concept][0])):
                best[step.concept] = step, entry
        by_any = reduce(or_, (step.explained for step, _ in best.values()), 0)
        for step, entry in best.values():
            # Under "major depressive disorder", "depression" loses a word that others keep.
            explained = start.explained & ~by_any | step.explained
            step = Step(step.concept, explained, start.doubt + step.doubt)
            yield from self.descend(
                step, said, granted | entry.required | entry.optional, by_default
            )

    def _step(
        self, start: Step, entry: Entry, said: Said, granted: frozenset[str], level: _Level
    ) -> Step | None:
        """What one entry of a child accounts for by itself, and the doubt that it adds."""
        unsaid = entry.required - said.known
        added = len(unsaid - granted)
        if added > _MOST_ADDED * (entry.name in level.unspecified):
            return None
        explained = said.explained_by(entry)
        is_other = english.OTHER in entry.optional - level.shared - said.known
        if is_other and level.unspecified and not explained & ~start.explained:
            return None
        assumed = tuple(p for p in entry.assumed if p[0] not in granted or is_other)
        doubt = max(0.0, said.doubt_of(entry._replace(assumed=assumed)))
        return Step(entry.concept, explained, doubt + _ADDED * added + _CARRIED_ON * len(unsaid))

    def _level(self, concept: int) -> _Level:
        if concept not in self._levels:
            terminology = self.terminology
            rows = terminology.concept_children[concept].tolist()
            # A name from elsewhere may be no narrower than the category, and so chooses nothing.
            names = [
                (row, terminology.names[at])
                for row in rows
                for at in terminology.name_rows(row)
                if terminology.name_kinds[at] <= NameKind.SYNONYM
            ]
            titles = {row: self.title_words(row) for row in rows}
            counts = {
                row: len(english.UNSPECIFIED.findall(terminology.preferred_name(row)))
                for row in rows
            }
            unspecified = frozenset(
                terminology.preferred_name(row)
                for row in rows
                if counts[row] > min(counts.values()) and terminology.ids[row][-1] in "09"
            )
            shared = frozenset.intersection(*titles.values()) if rows[1:] else frozenset()
            shared |= self._words_of_sides(titles)
            shared |= self.title_words(concept).intersection(*titles.values())
            # "Without tophus (tophi)" has that word, and does not share it with "with tophus".
            shared -= {word[1:] for own in titles.values() for word in own if word[0] == DENIED}
            self._levels[concept] = _Level(
                [e for name in names for e in entries_of(*name)], shared, unspecified
            )
        return self._levels[concept]

    def _words_of_sides(self, titles: dict[int, frozenset[str]]) -> frozenset[str]:
        """ "Right ear" and "left ear" differ in the side alone, though "bilateral" has no ear."""
        right, left = ([t for t in titles.values() if side in t] for side in english.SIDES)
        return (
            right[0] & left[0] if len(right) == len(left) == 1 and len(titles) < 5 else frozenset()
        )


def _rank(step: Step) -> tuple[int, float]:
    return -step.explained.bit_count(), step.doubt
