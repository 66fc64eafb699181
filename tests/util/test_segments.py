import numpy as np
import pytest

from spacy_connorm.util.segments import best_of_each, ranges


def test_a_score_out_of_range_stays_in_its_own_list():
    owners, scores = np.array([0, 0, 1, 1, 2]), np.array([-3.0, 0.2, 0.5, 1.7, 0.1])
    assert best_of_each(owners, scores, 1).tolist() == [1, 3, 4]


@pytest.mark.parametrize("count", [0, 1, 30, 1200, 5000])
@pytest.mark.parametrize("longest", [0, 3])
def test_ranges_follow_each_other(count, longest):
    chance = np.random.default_rng(0)
    starts, lengths = chance.integers(0, 99, count), chance.integers(0, longest + 1, count)
    pairs = zip(starts, lengths, strict=True)
    assert ranges(starts, lengths).tolist() == [s + at for s, size in pairs for at in range(size)]
