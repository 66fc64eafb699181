"""The list-wise loss with the semantic type regularizer (Xu, Zhang & Bethard 2020, 3.3 and 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from spacy import registry

from ..errors import ConnormError


@dataclass(frozen=True)
class ListwiseLoss:
    """Cross-entropy over a list + `lambda_` * R_p + `mu` * R_n.

    R_p wants the gold `m1` above each other candidate of its type. R_n wants each candidate of
    the gold's type `m2` above the best of another type. Each term is a hinge: as printed in the
    paper they are unbounded below.
    """

    lambda_: float
    mu: float
    m1: float
    m2: float

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value < 0:
                raise ConnormError(f"{name} must be at least 0, not {value}.")

    def __call__(
        self, scores: np.ndarray, gold: int, types: Sequence[frozenset]
    ) -> tuple[float, np.ndarray]:
        """The loss of one list, and its gradient. Types match as whole sets."""
        shifted = scores.astype(float) - scores.max()
        log_probabilities = shifted - np.log(np.exp(shifted).sum())
        loss, gradient = -log_probabilities[gold], np.exp(log_probabilities)
        gradient[gold] -= 1
        if not types[gold]:
            return float(loss), gradient

        same_type = [row for row in range(len(scores)) if types[row] == types[gold]]
        other_type = [row for row in range(len(scores)) if types[row] != types[gold]]
        hinges = [(self.lambda_, self.m1, gold, row) for row in same_type if row != gold]
        if other_type:
            rival = max(other_type, key=lambda row: scores[row])
            hinges += [(self.mu, self.m2, row, rival) for row in same_type]
        for weight, margin, higher, lower in hinges:
            if (shortfall := margin + shifted[lower] - shifted[higher]) > 0:
                loss += weight * shortfall
                gradient[lower] += weight
                gradient[higher] -= weight
        return float(loss), gradient


@registry.misc("spacy_connorm.ListwiseLoss.v1")
def make_listwise_loss(
    lambda_: float = 0.4, mu: float = 0.4, m1: float = 0.0, m2: float = 0.2
) -> ListwiseLoss:
    return ListwiseLoss(lambda_, mu, m1, m2)
