"""The search structures over a list of names."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self

import ahocorasick
import numpy as np

from ..terminology.arrays import Arrays, HashIndex, Ragged, Strings, hash_string, hash_strings
from ..terminology.folding import FUNCTION_WORDS, stems
from .postings import Postings
from .substitutes import Substitutes, bag_hashes

Field = Literal["tokens", "trigrams"]


class NameIndex(Arrays):
    parts = {
        "keys": Strings,
        "exact": HashIndex,
        "tokens": Postings,
        "trigrams": Postings,
        "anchors": HashIndex,
        "bags": HashIndex,
        "substitutes": Substitutes,
    }

    def __init__(
        self,
        keys: Strings,
        exact: HashIndex,
        tokens: Postings,
        trigrams: Postings,
        anchors: HashIndex,
        bags: HashIndex,
        substitutes: Substitutes,
    ) -> None:
        self.keys = keys
        self.exact = exact
        self.tokens = tokens
        self.trigrams = trigrams
        self.anchors = anchors
        self.bags = bags
        self.substitutes = substitutes

    @classmethod
    def build(cls, keys: Strings, concepts: np.ndarray, like: "NameIndex | None" = None) -> Self:
        """`concepts` is equal for synonyms. The names of `like` count towards the weights."""
        words = hashed_stems(keys)
        tokens = words.values.astype(np.uint32), words.owners()
        content = content_words(words)
        return cls(
            keys,
            HashIndex.build(hash_strings(keys)),
            Postings.build(*tokens, len(keys), like.tokens if like else None),
            Postings.build(*_trigrams(keys), len(keys), like.trigrams if like else None),
            _anchors(words),
            HashIndex.build(bag_hashes(content)),
            Substitutes.learn(content, concepts),
        )

    def equal_to(self, key: str) -> list[int]:
        return [row for row in self.exact.get(key) if self.keys[row] == key]

    def found_in(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[int]]]:
        """Each run of these stems that is a name: its first word, its end and the names' rows.

        An automaton of all names would take gigabytes for UMLS and could not be memory-mapped.
        This one is made for the occasion, from the names whose anchor is among the words.
        """
        hashes = hash_strings(words)
        anchors = np.unique(np.concatenate([hashes, _pair(hashes[:-1], hashes[1:])]))
        patterns: dict[str, list[int]] = defaultdict(list)
        for row in sorted(self.anchors.find(anchors)):
            patterns[f" {' '.join(stems(self.keys[row]))} "].append(row)
        if not patterns:
            return
        automaton = ahocorasick.Automaton()
        for pattern, rows in patterns.items():
            automaton.add_word(pattern, (pattern.count(" ") - 1, rows))
        automaton.make_automaton()
        word_ends = np.cumsum([len(word) + 1 for word in words])
        for position, (length, rows) in automaton.iter(f" {' '.join(words)} "):
            end = int(word_ends.searchsorted(position)) + 1
            yield end - length, end, rows


def hashed_stems(keys: Iterable[str]) -> Ragged:
    hashes, offsets = array("Q"), array("q", [0])
    for key in keys:
        hashes.extend(map(hash_string, stems(key)))
        offsets.append(len(hashes))
    return Ragged(np.asarray(hashes), np.asarray(offsets))


def content_words(words: Ragged) -> Ragged:
    return words.select(~np.isin(words.values, hash_strings(FUNCTION_WORDS)))


def features_of(key: str, field: Field) -> np.ndarray:
    if field == "tokens":
        return np.unique(hash_strings(stems(key)).astype(np.uint32))
    return np.unique(_windows(np.frombuffer(f" {key} ".encode(), np.uint8)))


def _windows(data: np.ndarray) -> np.ndarray:
    codes = data[:-2].astype(np.uint32)
    for following in (data[1:-1], data[2:]):
        codes <<= 8
        codes |= following
    return codes


def _trigrams(keys: Strings) -> tuple[np.ndarray, np.ndarray]:
    """The trigram around each byte of each key, with a space beyond either end, and its row."""
    spaced = np.insert(keys.data, keys.offsets, ord(" "))
    is_separator = np.zeros(len(spaced), bool)
    is_separator[keys.offsets + np.arange(len(keys.offsets))] = True
    return _windows(spaced)[~is_separator[1:-1]], Ragged(keys.data, keys.offsets).owners()


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first * np.uint64(0x9E3779B97F4A7C15) + second


def _anchors(words: Ragged) -> HashIndex:
    """Each name under its rarest pair of adjacent words, or under its only word."""
    owners = words.owners()
    inside = owners[:-1] == owners[1:]
    alone = np.diff(words.offsets)[owners] == 1
    pairs = _pair(words.values[:-1], words.values[1:])
    hashes = np.concatenate([pairs[inside], words.values[alone]])
    rows = np.concatenate([owners[:-1][inside], owners[alone]])
    _, inverse, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    order = np.lexsort((counts[inverse], rows))
    rarest = order[np.unique(rows[order], return_index=True)[1]]
    return HashIndex.build(hashes[rarest], rows[rarest])
