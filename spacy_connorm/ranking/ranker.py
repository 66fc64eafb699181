"""The list-wise ranker: a model scores a mention's candidates, and learns from a softmax."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy import registry
from spacy.util import minibatch
from thinc.api import Model
from thinc.types import Floats2d

from ..errors import ConnormError
from ..matching.candidates import Answer, Candidate, CandidateList, Query
from ..terminology import Terminology
from . import list_transformer
from .cross_encoder import build_cross_encoder
from .loss import ListwiseLoss
from .shortlist import Shortlist

_MAX_SYNONYMS = 24
_PAIRS_PER_BACKPROP = 96
_LISTS_PER_BATCH, _LISTS_PER_PREDICTION = 256, 64


@registry.architectures("spacy_connorm.Ranker.v1")
def build_ranker(
    name: str | None = None, max_length: int = 32, transformer_config: dict[str, Any] | None = None
) -> Model[Sequence[Shortlist], Floats2d]:
    """The shipped transformer or, with a `name`, that Hugging Face model as a cross-encoder."""
    if name is None:
        return list_transformer.ListTransformer()
    return build_cross_encoder(name, max_length, transformer_config)


class Ranker:
    """Reads close calls in their sentences or else, as in Xu's paper, mentions with their names.

    trust: How far its scores count in a close call. None is the shipped model's own default.
    """

    def __init__(self, model: Model, loss: ListwiseLoss, list_size: int, reads: str | None) -> None:
        if reads not in (None, "mentions", "sentences"):
            raise ConnormError(f"ranker_reads must be 'mentions' or 'sentences', not {reads!r}.")
        if list_size < 2:
            raise ConnormError(f"list_size must be at least 2, not {list_size}.")
        self.is_built_in = model.name == list_transformer.NAME
        self.model = model
        self.loss = loss
        self.list_size = list_size
        self.reads_sentences = self.is_built_in or reads == "sentences"
        self.is_trained = False
        self.trust: float | None = None

    def rank(self, lists: Sequence[CandidateList], sizes: Sequence[int]) -> None:
        """Add the evidence `ranker`: a log-probability among a list's first `size` candidates."""
        for item in lists:
            item.is_ranked = False
            for candidate in item.candidates:
                candidate.evidence.pop("ranker", None)
        in_doubt = [(item, size) for item, size in zip(lists, sizes, strict=True) if size > 1]
        scores = self.score([self.listed(*pair) for pair in in_doubt])
        for (item, _), logits in zip(in_doubt, scores, strict=True):
            item.is_ranked = True
            logits -= np.logaddexp.reduce(logits)
            for row, candidate in enumerate(item.candidates):
                candidate.evidence["ranker"] = logits[row] if row < len(logits) else logits.min()

    def score(self, lists: Sequence[Shortlist]) -> list[np.ndarray]:
        """A score for each row of each list."""
        # Lists of a size need little padding.
        order = sorted(range(len(lists)), key=lambda row: len(lists[row].names))
        scores: dict[int, np.ndarray] = {}
        for rows in minibatch(order, _LISTS_PER_PREDICTION):
            some = [lists[row] for row in rows]
            scores.update(zip(rows, self._by_list(some, self.model.predict(some)), strict=True))
        return [scores[row] for row in range(len(lists))]

    def update(self, examples: Sequence[tuple[Shortlist, int]]) -> float:
        """Backpropagate the mean loss of lists with their gold rows. Returns the sum."""
        if not self.is_trained:
            self.model.initialize()
            self.is_trained = True
        step = _LISTS_PER_BATCH if self.is_built_in else _PAIRS_PER_BACKPROP // self.list_size
        total = 0.0
        for chunk in minibatch(examples, max(1, step)):
            lists, golds = zip(*chunk, strict=True)
            output, backprop = self.model.begin_update(lists)
            pairs = zip(lists, self._by_list(lists, output), strict=True)
            scores = [own.priors + gains for own, gains in pairs]
            loss, gradient = self.loss(scores, golds, [own.types for own in lists])
            flat = np.concatenate(
                [gradient[row, : len(own.names)] for row, own in enumerate(lists)]
            )
            backprop(self.model.ops.asarray2f(flat[:, None] / len(examples)))
            total += loss
        return total

    def _by_list(self, lists: Sequence[Shortlist], output: Any) -> list[np.ndarray]:
        """The row "none of these" scores 0, and so does all from a model that has diverged."""
        flat = np.nan_to_num(self.model.ops.to_numpy(output).ravel(), posinf=0, neginf=0)
        ends = np.cumsum([len(own.names) for own in lists])
        pairs = zip(lists, np.split(flat.astype(float), ends[:-1]), strict=True)
        return [np.append(scores, 0) if own.evidence else scores for own, scores in pairs]

    def listed(self, item: CandidateList, size: int | None = None) -> Shortlist:
        """A list's first candidates with all their names, and its context if they share one."""
        query, candidates = item.query, item.candidates[: self.list_size][:size]
        return Shortlist(
            query.mention if item.needs_context else query.mention.without_context(),
            [synonyms(query, candidate) for candidate in candidates],
            [types_of(own.answer, query.dictionary.terminology) for own in candidates],
        )


def types_of(answer: Answer, terminology: Terminology) -> frozenset[int]:
    return frozenset(code for row in answer for code in terminology.concept_types[row].tolist())


def synonyms(query: Query, candidate: Candidate) -> tuple[str, ...]:
    """A candidate's names, nearest to the mention first, since the end will be cut off."""
    others = query.nearest_first(candidate.answer) if candidate.answer else []
    # Plurals and inversions of a name would fill the space and add nothing.
    distinct: dict[frozenset[str], str] = {}
    for name in [*candidate.names[:1], *others]:
        distinct.setdefault(frozenset(query.rules.stems(name.key)), name.text)
        if len(distinct) == _MAX_SYNONYMS:
            break
    terminology = query.dictionary.terminology
    return tuple(distinct.values()) or (
        ", ".join(map(terminology.preferred_name, candidate.answer)),
    )
