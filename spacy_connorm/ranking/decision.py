from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..candidates import Answer, CandidateList
from ..errors import ConnormError
from ..storage import State
from .link import Verdict

_THRESHOLDS = [step / 50 for step in range(51)]


class Labelled(NamedTuple):
    candidates: CandidateList
    gold: Answer


class Decision:
    """Turns the evidence on a list into a verdict. One that learns nothing needs only `decide`."""

    learns = False

    def __init__(self, held_out_share: float = 0.0) -> None:
        if not 0 <= held_out_share < 1:
            raise ConnormError(f"held_out_share must be from 0 to below 1, not {held_out_share}.")
        self.held_out_share = held_out_share

    @property
    def threshold(self) -> float:
        return 0.0

    @property
    def uses_ranker(self) -> bool:
        return False

    def decide(self, item: CandidateList) -> Verdict:
        raise NotImplementedError

    def start(self, has_encoder: bool) -> None:
        """Take the untrained state."""

    def shortlist(self, item: CandidateList) -> None:
        """Put first the candidates that the ranker should read."""

    def fit(self, examples: Sequence[Labelled]) -> None:
        """Learn from lists that no trained model has seen."""

    def fit_ranker(self, examples: Sequence[Labelled]) -> None:
        """Learn how far to trust the ranker, from held-out lists that it has scored."""

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """Undo `state`."""


def best_first(item: CandidateList, scores: np.ndarray) -> list[int]:
    """Best first. Among equals, the concept that comes first in the terminology."""
    rounded = scores.round(4).tolist()
    return sorted(range(len(rounded)), key=lambda row: (-rounded[row], item.candidates[row].answer))


def best_threshold(verdicts: Sequence[tuple[Verdict, Answer]]) -> float:
    """The lowest of the thresholds that give the most right answers."""
    return max(_THRESHOLDS, key=lambda t: sum(v.answer(t)[0] == gold for v, gold in verdicts))
