"""Notes as the finder takes them: a few thousand words at a time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...text import Text
from ...text.edited import Offsets
from ...text.words import Break

_WORDS_PER_STEP = 3_500


class Passage(NamedTuple):
    """A note to search, or a stretch of a long one.

    closed: The offsets of what holds no new mention, such as a heading or an earlier entity.
    number: The note's place among those that are searched together.
    words: Which of the note's words it has.
    """

    note: Text
    closed: Sequence[Offsets]
    number: int
    words: range

    @property
    def text(self) -> str:
        """The whole note, which all offsets refer to."""
        return self.note.plain


def in_steps(
    notes: Sequence[Text], taken: Sequence[Sequence[Offsets]] = ()
) -> Iterator[list[Passage]]:
    """`taken` has the offsets of each note's earlier entities."""
    step: list[Passage] = []
    size = 0
    for number, note in enumerate(notes):
        closed = [*note.titles, *(taken[number] if taken else ())]
        for words in _stretches(note.words.breaks):
            if step and size + len(words) > _WORDS_PER_STEP:
                yield step
                step, size = [], 0
            step.append(Passage(note, closed, number, words))
            size += len(words)
    if step:
        yield step


def _stretches(breaks: np.ndarray) -> Iterator[range]:
    """A long note is cut at the strongest break in the second half of each step."""
    start = 0
    while start < len(breaks):
        end = min(start + _WORDS_PER_STEP, len(breaks))
        if end < len(breaks):
            end -= int(breaks[end : (start + end) // 2 : -1].clip(max=Break.SENTENCE).argmax())
        yield range(start, end)
        start = end
