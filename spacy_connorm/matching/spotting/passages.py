"""Texts as the finder takes them: a few thousand words at a time."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_CHARACTERS_PER_STEP = 20_000
# Where a long text is cut, best first.
_SEAMS = ("\n\n", ".\n", ". ", "\n", ", ", " ")


class Passage(NamedTuple):
    """A text to search, with its markup blanked.

    closed: The offsets of what holds no new mention, such as a heading or an earlier entity.
    long_forms: The abbreviations that its document defines.
    """

    text: str
    closed: Sequence[tuple[int, int]] = ()
    long_forms: Mapping[str, str] = {}


class Part(NamedTuple):
    """A stretch of the text with this number, which starts at the offset `shift`."""

    number: int
    shift: int
    passage: Passage


def in_steps(passages: Sequence[Passage]) -> Iterator[list[Part]]:
    step: list[Part] = []
    size = 0
    for number, passage in enumerate(passages):
        for part in _parts(number, passage):
            if step and size + len(part.passage.text) > _CHARACTERS_PER_STEP:
                yield step
                step, size = [], 0
            step.append(part)
            size += len(part.passage.text)
    if step:
        yield step


def _parts(number: int, passage: Passage) -> Iterator[Part]:
    text, closed, start = passage.text, sorted(passage.closed), 0
    while start < len(text):
        end = start + _CHARACTERS_PER_STEP
        if end < len(text):
            seams = (text.rfind(seam, (start + end) // 2, end) for seam in _SEAMS)
            end = next((at + 1 for at in seams if at >= 0), end)
        near = closed[max(0, bisect_left(closed, (start, 0)) - 1) : bisect_left(closed, (end, 0))]
        own = [(first - start, last - start) for first, last in near]
        yield Part(number, start, Passage(text[start:end], own, passage.long_forms))
        start = end
