"""The search structures over a list of names."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...lang import LanguageRules
from ...util.arrays import Arrays, HashIndex, Ragged, hash_string, hash_strings
from ...util.segments import best_of_each
from .keys import Keys
from .postings import Postings, Wanted, distinct_in_rows, inverse_frequencies
from .substitutes import bag_hashes
from .word_trigrams import WordTrigrams

_BUDGET_PER_ROOT_OF_SIZE = 1.5
_FLOOR = 80
_NAMES_FOR_A_PAIR = 2000


class Similar(NamedTuple):
    """Names for some queries, with the TF-IDF cosines of their words and of their trigrams."""

    queries: np.ndarray
    rows: np.ndarray
    tokens: np.ndarray
    trigrams: np.ndarray


class NameIndex(Arrays):
    """Finds names by their key, by their words and by those words' trigrams."""

    keys: Keys
    exact: HashIndex
    vocabulary: WordTrigrams
    word_weights: np.ndarray
    postings: Postings
    token_norms: np.ndarray
    trigram_norms: np.ndarray
    anchors: HashIndex
    bags: HashIndex

    @classmethod
    def build(cls, keys: Keys, rules: LanguageRules, like: "NameIndex | None" = None) -> Self:
        """What `like` knows weighs as it does there, so that the cosines of the two compare."""
        exact, words, names = _read(keys, rules)
        features = distinct_in_rows(names)
        counts = np.bincount(features.values, minlength=len(words))
        total = len(keys) + (len(like.keys) if like else 0)
        vocabulary = WordTrigrams.build(words, counts, total, like.vocabulary if like else None)
        del words
        weights = inverse_frequencies(total, counts)
        if like:
            known = like.vocabulary.ids(vocabulary.hashes)
            weights[known >= 0] = like.word_weights[known[known >= 0]]
        token_norms = np.sqrt(features.sums((weights**2)[features.values]))
        trigram_norms = np.concatenate([vocabulary.norms_of(c) for _, c in features.chunks()])
        bags = [bag_hashes(_content_words(c, vocabulary.hashes, rules)) for _, c in names.chunks()]
        return cls(
            keys,
            HashIndex.build(exact.astype(np.uint32)),
            vocabulary,
            weights,
            Postings.build(features, len(vocabulary), token_norms),
            token_norms,
            trigram_norms,
            _anchors(names, vocabulary.hashes, weights),
            HashIndex.build(np.concatenate(bags)),
        )

    def equal_to(self, key: str) -> list[int]:
        return [row for row in self.exact.get(hash_string(key) % 2**32) if self.keys[row] == key]

    def has_pair(self, first: str, second: str, rules: LanguageRules) -> bool:
        """Whether these stems follow each other in one of the rarer one's shortest names."""
        ids = self.vocabulary.ids(hash_strings([first, second]))
        if (ids < 0).any():
            return False
        rarer, other = ids[self.postings.rows.lengths(ids).argsort()]
        rows = self.postings.rows[rarer][:_NAMES_FOR_A_PAIR]
        words = self.postings.features.take(rows)
        keys = self.keys.take(rows[words.owners()[words.values == other]])
        return any((first, second) in pairwise(rules.stems(key)) for key in keys)

    def similar_to(
        self, words: Sequence[str], weights: np.ndarray, texts: Ragged, efforts: np.ndarray
    ) -> Iterator[Similar]:
        """Names that have a word of a text, or a word spelled like one.

        texts: Distinct positions among the `words`, which have these `weights`.
        efforts: For each text, how many times the usual number of names to score.
        """
        if not len(self.vocabulary):
            return
        ids = self.vocabulary.ids(hash_strings(words))
        token_norms = np.sqrt(texts.sums(weights[texts.values] ** 2))
        near, trigram_norms = self.vocabulary.near(words, ids, texts)
        chosen = Ragged.group(near.owners, np.arange(len(near.owners)), len(words))
        chosen = chosen.take(texts.values)
        is_same = near.words == ids[near.owners]
        wanted = Wanted(
            texts.owners()[chosen.owners()],
            near.words[chosen.values],
            near.cosines[chosen.values],
            ((is_same * weights[near.owners] ** 2)[chosen.values], near.dots[chosen.values]),
        )
        budget = max(200, _BUDGET_PER_ROOT_OF_SIZE * math.sqrt(len(self.keys)))
        found = self.postings.search(wanted, (budget * efforts).astype(int), _FLOOR)
        for queries, rows, [tokens, trigrams] in found:
            tokens /= self.token_norms[rows] * token_norms[queries]
            trigrams /= self.trigram_norms[rows] * trigram_norms[queries]
            yield Similar(queries, rows, np.minimum(1, tokens), np.minimum(1, trigrams))


def _content_words(names: Ragged, hashes: np.ndarray, rules: LanguageRules) -> Ragged:
    """The hashes of word IDs, without the function words."""
    words = Ragged(hashes[names.values], names.offsets)
    return words.select(~np.isin(words.values, hash_strings(rules.function_words)))


def _read(keys: Iterable[str], rules: LanguageRules) -> tuple[np.ndarray, list[str], Ragged]:
    """The keys' hashes, their sorted stems, and each key as positions among those."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    hashes, values, offsets = array("Q"), array("i"), array("q", [0])
    for key in keys:
        hashes.append(hash_string(key))
        values.extend(map(numbers.__getitem__, key.split()))
        offsets.append(len(values))
    stemmed = list(map(rules.stem, numbers))
    ordered = sorted(set(stemmed))
    ids = dict(zip(ordered, range(len(ordered)), strict=True))
    renumbered = np.fromiter(map(ids.__getitem__, stemmed), np.int32)
    return np.asarray(hashes), ordered, Ragged(renumbered[np.asarray(values)], np.asarray(offsets))


def _anchors(names: Ragged, hashes: np.ndarray, weights: np.ndarray) -> HashIndex:
    """Each name under its pair of adjacent words with the most weight, or under its only word."""
    anchors, rows = [], []
    for start, chunk in names.chunks():
        owners, words = chunk.owners(), chunk.values
        following = np.roll(words, -1)
        is_last = np.diff(owners, append=-1) != 0
        merits = np.where(is_last, 0, weights[words] + weights[following])
        best = best_of_each(owners, merits / merits.max(initial=1), 1)
        first, second = hashes[words[best]], hashes[following[best]]
        anchors.append(np.where(is_last[best], first, pair_hashes(first, second)).astype(np.uint32))
        rows.append(owners[best] + start)
    return HashIndex.build(np.concatenate(anchors), np.concatenate(rows))


def pair_hashes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash for each pair of neighbouring words, from the hashes of the two."""
    return first * np.uint64(0x9E3779B97F4A7C15) + second
