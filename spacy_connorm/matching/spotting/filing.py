"""Each name filed under its rarest words, where a text's words can look it up."""

from typing import NamedTuple

import numpy as np

from ...index.lexical.combined import CombinedIndex
from ...util.arrays import Ragged
from ...util.segments import best_of_each, offsets_of, ranges, ranks

_NAMES_PER_WORD = 250
_NAMES_PER_CHUNK = 200_000
# A name of this many words is also filed under its second rarest, since a writer may omit one.
_LONG_NAME = 3


class FiledNames(NamedTuple):
    """For each word, the shortest of the names whose rarest words it is among.

    shares: For each of those, the word's share of the name's weight.
    partners: Two rows, with the name's two rarest other words or else -1.
    """

    entries: Ragged
    shares: np.ndarray
    partners: np.ndarray

    @staticmethod
    def of(names: CombinedIndex, weights: np.ndarray) -> "FiledNames":
        chunks = np.array_split(np.arange(len(names)), len(names) // _NAMES_PER_CHUNK + 1)
        filed = np.hstack([_filings(names, entries, weights) for entries in chunks])
        order = np.lexsort((filed[1], filed[0]))
        counts = np.bincount(filed[0], minlength=len(names.word_table))
        kept = counts.clip(max=_NAMES_PER_WORD)
        _, _, entries, shares, *partners = filed[:, order[ranges(offsets_of(counts)[:-1], kept)]]
        return FiledNames(
            Ragged(entries, offsets_of(kept)), shares.view(np.float32), np.array(partners)
        )


def _filings(names: CombinedIndex, entries: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A column for each: the word, the name's length, its entry, the share and the partners."""
    table = names.word_table
    own = table.content_of(entries)
    owners, sizes = own.owners(), np.diff(own.offsets)
    best = best_of_each(owners, table.weights[own.values] / (table.weights.max() + 1), 3)
    rarest = np.full((3, len(entries)), -1)
    rarest[ranks(owners[best]), owners[best]] = own.values[best]
    totals, filings = own.sums(weights[own.values]).clip(1e-6), []
    for (word, *partners), shortest in ((rarest, 1), (rarest[[1, 0, 2]], _LONG_NAME)):
        shares = (weights[word] / totals).astype(np.float32).view(np.int32)
        rows = np.array([word, sizes, entries, shares, *partners], np.int32)
        filings.append(rows[:, sizes >= shortest])
    return np.hstack(filings)
