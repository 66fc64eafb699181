"""A note as the reader's network takes it: words, numbers, marks and line breaks."""

import re
import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from ..lang import ENGLISH
from ..models.reader import EMBEDDINGS
from ..models.subword import SHIPPED, SubwordVectors
from ..text import Text
from ..util.arrays import numbered

WORD, ENDING, SHAPE, SECTION = range(len(EMBEDDINGS))
# The bit of a shape that says that the token is in capitals, and its neighbours are not.
CAPITALS = 1
_SPACED, _OPENING, _TITLE, _WRITTEN = 2, 4, 8, 16
# A line break after a full stop adds nothing, so a note reads alike on one line.
_TOKEN = re.compile(r"([^\W\d_]+|\d+(?:\.\d+)?|\S|(?<![.\s])[ \t]*\n\s*)")
_DIGITS = str.maketrans("012345678", "999999999")
_ENDING = 3


class Tokens(NamedTuple):
    """Each token's offsets, its word among the distinct `words`, and its row in each embedding.

    sentences: The number of each token's sentence.
    """

    starts: np.ndarray
    ends: np.ndarray
    words: list[str]
    spelled: np.ndarray
    rows: np.ndarray
    sentences: np.ndarray

    @classmethod
    def of(cls, text: Text) -> Self:
        parts = _TOKEN.split(text.plain)
        edges = np.fromiter(accumulate(map(len, parts)), np.int32, len(parts))
        starts, ends = edges[:-1:2], edges[1::2]
        written, spelled = numbered([parts[1::2]])
        words = [word.strip().lower().translate(_DIGITS) or "\n" for word in written]
        rows = np.array([_rows(*pair) for pair in zip(written, words, strict=True)], np.int32)
        rows = rows.reshape(-1, len(EMBEDDINGS))[spelled.values]
        sentences = np.searchsorted([own.start for own in text.sentences], starts, "right")
        _describe_shapes(rows[:, SHAPE], starts, ends, sentences)
        for section in text.sections:
            first, body, last = starts.searchsorted(section[2:])
            rows[first:last, SECTION] = _hashed(section.kind + section.flag, SECTION)
            rows[first:body, SHAPE] |= _TITLE
        return cls(starts, ends, words, spelled.values, rows, sentences)

    def between(self, extents: Sequence[Sequence[int]]) -> np.ndarray:
        """For each pair of offsets, its first token and the one after its last."""
        starts, ends = np.array(extents, np.int32).reshape(-1, 2).T
        firsts = self.ends.searchsorted(starts, "right").clip(max=len(self.ends) - 1)
        return np.column_stack([firsts, np.maximum(self.starts.searchsorted(ends), firsts + 1)])


def _rows(written: str, word: str) -> tuple[int, int, int, int]:
    shape = _WRITTEN | CAPITALS * (written.isupper() and len(written) > 1)
    return _hashed(word, WORD), _hashed(word[-_ENDING:], ENDING), shape, 0


def _hashed(text: str, embedding: int) -> int:
    """Row 0 is for what is not there, or is hidden in training."""
    return 1 + zlib.crc32(text.encode("utf-8", "replace")) % (EMBEDDINGS[embedding][0] - 1)


def _describe_shapes(
    shapes: np.ndarray, starts: np.ndarray, ends: np.ndarray, sentences: np.ndarray
) -> None:
    if 5 * (shapes & CAPITALS).sum() > 2 * len(shapes) > 10:
        shapes &= ~CAPITALS
    shapes[1:] |= _SPACED * (starts[1:] > ends[:-1]).astype(np.int32)
    shapes[np.diff(sentences, prepend=-1) > 0] |= _SPACED | _OPENING


def word_vectors(words: Sequence[str]) -> np.ndarray:
    """The shipped subword vectors, each of a length that grows slowly with how much it tells."""
    vectors = np.zeros((len(words), vector_width()), np.float32)
    rows = [row for row, word in enumerate(words) if word[0].isalpha()]
    found = SubwordVectors.read(SHIPPED).recalled([ENGLISH.stem(words[row]) for row in rows])
    lengths = np.linalg.norm(found, axis=1, keepdims=True).clip(1e-6)
    vectors[rows] = found / lengths * (4 + 2 * np.log1p(lengths))
    return vectors


def vector_width() -> int:
    return SubwordVectors.read(SHIPPED).width
