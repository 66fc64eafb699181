"""The published systems' decisions. Their scores order the candidates, and are not calibrated."""

import math
from collections.abc import Sequence

import numpy as np
from spacy import registry

from ..matching.candidates import CandidateList
from ..ranking.decision import Decision, Labelled, best_first, best_threshold
from ..ranking.verdict import Option, Verdict, likeliest_first
from ..util.storage import State

_LOWEST_SCORE = -30.0


@registry.misc("spacy_connorm.ScoreDecision.v1")
class ScoreDecision(Decision):
    """The highest sum of the named evidence wins. With none named, the first candidate does."""

    def __init__(self, scores: list[str]) -> None:
        super().__init__()
        self.scores = list(scores)

    @property
    def uses_ranker(self) -> bool:
        return "ranker" in self.scores

    def decide(self, item: CandidateList) -> Verdict:
        totals = np.zeros(len(item.candidates))
        for name in self.scores:
            totals += [c.evidence.get(name, _LOWEST_SCORE) for c in item.candidates]
        probabilities = np.exp(totals - np.logaddexp.reduce(totals)).tolist()
        # With scores the generator's order breaks no ties, or an idle ranker would get its credit.
        order = best_first(item, totals.tolist()) if self.scores else range(len(totals))
        options = [Option.of(item.candidates[row], probabilities[row]) for row in order]
        return Verdict(options, 1 - min(1.0, sum(o.probability for o in options if o.answer)))


@registry.misc("spacy_connorm.ThresholdDecision.v1")
class ThresholdDecision(Decision):
    """A settled mention is linked. Any other is CUI-less unless one stage is sure enough.

    score (str): The evidence that holds that stage's log-probability.
    held_out_share (float): The share of training documents on which the threshold is chosen.
    """

    learns = True

    def __init__(self, score: str = "network", held_out_share: float = 0.1) -> None:
        super().__init__(held_out_share)
        self.score = score

    def decide(self, item: CandidateList) -> Verdict:
        options = likeliest_first(
            Option.of(c, 1.0 if item.settled else math.exp(c.evidence.get(self.score, -math.inf)))
            for c in item.candidates
        )
        return Verdict(options, 1 - next((o.probability for o in options if o.answer), 0.0))

    def fit(self, examples: Sequence[Labelled]) -> None:
        self.threshold = best_threshold([(self.decide(item), gold) for item, gold in examples])

    def state(self) -> State:
        return {"threshold": self.threshold}

    def restore(self, state: State) -> None:
        self.threshold = state.get("threshold", 0.0)
