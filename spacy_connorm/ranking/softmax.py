"""A linear softmax over rows of named features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

Weights = dict[str, float]


class Choice(NamedTuple):
    """Rows to choose among, and the right one."""

    rows: Sequence[Mapping[str, float]]
    gold: int


def logits(rows: Sequence[Mapping[str, float]], weights: Weights) -> np.ndarray:
    return np.array([sum(weights.get(name, 0.0) * x for name, x in row.items()) for row in rows])


def log_probabilities(rows: Sequence[Mapping[str, float]], weights: Weights) -> np.ndarray:
    scores = logits(rows, weights)
    return scores - np.logaddexp.reduce(scores)


def log_likelihood(choices: Sequence[Choice], weights: Weights) -> float:
    return sum(log_probabilities(rows, weights)[gold] for rows, gold in choices)


def fit(choices: Sequence[Choice], prior: Weights, strength: float) -> Weights:
    """Maximum likelihood, with an L2 pull of this strength towards the prior's weights."""
    # Imported here because every spaCy pipeline on the machine pays for this package's imports.
    from scipy.optimize import minimize

    rows = [row for choice in choices for row in choice.rows]
    names = sorted({name for row in rows for name in row})
    matrix = np.array([[row.get(name, 0.0) for name in names] for row in rows], float)
    sizes = np.array([len(choice.rows) for choice in choices])
    starts = np.cumsum(sizes) - sizes
    golds = starts + [choice.gold for choice in choices]
    centre = np.array([prior.get(name, 0.0) for name in names])

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights
        scores -= np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        errors = np.exp(scores)
        errors[golds] -= 1
        offset = weights - centre
        loss = strength / 2 * offset @ offset - scores[golds].sum()
        return loss, errors @ matrix + strength * offset

    fitted = minimize(objective, centre, jac=True, method="L-BFGS-B").x
    return prior | dict(zip(names, fitted.round(4).tolist(), strict=True))
