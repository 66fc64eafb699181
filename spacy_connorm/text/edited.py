"""A text that has been tidied, and the way back to the offsets of the written one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

Offsets = tuple[int, int]


class Edit(NamedTuple):
    """What takes the place of the characters from `start` to `end`."""

    start: int
    end: int
    new: str


class Edited(NamedTuple):
    """`origins` has the written start and end of each character, or is None where nothing moved."""

    text: str
    origins: np.ndarray | None = None

    def edited(self, edits: Iterable[Edit]) -> "Edited":
        """The edits are in order, and do not overlap."""
        if not (edits := list(edits)):
            return self
        old = self.origins
        if old is None:
            old = np.arange(len(self.text), dtype=np.int32) + np.array([[0], [1]], np.int32)
        parts, origins, position = [], [], 0
        for start, end, new in edits:
            parts += [self.text[position:start], new]
            replaced = np.array([[old[0, start]], [old[1, end - 1]]])
            origins += [old[:, position:start], replaced.repeat(len(new), axis=1)]
            position = end
        text = "".join([*parts, self.text[position:]])
        return Edited(text, np.hstack([*origins, old[:, position:]]))

    def to_written(self, start: int, end: int) -> Offsets:
        if self.origins is None or not self.text:
            return start, end
        first = self.origins.item(0, min(start, len(self.text) - 1))
        return first, self.origins.item(1, end - 1) if end > start else first

    def from_written(self, start: int, end: int) -> Offsets:
        """Of the characters that come from any of these. What was deleted gives an empty range."""
        if self.origins is None:
            return start, end
        starts, ends = self.origins
        first = ends.searchsorted(np.int32(start), "right")
        return int(first), int(starts.searchsorted(np.int32(end)))
