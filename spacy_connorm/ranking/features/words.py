"""A word-by-word comparison of mentions with their candidates' names. Rare words weigh more."""

import numpy as np
from rapidfuzz import fuzz, process

from ...index.word_matches import Way
from ...lang.folding import is_code
from ...matching.candidates import Name
from ...matching.candidates.batch import CandidateBatch
from ...matching.spotting.surroundings import Columns
from ...terminology import NameKind
from ...util.arrays import Ragged, numbered
from ...util.segments import (
    best_of_each,
    distinct,
    highest,
    locate,
    owners_of,
    pairs,
    ranges,
    unpair,
)

_NAMES_FOR_COVERAGE = 40
_ONE_EDIT = 0.9
# What a match is worth, for each `Way` and then for none.
_WORTH = np.array([1, 0.7, 0.7, 0.85, 0, _ONE_EDIT, 0])
_BY_STRENGTH = [Way.SUBSTITUTE, Way.MEANING]
# By rapidfuzz's ratio.
_LOOK_ALIKE = 75


class WordComparison:
    """`ours` has each mention's words, as positions among the batch's distinct ones."""

    def __init__(self, batch: CandidateBatch) -> None:
        self.batch = batch
        self.combined = batch.dictionary.combined
        self.rules = batch.dictionary.rules
        keys = [query.mention.key for query in batch.queries]
        texts = [list(dict.fromkeys(self.rules.content_stems(key))) or [key] for key in keys]
        self.words, self.ours = numbered(texts)
        self.ids = self.combined.word_table.ids(self.words)
        self.weights = self.combined.word_table.weights[self.ids]

    def columns(self) -> Columns:
        """Each candidate is judged by its name with the most overlap."""
        batch = self.batch
        names = [name for candidate in batch.candidates for name in candidate.names]
        entries = np.array([name.entry for name in names], int)
        # A composite's name is in no index.
        known = np.flatnonzero(entries >= 0)
        candidates = owners_of(candidate.names for candidate in batch.candidates)[known]
        by_name = self._compare(batch.owners[candidates], entries[known])
        best = best_of_each(candidates, by_name["word_overlap"], 1)
        found = {title: values[best] for title, values in by_name.items()}
        best_names = list(map(names.__getitem__, known[best].tolist()))
        found |= self._spelling(batch.owners[candidates[best]], best_names)
        table = np.zeros((len(found), len(batch)))
        table[:, candidates[best]] = list(found.values())
        return dict(zip(found, table, strict=True)) | {"covered_by_any_name": self._coverage()}

    def _compare(self, mentions: np.ndarray, entries: np.ndarray) -> Columns:
        ours, theirs = self.ours.take(mentions), self.combined.word_table.content_of(entries)
        # A cell for each word of a name with each word of its mention.
        name_of = theirs.owners()
        counts = np.diff(ours.offsets)[name_of]
        our, their = ranges(ours.offsets[name_of], counts), np.arange(len(name_of)).repeat(counts)
        vocabulary, their_places = np.unique(theirs.values, return_inverse=True)
        spelled = self.combined.word_table.spell(vocabulary)
        paired, cells = np.unique(pairs(ours.values[our], their_places[their]), return_inverse=True)
        left, right = unpair(paired)
        ways, strengths = self.batch.dictionary.matcher.between(self.words, left, vocabulary[right])
        matches = _WORTH[ways] * np.where(np.isin(ways, _BY_STRENGTH), strengths, 1)
        our_best = highest(our, matches[cells], len(ours.values))
        their_best = highest(their, matches[cells], len(theirs.values))

        def has(words: Ragged, mask: np.ndarray) -> np.ndarray:
            return words.sums(mask.astype(int)) > 0

        covered = _share(ours, our_best, self.weights[ours.values])
        explained = _share(theirs, their_best, self.combined.word_table.weights[theirs.values])
        missing, extra = our_best == 0, their_best == 0
        lacks, adds = has(ours, missing), has(theirs, extra)
        # "hypotension" for "hypertension": close in spelling, yet no slip of the pen.
        texts = np.array(self.words, object)[left], np.array(spelled, object)[right]
        ratios = process.cpdist(*texts, scorer=fuzz.ratio, score_cutoff=_LOOK_ALIKE)
        alike = (ratios > 0)[cells] & missing[our] & extra[their]
        return {
            "word_overlap": 2 * covered * explained / np.maximum(covered + explained, 1e-9),
            "mention_covered": covered,
            "name_explained": explained,
            "no_word_missing": ~lacks,
            "no_word_extra": ~adds,
            "same_words": ~lacks & ~adds,
            "no_word_shared": covered == 0,
            "head_covered": our_best[ours.offsets[1:] - 1],
            "missing_code": has(ours, missing & _are_codes(self.words)[ours.values]),
            "extra_code": has(theirs, extra & _are_codes(spelled)[their_places]),
            "misspelt": has(ours, our_best == _ONE_EDIT) & ~lacks,
            "look_alike": np.bincount(name_of[their[alike]], minlength=len(entries)) > 0,
        }

    def _spelling(self, mentions: np.ndarray, names: list[Name]) -> Columns:
        keys = np.array([query.mention.key for query in self.batch.queries], object)[mentions]
        theirs, kinds = [name.key for name in names], np.array([name.kind for name in names])
        similarity = process.cpdist(keys, theirs, scorer=fuzz.token_sort_ratio) / 100
        same = [a.replace(" ", "") == b.replace(" ", "") for a, b in zip(keys, theirs, strict=True)]
        return {
            "same_letters": np.array(same),
            "edit_similarity": similarity,
            "preferred_name": kinds == NameKind.PREFERRED,
            "training_name": kinds == NameKind.TRAINING,
        }

    def _coverage(self) -> np.ndarray:
        """The share of the mention that any of a candidate's names has."""
        batch, word_table = self.batch, self.combined.word_table
        counts = np.minimum(np.diff(batch.entries.offsets), _NAMES_FOR_COVERAGE)
        entries = batch.entries.take(np.arange(len(batch)), counts)
        words = word_table.of(entries.values)
        places = np.full(len(word_table) + 1, -1, np.int32)
        places[self.ids] = np.arange(len(self.ids))
        found = places.take(words.values)
        shared = np.flatnonzero(found >= 0)
        candidates = np.arange(len(batch)).repeat(np.diff(words.offsets[entries.offsets]))
        known = distinct(pairs(candidates[shared], found[shared]))
        ours = self.ours.take(batch.owners)
        is_known = locate(known, pairs(ours.owners(), ours.values)) >= 0
        has_concept = [bool(candidate.answer) for candidate in batch.candidates]
        return _share(ours, is_known, self.weights[ours.values]) * has_concept


def _share(words: Ragged, matches: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weights = weights.astype(float)
    return words.sums(matches * weights) / np.maximum(words.sums(weights), 1e-9)


def _are_codes(words: list[str]) -> np.ndarray:
    return np.fromiter(map(is_code, words), bool)
