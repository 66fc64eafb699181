"""Containers over flat arrays, which can be saved as they are and memory-mapped."""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..storage import State, nest, section


class Arrays:
    """Saves and restores the constructor's arguments, which `parts` lists with their types."""

    parts: dict[str, type]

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
        return type(self), tuple(getattr(self, name) for name in self.parts)


class Ragged(Arrays):
    """Rows of numbers, of any lengths."""

    parts = {"values": np.ndarray, "offsets": np.ndarray}

    def __init__(self, values: np.ndarray, offsets: np.ndarray) -> None:
        self.values = values
        self.offsets = offsets

    @classmethod
    def group(cls, owners: np.ndarray, values: np.ndarray, rows: int) -> Self:
        """Gather each value into its owner's row, keeping their order."""
        offsets = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=rows))])
        return cls(values[np.argsort(owners, kind="stable")], offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def select(self, kept: np.ndarray) -> "Ragged":
        """The same rows with only the values of a mask."""
        return Ragged(self.values[kept], np.append(0, np.cumsum(kept))[self.offsets])

    def owners(self) -> np.ndarray:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))


class Strings(Arrays):
    """A list of strings as one UTF-8 buffer."""

    parts = {"data": np.ndarray, "offsets": np.ndarray}

    def __init__(self, data: np.ndarray, offsets: np.ndarray) -> None:
        self.data = data
        self.offsets = offsets
        self._bytes = data.data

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
        return map(self.__getitem__, range(len(self)))


class StringBuffer:
    """Collects `Strings` without keeping a Python object for each."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._offsets = array("q", [0])

    def append(self, string: str) -> None:
        self._data += string.encode("utf-8", "replace")
        self._offsets.append(len(self._data))

    def finish(self) -> Strings:
        return Strings(np.frombuffer(self._data, np.uint8), np.asarray(self._offsets))


def hash_strings(strings: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(hash_string, strings), np.uint64)


class HashIndex(Arrays):
    """A multimap from 64-bit hashes to rows."""

    parts = {"hashes": np.ndarray, "rows": np.ndarray}

    def __init__(self, hashes: np.ndarray, rows: np.ndarray) -> None:
        self.hashes = hashes
        self.rows = rows

    @classmethod
    def build(cls, hashes: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """Without `rows`, each hash leads to its own position."""
        order = np.argsort(hashes, kind="stable")
        return cls(hashes[order], (order if rows is None else rows[order]).astype(np.int32))

    def find(self, hashes: np.ndarray) -> list[int]:
        return [row for _, row in self.find_each(hashes)]

    def find_each(self, hashes: np.ndarray) -> Iterator[tuple[int, int]]:
        """Each row found, after the position of its hash among those given."""
        starts = self.hashes.searchsorted(hashes, "left")
        ends = self.hashes.searchsorted(hashes, "right")
        for position in np.flatnonzero(starts < ends).tolist():
            for row in self.rows[starts[position] : ends[position]].tolist():
                yield position, row

    def get(self, string: str) -> list[int]:
        return self.find(hash_strings([string]))
