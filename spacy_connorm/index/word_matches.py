"""The one word matcher: which words of the names a word of a text can stand for.

The finder, the comparison of a mention with its candidates, and ICD-10-CM's coder all ask it.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..lang.folding import is_code
from ..models.subword import unit_length
from ..util.arrays import Ragged, numbered
from ..util.segments import best_of_each, locate, offsets_of, owners_of, pairs
from .dense.subword import SubwordEncoder
from .lexical.combined import CombinedIndex
from .lexical.spelling import corrections, is_slip

# Meanings are compared with this many of the names' commonest words. More find no more.
_COMPARED_WORDS = 6_000
_NEAREST_WORDS = 8
_NEAR, _RELATED = 0.45, 0.3
_SURE = 0.9
_LOOK_ALIKE = 2
_SHORTEST_COMPARED, _SHORTEST_SLIP = 3, 5
_CACHED_WORDS = 100_000
# What is left of the weight of "serum" and "level", which a writer takes for granted.
_IMPLIED = 0.25
_TELLING = 5.0
# Word classes. The vector of "and" is near that of "syndrome", since their names list things.
_WITHOUT_MEANING = ("grammar", "and", "but")


class Way(IntEnum):
    """How two words match."""

    SAME = 0
    FORM = 1
    FAMILY = 2
    SUBSTITUTE = 3
    MEANING = 4
    SLIP = 5


_BY_ENDING = (Way.FORM, Way.FAMILY)


# A word's ID among those of the names, its `Way`, and a strength from 0 to 1.
WordMatch = tuple[int, int, float]
# The same before it is checked, after the position of the text's word.
_Guess = tuple[int, int, Way, float]


class WordMatcher:
    """Without `by_meaning`, the vectors only weigh and check the matches that rules find."""

    def __init__(self, names: CombinedIndex, encoder: SubwordEncoder, by_meaning: bool) -> None:
        self.names, self.table, self.rules = names, names.word_table, names.word_table.rules
        self.encoder = encoder
        self.by_meaning = by_meaning
        self._contrary_pairs = self.rules.lexicon.pairs("contrary prefix")
        self._contrary = tuple(chain(*self._contrary_pairs))
        self._matches: dict[str, tuple[WordMatch, ...]] = {}
        self._weights = np.full(len(self.table), np.nan, np.float32)

    def matches(self, words: Sequence[str]) -> tuple[Ragged, np.ndarray, np.ndarray]:
        """For distinct stems: the IDs that each matches, with their ways and strengths."""
        lists = self._recalled(words)
        ids, ways, strengths = np.fromiter(chain(*chain(*lists)), np.float64).reshape(-1, 3).T
        offsets = offsets_of(np.fromiter(map(len, lists), int))
        return Ragged(ids.astype(int), offsets), ways.astype(int), strengths

    def forms_of(self, words: Sequence[str], least: float) -> list[list[str]]:
        """For each stem, the names' words that differ from it only by an ending."""
        found = (
            sorted(own for own, way, strength in matches if way in _BY_ENDING and strength >= least)
            for matches in self._recalled(words)
        )
        return [self.table.spell(np.array(ids)) if ids else [] for ids in found]

    def between(
        self, words: Sequence[str], ours: np.ndarray, theirs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The way, or -1, and the strength for pairs of a stem's position and a word's ID.

        These names are candidates already, so any slip counts, and not only one beyond doubt.
        """
        ids, ways, strengths = self.matches(words)
        keys = pairs(ids.owners(), ids.values)
        order = np.argsort(keys)
        rows = np.append(order, -1)[locate(keys[order], pairs(ours, theirs))]
        ways, strengths = np.append(ways, -1)[rows], np.append(strengths, 0)[rows]
        own = self.table.ids(words)[ours]
        # A function word has no matches, not even itself.
        ways[own == theirs], strengths[own == theirs] = Way.SAME, 1
        vocabulary, places = np.unique(theirs, return_inverse=True)
        first = np.array(words, object)[ours]
        second = np.array(self.table.spell(vocabulary), object)[places]
        edits = process.cpdist(first, second, scorer=OSA.distance, score_cutoff=1)
        for row in np.flatnonzero(edits == 1).tolist():
            if _may_be_a_slip(first[row], second[row], is_known=own[row] >= 0):
                ways[row], strengths[row] = Way.SLIP, _SURE
        return ways, strengths

    def _recalled(self, words: Sequence[str]) -> list[tuple[WordMatch, ...]]:
        if len(self._matches) > _CACHED_WORDS:
            self._matches = {}
        if new := [word for word in dict.fromkeys(words) if word not in self._matches]:
            self._learn(new)
        return [self._matches[word] for word in words]

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        """Their lengths say how much each word tells."""
        return self._weighed(words, self.encoder.word_vectors(words))

    def _weighed(self, words: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """A word that the encoder never met has a short vector, but being rare it tells much."""
        rules, implied = self.rules, self.rules.lexicon["around a level"]
        is_new = (self.encoder.table.own_rows(words) < 0) & np.fromiter(
            map(str.isalpha, words), bool
        )
        vectors[is_new] = unit_length(vectors[is_new]) * _TELLING
        scales = [
            0 if word in rules.function_words else _IMPLIED if word in implied else 1
            for word in words
        ]
        return vectors * np.array(scales, np.float32)[:, None]

    def weights(self, ids: np.ndarray) -> np.ndarray:
        """The lengths of the vectors of the names' words."""
        if len(new := np.unique(ids[np.isnan(self._weights[ids])])):
            self._weights[new] = np.linalg.norm(self.vectors(self.table.spell(new)), axis=1)
        return self._weights[ids]

    def _learn(self, words: Sequence[str]) -> None:
        ids = self.table.ids(words).tolist()
        best = [{own: (own, Way.SAME.value, 1.0)} if own >= 0 else {} for own in ids]
        is_real = (self.encoder.table.own_rows(words) >= 0).tolist()
        guesses = [*self._by_rule(words, is_real), *self._by_meaning(words)]
        others = np.unique([other for _, other, *_ in guesses]).astype(int)
        spelled = dict(zip(others.tolist(), self.table.spell(others), strict=True))
        both, places = numbered([(words[row], spelled[other]) for row, other, *_ in guesses])
        units = unit_length(self.encoder.word_vectors(both))
        cosines = np.einsum("ij,ij->i", units[places.values[::2]], units[places.values[1::2]])
        opposites = self.rules.reversals(both)
        for (row, other, way, strength), cosine in zip(guesses, cosines.tolist(), strict=True):
            word, theirs = words[row], spelled[other]
            if word == theirs or opposites.get(word) == theirs or self._contradict(word, theirs):
                continue
            if way in _BY_ENDING and cosine < _RELATED and not (is_code(word) or is_code(theirs)):
                continue
            if way == Way.MEANING and is_real[row] and OSA.distance(word, theirs) <= _LOOK_ALIKE:
                # A real word is never respelled, though its letters bring its vector near another.
                continue
            strength = round(max(cosine, (strength + cosine) / 2) if way != Way.SLIP else _SURE, 3)
            strength = max(strength, _SURE) if way == Way.FORM else strength
            if other not in best[row] or best[row][other][2] < strength:
                best[row][other] = other, way.value, strength
        for word, found in zip(words, best, strict=True):
            self._matches[word] = () if word in self.rules.function_words else (*found.values(),)

    def _contradict(self, word: str, other: str) -> bool:
        levels = self.rules.levels
        prefixes = self.rules.lexicon["reversing prefix"]
        if word in levels and other in levels:
            return levels[word] != levels[other]
        short, long = (word, other) if len(word) <= len(other) else (other, word)
        root = short[:-1]
        if root in long and long.startswith(tuple(prefix + root for prefix in prefixes)):
            return not long.startswith(root)
        return word.startswith(self._contrary) and any(
            word.startswith(ours) and other.startswith(theirs)
            for pair in self._contrary_pairs
            for ours, theirs in (pair, pair[::-1])
        )

    def _by_rule(self, words: Sequence[str], is_real: Sequence[bool]) -> Iterator[_Guess]:
        rules, table, levels = self.rules, self.table, self.rules.levels
        guesses: dict[Way, list[Sequence[str]]] = {
            Way.FORM: list(map(rules.forms, words)),
            Way.FAMILY: list(map(rules.relatives, words)),
            Way.SUBSTITUTE: [
                [other for other in levels if levels[other] == levels[word]]
                if word in levels
                else []
                for word in words
            ],
            Way.SLIP: [
                [] if real else corrections(word, table)
                for word, real in zip(words, is_real, strict=True)
            ],
        }
        for way, lists in guesses.items():
            ids = table.ids(list(chain.from_iterable(lists)))
            known = zip(owners_of(lists)[ids >= 0].tolist(), ids[ids >= 0].tolist(), strict=True)
            yield from ((row, other, way, 1.0) for row, other in known)
        rows, hashes, strengths = self.names.substitutes(words)
        found = zip(rows.tolist(), table.ids_of_hashes(hashes), strengths.tolist(), strict=True)
        for row, other, strength in found:
            yield row, int(other), Way.SUBSTITUTE, (1 + strength) / 2

    def _by_meaning(self, words: Sequence[str]) -> Iterator[_Guess]:
        rows = [row for row, word in enumerate(words) if self._has_meaning(word)]
        if not (self.by_meaning and rows and len(self._compared[0])):
            return
        ids, units = self._compared
        for some in np.array_split(np.array(rows), len(rows) // 256 + 1):
            cosines = unit_length(self.encoder.word_vectors([words[row] for row in some])) @ units.T
            near = np.flatnonzero(cosines >= _NEAR)
            near = near[best_of_each(near // len(ids), cosines.flat[near], _NEAREST_WORDS)]
            found = zip(some[near // len(ids)].tolist(), ids[near % len(ids)].tolist(), strict=True)
            yield from ((row, other, Way.MEANING, 0.0) for row, other in found)

    def _has_meaning(self, word: str) -> bool:
        is_grammar = self.rules.word_classes.get(word) in _WITHOUT_MEANING
        return len(word) >= _SHORTEST_COMPARED and word.isalpha() and not is_grammar

    @cached_property
    def _compared(self) -> tuple[np.ndarray, np.ndarray]:
        ids = self.table.commonest(_COMPARED_WORDS)
        words = self.table.spell(ids)
        kept = np.fromiter(map(self._has_meaning, words), bool)
        vectors = self.encoder.table.of_words(words)
        self._weights[ids] = np.linalg.norm(self._weighed(words, vectors), axis=1)
        return ids[kept], unit_length(vectors[kept])

    def rough_weights(self) -> np.ndarray:
        """For all words of the names. One that is too rare to be compared counts as telling."""
        _ = self._compared
        return np.nan_to_num(self._weights, nan=_TELLING)


def _may_be_a_slip(word: str, other: str, is_known: bool) -> bool:
    """ "Rigidity" is a word of the names, and so no slip for "frigidity"."""
    if min(len(word), len(other)) < _SHORTEST_SLIP or word[0].isdigit():
        return False
    return is_slip(word, other) and not (is_known and word[0] != other[0])
