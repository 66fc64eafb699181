from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from inspect import getfile
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from spacy import registry

from ....index.building import index_key
from ....index.dense.index import DenseIndex
from ....index.dense.subword import SubwordEncoder
from ....index.dictionary import Dictionary
from ....index.view import visible
from ....models.encoder import Encoder, NameEncoder
from ....models.subword import SHIPPED
from ....util.cache import cached_state, code_of, fingerprint
from ....util.segments import owners_of, ranks
from ....util.storage import State, nest, section
from ..query import Query
from ..records import Matches

_NEAREST_NAMES = 40
E = TypeVar("E", bound=NameEncoder)


class VectorSearch(Generic[E]):
    """The names whose vectors are nearest to the mention's. Without an encoder it finds nothing."""

    name: str

    def __init__(self) -> None:
        self.encoder: E | None = None
        self._index: DenseIndex | None = None
        self._revision = 0

    def __call__(self, queries: Sequence[Query]) -> Matches:
        if self.encoder is None:
            return Matches.of([])
        index = self.index(queries[0].dictionary)
        vectors = self.encoder.encode([query.mention.text for query in queries])
        by_types, nearest = defaultdict(list), dict[int, np.ndarray]()
        for row, query in enumerate(queries):
            by_types[query.types].append(row)
        for rows in by_types.values():
            batch = np.stack([vectors[queries[row].mention.text] for row in rows])
            found = index.nearest(batch, _NEAREST_NAMES, queries[rows[0]].concepts)
            nearest.update(zip(rows, found, strict=True))
        lists = [nearest[row] for row in range(len(queries))]
        matches = Matches.suggested(owners_of(lists), np.concatenate(lists))
        matches = matches.select(visible(queries, matches.queries, matches.entries))
        return matches.select(ranks(matches.queries) < _NEAREST_NAMES)

    def index(self, dictionary: Dictionary, refresh: bool = True) -> DenseIndex:
        """Built on first use. With `refresh`, built again if the encoder has been trained since."""
        assert self.encoder is not None
        index = self._index
        if index is None or (refresh and self._revision != self.encoder.revision):
            index, self._revision = self._build(dictionary, self.encoder), self.encoder.revision
        elif index.dictionary.index is dictionary.index and index.dictionary is not dictionary:
            index = DenseIndex.restore(index.state(), dictionary, self.encoder)
        elif index.dictionary is not dictionary:
            index = DenseIndex.build(dictionary, self.encoder, [index.vectors, index.extra])
        self._index = index
        index.catch_up()
        return index

    def _build(self, dictionary: Dictionary, encoder: E) -> DenseIndex:
        return DenseIndex.build(dictionary, encoder)

    def state(self, dictionary: Dictionary) -> State:
        return self.index(dictionary).state() if self.encoder else {}

    def restore(self, state: State, dictionary: Dictionary) -> None:
        if self.encoder:
            self._index = DenseIndex.restore(state, dictionary, self.encoder)
            self._revision = self.encoder.revision


@registry.misc("spacy_connorm.Dense.v1")
class Dense(VectorSearch[Encoder]):
    """Searches with the transformer encoder, which takes minutes to read all names."""

    name = "dense"
    is_costly = True


@registry.misc("spacy_connorm.Subword.v1")
class Subword(VectorSearch[SubwordEncoder]):
    """Searches with the subword encoder, which is saved with it.

    path (str): A file of subword vectors, in place of those in the package.
    """

    name = "subword"
    # The finder has already compared their words by these vectors.
    skips_found = True

    def __init__(self, path: str | None = None) -> None:
        super().__init__()
        self.encoder = SubwordEncoder(Path(path) if path else SHIPPED)

    def index(self, dictionary: Dictionary, refresh: bool = True) -> DenseIndex:
        assert self.encoder is not None
        self.encoder.rules = dictionary.rules
        return super().index(dictionary, refresh)

    def _build(self, dictionary: Dictionary, encoder: SubwordEncoder) -> DenseIndex:
        """The vectors of a built-in terminology are cached, and never those of a user's names."""
        built_in = index_key(dictionary.terminology, dictionary.rules)
        if built_in is None or encoder.revision or dictionary.extra_names:
            return DenseIndex.build(dictionary, encoder)
        name, key = built_in
        code = code_of(getfile(DenseIndex)) | code_of(getfile(SubwordEncoder))
        key = fingerprint({encoder.path, *code}, key, str(find_spec("faiss") is not None))
        state = cached_state(
            f"{name}-vectors", key, lambda: DenseIndex.build(dictionary, encoder).state()
        )
        return DenseIndex.restore(state, dictionary, encoder)

    def state(self, dictionary: Dictionary) -> State:
        return super().state(dictionary) | nest(
            "encoder", self.encoder.state() if self.encoder else {}
        )

    def restore(self, state: State, dictionary: Dictionary) -> None:
        if self.encoder:
            self.encoder.restore(section("encoder", state))
        super().restore(state, dictionary)
