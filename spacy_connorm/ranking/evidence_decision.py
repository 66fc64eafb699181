"""The default decision: order, probability and CUI-less at once, from all the evidence."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.resources import files

import numpy as np
from spacy import registry

from ..candidates import Answer, CandidateList
from ..storage import State
from . import softmax
from .decision import Decision, Labelled, best_first, best_threshold
from .features import Features, list_features
from .link import Option, Verdict

_MIN_LISTS_TO_FIT = 50
_MIN_LISTS_TO_WEIGH_RANKER = 20
# In nats. A ranker that is only noise gains this much once in about a hundred fits.
_MIN_RANKER_GAIN = 3.0
_LOWEST_RANKER_SCORE = -8.0


@dataclass(frozen=True)
class Parameters:
    """What the decision has learned.

    weights: Of the features, before the ranker is heard.
    cui_less_share: How often "none of these" means no concept, not one missing from the list.
    threshold: The probability below which None is the more accurate answer.
    with_ranker: Weights that join the first softmax's scores and the ranker's, if it helps.
    """

    weights: softmax.Weights
    cui_less_share: float
    threshold: float
    with_ranker: softmax.Weights | None = None


@cache
def shipped_parameters(has_encoder: bool) -> Parameters:
    """Fitted on HPO's synonyms by scripts/fit_default_weights.py."""
    shipped = json.loads(files(__package__).joinpath("default_weights.json").read_bytes())
    return Parameters(**shipped["encoder" if has_encoder else "dictionary"])


class EvidenceDecision(Decision):
    """A softmax over a mention's candidates and "none of these"."""

    learns = True

    def __init__(self, held_out_share: float, prior_strength: float) -> None:
        super().__init__(held_out_share)
        self.prior_strength = prior_strength
        self.prior = self.parameters = Parameters({}, 0.5, 0.0)

    @property
    def threshold(self) -> float:
        return self.parameters.threshold

    @property
    def uses_ranker(self) -> bool:
        return self.parameters.with_ranker is not None

    def start(self, has_encoder: bool) -> None:
        self.prior = self.parameters = shipped_parameters(has_encoder)

    def shortlist(self, item: CandidateList) -> None:
        """Order the candidates without the ranker, which then reads the first few."""
        scores = softmax.logits(_features(item), self.parameters.weights)[:-1]
        order = best_first(item, scores)
        item.candidates = [item.candidates[row] for row in order]
        item.features = [item.features[row] for row in [*order, -1]]

    def decide(self, item: CandidateList) -> Verdict:
        return _verdict(item, self.parameters)

    def fit(self, examples: Sequence[Labelled]) -> None:
        """Fit the weights of the generator's evidence, unless that loses accuracy."""
        if len(examples) < _MIN_LISTS_TO_FIT:
            return
        choices = [_choice(_features(item), item, gold) for item, gold in examples]
        weights = softmax.fit(choices, self.prior.weights, self.prior_strength)
        unlisted = [
            not gold
            for (item, gold), choice in zip(examples, choices, strict=True)
            if choice.gold == len(item.candidates)
        ]
        share = (sum(unlisted) + self.prior.cui_less_share) / (len(unlisted) + 1)
        fitted = _with_best_threshold(Parameters(weights, share, 0.0), examples)
        best = max([fitted, self.prior], key=lambda p: _correct(examples, p))
        self.parameters = replace(best, with_ranker=self.parameters.with_ranker)

    def fit_ranker(self, examples: Sequence[Labelled]) -> None:
        """Weigh the ranker on lists that it was not trained on. It counts only if it helps."""
        ranked = [example for example in examples if _is_ranked(example.candidates)]
        if len(ranked) < _MIN_LISTS_TO_WEIGH_RANKER:
            return
        without = replace(self.parameters, with_ranker=None)
        choices = [_choice(_joint_rows(item, without), item, gold) for item, gold in ranked]
        deaf = [
            softmax.Choice([{**row, "ranker": 0.0} for row in rows], gold) for rows, gold in choices
        ]
        weights = softmax.fit(choices, {"generator": 1.0}, 1.0)
        baseline = softmax.log_likelihood(deaf, softmax.fit(deaf, {"generator": 1.0}, 1.0))
        # Accuracy on a few hundred lists is too noisy to judge by. The dev set has the last word.
        gain = softmax.log_likelihood(choices, weights) - baseline
        helps = weights["ranker"] > 0 and gain >= _MIN_RANKER_GAIN
        self.parameters = replace(without, with_ranker=weights if helps else None)

    def state(self) -> State:
        return asdict(self.parameters)

    def restore(self, state: State) -> None:
        if "weights" in state:
            self.prior = self.parameters = Parameters(**state)


def _features(item: CandidateList) -> list[Features]:
    if not item.features:
        item.features = list_features(item)
    return item.features


def _is_ranked(item: CandidateList) -> bool:
    return any("ranker" in candidate.evidence for candidate in item.candidates)


def _joint_rows(item: CandidateList, parameters: Parameters) -> list[Features]:
    *scores, none = softmax.log_probabilities(_features(item), parameters.weights).tolist()
    rows = [
        {"generator": score, "ranker": max(candidate.evidence["ranker"], _LOWEST_RANKER_SCORE)}
        for score, candidate in zip(scores, item.candidates, strict=True)
    ]
    return [*rows, {"generator": none, "none": 1.0}]


def _choice(rows: list[Features], item: CandidateList, gold: Answer) -> softmax.Choice:
    answers = [candidate.answer for candidate in item.candidates]
    return softmax.Choice(rows, answers.index(gold) if gold in answers else len(answers))


def _verdict(item: CandidateList, parameters: Parameters) -> Verdict:
    if parameters.with_ranker and _is_ranked(item):
        scores = softmax.log_probabilities(_joint_rows(item, parameters), parameters.with_ranker)
    else:
        scores = softmax.log_probabilities(_features(item), parameters.weights)
    probabilities = np.exp(scores).tolist()
    options = [
        Option.of(item.candidates[row], probabilities[row]) for row in best_first(item, scores[:-1])
    ]
    listed = sum(option.probability for option in options if not option.answer)
    return Verdict(options, listed + probabilities[-1] * parameters.cui_less_share)


def _correct(examples: Sequence[Labelled], parameters: Parameters) -> int:
    threshold = parameters.threshold
    return sum(_verdict(item, parameters).answer(threshold)[0] == gold for item, gold in examples)


def _with_best_threshold(parameters: Parameters, examples: Sequence[Labelled]) -> Parameters:
    verdicts = [(_verdict(item, parameters), gold) for item, gold in examples]
    return replace(parameters, threshold=best_threshold(verdicts))


@registry.misc("spacy_connorm.EvidenceDecision.v1")
def make_evidence_decision(
    held_out_share: float = 0.2, prior_strength: float = 1.0
) -> EvidenceDecision:
    """The default decision.

    held_out_share (float): The share of training documents that the ranker does not learn from,
        so that its scores can be weighed on them.
    prior_strength (float): How hard training is pulled towards the weights that it started from.
    """
    return EvidenceDecision(held_out_share, prior_strength)
