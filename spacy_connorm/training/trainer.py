import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from spacy.vocab import Vocab
from thinc.api import Optimizer

from ..errors import ConnormError
from ..linking.linker import Linker
from ..linking.saving import take_over
from ..matching.candidates import Annotation
from ..matching.candidates.stages.dense import VectorSearch
from ..ranking import Ranker
from ..ranking.list_transformer import forget_weights
from ..util.storage import State
from .decision_fit import DecisionFit, Outdated
from .documents import GoldDocument
from .encoder_tuning import EncoderTuning
from .finder_teacher import FinderFit
from .learners import (
    CloseCallLearner,
    EncoderLearner,
    Learner,
    RankerLearner,
    StageLearner,
    SubwordLearner,
)
from .selection import Selection
from .subword_tuning import SubwordTuning

logger = logging.getLogger("spacy_connorm")


class Trainer:
    """Teaches a linker: names from every document, one model from most, the decision last."""

    def __init__(
        self,
        linker: Linker,
        sample_repeats: bool,
        keep_mentions: bool,
        tuning: EncoderTuning | SubwordTuning | None,
    ) -> None:
        self.linker = linker
        self.sample_repeats = sample_repeats
        self.keep_mentions = keep_mentions
        self.fit = DecisionFit(linker)
        self.finding = FinderFit(linker, keep_mentions)
        self.learner: Learner | None = None
        if tuning and (self._needs_training(linker.ranker) or linker.generator.trainable):
            raise ConnormError("A run trains one model. To tune the encoder, set model to null.")
        if isinstance(tuning, SubwordTuning):
            self.learner = SubwordLearner(self.fit, tuning)
        elif tuning:
            self.learner = EncoderLearner(self.fit, tuning)
        elif linker.ranker and (
            self._needs_training(linker.ranker) or not linker.generator.trainable
        ):
            self.learner = self._learner_of(linker.ranker)
        elif linker.generator.trainable:
            self.learner = StageLearner(linker, linker.generator.trainable[-1])
        self.selection, self.steps = Selection(), 0
        self._has_gradients = self._reported_unknown = False
        self._learned: set[int] = set()

    @staticmethod
    def _needs_training(ranker: Ranker | None) -> bool:
        """The shipped ranker stays as it is while a run trains another model."""
        return ranker is not None and not ranker.is_built_in

    def _learner_of(self, ranker: Ranker) -> Learner:
        if ranker.reads_sentences:
            return CloseCallLearner(self.fit, ranker)
        return RankerLearner(self.linker, ranker)

    def initialize(
        self, documents: Sequence[GoldDocument], vocab: Vocab, earlier: State | None
    ) -> None:
        """Start a run. The models that an `earlier` run saved are loaded, and stay as they are."""
        linker = self.linker
        self.learn_names(documents)
        self.fit.observe(documents)
        with linker.changing():
            loaded = take_over(linker, earlier) if earlier else []
        has_decision = linker.ranker and any(isinstance(stage, VectorSearch) for stage in loaded)
        if earlier and has_decision and self._learned == set(earlier["learned_documents"].tolist()):
            # Until the ranker has learned something, this run gives what the earlier one did.
            self.fit.outdated = Outdated.NOTHING
        untrained = [stage for stage in linker.generator.trainable if stage not in loaded]
        if len(untrained) + self._needs_training(linker.ranker) > 1:
            raise ConnormError(
                f"A run trains one model. Train the {untrained[0].name} stage first, with model "
                "set to null, and then name that pipeline as stages_from under [initialize]."
            )
        if isinstance(self.learner, StageLearner):
            self.learner = StageLearner(linker, untrained[0]) if untrained else None
        for stage in untrained:
            stage.initialize(linker.dictionary, self._to_learn_from(documents), vocab)

    def start_from_scratch(self) -> None:
        """As for the package's own ranker, which must suit the shipped weights and table."""
        ranker = self.linker.ranker
        if not (ranker and ranker.is_built_in) or self.keep_mentions:
            raise ConnormError("from_scratch needs the shipped ranker, and keep_mentions = false.")
        forget_weights(ranker.model)
        self.fit.is_frozen = True

    def learn_names(self, documents: Iterable[GoldDocument]) -> int:
        """Add the mentions of documents not seen before to the dictionary. Returns how many."""
        added, dictionary = 0, self.linker.dictionary
        new = [document for document in documents if not self.has_learned(document)]
        for document in new if self.keep_mentions else ():
            seen = set()
            with self.linker.changing():
                for annotation in document.annotations(dictionary):
                    added += 1
                    for key, text in annotation.texts().items():
                        is_first = (key, annotation.answer) not in seen
                        seen.add((key, annotation.answer))
                        dictionary.add_mention(text, annotation.answer, 1, documents=is_first)
        self._learned.update(document.fingerprint() for document in new)
        ids = (cui for document in new for ids in document.ids for cui in ids)
        self._report_unknown(Counter(cui for cui in ids if cui not in dictionary.terminology))
        return added

    def update(self, documents: Sequence[GoldDocument]) -> float:
        """Backpropagate the loss of this run's model."""
        self.learn_names(documents)
        self.fit.observe(documents)
        annotations = [a for a in self._to_learn_from(documents) if self._is_sampled(a)]
        loss = self.learner.update(annotations) if self.learner else None
        self._has_gradients |= loss is not None
        return loss or 0.0

    def finish_update(self, optimizer: Optimizer) -> None:
        # A step without gradients would still move the weights, by momentum.
        if not (self.learner and self._has_gradients):
            return
        with self.linker.changing():
            self.learner.step(optimizer)
            self._has_gradients = False
            # spaCy evaluates after a first step of rate 0, which must not cost all names' vectors.
            if optimizer.learn_rate > 0:
                self.steps += 1
                self.fit.outdate(self.learner.after_step())

    def refit(self) -> None:
        """Bring up to date what is fitted on the documents, not by steps."""
        self.fit.refit()
        self.finding.refit()

    def forget(self) -> None:
        """Let go of the documents, whose concepts may have other rows now."""
        self.fit.forget()
        self.finding.forget()

    def proven_accuracy(self, dev_set: int, rights: Sequence[Sequence[bool]]) -> float:
        return self.selection.score(dev_set, rights, self.steps)

    def has_learned(self, document: GoldDocument) -> bool:
        return document.fingerprint() in self._learned

    def forget_documents(self) -> None:
        self._learned.clear()

    def _to_learn_from(self, documents: Sequence[GoldDocument]) -> list[Annotation]:
        dictionary, share = self.linker.dictionary, self.linker.decision.held_out_share
        return [a for d in documents if not d.is_held_out(share) for a in d.annotations(dictionary)]

    def _is_sampled(self, annotation: Annotation) -> bool:
        """A string that is annotated a hundred times is learned about once in an epoch.

        If it has several answers, a ranker learns it ten times, since it is shown no counts.
        """
        if not self.sample_repeats:
            return True
        dictionary, key = self.linker.dictionary, annotation.mention.key
        answers = {name.answer for name in dictionary.equal_to(key)}
        count = sum(dictionary.counts[key, answer] for answer in answers)
        is_contested = len(answers) > 1 and isinstance(self.learner, RankerLearner)
        return random.random() * (count**0.5 if is_contested else count) < 1

    def _report_unknown(self, unknown: Counter[str]) -> None:
        if unknown and not self._reported_unknown:
            self._reported_unknown = True
            logger.warning(
                "%d gold IDs (%d distinct, such as %s) are not in the terminology %s. Their "
                "mentions are left out of training.",
                unknown.total(),
                len(unknown),
                ", ".join(cui for cui, _ in unknown.most_common(3)),
                self.linker.dictionary.terminology.name,
            )

    def state(self) -> State:
        return {"learned_documents": np.array(sorted(self._learned), np.uint64)}

    def restore(self, state: State) -> None:
        self._learned = set(state["learned_documents"].tolist())
        self.forget()
        # A saved ranker goes on reading what it was trained on, whatever the setting says.
        if self.linker.ranker and isinstance(self.learner, CloseCallLearner | RankerLearner):
            self.learner = self._learner_of(self.linker.ranker)
