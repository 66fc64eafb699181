"""Shares, and how far they vary over documents and over runs."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import mean, stdev
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def share(truths: Iterable[bool]) -> float | None:
    listed = list(truths)
    return sum(listed) / len(listed) if listed else None


def pooled(parts: np.ndarray, wholes: np.ndarray, axis: int = -1) -> np.ndarray:
    """The share over all the documents along an axis, from each one's part and whole."""
    return parts.sum(axis) / np.maximum(1, wholes.sum(axis))


def interval(parts: ArrayLike, wholes: ArrayLike) -> list[float] | None:
    """A 95% bootstrap interval of a pooled share, drawing whole documents."""
    from scipy.stats import bootstrap

    if np.size(parts) < 2:
        return None
    options = {"method": "percentile", "n_resamples": 2000, "batch": 100, "random_state": 0}
    result = bootstrap((parts, wholes), pooled, paired=True, **options)
    return [float(bound) for bound in result.confidence_interval]


def spread(runs: Sequence[Mapping[str, Mapping[str, Any]]]) -> dict[str, dict[str, Any]]:
    """Each row's strict accuracy over several runs: mean, sample standard deviation and range."""
    summary = {}
    for row in runs[0]:
        values = [run[row]["cui_acc"] for run in runs]
        summary[row] = {
            "mean": mean(values),
            "sd": stdev(values) if len(values) > 1 else 0.0,
            "min": min(values),
            "max": max(values),
            "runs": values,
        }
    return summary
