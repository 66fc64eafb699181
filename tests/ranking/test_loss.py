import math

import numpy as np
import pytest

from spacy_connorm.ranking import ListwiseLoss

A, B, AB, NONE = frozenset("a"), frozenset("b"), frozenset("ab"), frozenset()
SCORES = np.array([1.0, 1.5, 0.2, 1.2, 0.0])
CROSS_ENTROPY = math.log(sum(map(math.exp, SCORES))) - 1.0
BATCHED = ListwiseLoss(lambda_=0.4, mu=0.8, m1=0.1, m2=0.2)


def loss(scores, gold, types):
    total, [gradient] = BATCHED([scores], [gold], [types])
    return total, gradient


@pytest.mark.parametrize(
    ("types", "r_p", "r_n"),
    [
        # R_p = (0.1 + 1.5 - 1) + 0. The rival scores 1.2: R_n = 0.4 + 0 + 1.2.
        ([A, A, A, B, B], 0.6, 1.6),
        # No other type: R_p = 0.6 + 0 + 0.3 + 0.
        ([A, A, A, A, A], 0.9, 0.0),
        # A set that only overlaps is another type. The rival scores 1.5: R_n = 0.7.
        ([A, AB, B, B, B], 0.0, 0.7),
        ([NONE, NONE, A, B, B], 0.0, 0.0),
        # The last score is that of "none of these", which is no rival of another type.
        ([A, A, A, A], 0.9, 0.0),
    ],
)
def test_values_worked_out_on_paper(types, r_p, r_n):
    assert loss(SCORES, 0, types)[0] == pytest.approx(CROSS_ENTROPY + 0.4 * r_p + 0.8 * r_n)


@pytest.mark.parametrize("seed", range(10))
def test_the_gradient_is_the_numeric_one(seed):
    rng = np.random.default_rng(seed)
    scores, gold = rng.normal(size=7), int(rng.integers(7))
    types = [[A, B, AB][i] for i in rng.integers(3, size=7)]
    numeric = [
        (loss(scores + step, gold, types)[0] - loss(scores - step, gold, types)[0]) / 2e-6
        for step in np.eye(7) * 1e-6
    ]
    assert loss(scores, gold, types)[1] == pytest.approx(numeric, abs=1e-5)


def test_lists_of_different_lengths_do_not_disturb_each_other():
    lists = [(SCORES, 0, [A, A, A, B, B]), (SCORES[:2], 1, [A, B])]
    total, gradient = BATCHED(*zip(*lists, strict=True))
    assert total == pytest.approx(sum(loss(*own)[0] for own in lists))
    assert gradient[1] == pytest.approx([*loss(*lists[1])[1], 0, 0, 0])
