import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from spacy import registry

from ...storage import State
from ..dense_index import DenseIndex
from ..dictionary import Dictionary
from ..encoder import Encoder
from ..query import Query
from ..records import Candidate, CandidateList, Match, Proposal

_NEAREST_NAMES = 40
# Cosines are sharpened by this where they are summed or trained as a softmax.
COSINE_SCALE = 20.0


class Dense:
    """The names whose vectors are nearest to the mention's. Without an encoder it finds nothing."""

    name = "dense"

    def __init__(self) -> None:
        self.encoder: Encoder | None = None
        self._index: DenseIndex | None = None
        self._revision = 0

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        proposals = [Proposal([])] * len(queries)
        if self.encoder is None or not queries:
            return proposals
        index = self.index(queries[0].dictionary)
        vectors = self.encoder.encode([query.mention.text for query in queries])
        by_types = defaultdict(list)
        for row, query in enumerate(queries):
            by_types[query.types].append(row)
        for rows in by_types.values():
            batch = np.stack([vectors[queries[row].mention.text] for row in rows])
            found = index.nearest(batch, _NEAREST_NAMES, queries[rows[0]].concepts)
            for row, entries in zip(rows, found, strict=True):
                names = filter(queries[row].sees, map(index.name, entries))
                proposals[row] = Proposal([Match(name, {}) for name in names][:_NEAREST_NAMES])
        return proposals

    def index(self, dictionary: Dictionary, refresh: bool = True) -> DenseIndex:
        """Built on first use. With `refresh`, built again if the encoder has been trained since."""
        assert self.encoder is not None
        index = self._index
        if index is None or (refresh and self._revision != self.encoder.revision):
            index, self._revision = (
                DenseIndex.build(dictionary, self.encoder),
                self.encoder.revision,
            )
        elif index.dictionary is not dictionary:
            index = DenseIndex.build(dictionary, self.encoder, [index.vectors, index.extra])
        self._index = index
        index.catch_up()
        return index

    def rescore(self, lists: Sequence[CandidateList]) -> None:
        """As `Encoder.rescore`, but over all of a concept's names, whose vectors are at hand."""
        in_doubt = [item for item in lists if item.candidates and not item.settled]
        if self.encoder is None or not in_doubt:
            return
        index = self.index(in_doubt[0].query.dictionary)
        vectors = self.encoder.encode([item.query.mention.text for item in in_doubt])
        for item in in_doubt:
            for candidate in item.candidates:
                _rescore(candidate, item.query, index, vectors[item.query.mention.text])

    def state(self, dictionary: Dictionary) -> State:
        return self.index(dictionary).state() if self.encoder else {}

    def restore(self, state: State, dictionary: Dictionary) -> None:
        if self.encoder:
            self._index = DenseIndex.restore(state, dictionary, self.encoder)
            self._revision = self.encoder.revision


def _rescore(candidate: Candidate, query: Query, index: DenseIndex, mention: np.ndarray) -> None:
    entries = [
        entry for entry in index.entries_of(candidate.answer) if query.sees(index.name(entry))
    ]
    if not entries:
        return
    vectors = index.vectors_of(entries)
    cosines = vectors @ mention
    best = int(cosines.round(4).argmax())
    nearest, centre = index.name(entries[best]), vectors.sum(axis=0)
    if "exact" not in candidate.evidence:
        candidate.names = [nearest, *(name for name in candidate.names if name.key != nearest.key)]
    candidate.evidence["encoder"] = cosines.item(best)
    if candidate.answer:
        votes = np.exp(COSINE_SCALE * (cosines - cosines[best])).sum()
        candidate.evidence["encoder_votes"] = math.log(votes)
        candidate.evidence["encoder_centre"] = float(centre @ mention / np.linalg.norm(centre))
        candidate.evidence["encoder_first_name"] = cosines.item(0)


@registry.misc("spacy_connorm.Dense.v1")
def make_dense() -> Dense:
    return Dense()
