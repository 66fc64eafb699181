"""Containers over flat arrays, which can be saved as they are and memory-mapped."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from .segments import offsets_of, ranges
from .storage import State, for_workers, nest, section

_STRINGS_PER_STEP = 4096
_ROWS_PER_CHUNK = 200_000


@dataclass_transform()
class Arrays:
    """A dataclass whose fields are saved under their names. A field may be `Arrays` in turn."""

    parts: ClassVar[dict[str, type]]

    def __init_subclass__(cls) -> None:
        kinds: dict[str, Any] = cls.__annotations__
        cls.parts = {name: getattr(kind, "__origin__", kind) for name, kind in kinds.items()}
        dataclass(cls, eq=False, repr=False)

    def state(self) -> State:
        state: State = {}
        for name in self.parts:
            part = getattr(self, name)
            state |= nest(name, part.state()) if isinstance(part, Arrays) else {name: part}
        return state

    @classmethod
    def restore(cls, state: State) -> Self:
        parts: dict[str, Any] = {
            name: kind.restore(section(name, state)) if issubclass(kind, Arrays) else state[name]
            for name, kind in cls.parts.items()
        }
        return cls(**parts)

    def __reduce__(self) -> tuple:
        return type(self), tuple(for_workers(getattr(self, name)) for name in self.parts)


class Ragged(Arrays):
    """Rows of numbers, of any lengths."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def group(cls, owners: np.ndarray, values: np.ndarray, rows: int) -> Self:
        """Gather each value into its owner's row, keeping their order."""
        offsets = narrow(offsets_of(np.bincount(owners, minlength=rows)))
        return cls(values[np.argsort(owners, kind="stable")], offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.offsets[1:].take(rows) - self.offsets.take(rows)

    def take(self, rows: np.ndarray, lengths: np.ndarray | None = None) -> "Ragged":
        """These rows, or that many of their first values."""
        lengths = self.lengths(rows) if lengths is None else lengths
        return Ragged(
            self.values.take(ranges(self.offsets.take(rows), lengths)), offsets_of(lengths)
        )

    def merged(self, other: "Ragged", is_own: np.ndarray) -> "Ragged":
        """The rows of both, taken in the turns of a mask."""
        offsets = np.append(self.offsets, other.offsets[1:] + len(self.values))
        rows = np.where(is_own, is_own.cumsum(), (~is_own).cumsum() + len(self)) - 1
        return Ragged(np.append(self.values, other.values), offsets).take(rows)

    def select(self, kept: np.ndarray) -> "Ragged":
        """The same rows with only the values of a mask."""
        return Ragged(self.values[kept], offsets_of(kept)[self.offsets])

    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.arange(len(self), dtype=np.int32).repeat(self.offsets[1:] - self.offsets[:-1])

    def sums(self, numbers: np.ndarray) -> np.ndarray:
        """For each row, the sum of the numbers that stand where its values do."""
        sums = np.add.reduceat(np.append(numbers, numbers.dtype.type(0)), self.offsets[:-1])
        sums[self.offsets[1:] == self.offsets[:-1]] = 0
        return sums

    def chunks(self) -> Iterator[tuple[int, "Ragged"]]:
        """Runs of rows with their first row, so that work on them takes little memory."""
        for start in range(0, max(1, len(self)), _ROWS_PER_CHUNK):
            offsets = self.offsets[start : start + _ROWS_PER_CHUNK + 1]
            yield start, Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])


def numbered(texts: Sequence[Sequence[str]]) -> tuple[list[str], Ragged]:
    """The distinct words, and each text as positions among them."""
    words = list(dict.fromkeys(chain.from_iterable(texts)))
    places = dict(zip(words, range(len(words)), strict=True))
    positions = np.fromiter(map(places.__getitem__, chain.from_iterable(texts)), int)
    return words, Ragged(positions, offsets_of(np.fromiter(map(len, texts), int)))


def narrow(offsets: np.ndarray) -> np.ndarray:
    """Offsets at half the size, where they fit."""
    return offsets.astype(np.int32) if offsets[-1] < 2**31 else offsets


class Strings(Arrays):
    """A list of strings as one UTF-8 buffer."""

    data: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        self._bytes = self.data.data

    @staticmethod
    def of(strings: Iterable[str]) -> "Strings":
        buffer = StringBuffer()
        for string in strings:
            buffer.append(string)
        return buffer.finish()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._bytes[self.offsets.item(row) : self.offsets.item(row + 1)], "utf-8")

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _STRINGS_PER_STEP):
            yield from self.take(np.arange(start, min(start + _STRINGS_PER_STEP, len(self))))

    def take(self, rows: np.ndarray) -> list[str]:
        """Decoded in one piece, which is why no string may hold a NUL."""
        if not len(rows) or not len(self.data):
            return [""] * len(rows)
        starts = self.offsets[rows]
        sizes = self.offsets[1:][rows] - starts + 1
        joined = self.data.take(ranges(starts, sizes), mode="clip")
        joined[sizes.cumsum() - 1] = 0
        return str(joined[:-1].data, "utf-8").split("\0")


class StringBuffer:
    """Collects `Strings` without keeping a Python object for each."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._offsets = array("q", [0])

    def append(self, string: str) -> None:
        self._data += string.encode("utf-8", "replace")
        self._offsets.append(len(self._data))

    def finish(self) -> Strings:
        return Strings(np.frombuffer(self._data, np.uint8), narrow(np.asarray(self._offsets)))


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(hash_string, strings), np.uint64)


class HashIndex(Arrays):
    """A multimap from hashes to rows. 32 bits will do where the caller checks what is found."""

    hashes: np.ndarray
    rows: np.ndarray

    def __post_init__(self) -> None:
        self._hashes = self.hashes.data

    @classmethod
    def build(cls, hashes: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """Without `rows`, each hash leads to its own position."""
        order = np.argsort(hashes, kind="stable")
        return cls(hashes[order], (order if rows is None else rows[order]).astype(np.int32))

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row found, and before it the position of its hash among those given."""
        starts = self.hashes.searchsorted(hashes)
        if not len(self.hashes):
            return starts[:0], self.rows
        positions = np.flatnonzero(self.hashes.take(starts, mode="clip") == hashes)
        starts = starts[positions]
        counts = self.hashes.searchsorted(hashes[positions], "right") - starts
        return positions.repeat(counts), self.rows[ranges(starts, counts)]

    def get(self, hashed: int) -> list[int]:
        """For one hash, this takes a tenth of the time of `find`."""
        hashes, rows = self._hashes, []
        position = bisect_left(hashes, hashed)
        while position < len(hashes) and hashes[position] == hashed:
            rows.append(self.rows.item(position))
            position += 1
        return rows
