"""The list-wise ranker: a transformer reads a mention together with each candidate's names."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from spacy import registry
from thinc.api import Linear, Model, zero_init
from thinc.types import Floats2d

from ..errors import ConnormError
from ..matching.candidates import Candidate, CandidateList, Query
from ..models.transformer import Segments, Transformer
from .loss import ListwiseLoss

DEFAULT_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_MAX_SYNONYMS = 24
_PAIRS_PER_BACKPROP = 96
# The head starts at zero and shares the transformer's small learning rate. This lets it keep up.
_HEAD_GAIN = 5.0


@registry.architectures("spacy_connorm.CrossEncoder.v1")
def build_cross_encoder(
    name: str = DEFAULT_CROSS_ENCODER,
    max_length: int = 32,
    transformer_config: dict[str, Any] | None = None,
) -> Model[Sequence[Segments], Floats2d]:
    """One score for `[CLS] mention [SEP] synonym [SEP] synonym ...`.

    name (str): A Hugging Face model's name or folder. It is fetched when training starts.
    max_length (int): The most word pieces in a pair.
    transformer_config (dict): Overrides for the model's own config, such as its dropout.
    """
    transformer = Transformer(name, "cls", max_length, transformer_config)
    layers: list[Model] = [transformer, Linear(nO=1, init_W=zero_init)]
    return Model("connorm-cross-encoder", _forward, init=_init, layers=layers)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    transformer, head = model.layers
    head.set_dim("nI", transformer.initialize().get_dim("nO"))
    head.initialize()


def _forward(model: Model, pairs: Sequence[Segments], is_train: bool) -> tuple[Any, Callable]:
    transformer, head = model.layers
    vectors, backprop_transformer = transformer(pairs, is_train)
    scores, backprop_head = head(vectors, is_train)
    return scores * _HEAD_GAIN, lambda d: backprop_transformer(backprop_head(d * _HEAD_GAIN))


class PairList(NamedTuple):
    """A list to learn from. A last row that has types but no pair is "none", and scores 0."""

    pairs: Sequence[Segments]
    types: Sequence[frozenset[int]]
    gold: int


class Ranker:
    """Reads a mention's first `list_size` candidates, or else the finder's close calls."""

    def __init__(
        self, model: Model, loss: ListwiseLoss, list_size: int, reads: str = "mentions"
    ) -> None:
        if reads not in ("mentions", "sentences"):
            raise ConnormError(f"ranker_reads must be 'mentions' or 'sentences', not {reads!r}.")
        if list_size < 2:
            raise ConnormError(f"list_size must be at least 2, not {list_size}.")
        self.model = model
        self.loss = loss
        self.list_size = list_size
        self.reads_sentences = reads == "sentences"
        self.is_trained = False

    def rank(self, lists: Sequence[CandidateList], sizes: Sequence[int]) -> None:
        """Add the evidence `ranker`: a log-probability among a list's first `size` candidates."""
        for item in lists:
            item.is_ranked = False
            for candidate in item.candidates:
                candidate.evidence.pop("ranker", None)
        in_doubt = [item for item, size in zip(lists, sizes, strict=True) if size > 1]
        pairs = list(map(self._pairs, in_doubt, [size for size in sizes if size > 1]))
        scores = iter(self.score([pair for group in pairs for pair in group]))
        for item, group in zip(in_doubt, pairs, strict=True):
            logits = np.array(list(islice(scores, len(group))))
            item.is_ranked = True
            logits -= np.logaddexp.reduce(logits)
            for row, candidate in enumerate(item.candidates):
                candidate.evidence["ranker"] = logits[row] if row < len(group) else logits.min()

    def score(self, pairs: Sequence[Segments]) -> list[float]:
        # Scoring equal pairs once also makes their ties exact.
        if not (distinct := list(dict.fromkeys(pairs))):
            return []
        predicted = self.model.ops.to_numpy(self.model.predict(distinct)).ravel()
        # A ranker whose training diverged says nothing.
        scores = dict(
            zip(distinct, np.nan_to_num(predicted, posinf=0, neginf=0).tolist(), strict=True)
        )
        return [scores[pair] for pair in pairs]

    def update(self, lists: Sequence[PairList]) -> float:
        """Backpropagate the mean loss of the lists. Returns the sum."""
        if not self.is_trained:
            self.model.initialize()
            self.is_trained = True
        total, step = 0.0, max(1, _PAIRS_PER_BACKPROP // self.list_size)
        for start in range(0, len(lists), step):
            chunk = lists[start : start + step]
            scores, backprop = self.model.begin_update([p for own in chunk for p in own.pairs])
            loss, gradient = self.get_loss(chunk, scores)
            backprop(gradient / len(lists))
            total += loss
        return total

    def get_loss(self, lists: Sequence[PairList], scores: Any) -> tuple[float, Any]:
        flat = self.model.ops.to_numpy(scores).ravel()
        total, gradient, start = 0.0, np.zeros_like(flat), 0
        for pairs, types, gold in lists:
            end = start + len(pairs)
            loss, own = self.loss(
                np.pad(flat[start:end], (0, len(types) - len(pairs))), gold, types
            )
            gradient[start:end] = own[: len(pairs)]
            total, start = total + loss, end
        return total, self.model.ops.asarray(gradient[:, None])

    def listed(self, item: CandidateList, gold: int) -> PairList:
        concept_types = item.query.dictionary.terminology.concept_types
        types = [
            frozenset(code for row in candidate.answer for code in concept_types[row].tolist())
            for candidate in item.candidates[: self.list_size]
        ]
        return PairList(self._pairs(item), types, gold)

    def _pairs(self, item: CandidateList, size: int | None = None) -> list[Segments]:
        mention = item.query.mention
        text = f"{mention.text} | {mention.context(5)}" if item.needs_context else mention.text
        return [
            (text, synonyms(item.query, candidate))
            for candidate in item.candidates[: self.list_size][:size]
        ]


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
