"""The words of a dictionary's two indexes, under one numbering."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from itertools import compress
from typing import Any, TypeVar

import numpy as np
from cachetools import FIFOCache

from ...lang import LanguageRules
from ...util.arrays import Ragged, hash_string, hash_strings
from .name_index import NameIndex

_FEW_WORDS = 12
_REMEMBERED = 200_000
T = TypeVar("T")


class WordTable:
    """The terminology's words keep their IDs. One that only extra names have comes after them."""

    def __init__(self, own: NameIndex, extra: NameIndex, rules: LanguageRules) -> None:
        self.rules = rules
        self._own, self._extra = own, extra
        self._size = len(own.vocabulary)
        known = own.vocabulary.ids(extra.vocabulary.hashes)
        self._extra_ids = np.where(known < 0, self._size + np.arange(len(known)), known)
        self._function_words = self.ids(sorted(rules.function_words))
        self.memory: FIFOCache[tuple[Callable, Any], Any] = FIFOCache(_REMEMBERED)

    def __len__(self) -> int:
        return self._size + len(self._extra_ids)

    @cached_property
    def hashes(self) -> np.ndarray:
        return np.append(self._own.vocabulary.hashes, self._extra.vocabulary.hashes)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each word's inverse frequency, and at -1 that of an unknown word."""
        unknown = np.log1p([len(self._own.keys)], dtype=np.float32)
        return np.concatenate([self._own.word_weights, self._extra.word_weights, unknown])

    def ids(self, words: Sequence[str]) -> np.ndarray:
        """-1 for a stem that no name has."""
        return self.ids_of_hashes(hash_strings(words))

    def ids_of_hashes(self, hashes: np.ndarray) -> np.ndarray:
        ids = self._own.vocabulary.ids(hashes)
        if len(self._extra_ids):
            extra = self._extra.vocabulary.ids(hashes)
            ids[extra >= 0] = self._extra_ids[extra[extra >= 0]]
        return ids

    def commonest(self, limit: int) -> np.ndarray:
        """The ascending IDs of the words that the most names have, and of the extra names'."""
        return np.union1d(
            np.argsort(self._own.word_weights, kind="stable")[:limit], self._extra_ids
        )

    def has(self, word: str) -> bool:
        hashed = hash_string(word)
        return bool(
            self._own.vocabulary.index.get(hashed) or self._extra.vocabulary.index.get(hashed)
        )

    def has_pair(self, pair: tuple[str, str]) -> bool:
        return self._own.has_pair(*pair, self.rules) or self._extra.has_pair(*pair, self.rules)

    def known(self, words: Sequence[str], to_stem: Callable[[str], str] = str) -> list[str]:
        """Those of the stems, or of the words once stemmed, that some name has."""
        stems = list(map(to_stem, words))
        found = map(self.has, stems) if len(stems) <= _FEW_WORDS else self.ids(stems) >= 0
        return list(dict.fromkeys(compress(words, found)))

    def spell(self, ids: np.ndarray) -> list[str]:
        """The words of ascending IDs."""
        own, extra = np.split(ids, [ids.searchsorted(self._size)])
        words = self._own.vocabulary.words.take(own)
        return words + self._extra.vocabulary.words.take(extra - self._size)

    def between(self, first: str, last: str) -> np.ndarray:
        """The IDs of a stretch of the alphabet."""
        own, extra = (index.vocabulary.between(first, last) for index in (self._own, self._extra))
        return np.append(own, self._extra_ids[extra])

    def of(self, entries: np.ndarray) -> Ragged:
        """The distinct words of each name."""
        is_own = entries < len(self._own.keys)
        words = self._own.postings.features.take(entries[is_own])
        if is_own.all():
            return words
        extra = self._extra.postings.features.take(entries[~is_own] - len(self._own.keys))
        return words.merged(Ragged(self._extra_ids[extra.values], extra.offsets), is_own)

    def content_of(self, entries: np.ndarray) -> Ragged:
        """The same without the function words."""
        words = self.of(entries)
        return words.select(~np.isin(words.values, self._function_words))


def remembered(function: Callable[[Any, WordTable], T]) -> Callable[[Any, WordTable], T]:
    """Cache a function's results in the word table that they depend on, so that they go with it."""

    @wraps(function)
    def cached(argument: Any, word_table: WordTable) -> T:
        # The wrapper has the function's name, so it is what pickle can find.
        memory, key = word_table.memory, (cached, argument)
        if key not in memory:
            memory[key] = function(argument, word_table)
        return memory[key]

    return cached
