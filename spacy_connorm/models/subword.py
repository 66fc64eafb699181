"""Vectors of words and of their character n-grams. Running them takes only NumPy."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from ..errors import ConnormError
from ..util.arrays import Arrays, Ragged, Strings, hash_strings, numbered
from ..util.segments import locate, ranges

SHIPPED = Path(__file__).with_name("subword.safetensors")
_NGRAM_SIZES = (3, 4, 5)
_LONGEST_WORD = 60
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_WORDS_PER_STEP = 512
_CACHED_WORDS = 25_000


class SubwordVectors(Arrays):
    """A word's vector is the mean of its hashed n-grams' rows, plus its own row if it has one.

    hashes: Of the words that have a row, sorted. The n-grams' rows come after theirs.
    values, scales: The rows, at a byte a number.
    """

    hashes: np.ndarray
    values: np.ndarray
    scales: np.ndarray

    def __post_init__(self) -> None:
        # As bytes, which join into an array several times as fast as rows do.
        self._recent: dict[str, bytes] = {}

    @classmethod
    def of(cls, hashes: np.ndarray, rows: np.ndarray) -> Self:
        return cls(hashes, *quantized(rows))

    @classmethod
    def read(cls, path: Path) -> "SubwordVectors":
        """All pipelines of a process share the shipped vectors."""
        return _shipped() if path == SHIPPED else cls._read(path)

    @classmethod
    def _read(cls, path: Path) -> Self:
        try:
            return cls.restore(safetensors.numpy.load_file(path))
        except (OSError, KeyError, safetensors.SafetensorError):
            raise ConnormError(f"{path} is missing, or holds no subword vectors.") from None

    def write(self, path: Path) -> None:
        path.write_bytes(safetensors.numpy.save(self.state()))

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def rows(self) -> np.ndarray:
        return self.values * self.scales[:, None]

    def ngram_rows(self, words: Sequence[str]) -> Ragged:
        edged = Strings.of(f"<{word[:_LONGEST_WORD]}>" for word in words)
        data, lengths = edged.data.astype(np.uint64), np.diff(edged.offsets)
        owners, rows, hashed = [], [], data
        for size in range(2, max(_NGRAM_SIZES) + 1):
            hashed = (hashed[:-1] * _MIXER) + data[size - 1 :]
            if size in _NGRAM_SIZES:
                counts = np.maximum(0, lengths - size + 1)
                rows.append(hashed[ranges(edged.offsets[:-1], counts)] * _MIXER >> np.uint64(32))
                owners.append(np.arange(len(words)).repeat(counts))
        buckets = np.concatenate(rows).astype(int) % (len(self.values) - len(self.hashes))
        return Ragged.group(np.concatenate(owners), buckets + len(self.hashes), len(words))

    def own_rows(self, words: Sequence[str]) -> np.ndarray:
        """-1 for a word that has none."""
        return locate(self.hashes, hash_strings(words))

    def of_words(self, words: Sequence[str]) -> np.ndarray:
        vectors = np.zeros((len(words), self.width), np.float32)
        for start in range(0, len(words), _WORDS_PER_STEP):
            some = words[start : start + _WORDS_PER_STEP]
            ngrams, own = self.ngram_rows(some), self.own_rows(some)
            sums = row_sums(self.values, ngrams, self.scales)
            sums /= np.diff(ngrams.offsets)[:, None]
            sums += self.values[own] * (self.scales[own] * (own >= 0))[:, None]
            vectors[start : start + len(some)] = sums
        return vectors

    def recalled(self, words: Sequence[str]) -> np.ndarray:
        """As `of_words`, with one cache for the reader, the finder, the search and the ranker."""
        if len(self._recent) > _CACHED_WORDS:
            self._recent = {}
        known = self._recent
        if new := [word for word in dict.fromkeys(words) if word not in known]:
            known.update(zip(new, map(np.ndarray.tobytes, self.of_words(new)), strict=True))
        data = bytearray().join(map(known.__getitem__, words))
        return np.frombuffer(data, np.float32).reshape(-1, self.width)

    def of_texts(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """The unit vector of the sum of each text's words."""
        words, spelled = numbered(texts)
        return unit_length(row_sums(self.of_words(words), spelled))


@cache
def _shipped() -> SubwordVectors:
    return SubwordVectors._read(SHIPPED)


def quantized(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows at a byte a number, and the scale of each."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-9).astype(np.float32) / 127
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """The rows scaled to length 1. A row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def row_sums(vectors: np.ndarray, rows: Ragged, scales: np.ndarray | None = None) -> np.ndarray:
    """Each row's sum of the vectors that it lists.

    It adds the rows' first vectors, then their second ones, and so on. `reduceat` is far slower.
    """
    lengths = np.diff(rows.offsets)
    order = np.argsort(-lengths, kind="stable")
    starts, sums = rows.offsets[order], np.zeros((len(rows), vectors.shape[1]), np.float32)
    for place in range(lengths.max(initial=0)):
        listed = rows.values[starts[: np.count_nonzero(lengths > place)] + place]
        added = vectors.take(listed, axis=0).astype(np.float32, copy=False)
        if scales is not None:
            added *= scales.take(listed)[:, None]
        sums[: len(listed)] += added
    return sums[np.argsort(order)]
