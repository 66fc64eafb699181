"""The tabular list's own notes, which say how one code bears on another."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from ...lang.en import icd10cm as english
from ...terminology.conventions.icd10cm import BETWEEN_NOTES, CODE_FIRST, USE_ADDITIONAL
from .coder import Coder
from .entries import entries_of
from .ranges import bounds, is_in
from .words import words

_NOTE = re.compile(r"([^:]+): (.*)\(([^()]*)\)")


class Instruction(NamedTuple):
    """A note that points at other codes, such as "Code first: COVID-19 (U07.1)".

    wordings: For each way to name its condition, the words that must all be said.
    """

    kind: str
    text: str
    wordings: list[frozenset[str]]
    ranges: str


class Book:
    """A terminology holds each code's notes as its definition. Some files of codes have none."""

    def __init__(self, coder: Coder) -> None:
        self.coder, self.terminology = coder, coder.terminology
        self.row = cache(self.terminology.require)
        self.code_under = lru_cache(maxsize=20_000)(self._code_under)
        self.notes = cache(self._notes)
        self.own_notes = cache(lambda concept: list(self._own_notes(concept)))
        self.words_after_with = cache(self._words_after_with)

    def _notes(self, code: str, *kinds: str) -> list[Instruction]:
        """Those of a code, and of the categories above it."""
        row = self.row(code)
        rows = row, *self.terminology.above(row)
        return [note for own in rows for note in self.own_notes(own) if note.kind in kinds]

    def _own_notes(self, concept: int) -> Iterator[Instruction]:
        notes = self.terminology.definitions[concept].split(BETWEEN_NOTES)
        for kind, text, ranges in (m.groups() for m in map(_NOTE.fullmatch, notes) if m):
            entries = entries_of(concept, english.AROUND_A_CONDITION.sub("", text))
            wordings = [e.required.union(word for word, _ in e.assumed) for e in entries]
            yield Instruction(kind, text, wordings, ranges)

    def _words_after_with(self, category: str) -> frozenset[str]:
        """What a category's codes may add to it, as a hemorrhage to an ulcer."""
        row = self.terminology.row(category)
        titles = map(
            self.terminology.preferred_name, [] if row is None else self.terminology.below(row)
        )
        return frozenset().union(*map(words, {title.partition(" with ")[2] for title in titles}))

    def points_at(self, code: str, other: str, *kinds: str) -> bool:
        return any(is_in(other, note.ranges) for note in self.notes(code, *kinds))

    def goes_before(self, code: str, other: str) -> bool:
        """Whether the notes want both codes, in this order."""
        return self.points_at(code, other, USE_ADDITIONAL) or self.points_at(
            other, code, CODE_FIRST
        )

    def _code_under(self, ranges: str, said: frozenset[str]) -> str | None:
        """The billable code that these words choose. A range of many categories leads to none."""
        found = []
        for first, last in bounds(ranges):
            start = first if first == last else first[:3]
            if (row := self.coder.row(start)) is not None and first[:3] == last[:3]:
                coded = self.coder.complete(row, start, tuple(sorted(said)))
                found += [own for own in coded if self.coder.id_of(own).startswith(start)][:1]
        billable = (coded for coded in found if coded.is_billable)
        best = min(billable, key=lambda coded: len(coded.unexplained), default=None)
        return best and self.coder.id_of(best)
