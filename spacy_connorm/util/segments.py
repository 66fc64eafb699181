"""Array operations on many short lists at once. A list is a run of equal, ascending owners."""

from collections.abc import Iterable, Sized

import numpy as np

_FEW_RANGES = 1000


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.astype(int, copy=False).cumsum(out=offsets[1:])
    return offsets


def owners_of(lists: Iterable[Sized]) -> np.ndarray:
    """For each item of the lists, the position of its list."""
    lengths = np.fromiter(map(len, lists), int)
    return np.arange(len(lengths)).repeat(lengths)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges, one after another."""
    if len(lengths) > _FEW_RANGES and not lengths.all():
        starts, lengths = starts[lengths > 0], lengths[lengths > 0]
    ends = lengths.cumsum(dtype=int)
    if len(lengths) <= _FEW_RANGES:
        shifts = (starts - ends + lengths).repeat(lengths)
        return shifts + np.arange(len(shifts))
    # Steps of one with a jump at each start, summed up. On many, `np.repeat` takes far longer.
    steps = np.ones(ends[-1], int)
    steps[0], steps[ends[:-1]] = starts[0], starts[1:] - starts[:-1] - lengths[:-1] + 1
    return steps.cumsum(out=steps)


def slices(owners: np.ndarray, count: int) -> list[slice]:
    """Where each of `count` lists stands."""
    bounds = offsets_of(np.bincount(owners, minlength=count)).tolist()
    return list(map(slice, bounds, bounds[1:]))


def is_first(values: np.ndarray) -> np.ndarray:
    """Whether each value starts a run of equal ones."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def ranks(owners: np.ndarray) -> np.ndarray:
    """Each item's position in its list."""
    positions = np.arange(len(owners))
    return positions - np.maximum.accumulate(positions * is_first(owners))


def pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two numbers from 0 to 2**31 as one that sorts like them."""
    return first.astype(np.int64) << 32 | second


def unpair(paired: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return paired >> 32, paired & 0xFFFFFFFF


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, which is several times slower. The values are sorted in place."""
    values.sort()
    return values[is_first(values)]


def renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse. Where the numbers lie close, it needs no sorting."""
    if numbers.max(initial=0) > 20 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    is_there = np.bincount(numbers) > 0
    return np.flatnonzero(is_there), (is_there.cumsum() - 1)[numbers]


def first_of_each(values: np.ndarray) -> np.ndarray:
    """Whether no equal value stands anywhere before."""
    order = np.argsort(values, kind="stable")
    found = np.empty(len(values), bool)
    found[order] = is_first(values[order])
    return found


def locate(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each value stands in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    positions = ordered.searchsorted(values)
    return np.where(ordered.take(positions, mode="clip") == values, positions, -1)


def best_of_each(owners: np.ndarray, scores: np.ndarray, limit: int) -> np.ndarray:
    """The positions of each list's highest scores, from 0 to 1, best first. Earlier ones win ties.

    A score outside that range counts as its end. It takes up to 2**18 lists, with 2**28 items.
    """
    shortfalls = np.rint((1 - scores.clip(0, 1)) * 100_000).astype(np.int64)
    keys = owners.astype(np.int64) << 17 | shortfalls
    keys <<= 28
    keys |= np.arange(len(keys))
    keys.sort()
    return keys[ranks(keys >> 45) < limit] & (2**28 - 1)


def highest(owners: np.ndarray, values: np.ndarray, count: int, lowest: float = 0.0) -> np.ndarray:
    """Each of `count` owners' highest value. Here the owners may come in any order."""
    found = np.full(count, lowest)
    np.maximum.at(found, owners, values.astype(float, copy=False))
    return found
