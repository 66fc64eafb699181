"""Words that stand for each other in a terminology's synonyms, such as "renal" and "kidney"."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from ..terminology.arrays import Arrays, Ragged, hash_string

HASH_RANGE = 2**64
# One concept's names can differ in a word by chance.
_MIN_CONCEPTS = 2
_MIN_STRENGTH = 0.25
# How much a concept that has only one of the two words counts against them.
_DOUBT = 0.15
_NEIGHBOURS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Substitutes(Arrays):
    """Pairs of word hashes with a strength from 0 to 1, sorted by word and then strongest first."""

    parts = {"words": np.ndarray, "others": np.ndarray, "strengths": np.ndarray}

    def __init__(self, words: np.ndarray, others: np.ndarray, strengths: np.ndarray) -> None:
        self.words = words
        self.others = others
        self.strengths = strengths

    @classmethod
    def learn(cls, names: Ragged, concepts: np.ndarray) -> Self:
        """From the names of one concept that differ in one word. `names` holds word hashes."""
        owners = names.owners()
        vocabulary, words = np.unique(names.values, return_inverse=True)
        size, concept_of = max(1, len(vocabulary)), concepts[owners].astype(np.int64)
        # Equal for two words of one concept if the rest of their names is the same.
        frames = bag_hashes(names)[owners] - names.values + concept_of.astype(np.uint64) * _MIXER
        order = np.lexsort((words, frames))
        frames, words, concept_of = frames[order], words[order], concept_of[order]
        is_new = np.ones(len(words), bool)
        is_new[1:] = (frames[1:] != frames[:-1]) | (words[1:] != words[:-1])
        frames, words, concept_of = frames[is_new], words[is_new], concept_of[is_new]

        found = []
        for step in range(1, _NEIGHBOURS + 1):
            rows = np.flatnonzero(frames[step:] == frames[:-step])
            found.append(np.stack([words[rows] * size + words[rows + step], concept_of[rows]]))
        pairs, support = np.unique(np.unique(np.hstack(found), axis=1)[0], return_counts=True)
        first, second = np.divmod(pairs, size)
        spread = np.bincount(np.unique(concept_of * size + words) % size)
        without = np.minimum(spread[first], spread[second]) - support
        strengths = support / (support + 1 + _DOUBT * without)
        kept = (support >= _MIN_CONCEPTS) & (strengths >= _MIN_STRENGTH)

        first, second = vocabulary[first[kept]], vocabulary[second[kept]]
        left, right = np.concatenate([first, second]), np.concatenate([second, first])
        strengths = np.tile(strengths[kept], 2).astype(np.float32)
        order = np.lexsort((-strengths, left))
        return cls(left[order], right[order], strengths[order])

    def of(self, word: int) -> dict[int, float]:
        key = np.uint64(word)
        rows = slice(self.words.searchsorted(key), self.words.searchsorted(key, "right"))
        return dict(zip(self.others[rows].tolist(), self.strengths[rows].tolist(), strict=True))


def bag_hash(words: Iterable[str]) -> int:
    """One name's entry in `bag_hashes`."""
    return sum(map(hash_string, words)) % HASH_RANGE


def bag_hashes(names: Ragged) -> np.ndarray:
    """A hash of each name that ignores the order of its words: the sum of theirs."""
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(names.values, dtype=np.uint64)])
    return np.diff(totals[names.offsets])
