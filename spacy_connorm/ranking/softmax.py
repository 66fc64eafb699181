"""A linear softmax over rows of named features."""

import math
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

Weights = dict[str, float]
Features = dict[str, float]

_FOLDS = 3


class Table(NamedTuple):
    """Rows of features, with a column for each name."""

    names: tuple[str, ...]
    values: np.ndarray

    @staticmethod
    def of(rows: Sequence[Mapping[str, float]]) -> "Table":
        names = tuple(dict.fromkeys(name for row in rows for name in row))
        return Table(names, np.array([[row.get(name, 0.0) for name in names] for row in rows]))

    def get(self, row: int, name: str) -> float:
        return self.values.item(row, self.names.index(name)) if name in self.names else 0.0

    def without(self, names: Sequence[str]) -> "Table":
        return Table(self.names, self.values * [name not in names for name in self.names])


class Choice(NamedTuple):
    """Rows to choose among, and the right one."""

    rows: Table
    gold: int


def logits(rows: Table, weights: Weights) -> list[float]:
    vector = np.fromiter(map(weights.get, rows.names, repeat(0.0)), float, len(rows.names))
    return rows.values.dot(vector).tolist()


def log_probabilities(rows: Table, weights: Weights) -> list[float]:
    scores = logits(rows, weights)
    best = max(scores)
    total = best + math.log(sum([math.exp(score - best) for score in scores]))
    return [score - total for score in scores]


def log_likelihood(choices: Sequence[Choice], weights: Weights) -> float:
    return sum(log_probabilities(rows, weights)[gold] for rows, gold in choices)


def fit(choices: Sequence[Choice], prior: Weights, strengths: Sequence[float]) -> Weights:
    """Maximum likelihood, with an L2 pull towards the prior's weights.

    Of several strengths for that pull, cross-validation picks one.
    """
    problem = _Problem(choices, prior)
    strength = max(strengths, key=problem.held_out_fit) if len(strengths) > 1 else strengths[0]
    fitted = problem.solve(strength, np.ones(len(choices), bool))
    return prior | dict(zip(problem.names, fitted.round(4).tolist(), strict=True))


class _Problem:
    def __init__(self, choices: Sequence[Choice], prior: Weights) -> None:
        self.names = sorted(set().union(*{choice.rows.names for choice in choices}))
        self.sizes = np.array([len(choice.rows.values) for choice in choices])
        self.starts = np.cumsum(self.sizes) - self.sizes
        matrix = np.zeros((self.sizes.sum(), len(self.names)), np.float32)
        places = {name: column for column, name in enumerate(self.names)}
        for start, (rows, _) in zip(self.starts, choices, strict=True):
            matrix[start : start + len(rows.values), [places[n] for n in rows.names]] = rows.values
        # Imported here because every spaCy pipeline on the machine pays for this package's imports.
        from scipy.sparse import csr_array

        self.matrix = csr_array(matrix, dtype=float)
        self.golds = self.starts + [choice.gold for choice in choices]
        self.centre = np.array([prior.get(name, 0.0) for name in self.names])

    def held_out_fit(self, strength: float) -> float:
        # Neighbours stay together, as they come from one document.
        folds = np.arange(len(self.sizes)) * _FOLDS // len(self.sizes)
        return sum(
            self._log_probabilities(self.solve(strength, folds != fold))[
                self.golds[folds == fold]
            ].sum()
            for fold in range(_FOLDS)
        )

    def solve(self, strength: float, counted: np.ndarray) -> np.ndarray:
        from scipy.optimize import minimize

        golds, counted_rows = self.golds[counted], np.repeat(counted, self.sizes)

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = self._log_probabilities(weights)
            errors = np.exp(scores) * counted_rows
            errors[golds] -= 1
            offset = weights - self.centre
            loss = strength / 2 * offset @ offset - scores[golds].sum()
            return loss, errors @ self.matrix + strength * offset

        return minimize(objective, self.centre, jac=True, method="L-BFGS-B", tol=1e-6).x

    def _log_probabilities(self, weights: np.ndarray) -> np.ndarray:
        scores = self.matrix @ weights
        scores -= np.repeat(np.maximum.reduceat(scores, self.starts), self.sizes)
        return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), self.starts)), self.sizes)
