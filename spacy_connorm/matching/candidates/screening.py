"""Dropping a batch's contradicted candidates. Only the names that could contradict are read."""

from collections.abc import Sequence
from itertools import chain, compress
from string import ascii_lowercase, digits

import numpy as np

from ...index.lexical.words import WordTable, remembered
from ...util.arrays import Ragged
from ...util.segments import is_first, owners_of
from .batch import CandidateBatch
from .contradictions import (
    claims_otherwise,
    contradicts,
    is_a_treatment,
    opposed_prefixes,
    opposites,
)
from .query import Query
from .records import CandidateList

# The kinds of word that a name and a mention must both have for their claims to conflict.
_NUMBER, _LETTER, _SALT, _SIDE, _LEVEL, _PREFIX, _NON, _OPPOSITE = (1 << bit for bit in range(8))


def drop_contradictions(lists: Sequence[CandidateList]) -> None:
    """Take out of each list the candidates whose names contradict its mention."""
    if not lists:
        return
    batch = CandidateBatch(lists)
    entries, word_table = batch.entries, batch.dictionary.combined.word_table
    owners = entries.owners()
    ours, theirs = _marks_of(batch.queries, word_table.of(entries.values), word_table)
    shared = theirs & ours[batch.owners][owners]
    # A negation can be outweighed by any other name, so then all are read.
    is_treatment = np.array([is_a_treatment(query.mention) for query in batch.queries])
    in_full = entries.sums((shared >= _NON).astype(int)).astype(bool) | is_treatment[batch.owners]
    suspected = (in_full | entries.sums((shared > 0).astype(int)).astype(bool))[owners]
    read = entries.select(suspected & (in_full[owners] | (shared > 0) | is_first(owners)))

    keys, bounds = batch.dictionary.keys(read.values), read.offsets.tolist()
    kept = [True] * len(batch)
    for row in np.flatnonzero(np.diff(read.offsets)).tolist():
        candidate = batch.candidates[row]
        if candidate.answer and not candidate.has_equal_name:
            kept[row] = not (contradicts if in_full[row] else claims_otherwise)(
                batch.queries[batch.owners[row]].mention,
                keys[bounds[row] : bounds[row + 1]],
                candidate.is_contained,
            )
    verdicts = iter(kept)
    for item in lists:
        item.candidates = list(compress(item.candidates, verdicts))


def _marks_of(
    queries: Sequence[Query], names: Ragged, word_table: WordTable
) -> tuple[np.ndarray, np.ndarray]:
    """The kinds of word that each mention can conflict with, and those that each name has."""
    opposed = [opposites(query.stems, query.rules) for query in queries]
    ids = word_table.ids(list(chain.from_iterable(opposed)))
    marks = _word_marks(None, word_table).copy()
    marks[ids[ids >= 0]] |= _OPPOSITE
    ours = np.array([_LEVEL | _NON | _marks(query) for query in queries], np.uint8)
    ours[owners_of(opposed)[ids >= 0]] |= _OPPOSITE
    padded = np.append(marks[names.values], np.uint8(0))
    return ours, np.bitwise_or.reduceat(padded, names.offsets[:-1])


def _marks(query: Query) -> int:
    marks, rules = 0, query.rules
    for word in query.stems:
        marks |= _NUMBER * word[0].isdigit() | _LETTER * (len(word) == 1 and word.isalpha())
        marks |= _SALT * (word in rules.lexicon["salt"]) | _SIDE * (word in rules.sides)
        marks |= _PREFIX * word.startswith(opposed_prefixes(rules))
    return marks


@remembered
def _word_marks(_: None, word_table: WordTable) -> np.ndarray:
    marks = np.zeros(len(word_table) + 1, np.uint8)
    rules = word_table.rules
    classes = {_SALT: rules.lexicon["salt"], _NON: rules.lexicon["negating word"]}
    kinds = {_LETTER: ascii_lowercase, _SIDE: rules.sides, _LEVEL: rules.levels, **classes}
    for mark, words in kinds.items():
        marks[word_table.ids(list(words))] |= mark
    for mark, prefixes in ((_NUMBER, digits), (_PREFIX, opposed_prefixes(rules))):
        for prefix in prefixes:
            marks[word_table.between(prefix, f"{prefix}\U0010ffff")] |= mark
    # Other scripts have digits and letters too.
    marks[word_table.between("\x80", "\U0010ffff")] |= _NUMBER | _LETTER
    return marks
