"""The encoder's vectors of a dictionary's names."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from ...models.encoder import NameEncoder
from ...util.arrays import Ragged, Strings
from ...util.segments import is_first, locate
from ...util.storage import State, nest, section
from ..dictionary import Dictionary
from .faiss import ApproximateIndex
from .vectors import Vectors


class DenseIndex:
    """Holds the terminology's names, less plurals and inversions, and all the extra ones."""

    def __init__(
        self,
        dictionary: Dictionary,
        encoder: NameEncoder,
        name_rows: np.ndarray,
        vectors: Vectors,
        extra: Vectors,
        approximate: ApproximateIndex,
    ) -> None:
        self.dictionary = dictionary
        self.encoder = encoder
        self.name_rows = name_rows
        self.vectors = vectors
        self.extra = extra
        self.approximate = approximate
        self._extra_count = -1

    @classmethod
    def build(
        cls, dictionary: Dictionary, encoder: NameEncoder, known: Sequence[Vectors] = ()
    ) -> Self:
        name_rows = _distinct_name_rows(dictionary)
        extra_texts = [name.text for name in dictionary.extra_names]
        names = compress(dictionary.terminology.names, np.bincount(name_rows))
        vectors = Vectors.of(Strings.of(names), encoder.vectors, encoder.width, known)
        extra = Vectors.of(extra_texts, encoder.vectors, encoder.width, [*known, vectors])
        return cls(dictionary, encoder, name_rows, vectors, extra, ApproximateIndex.build(vectors))

    def catch_up(self) -> None:
        """Take in the names that the dictionary has gained."""
        names = self.dictionary.extra_names
        if self._extra_count != len(names):
            texts = [name.text for name in names]
            self.extra = Vectors.of(texts, self.encoder.vectors, self.encoder.width, [self.extra])
            self._extra_count = len(names)

    @cached_property
    def synonyms(self) -> np.ndarray:
        """The entries whose concept has another."""
        concepts = self.dictionary.terminology.name_concepts[self.name_rows]
        return self.name_rows[np.bincount(concepts)[concepts] > 1]

    def among(self, entries: Ragged) -> Ragged:
        """Those of the entries that have a vector."""
        is_extra = entries.values >= self.dictionary.combined.size
        return entries.select(is_extra | (self._rows(entries.values) >= 0))

    def vectors_of(self, entries: np.ndarray) -> np.ndarray:
        places = entries - self.dictionary.combined.size
        found = self.vectors[self._rows(entries)]
        found[places >= 0] = self.extra[places[places >= 0]]
        return found

    def _rows(self, entries: np.ndarray) -> np.ndarray:
        return locate(self.name_rows, entries.astype(self.name_rows.dtype))

    def nearest(
        self, queries: np.ndarray, limit: int, concepts: np.ndarray | None = None
    ) -> np.ndarray:
        """For each vector, the nearest entries of each kind, best first, within these concepts."""
        owners = self.dictionary.terminology.name_concepts
        allowed = None if concepts is None else concepts[owners[self.name_rows]]
        own, own_cosines = self.approximate.nearest(self.vectors, queries, limit, allowed)
        extra, extra_cosines = self.extra.nearest(queries, limit)
        entries = np.hstack([self.name_rows[own], extra + self.dictionary.combined.size])
        # Rounded, because the last digits depend on what else was in the batch.
        order = np.lexsort((entries, -np.hstack([own_cosines, extra_cosines]).round(4)))
        return np.take_along_axis(entries, order, 1)

    def state(self) -> State:
        own, extra = nest("vectors", self.vectors.state()), nest("extra", self.extra.state())
        return {"name_rows": self.name_rows, "approximate": self.approximate.data, **own, **extra}

    @classmethod
    def restore(cls, state: State, dictionary: Dictionary, encoder: NameEncoder) -> Self:
        own, extra = (Vectors.restore(section(part, state)) for part in ("vectors", "extra"))
        approximate = ApproximateIndex(state["approximate"])
        return cls(dictionary, encoder, state["name_rows"], own, extra, approximate)


def _distinct_name_rows(dictionary: Dictionary) -> np.ndarray:
    """Of a concept's names with the same words, the first."""
    bags = dictionary.index.bags
    concepts = dictionary.terminology.name_concepts[bags.rows]
    # Names with the same words stand together in this index, each concept's in their order.
    return np.sort(bags.rows[is_first(bags.hashes) | is_first(concepts)])
