from collections.abc import Sequence
from typing import NamedTuple

from ..errors import ConnormError
from ..matching.candidates import Answer, CandidateList
from ..util.storage import State
from .features.document import DocumentEvidence
from .verdict import Verdict

_THRESHOLDS = [step / 50 for step in range(51)]


class Labelled(NamedTuple):
    """A list of candidates with its right answer."""

    candidates: CandidateList
    gold: Answer


class Decision:
    """Turns the evidence on a list into a verdict. One that learns nothing needs only `decide`."""

    learns = False
    # Whether it weighs the parts of a composite, a mention's other readings, the words around
    # it, and the document's other mentions.
    splits_composites = weighs_readings = reads_context = reads_document = False
    # The share of inexact lists that should be CUI-less for it to learn that answer.
    min_cui_less_share = 0.0

    def __init__(self, held_out_share: float = 0.0) -> None:
        if not 0 <= held_out_share < 1:
            raise ConnormError(f"held_out_share must be from 0 to below 1, not {held_out_share}.")
        self.held_out_share = held_out_share
        # The probability below which the answer is None.
        self.threshold = 0.0

    @property
    def uses_ranker(self) -> bool:
        return False

    def prepare(self, lists: Sequence[CandidateList]) -> None:
        """Do for a whole batch what `decide` needs done."""

    def decide(self, item: CandidateList) -> Verdict:
        raise NotImplementedError

    def reasons(
        self, item: CandidateList, first: Answer | None, second: Answer | None
    ) -> dict[str, float]:
        """What each feature adds to one answer's lead over another. None is "none of these"."""
        return {}

    def start(self, level: str) -> None:
        """Take the untrained state for a level, as `weights.shipped` has it."""

    def join_readings(self, literal: Verdict, read: Verdict | None) -> Verdict:
        """Join the verdict on a mention as it is written with that on its other readings."""
        return literal

    def reconsider(self, evidence: DocumentEvidence) -> Verdict:
        """Decide again, knowing what the document's other mentions link to."""
        return evidence.verdict

    def shortlist(self, item: CandidateList) -> None:
        """Put first the candidates that the ranker should read."""

    def contenders(self, item: CandidateList) -> int:
        """How many of the first candidates the ranker could make the winner."""
        return len(item.candidates)

    def fit(self, examples: Sequence[Labelled]) -> None:
        """Learn from lists that no trained model has seen."""

    def fit_ranker(self, examples: Sequence[Labelled]) -> None:
        """Learn how far to trust the ranker, from held-out lists that it has scored."""

    def fit_readings(self, examples: Sequence[tuple[Verdict, Verdict, Answer]]) -> None:
        """Learn how far to trust the second verdict of `join_readings`."""

    def fit_document(self, examples: Sequence[tuple[DocumentEvidence, Answer]]) -> None:
        """Learn how far to trust the document's other mentions."""

    def consolidate(self) -> None:
        """Make what has been learned the start of later fits."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """Undo `state`."""


def best_first(item: CandidateList, scores: Sequence[float]) -> list[int]:
    """Best first. Among equals, the concept that comes first in the terminology."""
    keys = [(round(-1e4 * s), c.answer) for s, c in zip(scores, item.candidates, strict=True)]
    return sorted(range(len(keys)), key=keys.__getitem__)


def best_threshold(verdicts: Sequence[tuple[Verdict, Answer]]) -> float:
    """The lowest of the thresholds that give the most right answers."""
    return max(_THRESHOLDS, key=lambda t: sum(v.is_right(gold, t) for v, gold in verdicts))
