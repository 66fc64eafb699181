"""The list-wise loss with the semantic type regularizer (Xu, Zhang & Bethard 2020, 3.3 and 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy import registry

from ..errors import ConnormError
from ..models.autograd import loss_and_gradient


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
        same = [row for row, own in enumerate(types) if own and own == types[gold]]
        others = [row for row in range(len(types)) if row not in same]

        def loss(x: Any) -> Any:
            r_p = (self.m1 + x[[row for row in same if row != gold]] - x[gold]).relu().sum()
            r_n = (self.m2 + x[others].max() - x[same]).relu().sum() if others else 0
            return -x.log_softmax(0)[gold] + self.lambda_ * r_p + self.mu * r_n

        return loss_and_gradient(loss, scores.astype(float))


@registry.misc("spacy_connorm.ListwiseLoss.v1")
def make_listwise_loss(
    lambda_: float = 0.4, mu: float = 0.4, m1: float = 0.0, m2: float = 0.2
) -> ListwiseLoss:
    """The ranker's loss, by default with the paper's usual settings."""
    return ListwiseLoss(lambda_, mu, m1, m2)
