"""Whether one system is better than another by more than chance."""

from typing import NamedTuple

import numpy as np

_PERMUTATIONS = 9999
_LEVEL = 0.05


def p_value(gains: np.ndarray, alternative: str = "two-sided") -> float:
    """A paired permutation test of the sum of independent gains."""
    from scipy.stats import permutation_test

    if np.count_nonzero(gains) < 2:
        return 1.0
    result = permutation_test(
        (gains[gains != 0],),
        np.sum,
        permutation_type="samples",
        n_resamples=_PERMUTATIONS,
        batch=500,
        alternative=alternative,
        random_state=0,
    )
    return float(result.pvalue)


class Comparison(NamedTuple):
    """The accuracy before and after a change, and how often chance alone would gain as much."""

    before: float
    after: float
    p_value: float

    @staticmethod
    def of(before: np.ndarray, after: np.ndarray, total: int | None = None) -> "Comparison":
        """From each independent group's score, such as its right answers out of `total`."""
        count, gains = total or len(before), after.astype(float) - before
        return Comparison(before.sum() / count, after.sum() / count, p_value(gains, "greater"))

    @property
    def is_better(self) -> bool:
        return self.p_value < _LEVEL

    def __str__(self) -> str:
        return f"{self.before:.1%} before and {self.after:.1%} after, p = {self.p_value:.2f}"
