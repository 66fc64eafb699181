"""A batch of texts as arrays: their words, what parts them, and what else they can be read as.

Each written word has a position, counted through the whole batch.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from ...index.lexical.combined import CombinedIndex
from ...index.lexical.words import WordTable
from ...lang.lexicon import Wordings
from ...lang.rules import CLAUSE_CLASSES
from ...text.words import Break, stems_of
from ...util.arrays import numbered
from ...util.segments import owners_of
from .passages import Passage

CLASSES = ("content", "number", "grammar", "level", *CLAUSE_CLASSES, "aside")
_CLASS_CODES = {name: code for code, name in enumerate(CLASSES)}
_SENSES, _LOWEST_SHARE, _SURE_SENSE = 3, 0.05, 0.9
_LONGEST_LABEL = 4


class Origin(IntEnum):
    """Where a sense comes from."""

    TABLE = 0
    DEFINITION = 1
    COMPOUND = 2
    PARAPHRASE = 3


class Sense(NamedTuple):
    """Other stems for the words from position `first` to `last`."""

    first: int
    last: int
    stems: Sequence[str]
    origin: Origin
    share: float = 1.0


class WordBatch:
    """The written words, and the forms that names are matched against.

    A form is a written word, a word of a sense, or a label's word repeated in each clause under
    the label, so that "NOSE: wide, bulbous" has "nose" beside both.
    """

    def __init__(
        self, passages: Sequence[Passage], names: CombinedIndex, wordings: Wordings
    ) -> None:
        self.passages, self.rules, table = passages, names.word_table.rules, names.word_table
        self.stems: list[str] = []
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.senses: list[Sense] = []
        breaks, is_apart, closed = [], [], list[int]()
        for passage in passages:
            first, own = len(self.stems), passage.words
            self.stems += map(passage.note.words.stems.__getitem__, own.tolist())
            self.starts += passage.note.words.starts[own].tolist()
            self.ends += passage.note.words.ends[own].tolist()
            is_apart.append(np.diff(own, prepend=-2) != 1)
            breaks.append(np.where(is_apart[-1], Break.SENTENCE, passage.note.words.breaks[own]))
            self.senses += self._abbreviations(passage, first)
            for start, end in passage.closed:
                closed += self._positions(start, end, first)
        self.owners, self.breaks = owners_of(breaks), np.concatenate([*breaks, [Break.SENTENCE]])
        # The first and the last position, and the entry, of each name that the words spell.
        found = np.array([*names.found_in(self.stems)], int).reshape(-1, 3) - [0, 1, 0]
        runs = np.concatenate(is_apart).cumsum()
        self.spelled = found[runs[found[:, 0]] == runs[found[:, 1]]]
        self._settle_line_breaks()
        self.senses += self._joined(table)
        self.senses += [
            Sense(first, end - 1, list(map(self.rules.stem, meaning)), Origin.PARAPHRASE)
            for first, end, meaning in wordings.find(self.stems)
            if (self.breaks[first + 1 : end] <= Break.HYPHEN).all()
        ]
        self.sentences = (self.breaks[:-1] == Break.SENTENCE).cumsum() - 1
        self.clauses = (self.breaks[:-1] >= Break.COMMA).cumsum() - 1
        self.is_closed = np.zeros(len(self.stems), bool)
        self.is_closed[closed] = True
        # The distinct stems, and each written word and each word of a sense as one of those.
        self.distinct, spelled = numbered([self.stems, *(sense.stems for sense in self.senses)])
        self.written = spelled[0]
        self.classes = self._classes()
        self._arrange(spelled.values, spelled.owners() - 1)

    def __len__(self) -> int:
        return len(self.stems)

    def between(self, passage: int, start: int, end: int) -> range:
        """The positions of a passage's words that touch these offsets."""
        low, high = self.owners.searchsorted([passage, passage + 1]).tolist()
        return range(
            bisect_right(self.ends, start, low, high), bisect_left(self.starts, end, low, high)
        )

    def _positions(self, start: int, end: int, first: int) -> range:
        return range(bisect_right(self.ends, start, first), bisect_left(self.starts, end, first))

    def _settle_line_breaks(self) -> None:
        """A name goes on across a bare line break, unless each side is a name by itself."""
        is_line, runs = self.breaks == Break.LINE, set(map(tuple, self.spelled[:, :2].tolist()))
        self.breaks[is_line] = Break.SENTENCE
        for first, last in runs if is_line.any() else ():
            for at in range(first + 1, last + 1):
                if is_line[at] and not {(first, at - 1), (at, last)} <= runs:
                    self.breaks[at] = Break.SPACE

    def _abbreviations(self, passage: Passage, first: int) -> Iterator[Sense]:
        for start, end, senses, is_defined in passage.note.short_forms:
            origin = Origin.DEFINITION if is_defined else Origin.TABLE
            own = self._positions(start, end, first)
            for sense, share in list(senses.items())[:_SENSES] if own else ():
                if share >= _LOWEST_SHARE:
                    yield Sense(own[0], own[-1], stems_of(sense, self.rules), origin, share)

    def _joined(self, table: WordTable) -> Iterator[Sense]:
        """Words that may be one, as "up-slant" and "toe nail" are."""
        stems, classes = self.stems, self.rules.word_classes
        known = np.flatnonzero(table.ids(list(map(str.__add__, stems, stems[1:]))) >= 0) + 1
        seams = [at for at in known.tolist() if not {stems[at - 1], stems[at]} & classes.keys()]
        seams += compress(count(1), map(self.rules.lexicon["loose prefix"].__contains__, stems))
        for at in sorted({*np.flatnonzero(self.breaks == Break.HYPHEN).tolist(), *seams}):
            if self.breaks[at] <= Break.HYPHEN:
                text = self.passages[self.owners[at]].text
                halves = "".join(text[self.starts[i] : self.ends[i]] for i in (at - 1, at))
                if halves.isalpha():
                    yield Sense(at - 1, at, stems_of(halves, self.rules), Origin.COMPOUND)

    def _classes(self) -> np.ndarray:
        known = self.rules.word_classes
        names = [known.get(s, "number" if s[0].isdigit() else "content") for s in self.distinct]
        classes = np.array([_CLASS_CODES[name] for name in names], int)[self.written]
        # The "(LV)" of "left ventricular (LV) hypertrophy" parts nothing.
        is_bracket = self.breaks == Break.BRACKET
        for at in np.flatnonzero(is_bracket[:-1] & is_bracket[1:]).tolist():
            text, start, end = self.passages[self.owners[at]].text, self.starts[at], self.ends[at]
            if text[start - 1] + text[end : end + 1] == "()" and text[start:end].isupper():
                classes[at] = _CLASS_CODES["aside"]
        return classes

    def _arrange(self, stems: np.ndarray, senses: np.ndarray) -> None:
        """Put the forms in the text's order. `places` is where each counts as standing."""
        extents = np.array([sense[:2] for sense in self.senses], int).reshape(-1, 2)
        firsts, lasts = (np.append(np.arange(len(self)), e[senses[len(self) :]]) for e in extents.T)
        copied, places = self._labels(firsts)
        rows = np.append(np.arange(len(stems)), copied)
        places = np.append(firsts, places)
        order = np.argsort(places, kind="stable")
        is_closed = self.is_closed[firsts] | self.is_closed[lasts]
        order = order[~is_closed[rows[order]] | (order >= len(stems))]
        rows, self.places, self.is_label = rows[order], places[order], order >= len(stems)
        self.form_stems, self.form_senses = stems[rows], senses[rows]
        self.form_firsts, self.form_lasts = firsts[rows], lasts[rows]
        # An abbreviation with several senses, or with one that its document gives it.
        self.needs_a_sense = np.zeros(len(self), bool)
        doubted = (s for s in self.senses if s.share < _SURE_SENSE or s.origin == Origin.DEFINITION)
        self.needs_a_sense[[sense.first for sense in doubted]] = True

    def _labels(self, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The forms of each label such as "NOSE:", once for each clause after it on its line."""
        openings = np.flatnonzero(self.breaks >= Break.COMMA)
        before = self.breaks[openings]
        is_label = (before[:-1] == Break.SENTENCE) & (before[1:] == Break.COLON)
        by_position = np.argsort(firsts, kind="stable")
        bounds = firsts[by_position].searchsorted(openings)
        rows, places = list[int](), list[int]()
        for label in np.flatnonzero(is_label & (np.diff(openings) <= _LONGEST_LABEL)).tolist():
            own = by_position[bounds[label] : bounds[label + 1]].tolist()
            for clause in range(label + 1, len(is_label)):
                if is_label[clause] or self._starts_a_line(start := openings.item(clause)):
                    break
                rows += own
                places += [start] * len(own)
        return np.array(rows, int), np.array(places, int)

    def _starts_a_line(self, at: int) -> bool:
        if self.owners[at] != self.owners[at - 1]:
            return True
        gap = self.passages[self.owners[at]].text[self.ends[at - 1] : self.starts[at]]
        return self.breaks[at] == Break.SENTENCE and ("\n" in gap or "|" in gap)
