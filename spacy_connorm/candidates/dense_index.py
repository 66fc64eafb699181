"""The encoder's vectors of a dictionary's names."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import numpy as np

from ..storage import State, nest, section
from .dictionary import Dictionary
from .encoder import Encoder
from .records import Answer, Name
from .vectors import Vectors


class DenseIndex:
    """Entries are the terminology's names, less plurals and inversions, and then the extra ones."""

    def __init__(
        self,
        dictionary: Dictionary,
        encoder: Encoder,
        name_rows: np.ndarray,
        vectors: Vectors,
        extra: Vectors,
    ) -> None:
        self.dictionary = dictionary
        self.encoder = encoder
        self.name_rows = name_rows
        self.vectors = vectors
        self.extra = extra
        self._extra_entries: dict[Answer, list[int]] = {}
        self._extra_count = -1

    @classmethod
    def build(cls, dictionary: Dictionary, encoder: Encoder, known: Sequence[Vectors] = ()) -> Self:
        bags = dictionary.index.bags
        concepts = dictionary.terminology.name_concepts[bags.rows]
        # Names with the same words stand together in this index, each concept's in their order.
        is_first = np.ones(len(concepts), bool)
        is_first[1:] = (bags.hashes[1:] != bags.hashes[:-1]) | (concepts[1:] != concepts[:-1])
        name_rows = np.sort(bags.rows[is_first])
        texts = [dictionary.terminology.names[row] for row in name_rows.tolist()]
        extra_texts = [name.text for name in dictionary.extra_names]
        vectors = Vectors.of(texts, encoder.vectors, encoder.width, known)
        extra = Vectors.of(extra_texts, encoder.vectors, encoder.width, [*known, vectors])
        return cls(dictionary, encoder, name_rows, vectors, extra)

    def catch_up(self) -> None:
        """Take in the names that the dictionary has gained."""
        names = self.dictionary.extra_names
        if self._extra_count != len(names):
            texts, known = [name.text for name in names], [self.extra, self.vectors]
            self.extra = Vectors.of(texts, self.encoder.vectors, self.encoder.width, known)
            self._extra_entries, self._extra_count = defaultdict(list), len(names)
            for entry, name in enumerate(names, len(self.vectors)):
                self._extra_entries[name.answer].append(entry)

    def name(self, entry: int) -> Name:
        if entry < len(self.vectors):
            return self.dictionary.name(self.name_rows.item(entry))
        return self.dictionary.extra_names[entry - len(self.vectors)]

    def entries_of(self, answer: Answer) -> list[int]:
        own: Sequence[int] = ()
        if len(answer) == 1:
            rows = self.dictionary.terminology.name_rows(answer[0])
            bounds = np.array([rows.start, rows.stop], self.name_rows.dtype)
            own = range(*self.name_rows.searchsorted(bounds).tolist())
        return [*own, *self._extra_entries.get(answer, ())]

    def vectors_of(self, entries: Sequence[int]) -> np.ndarray:
        rows = np.array(entries, int)
        is_own = rows < len(self.vectors)
        found = np.empty((len(rows), self.vectors.values.shape[1]), np.float32)
        found[is_own] = self.vectors[rows[is_own]]
        found[~is_own] = self.extra[rows[~is_own] - len(self.vectors)]
        return found

    def nearest(
        self, queries: np.ndarray, limit: int, concepts: np.ndarray | None = None
    ) -> list[list[int]]:
        """For each vector, the nearest entries of each kind, best first, within these concepts."""
        owners = self.dictionary.terminology.name_concepts
        allowed = None if concepts is None else concepts[owners[self.name_rows]]
        own, own_cosines = self.vectors.nearest(queries, limit, allowed)
        extra, extra_cosines = self.extra.nearest(queries, limit)
        entries = np.hstack([own, extra + len(self.vectors)])
        # Rounded, because the last digits depend on what else was in the batch.
        order = np.lexsort((entries, -np.hstack([own_cosines, extra_cosines]).round(4)))
        return np.take_along_axis(entries, order, 1).tolist()

    def state(self) -> State:
        own, extra = nest("vectors", self.vectors.state()), nest("extra", self.extra.state())
        return {"name_rows": self.name_rows, **own, **extra}

    @classmethod
    def restore(cls, state: State, dictionary: Dictionary, encoder: Encoder) -> Self:
        own, extra = (Vectors.restore(section(part, state)) for part in ("vectors", "extra"))
        return cls(dictionary, encoder, state["name_rows"], own, extra)
