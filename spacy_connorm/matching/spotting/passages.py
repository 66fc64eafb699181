"""Notes as the finder takes them: a few thousand words at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...text import Text
from ...text.edited import Offsets
from ...text.words import Break

_WORDS_PER_STEP = 3_500


class Passage(NamedTuple):
    """The words of a note that are searched, or a part of them.

    closed: The offsets of what holds no new mention, such as a heading or an earlier entity.
    number: The note's place among those that are searched together.
    words: The numbers of those words. No name reaches across a gap in them.
    """

    note: Text
    closed: Sequence[Offsets]
    number: int
    words: np.ndarray

    @property
    def text(self) -> str:
        """The whole note, which all offsets refer to."""
        return self.note.plain


def in_steps(
    notes: Sequence[Text],
    taken: Sequence[Sequence[Offsets]] = (),
    searched: Sequence[np.ndarray] = (),
) -> Iterator[list[Passage]]:
    """`taken` has the offsets of each note's earlier entities, and `searched` masks its words."""
    step: list[Passage] = []
    size = 0
    for number, note in enumerate(notes):
        closed, breaks = [*note.titles, *(taken[number] if taken else ())], note.words.breaks
        kept = np.flatnonzero(searched[number]) if searched else np.arange(len(breaks))
        for words in (kept[stretch] for stretch in _stretches(breaks[kept])):
            if step and size + len(words) > _WORDS_PER_STEP:
                yield step
                step, size = [], 0
            step.append(Passage(note, closed, number, words))
            size += len(words)
    if step:
        yield step


def _stretches(breaks: np.ndarray) -> Iterator[slice]:
    """A long note is cut at the strongest break in the second half of each step."""
    start = 0
    while start < len(breaks):
        end = min(start + _WORDS_PER_STEP, len(breaks))
        if end < len(breaks):
            end -= int(breaks[end : (start + end) // 2 : -1].clip(max=Break.SENTENCE).argmax())
        yield slice(start, end)
        start = end
