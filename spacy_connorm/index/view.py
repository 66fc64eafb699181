"""The dictionary as far as one mention may see it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..util.segments import is_first, locate
from .dictionary import Dictionary
from .lexical.combined import CombinedIndex
from .lexical.substitutes import bag_hash
from .records import Answer, Name


@dataclass(frozen=True, eq=False)
class Hidden:
    """What a training list must not see, so that it is as hard as a new mention's.

    counts: Annotations to leave out, by key and answer.
    training_keys: Keys whose training entries are all left out.
    keys: Keys that are left out wherever they come from.
    concepts: Concepts that are left out.
    """

    counts: Mapping[tuple[str, Answer], int] = field(default_factory=dict)
    training_keys: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    concepts: frozenset[int] = frozenset()

    @cached_property
    def concept_counts(self) -> Counter[int]:
        totals: Counter[int] = Counter()
        for (_, answer), count in self.counts.items():
            totals.update(dict.fromkeys(answer, count))
        return totals

    @cached_property
    def entries(self) -> dict[CombinedIndex, np.ndarray]:
        """Where views keep the names that this hides."""
        return {}


NOTHING_HIDDEN = Hidden()


class View:
    """A dictionary's names, less those of other `types` and those that are `hidden`."""

    def __init__(
        self, dictionary: Dictionary, types: frozenset[str] | None, hidden: Hidden
    ) -> None:
        self.dictionary = dictionary
        self.rules = dictionary.rules
        self.types = types
        self.hidden = hidden
        self.concepts = None if types is None else dictionary.terminology.type_mask(types)
        self.is_restricted = types is not None or hidden is not NOTHING_HIDDEN

    def with_words_of(self, key: str) -> list[Name]:
        """The names that have these words, in any order."""
        words = self.rules.content_stems(key)
        entries = self.dictionary.combined.with_bag(bag_hash(words)) if words else []
        return self._seen(list(map(self.dictionary.name, entries)))

    def equal_to(self, key: str) -> list[Name]:
        return self._seen(self.dictionary.equal_to(key))

    def names_of(self, answer: Answer) -> list[Name]:
        return self._seen(self.dictionary.names_of(answer))

    def count(self, key: str, answer: Answer) -> int:
        """How often the key was annotated with the answer."""
        if key in self.hidden.training_keys:
            return 0
        return self.dictionary.counts[key, answer] - self.hidden.counts.get((key, answer), 0)

    def documents(self, key: str, answer: Answer) -> int:
        """In how many documents it was. Hidden counts are taken as one document's."""
        if self.count(key, answer) <= 0:
            return 0
        return max(
            1, self.dictionary.documents[key, answer] - ((key, answer) in self.hidden.counts)
        )

    def concept_count(self, concept: int) -> int:
        return max(0, self.dictionary.concept_counts[concept] - self.hidden.concept_counts[concept])

    def allows(self, answer: Answer) -> bool:
        if self.concepts is not None and not all(self.concepts[row] for row in answer):
            return False
        return self.hidden.concepts.isdisjoint(answer)

    def _seen(self, names: list[Name]) -> list[Name]:
        if not self.is_restricted:
            return names
        return [name for name in names if not self._hides(name) and self.allows(name.answer)]

    def _hides(self, name: Name) -> bool:
        is_gone = self.dictionary.is_annotation(name) and self.count(name.key, name.answer) <= 0
        return is_gone or name.key in self.hidden.keys

    def sees(self, entries: np.ndarray, codes: np.ndarray) -> np.ndarray:
        combined, hidden = self.dictionary.combined, self.hidden
        seen = np.ones(len(entries), bool)
        if hidden is not NOTHING_HIDDEN:
            if combined not in hidden.entries:
                keys = {key for key, _ in hidden.counts} | hidden.training_keys | hidden.keys
                names = (name for key in keys for name in self.dictionary.equal_to(key))
                hidden.entries[combined] = np.sort([n.entry for n in filter(self._hides, names)])
            seen = locate(hidden.entries[combined], entries) < 0
        if self.concepts is None and not hidden.concepts:
            return seen
        allowed = ~np.isin(codes, list(hidden.concepts)) if hidden.concepts else seen.copy()
        if self.concepts is not None:
            allowed &= self.concepts.take(codes, mode="clip")
        others = codes >= len(self.dictionary.terminology)
        allowed[others] = list(map(self.allows, combined.answers(codes[others])))
        return seen & allowed


def visible(views: Sequence[View], owners: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Whether each name may be seen by its owner among the views."""
    seen = np.ones(len(entries), bool)
    if any(view.is_restricted for view in views):
        codes = views[0].dictionary.combined.codes(entries)
        starts = np.flatnonzero(is_first(owners)).tolist()
        for own in map(slice, starts, [*starts[1:], None]):
            if (view := views[owners[own.start]]).is_restricted:
                seen[own] = view.sees(entries[own], codes[own])
    return seen
