"""An inverted index that finds and scores rows for a whole batch of queries."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ...util.arrays import Arrays, Ragged, narrow
from ...util.segments import distinct, is_first, offsets_of, pairs, unpair

_ROWS_PER_STEP = 16_000
# A step has a table of its queries by their features.
_FEATURES_PER_STEP = 1500


class Wanted(NamedTuple):
    """The features of queries, sorted by query.

    strengths: From 0 to 1, how much of its query's budget a feature may spend.
    gains: For each score, what the feature adds to the dot product with a row that has it.
    """

    queries: np.ndarray
    features: np.ndarray
    strengths: np.ndarray
    gains: tuple[np.ndarray, ...]


class Postings(Arrays):
    """Each row's distinct features, and each feature's rows from the shortest to the longest."""

    features: Ragged
    rows: Ragged

    @classmethod
    def build(cls, features: Ragged, feature_count: int, norms: np.ndarray) -> Self:
        """`features` must be distinct within a row."""
        by_norm = np.argsort(norms, kind="stable").astype(np.int32)
        rank = np.empty_like(by_norm)
        rank[by_norm] = np.arange(len(by_norm))
        entries = pairs(features.values, rank.repeat(np.diff(features.offsets)))
        entries.sort()
        offsets = narrow(offsets_of(np.bincount(features.values, minlength=feature_count)))
        return cls(features, Ragged(by_norm[entries.astype(np.int32)], offsets))

    def search(
        self, wanted: Wanted, budgets: np.ndarray, floor: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, list[np.ndarray]]]:
        """Queries, rows and their dot products, a few whole queries at a time.

        The rarest features pick about as many rows as a query's budget, so the index's size
        hardly counts. Those rows are then scored on all the features. A feature that the budget
        does not reach still brings `floor` of its shortest rows.
        """
        counts = self._spend(wanted, budgets, floor)
        # Steps that fit the processor's cache are twice as fast as one large one.
        firsts = wanted.queries.searchsorted(wanted.queries)
        steps = offsets_of(counts)[firsts] // _ROWS_PER_STEP + firsts // _FEATURES_PER_STEP
        starts = np.flatnonzero(is_first(steps + wanted.queries // _FEATURES_PER_STEP)).tolist()
        for step in map(slice, starts, [*starts[1:], None]):
            queries, features = wanted.queries[step], wanted.features[step]
            rows = self.rows.take(features, counts[step]).values
            owners, rows = unpair(distinct(pairs(queries.repeat(counts[step]), rows)))
            theirs = self.features.take(rows)
            columns = np.zeros(len(self.rows), np.int32)
            columns[features] = np.arange(1, len(features) + 1)
            width, first = len(features) + 1, queries[0]
            found = columns.take(theirs.values)
            hits = found.nonzero()[0]
            hit_rows = theirs.owners().take(hits)
            cells = (owners.take(hit_rows) - first) * width + found.take(hits)
            dots = []
            for gains in wanted.gains:
                table = np.zeros((queries[-1] - first + 1) * width, np.float32)
                np.add.at(table, (queries - first) * width + columns[features], gains[step])
                dots.append(np.bincount(hit_rows, table.take(cells), len(rows)))
            yield owners, rows, dots

    def _spend(self, wanted: Wanted, budgets: np.ndarray, floor: int) -> np.ndarray:
        """How many rows each feature brings."""
        sizes, budget = self.rows.lengths(wanted.features), budgets[wanted.queries]
        order = np.lexsort((sizes / wanted.strengths**2, wanted.queries))
        asked = np.minimum(sizes, budget * wanted.strengths**2).astype(int)
        spent = offsets_of(asked[order])
        left = np.empty_like(asked)
        left[order] = spent[wanted.queries.searchsorted(wanted.queries)] - spent[:-1]
        least = np.minimum(sizes, np.ceil(floor * wanted.strengths**2)).astype(int)
        return np.maximum(least, np.minimum(asked, budget + left))


def distinct_in_rows(features: Ragged) -> Ragged:
    """Each row's features, sorted and without repeats."""
    values, lengths = [], []
    for _, chunk in features.chunks():
        owners, kept = unpair(distinct(pairs(chunk.owners(), chunk.values)))
        values.append(kept.astype(np.int32))
        lengths.append(np.bincount(owners, minlength=len(chunk)))
    return Ragged(np.concatenate(values), narrow(offsets_of(np.concatenate(lengths))))


def inverse_frequencies(total: int, counts: np.ndarray) -> np.ndarray:
    """What was never seen weighs as much as what was seen once."""
    return np.log1p(total / np.maximum(counts, 1)).astype(np.float32)
