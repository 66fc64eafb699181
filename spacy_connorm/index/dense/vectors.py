"""Unit vectors of texts at a byte a number, which moves a cosine by under 0.002."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from ...models.subword import quantized
from ...util.arrays import Arrays, Strings, hash_strings
from ...util.progress import progress
from ...util.segments import best_of_each

_TEXTS_PER_BATCH = 1024
_ROWS_PER_SCAN, _CELLS_PER_SCAN = 8192, 1 << 18
# As floats, this many rows stay in the processor's cache.
_ROWS_PER_PRODUCT = 1024


class Vectors(Arrays):
    """A row for each of some texts, with the text's hash and the row's scale."""

    hashes: np.ndarray
    values: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(
        cls,
        texts: Sequence[str] | Strings,
        encode: Callable[[Sequence[str]], np.ndarray],
        width: int,
        known: Sequence["Vectors"] = (),
    ) -> Self:
        """A row for each text. Only those that `known` lacks are encoded."""
        hashes = hash_strings(texts)
        values, scales = np.zeros((len(texts), width), np.int8), np.zeros(len(texts), np.float32)
        for source in (vectors for vectors in known if len(vectors)):
            order = np.argsort(source.hashes)
            rows = order.take(source.hashes.searchsorted(hashes, sorter=order), mode="clip")
            found = source.hashes[rows] == hashes
            values[found], scales[found] = source.values[rows[found]], source.scales[rows[found]]
        missing = np.flatnonzero(scales == 0)
        starts = range(0, len(missing), _TEXTS_PER_BATCH)
        for start in progress(starts, "Encoding names", "batches"):
            rows = missing[start : start + _TEXTS_PER_BATCH]
            values[rows], scales[rows] = quantized(encode([texts[row] for row in rows.tolist()]))
        return cls(hashes, values, scales)

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, rows: slice | np.ndarray | list[int]) -> np.ndarray:
        return self.values[rows] * self.scales[rows, None]

    def nearest(
        self, queries: np.ndarray, limit: int, allowed: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the best rows and their cosines. `allowed` masks rows."""
        pool = np.arange(len(self)) if allowed is None else np.flatnonzero(allowed)
        limit = min(limit, len(pool))
        owners, rows, cosines = np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32)
        size = max(_ROWS_PER_SCAN, _CELLS_PER_SCAN // max(1, len(queries)))
        for start in range(0, len(pool), size):
            chunk = pool[start : start + size]
            # A slice saves a copy, which is much of what one query costs.
            own = slice(start, start + len(chunk)) if allowed is None else chunk
            scores = _products(queries, self.values[own])
            scores *= self.scales[own]
            # Only what beats a query's worst so far is worth sorting.
            worst = (
                cosines[limit - 1 :: limit] if start else np.partition(scores, -limit)[:, -limit]
            )
            found = np.flatnonzero(scores >= worst[:, None])
            owners = np.append(owners, found // len(chunk))
            rows = np.append(rows, chunk[found % len(chunk)])
            cosines = np.append(cosines, scores.take(found))
            best = best_of_each(owners, (cosines + 1) / 2, limit)
            owners, rows, cosines = owners[best], rows[best], cosines[best]
        return rows.reshape(len(queries), limit), cosines.reshape(len(queries), limit)


def _products(queries: np.ndarray, values: np.ndarray) -> np.ndarray:
    products = np.empty((len(queries), len(values)), np.float32)
    for start in range(0, len(values), _ROWS_PER_PRODUCT):
        rows = slice(start, start + _ROWS_PER_PRODUCT)
        np.matmul(queries, values[rows].astype(np.float32).T, out=products[:, rows])
    return products
