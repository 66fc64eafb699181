"""A linear softmax over rows of named features."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import torch

from ..models.autograd import loss_and_gradient
from ..util.chance import Comparison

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

    @staticmethod
    def of_columns(columns: Mapping[str, np.ndarray]) -> "Table":
        return Table(tuple(columns), np.array(list(columns.values()), np.float32).T)

    @staticmethod
    def of_vectors(vectors: np.ndarray) -> "Table":
        return Table(tuple(map(str, range(vectors.shape[1]))), vectors)

    def with_column(self, name: str, values: Sequence[float]) -> "Table":
        return Table(
            (*self.names, name), np.column_stack([self.values, np.array(values, np.float32)])
        )

    def without(self, names: Sequence[str]) -> "Table":
        return Table(self.names, self.values * [name not in names for name in self.names])


class Question(NamedTuple):
    """Rows to choose among, and the right one."""

    rows: Table
    gold: int


def logits(rows: Table, weights: Weights) -> list[float]:
    """Each row's weighted sum. A feature without a weight counts for nothing."""
    vector = np.fromiter(map(weights.get, rows.names, repeat(0.0)), float, len(rows.names))
    return rows.values.dot(vector).tolist()


def log_probabilities(rows: Table, weights: Weights) -> list[float]:
    """The log of the softmax over the rows."""
    scores = logits(rows, weights)
    best = max(scores)
    total = best + math.log(sum([math.exp(score - best) for score in scores]))
    return [score - total for score in scores]


def fit(questions: Sequence[Question], prior: Weights, strengths: Sequence[float]) -> Weights:
    """Maximum likelihood, with an L2 pull towards the prior's weights.

    Of several strengths for that pull, cross-validation picks one.
    """
    problem = _Problem(questions, prior)
    strength = max(strengths, key=problem.held_out_fit) if len(strengths) > 1 else strengths[0]
    fitted = problem.solve(strength, np.ones(len(questions), bool))
    return prior | dict(zip(problem.names, fitted.round(4).tolist(), strict=True))


def weigh_ranker(questions: Sequence[Question]) -> Weights | None:
    """Weights that join the generator's score and the ranker's, if that beats the first by itself.

    Accuracy on a few hundred questions is too noisy to judge by, so their likelihoods are compared.
    """

    def fitted(own: Sequence[Question]) -> tuple[Weights, np.ndarray]:
        weights = fit(own, {"generator": 1.0}, [1.0])
        return weights, np.array([log_probabilities(rows, weights)[gold] for rows, gold in own])

    _, before = fitted([Question(rows.without(["ranker"]), g) for rows, g in questions])
    weights, after = fitted(questions)
    return weights if weights["ranker"] > 0 and Comparison.of(before, after).is_better else None


class _Problem:
    def __init__(self, questions: Sequence[Question], prior: Weights) -> None:
        self.names = sorted(set().union(*{question.rows.names for question in questions}))
        sizes = np.array([len(question.rows.values) for question in questions])
        starts = np.cumsum(sizes) - sizes
        matrix = np.zeros((sizes.sum(), len(self.names)), np.float32)
        places = {name: column for column, name in enumerate(self.names)}
        for start, (rows, _) in zip(starts, questions, strict=True):
            matrix[start : start + len(rows.values), [places[n] for n in rows.names]] = rows.values
        # Only a row's difference from the right one counts, and so the right one scores 0.
        matrix -= matrix[(starts + [question.gold for question in questions]).repeat(sizes)]
        self.matrix = torch.from_numpy(matrix)
        self.owners = torch.arange(len(sizes)).repeat_interleave(torch.from_numpy(sizes))
        self.count = len(sizes)
        self.centre = self._last = np.array([prior.get(name, 0.0) for name in self.names])

    def held_out_fit(self, strength: float) -> float:
        # Neighbours stay together, as they come from one document.
        folds = np.arange(self.count) * _FOLDS // self.count
        fits = (torch.from_numpy(self.solve(strength, folds != fold)) for fold in range(_FOLDS))
        return -sum(self._losses(fit)[folds == fold].sum().item() for fold, fit in enumerate(fits))

    def solve(self, strength: float, counted: np.ndarray) -> np.ndarray:
        # Imported here because every spaCy pipeline on the machine pays for this package's imports.
        from scipy.optimize import minimize

        centre, shares = torch.from_numpy(self.centre), torch.from_numpy(counted.astype(float))

        def loss(weights: Any) -> Any:
            return self._losses(weights) @ shares + strength / 2 * (weights - centre).square().sum()

        # There is one best solution, and the last one found is near it.
        objective = partial(loss_and_gradient, loss)
        self._last = minimize(objective, self._last, jac=True, method="L-BFGS-B", tol=1e-6).x
        return self._last

    def _losses(self, weights: Any) -> Any:
        """For each question, minus the log-probability of its right row."""
        scores = (self.matrix @ weights.float()).double()
        zeros = scores.new_zeros(self.count)
        best = zeros.scatter_reduce(0, self.owners, scores.detach(), "amax")
        return best + zeros.index_add(0, self.owners, (scores - best[self.owners]).exp()).log()
