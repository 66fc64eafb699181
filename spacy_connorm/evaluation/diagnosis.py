"""Why mentions were linked wrongly, and how far a score can be trusted."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .outcome import Outcome

_BINS = 10


class Cause(StrEnum):
    UNKNOWN = "Gold not in the terminology"
    UNLISTED = "Gold not among the candidates"
    OUTRANKED = "Outranked"
    WRONGLY_CUI_LESS = "Wrongly CUI-less"
    WRONGLY_LINKED = "Linked, though CUI-less"


def cause_of(outcome: Outcome) -> Cause | None:
    """The first step at which the right answer was lost."""
    if outcome.is_right:
        return None
    if not outcome.gold_is_known:
        return Cause.UNKNOWN
    if not outcome.gold:
        return Cause.WRONGLY_LINKED
    if not outcome.gold.issubset(outcome.candidates):
        return Cause.UNLISTED
    return Cause.OUTRANKED if outcome.predicted else Cause.WRONGLY_CUI_LESS


class Bin(NamedTuple):
    mentions: int
    score: float
    accuracy: float


def reliability(scores: ArrayLike, rights: ArrayLike) -> list[Bin]:
    """The mean score and accuracy in each of ten bins of equal width that is not empty."""
    scores, rights = np.asarray(scores), np.asarray(rights)
    bins = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    members = (bins == number for number in np.unique(bins))
    return [Bin(int(m.sum()), float(scores[m].mean()), float(rights[m].mean())) for m in members]


class Point(NamedTuple):
    threshold: float
    coverage: float
    precision: float


def precision_by_coverage(outcomes: Sequence[Outcome]) -> list[Point]:
    """What is linked at each score or above, from the highest."""
    links = sorted(((o.score, o.is_right) for o in outcomes if o.predicted), reverse=True)
    points, right = {}, 0
    for count, (score, is_right) in enumerate(links, 1):
        right += is_right
        points[score] = Point(score, count / len(outcomes), right / count)
    return list(points.values())
