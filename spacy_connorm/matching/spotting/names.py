"""What the finder needs to know of a name beyond its words."""

from typing import NamedTuple

import numpy as np

from ...index.dictionary import Dictionary
from ...index.records import Name
from ...terminology.kinds import is_finding
from .filters import is_acronym

_CACHED_NAMES = 100_000


class NameFacts(NamedTuple):
    """`order` has the place in the name of each content word, as the word table lists them."""

    name: Name
    order: tuple[int, ...]
    length: int
    is_acronym: bool
    has_punctuation: bool


class NameCache:
    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        self._facts: dict[int, NameFacts] = {}
        self._is_finding: dict[int, bool] = {}

    def facts(self, entries: np.ndarray) -> list[NameFacts]:
        if len(self._facts) > _CACHED_NAMES:
            self._facts, self._is_finding = {}, {}
        listed = entries.tolist()
        if new := list(set(listed).difference(self._facts)):
            self._read(np.array(new))
        return list(map(self._facts.__getitem__, listed))

    def above(self, code: int) -> tuple[int, ...]:
        """The concepts that an answer's code implies."""
        terminology = self.dictionary.terminology
        if code < len(terminology):
            return terminology.above(code)
        [answer] = self.dictionary.combined.answers(np.array([code]))
        return tuple(row for concept in answer for row in (concept, *terminology.above(concept)))

    def is_finding(self, concept: int) -> bool:
        if concept not in self._is_finding:
            self._is_finding[concept] = is_finding(self.dictionary.terminology.types_of(concept))
        return self._is_finding[concept]

    def _read(self, entries: np.ndarray) -> None:
        dictionary, table = self.dictionary, self.dictionary.word_table
        content = table.content_of(entries)
        ids = np.unique(content.values)
        spelled = dict(zip(ids.tolist(), table.spell(ids), strict=True))
        for row, name in enumerate(dictionary.names(entries)):
            stems = dictionary.rules.stems(name.key)
            self._facts[name.entry] = NameFacts(
                name,
                tuple(stems.index(spelled[word]) for word in content[row].tolist()),
                len(stems),
                is_acronym(name, dictionary),
                any(mark in name.text for mark in ",.;:()/"),
            )
