"""A run trains one model, and each kind of model has a learner."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from cachetools import LRUCache
from thinc.api import Optimizer

from ..errors import ConnormError
from ..index.lexical.combined import CombinedIndex
from ..linking.linker import Linker
from ..matching.candidates import Annotation, CandidateList
from ..matching.candidates.stages.base import TrainableStage
from ..matching.candidates.stages.dense import Dense
from ..models.encoder import Encoder, NameEncoder
from ..models.subword_training import SubwordTraining
from ..ranking import Ranker
from .close_calls import Example, examples_of, varied
from .decision_fit import DecisionFit, Outdated
from .encoder_tuning import EncoderTuning
from .lists import for_ranker, ranker_lists
from .subword_tuning import SubwordTuning

_CACHED_LISTS = 20_000
# In a step of the shipped ranker, and of a Hugging Face model.
_CLOSE_CALLS, _COSTLY_CLOSE_CALLS = 128, 12


class Learner:
    """Trains the `model` of its `owner`, batch by batch."""

    owner: Ranker | Encoder | TrainableStage

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        """Backpropagate the mean loss and return the sum, or None with nothing to learn from."""
        raise NotImplementedError

    def step(self, optimizer: Optimizer) -> None:
        """Move the weights."""
        self.owner.model.finish_update(optimizer)

    def after_step(self) -> Outdated:
        """Called after a step whose rate was above 0."""
        return Outdated.EVERYTHING


@dataclass
class StageLearner(Learner):
    """Trains a stage of the sieve."""

    linker: Linker
    owner: TrainableStage

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        return self.owner.update(self.linker.dictionary, annotations) if annotations else None


class _NameEncoderLearner(Learner):
    """Once an encoder has learned mentions, only held-out documents can fit the decision."""

    def __init__(self, fit: DecisionFit, encoder: NameEncoder) -> None:
        self.fit, self.linker = fit, fit.linker
        self._encoder = encoder
        self._has_read_mentions = False

    def _before_reading(self, annotations: Sequence[Annotation]) -> None:
        if annotations and not self._encoder.knows_mentions:
            # The last chance to fit the decision on all documents.
            self.fit.refit()
            self._has_read_mentions = True

    def after_step(self) -> Outdated:
        self._encoder.mark_changed()
        if self._has_read_mentions and not self._encoder.knows_mentions:
            self.linker.decision.consolidate()
            self._encoder.knows_mentions = True
        return Outdated.EVERYTHING


class EncoderLearner(_NameEncoderLearner):
    """Tunes the transformer encoder against the dense stage's vectors."""

    def __init__(self, fit: DecisionFit, tuning: EncoderTuning) -> None:
        encoder, dense = fit.linker.encoder, fit.linker.generator.find(Dense)
        if not (encoder and dense):
            raise ConnormError("Tuning needs an encoder, and a generator with the dense stage.")
        super().__init__(fit, encoder)
        self.tuning, self.owner, self.dense = tuning, encoder, dense

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        self._before_reading(annotations)
        return self.tuning.update(self.dense, self.linker.dictionary, annotations)


class SubwordLearner(_NameEncoderLearner):
    """It makes batches of its own, from the documents that the run has seen by its first step."""

    def __init__(self, fit: DecisionFit, tuning: SubwordTuning) -> None:
        if fit.linker.subword is None:
            raise ConnormError(
                "SubwordTuning needs an encoder, and a generator with the subword stage."
            )
        super().__init__(fit, fit.linker.subword)
        self.tuning, self.encoder = tuning, fit.linker.subword
        self._training: SubwordTraining | None = None
        self._loss = 0.0

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        if self._training is None:
            self._before_reading(annotations := self.fit.not_held_out())
            self._training = self.tuning.start(self.encoder, self.linker.dictionary, annotations)
        return self._loss if self._training else None

    def step(self, optimizer: Optimizer) -> None:
        if self._training and (rate := optimizer.learn_rate):
            self._loss = sum(self._training.step(rate) for _ in range(self.tuning.batches))
            self.encoder.use_table(self._training.vectors())


class RankerLearner(Learner):
    """Trains the ranker on the candidate lists of mentions."""

    owner: Ranker

    def __init__(self, linker: Linker, ranker: Ranker) -> None:
        self.linker, self.owner = linker, ranker
        self._lists: LRUCache[Annotation, tuple[CandidateList, int]] = LRUCache(_CACHED_LISTS)
        self._listed_from: CombinedIndex | None = None

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        if self._listed_from is not (names := self.linker.dictionary.combined):
            self._lists, self._listed_from = LRUCache(_CACHED_LISTS), names
        annotations = [for_ranker(self.linker, a) for a in annotations if a.answer]
        known = {a: self._lists[a] for a in annotations if a in self._lists}
        new = [annotation for annotation in dict.fromkeys(annotations) if annotation not in known]
        known.update(zip(new, ranker_lists(self.linker, new, self.owner.list_size), strict=True))
        self._lists.update(known)
        if not (examples := [known[a] for a in annotations if len(known[a][0].candidates) > 1]):
            return None
        return self.owner.update([(self.owner.listed(item), gold) for item, gold in examples])

    def after_step(self) -> Outdated:
        return Outdated.RANKER


class CloseCallLearner(Learner):
    """It makes batches of its own, from the close calls of the documents that the run has seen."""

    owner: Ranker

    def __init__(self, fit: DecisionFit, ranker: Ranker) -> None:
        self.fit, self.owner = fit, ranker
        self._examples: list[Example] = []
        self._coming: list[Example] = []
        self._listed_documents = 0

    def update(self, annotations: Sequence[Annotation]) -> float | None:
        fit, linker = self.fit, self.fit.linker
        # A sourced pipeline is not initialized, so its documents arrive batch by batch.
        if fit.document_count > 2 * self._listed_documents:
            fit.refit()
            lessons = list(varied(linker, fit.lessons(), is_counted=fit.is_frozen))
            self._examples = examples_of(linker, lessons, is_counted=fit.is_frozen)
            self._listed_documents = fit.document_count
        if self.owner.is_built_in and not (fit.can_weigh_ranker or fit.is_frozen):
            # Nothing could show that it has not become worse.
            return None
        if not self._coming:
            self._coming = random.sample(self._examples, len(self._examples))
        size = _CLOSE_CALLS if self.owner.is_built_in else _COSTLY_CLOSE_CALLS
        batch, self._coming = self._coming[:size], self._coming[size:]
        return self.owner.update(batch) if batch else None

    def after_step(self) -> Outdated:
        return Outdated.RANKER
