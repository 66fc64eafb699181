"""What the stages that classify over all concepts have in common."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from thinc.api import Model

from ..errors import ConnormError
from ..index.dictionary import Dictionary
from ..matching.candidates.query import Query
from ..matching.candidates.records import Match, Proposal
from ..models.autograd import loss_and_gradient
from ..terminology import Terminology
from ..util.storage import State

# The output layer has a row for each concept, which makes gigabytes beyond this.
MAX_CLASSES = 200_000
_GONE = -1


class ConceptClasses:
    """A model's outputs as concepts. They are saved as IDs, which outlive a terminology's rows."""

    def __init__(self, ids: list[str], terminology: Terminology) -> None:
        self.ids = ids
        rows = map(terminology.row, ids)
        self.concepts = [_GONE if row is None else row for row in rows]
        self.of_concept = {concept: index for index, concept in enumerate(self.concepts)}

    @classmethod
    def of(cls, terminology: Terminology) -> Self:
        if len(terminology) > MAX_CLASSES:
            raise ConnormError(
                f"A classifying stage takes up to {MAX_CLASSES:,} concepts, and {terminology.name} "
                f"has {len(terminology):,}. Cut the terminology down, or use the dictionary stages."
            )
        return cls(list(terminology), terminology)

    def __len__(self) -> int:
        return len(self.ids)

    def likeliest(
        self, query: Query, log_probabilities: np.ndarray, k: int, measure: str
    ) -> Proposal:
        """The `k` likeliest concepts that the mention may have."""
        matches: list[Match] = []
        for index in np.argsort(-log_probabilities[: len(self)].round(4), kind="stable"):
            concept = self.concepts[index]
            if concept != _GONE and query.allows((concept,)):
                evidence = {measure: float(log_probabilities[index])}
                matches += [Match(name, evidence) for name in query.nearest_first((concept,))[:1]]
            if len(matches) == k:
                break
        return Proposal(matches)

    def to_bytes(self) -> bytes:
        return json.dumps(self.ids).encode()

    @classmethod
    def from_bytes(cls, data: bytes, terminology: Terminology) -> Self:
        return cls(json.loads(data), terminology)


class Classifying:
    """A stage whose model scores every concept. Its evidence is a log-probability, under `name`."""

    name: str
    model: Model
    _classes: ConceptClasses | None = None

    @property
    def classes(self) -> ConceptClasses:
        if self._classes is None:
            raise ConnormError(
                f"The {self.name} stage has not been trained. Train it with `spacy train`."
            )
        return self._classes

    def _propose(self, queries: Sequence[Query], inputs: Any, k: int) -> list[Proposal]:
        classes, scores = self.classes, self.model.ops.to_numpy(self.model.predict(inputs))
        rows = zip(queries, torch.as_tensor(scores).log_softmax(1).numpy(), strict=True)
        return [classes.likeliest(query, row, k, self.name) for query, row in rows]

    def state(self, dictionary: Dictionary) -> State:
        if self._classes is None:
            return {}
        trained = {"classes": self.classes.to_bytes(), "model": self.model.to_bytes()}
        return trained | self._own_state()

    def _own_state(self) -> State:
        return {}


def cross_entropy(scores: np.ndarray, golds: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss, and the gradient of its mean."""
    loss = partial(torch.nn.functional.cross_entropy, target=torch.as_tensor(golds))
    mean, gradient = loss_and_gradient(loss, scores)
    return mean * len(golds), gradient
