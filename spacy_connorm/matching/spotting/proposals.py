"""Proposing mentions: names whose words, or words like them, stand near each other in a text.

Each name is filed under its rarest words. Only the names filed under a text's words are aligned
with it, so the cost hardly grows with the terminology.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...index.view import View, visible
from ...index.word_matches import WordMatcher
from ...text.words import Break
from ...util.arrays import Ragged
from ...util.segments import (
    offsets_of,
    pairs,
    ranges,
    ranks,
    renumbered,
)
from .filing import FiledNames
from .words import WordBatch

_ANCHORING_STRENGTH = 0.55
# How many words from its anchor a name's other words may stand.
_REACH = 9
_COST_OF_A_WORD, _COST_OF_A_CLAUSE, _COST_OF_A_LABEL = 0.02, 0.1, 0.12
_LOWEST_MERIT = 0.3
_LOWEST_COVER = 0.6
_PROPOSALS_PER_WORD = 12
_LONGEST_INITIAL = 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Proposals(NamedTuple):
    """Names, each with the forms of a text that its words are aligned with.

    entries, codes: The names and their answers, as the combined index numbers them.
    literal: The first and the last position where the text spells out the name, or else -1.
    votes: How well all the concept's names cover the same words, summed.
    words: Each name's content words. The arrays after it have an item for each of those.
    forms: The form that stands for the word, or -1.
    """

    entries: np.ndarray
    codes: np.ndarray
    literal: np.ndarray
    votes: np.ndarray
    words: Ragged
    forms: np.ndarray
    ways: np.ndarray
    strengths: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Proposals":
        items = Ragged(np.arange(len(self.forms)), self.words.offsets).take(rows)
        words = Ragged(self.words.values[items.values], items.offsets)
        own = self.entries[rows], self.codes[rows], self.literal[rows], self.votes[rows]
        aligned = (self.forms, self.ways, self.strengths, self.weights)
        return Proposals(*own, words, *(values[items.values] for values in aligned))

    def shares(self) -> np.ndarray:
        """Each word's share of its name's weight."""
        return self.weights / self.words.sums(self.weights).clip(1e-6)[self.words.owners()]


class _Matched(NamedTuple):
    """Every match of a form with a word of the names, sorted by word and then by form."""

    words: np.ndarray
    forms: np.ndarray
    ways: np.ndarray
    strengths: np.ndarray


class _InSentences:
    """How strongly each word of the names is matched anywhere in a form's sentence."""

    def __init__(self, words: WordBatch, matched: _Matched, word_count: int) -> None:
        known, columns = renumbered(matched.words)
        # A word that is not matched has column 0, and so has -1 for no word.
        self._columns = np.zeros(word_count + 1, np.int32)
        self._columns[known] = np.arange(1, len(known) + 1)
        self.rows = words.sentences[words.places] * (len(known) + 1)
        self._strengths = np.zeros((words.sentences[-1] + 1) * (len(known) + 1), np.float32)
        places = self.rows[matched.forms] + columns + 1
        np.maximum.at(self._strengths, places, matched.strengths.astype(np.float32))

    def strengths(self, rows: np.ndarray, words: np.ndarray) -> np.ndarray:
        return self._strengths.take(rows + self._columns.take(words))


class Proposer:
    def __init__(self, matcher: WordMatcher) -> None:
        self.matcher, self.names = matcher, matcher.names
        self._filed = FiledNames.of(self.names, matcher.rough_weights())

    def __call__(
        self, words: WordBatch, is_wanted: np.ndarray, views: Sequence[View]
    ) -> Proposals | None:
        """`is_wanted` masks the answers' codes. `views` may hide each passage's own names."""
        matched = self._match(words)
        if not len(matched.words):
            return None
        in_sentences = _InSentences(words, matched, len(self.matcher.table))
        filed, anchors = self._anchored(matched, in_sentences)
        spelled, closed = words.spelled, offsets_of(words.is_closed)
        spelled = spelled[closed[spelled[:, 0]] == closed[spelled[:, 1] + 1]]
        entries = np.append(spelled[:, 2], filed)
        forms = np.append(words.places.searchsorted(spelled[:, 0]), anchors)
        literal = np.vstack([spelled[:, :2], np.full((len(filed), 2), -1)])
        kept = self._highest_cover(entries, forms, in_sentences) >= _LOWEST_COVER
        # The full stop of "E. coli" or "St. Louis" may have been taken for the end of a sentence.
        kept[: len(spelled)] |= np.array(
            [len(words.stems[first]) <= _LONGEST_INITIAL for first in spelled[:, 0].tolist()], bool
        )
        kept &= is_wanted[self.names.codes(entries)]
        extra = np.flatnonzero(kept & (entries >= self.names.size) & bool(views))
        extra = extra[np.argsort(forms[extra], kind="stable")]
        kept[extra] = visible(views, words.owners[words.places[forms[extra]]], entries[extra])
        proposals = self._align(words, matched, entries[kept], forms[kept], literal[kept])
        best = _best(proposals, words, forms[kept], self.names.size)
        return best if len(best.entries) else None

    def _match(self, words: WordBatch) -> _Matched:
        # Closed words have no forms, and need no matches.
        needed, places = renumbered(words.form_stems)
        ids, ways, strengths = self.matcher.matches([words.distinct[at] for at in needed.tolist()])
        rows = Ragged(np.arange(len(ways)), ids.offsets).take(places)
        order = np.argsort(ids.values[rows.values], kind="stable")
        own = rows.values[order]
        return _Matched(ids.values[own], rows.owners()[order], ways[own], strengths[own])

    def _anchored(self, matched: _Matched, in_sentences: _InSentences) -> tuple[np.ndarray, ...]:
        """The names that a matched word covers, alone or with a partner, and its form."""
        filed = self._filed
        anchors = np.flatnonzero(matched.strengths >= _ANCHORING_STRENGTH)
        sizes = filed.entries.lengths(matched.words[anchors])
        items = ranges(filed.entries.offsets[matched.words[anchors]], sizes)
        forms = matched.forms[anchors].repeat(sizes)
        rows = in_sentences.rows.take(forms)
        kept = filed.shares.take(items) * matched.strengths[anchors].repeat(sizes) >= _LOWEST_COVER
        for partners in filed.partners:
            kept |= in_sentences.strengths(rows, partners.take(items)) > 0
        return filed.entries.values[items[kept]].astype(int), forms[kept]

    def _highest_cover(
        self, entries: np.ndarray, forms: np.ndarray, in_sentences: _InSentences
    ) -> np.ndarray:
        """How much of each name its whole sentence has. This is far cheaper than aligning."""
        distinct, rows = renumbered(entries)
        theirs = self.matcher.table.content_of(distinct).take(rows)
        weights = self.matcher.weights(theirs.values)
        own = in_sentences.strengths(in_sentences.rows[forms][theirs.owners()], theirs.values)
        return theirs.sums(weights * own) / theirs.sums(weights).clip(1e-6)

    def _align(
        self,
        words: WordBatch,
        matched: _Matched,
        entries: np.ndarray,
        anchors: np.ndarray,
        literal: np.ndarray,
    ) -> Proposals:
        """For each word of a name, the best of its matches on either side of the anchor."""
        distinct, rows = renumbered(entries)
        theirs = self.matcher.table.content_of(distinct).take(rows)
        owners, weights = theirs.owners(), self.matcher.weights(theirs.values)
        low, high = (bound[owners] for bound in _bounds(words, anchors, literal))
        keys = pairs(matched.words, matched.forms)
        after = keys.searchsorted(pairs(theirs.values, anchors[owners]))
        origins, best = words.places[anchors][owners], np.full(len(owners), -1)
        merits = np.full(len(owners), _LOWEST_MERIT)
        # A word that tells little is not worth going far for.
        costs = _COST_OF_A_WORD * theirs.sums(weights)[owners] / np.diff(theirs.offsets)[owners]
        costs = costs / weights.clip(1e-3) * (literal[owners, 0] < 0)
        for step in (0, -1, 1, -2):
            near = (after + step).clip(0, len(keys) - 1)
            places = words.places[matched.forms[near]]
            at = np.flatnonzero(
                (matched.words[near] == theirs.values) & (low <= places) & (places <= high)
            )
            near, places, origin = near[at], places[at], origins[at]
            forms = matched.forms[near]
            merit = matched.strengths[near] - np.where(
                words.is_label[forms], _COST_OF_A_LABEL, abs(places - origin) * costs[at]
            )
            merit -= (
                _COST_OF_A_CLAUSE
                * abs(words.clauses[places] - words.clauses[origin])
                * (costs[at] > 0)
            )
            # Of equal matches, the word as it is written.
            merit -= 0.01 * (words.form_senses[forms] >= 0)
            wins = merit > merits[at]
            best[at[wins]], merits[at[wins]] = near[wins], merit[wins]
        forms, ways, strengths = (
            np.append(values, missing)[best]
            for values, missing in zip(matched[1:], (-1, -1, 0), strict=True)
        )
        codes = self.names.codes(entries)
        votes = np.zeros(len(entries))
        return Proposals(entries, codes, literal, votes, theirs, forms, ways, strengths, weights)


def _bounds(words: WordBatch, anchors: np.ndarray, literal: np.ndarray) -> tuple[np.ndarray, ...]:
    """The first and the last position that each name's words may have."""
    edges = np.flatnonzero(words.breaks == Break.SENTENCE)
    places = words.places[anchors]
    sentences = words.sentences[places]
    low = np.maximum(edges[sentences], places - _REACH)
    high = np.minimum(edges[sentences + 1] - 1, places + _REACH)
    is_literal = literal[:, 0] >= 0
    return np.where(is_literal, literal[:, 0], low), np.where(is_literal, literal[:, 1], high)


def _best(proposals: Proposals, words: WordBatch, anchors: np.ndarray, own_names: int) -> Proposals:
    """The best covered names of each anchor, and one name for a concept and the same words."""
    theirs, forms, literal = proposals.words, proposals.forms, proposals.literal
    cover = theirs.sums(proposals.shares() * proposals.strengths)
    is_literal = literal[:, 0] >= 0
    has_own_word = theirs.sums(((forms >= 0) & ~words.is_label[forms]).astype(int)) > 0
    rows = np.flatnonzero((cover >= _LOWEST_COVER) & has_own_word)
    # Of equal names, one that the user added or taught says the most.
    entries = proposals.entries[rows]
    # An acronym that is a name yields to its sense, which the sentence is asked about.
    as_written = words.needs_a_sense[words.form_firsts[forms]] & (words.form_senses[forms] < 0)
    is_doubted = (theirs.sums(~as_written * 1) == 0) & (proposals.entries < own_names)
    merits = (cover + np.where(is_doubted, -0.1, is_literal))[rows].round(4)
    rows = rows[np.lexsort((entries, entries < own_names, -merits))]
    marks = (words.form_firsts[forms].astype(np.uint64) + np.uint64(1)) * _MIXER
    marks = theirs.sums((marks ^ marks >> np.uint64(29)) * (forms >= 0))
    groups = marks[rows] + proposals.codes[rows].astype(np.uint64)
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    proposals.votes[rows[firsts]] = np.bincount(places, cover[rows] * ~is_literal[rows])
    rows = rows[np.sort(firsts)]
    rows = rows[np.argsort(words.places[anchors[rows]], kind="stable")]
    rows = rows[(ranks(words.places[anchors[rows]]) < _PROPOSALS_PER_WORD) | is_literal[rows]]
    return proposals.take(rows)
