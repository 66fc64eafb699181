"""An inverted index that ranks rows by the IDF-weighted cosine of their features."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ..terminology.arrays import Arrays, Ragged

# The rarest features pick the rows worth scoring, so a search costs the same at any size.
_POSTINGS_BUDGET = 30_000
_SURVIVORS_PER_RESULT = 3


class Postings(Arrays):
    parts = {"features": np.ndarray, "rows": Ragged, "weights": np.ndarray, "norms": np.ndarray}

    def __init__(
        self, features: np.ndarray, rows: Ragged, weights: np.ndarray, norms: np.ndarray
    ) -> None:
        self.features = features
        self.rows = rows
        self.weights = weights
        self.norms = norms

    @classmethod
    def build(
        cls, features: np.ndarray, rows: np.ndarray, size: int, like: "Postings | None" = None
    ) -> Self:
        """Index 32-bit features by row. The rows of `like` count towards the weights too."""
        pairs = features.astype(np.uint64)
        pairs <<= np.uint64(32)
        pairs |= rows.astype(np.uint32)
        pairs.sort()
        pairs = pairs[_run_starts(pairs)]
        features, rows = (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.int32)
        offsets = np.append(_run_starts(features), len(features))
        features, counts = features[offsets[:-1]], np.diff(offsets)
        total, frequencies = size, counts.copy()
        if like:
            known, positions = like._locate(features)
            total += len(like.norms)
            frequencies[known] += np.diff(like.rows.offsets)[positions]
        weights = np.log1p(total / frequencies).astype(np.float32)
        norms = np.sqrt(np.bincount(rows, np.repeat(weights**2, counts), minlength=size))
        return cls(features, Ragged(rows, offsets), weights, norms.astype(np.float32))

    def weigh(self, features: np.ndarray, fallback: "Postings | None" = None) -> np.ndarray:
        """A feature that neither index knows weighs as much as one seen once."""
        rarest = np.full(len(features), np.log1p(len(self.norms)), np.float32)
        weights = fallback.weigh(features) if fallback else rarest
        known, positions = self._locate(features)
        weights[known] = self.weights[positions]
        return weights

    def knows(self, features: np.ndarray) -> np.ndarray:
        return self._locate(features)[0]

    def search(
        self,
        features: np.ndarray,
        query_norm: float,
        limit: int,
        allowed: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best rows for distinct features, and their cosines. Lower rows win ties."""
        _, positions = self._locate(features)
        if not len(positions):
            return np.zeros(0, int), np.zeros(0)
        sizes = self.rows.offsets[positions + 1] - self.rows.offsets[positions]
        order = np.argsort(sizes, kind="stable")
        postings = [self.rows[position] for position in positions[order].tolist()]
        gains = self.weights[positions[order]].astype(float) ** 2
        rare = max(1, int(np.cumsum(sizes[order]).searchsorted(_POSTINGS_BUDGET)))

        tagged = np.concatenate(postings[:rare]).astype(np.int64) << 16
        tagged |= np.repeat(np.arange(rare), sizes[order[:rare]])
        tagged.sort()
        starts = _run_starts(tagged >> 16)
        rows, dots = tagged[starts] >> 16, np.add.reduceat(gains[tagged & 0xFFFF], starts)
        if allowed is not None:
            mask = allowed(rows)
            rows, dots = rows[mask], dots[mask]

        survivors = np.sort(_best(dots / self.norms[rows], limit * _SURVIVORS_PER_RESULT))
        rows, dots = rows[survivors].astype(np.int32), dots[survivors]
        for posting, gain in zip(postings[rare:], gains[rare:], strict=True):
            dots += gain * (posting.take(posting.searchsorted(rows), mode="clip") == rows)
        cosines = np.round(dots / self.norms[rows] / query_norm, 6)
        best = _best(cosines, limit)
        return rows[best], cosines[best]

    def _locate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which features are known, and where those stand."""
        positions = self.features.searchsorted(features)
        known = positions < len(self.features)
        known[known] = self.features[positions[known]] == features[known]
        return known, positions[known]


def _run_starts(values: np.ndarray) -> np.ndarray:
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return np.flatnonzero(starts)


def _best(scores: np.ndarray, limit: int) -> np.ndarray:
    contenders = np.arange(len(scores))
    if len(scores) > limit:
        contenders = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:limit]]
