"""A linear softmax over rows of named features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

Weights = dict[str, float]

_FOLDS = 3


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
        # Imported here because every spaCy pipeline on the machine pays for this package's imports.
        from sklearn.feature_extraction import DictVectorizer

        vectorizer = DictVectorizer()
        self.matrix = vectorizer.fit_transform(row for choice in choices for row in choice.rows)
        self.matrix.eliminate_zeros()
        self.names: list[str] = vectorizer.feature_names_
        self.sizes = np.array([len(choice.rows) for choice in choices])
        self.starts = np.cumsum(self.sizes) - self.sizes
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
