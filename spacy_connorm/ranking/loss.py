"""The list-wise loss with the semantic type regularizer (Xu, Zhang & Bethard 2020, 3.3 and 3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from spacy import registry

from ..errors import ConnormError
from ..models.autograd import loss_and_gradient

# The score of padding.
_NEVER = -1e9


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
        self,
        scores: Sequence[np.ndarray],
        golds: Sequence[int],
        types: Sequence[Sequence[frozenset]],
    ) -> tuple[float, np.ndarray]:
        """The summed loss of some lists, and its gradient with a row for each.

        Types match as whole sets. A last score that has none is that of "none of these".
        """
        padded = np.full((len(scores), max(map(len, scores))), _NEVER)
        same, others = np.zeros((2, *padded.shape), bool)
        for row, (own, gold, kinds) in enumerate(zip(scores, golds, types, strict=True)):
            padded[row, : len(own)] = own
            if gold < len(kinds) and kinds[gold]:
                same[row, : len(kinds)] = [kind == kinds[gold] for kind in kinds]
                others[row, : len(kinds)] = ~same[row, : len(kinds)]
        is_gold = torch.from_numpy(np.arange(padded.shape[1]) == np.array(golds)[:, None])
        is_same, is_other = torch.from_numpy(same), torch.from_numpy(others)

        def loss(x: Any) -> Any:
            rivals = x.masked_fill(~is_other, 2 * _NEVER).amax(1, keepdim=True)
            r_p = (self.m1 + x - x[is_gold][:, None]).relu()[is_same & ~is_gold].sum()
            r_n = (self.m2 + rivals - x).relu()[is_same].sum()
            return -x.log_softmax(1)[is_gold].sum() + self.lambda_ * r_p + self.mu * r_n

        return loss_and_gradient(loss, padded)


@registry.misc("spacy_connorm.ListwiseLoss.v1")
def make_listwise_loss(
    lambda_: float = 0.4, mu: float = 0.4, m1: float = 0.0, m2: float = 0.2
) -> ListwiseLoss:
    """The ranker's loss, by default with the paper's usual settings."""
    return ListwiseLoss(lambda_, mu, m1, m2)
