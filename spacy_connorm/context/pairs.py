"""Each mention with the attributes near it, and what lies between the two."""

from typing import NamedTuple

import numpy as np

from ..util.segments import ranges

ATTRIBUTES = ("dose", "route", "frequency", "value", "unit", "side")
# In tokens.
_REACH = 40
_DISTANCES = (0, 1, 2, 3, 5, 8, 12, 20)
_COUNTS = 4
FEATURE_COUNT = len(ATTRIBUTES) + len(_DISTANCES) + 3 * _COUNTS + 5


class Pairs(NamedTuple):
    """The numbers of each pair's mention and attribute, and its features."""

    mentions: np.ndarray
    attributes: np.ndarray
    features: np.ndarray


def near_pairs(
    mentions: np.ndarray, others: np.ndarray, attributes: np.ndarray, sentences: np.ndarray
) -> Pairs:
    """All are rows of a first token and an end, and an attribute's row also has its key.

    others: All the note's mentions, in order. `attributes` are in order too.
    sentences: The number of each token's sentence.
    """
    firsts = attributes[:, 0].searchsorted(mentions[:, 0] - _REACH)
    counts = attributes[:, 0].searchsorted(mentions[:, 1] + _REACH) - firsts
    rows, columns = np.arange(len(mentions)).repeat(counts), ranges(firsts, counts)
    (start, end), (first, last, keys) = mentions[rows].T, attributes[columns].T
    follows, is_inside = first >= end, (first < end) & (last > start)
    gap = np.where(follows, end, last), np.where(follows, first, start)

    # In "A, B and C were 1, 2 and 3", B has as many mentions before it as 2 has values.
    run_starts = sentences.searchsorted(sentences[start])
    alike = np.zeros(len(rows), int)
    for key in np.unique(keys):
        own, at = attributes[attributes[:, 2] == key], keys == key
        alike[at] = _count_between(own, gap[0][at], gap[1][at])
        earlier = np.append(0, own[:, 1])[own[:, 1].searchsorted(start[at], "right")]
        run_starts[at] = np.maximum(run_starts[at], earlier)
    place_in_run = _count_between(others, run_starts, start)

    counted = (_count_between(others, *gap), alike, place_in_run)
    features = [
        np.eye(len(ATTRIBUTES))[keys],
        (gap[1] - gap[0])[:, None] > _DISTANCES,
        *(np.eye(_COUNTS)[count.clip(max=_COUNTS - 1)] for count in counted),
        follows,
        is_inside,
        follows & (alike == place_in_run),
        sentences[start] == sentences[first],
        abs(sentences[start] - sentences[first]) == 1,
    ]
    return Pairs(rows, columns, np.column_stack(features).astype(np.float32))


def _count_between(spans: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return (spans[:, 1].searchsorted(ends, "right") - spans[:, 0].searchsorted(starts)).clip(0)
