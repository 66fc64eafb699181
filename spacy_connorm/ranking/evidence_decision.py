"""The default decision: order, probability and CUI-less at once, from all the evidence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np
from spacy import registry

from ..errors import ConnormError
from ..matching.candidates import Answer, Candidate, CandidateList, MatchKind
from ..util.storage import State
from . import softmax
from .decision import Decision, Labelled, best_first, best_threshold
from .features.document import DocumentEvidence, document_rows
from .features.table import add_features
from .mixing import mix
from .softmax import Table
from .verdict import Option, Verdict, likeliest_first, listed_cui_less
from .weights import shipped

MIN_LISTS_TO_FIT = 50
MIN_LISTS_TO_WEIGH = 20
_STRENGTH_FACTORS = (0.25, 1, 4)
_LOWEST_RANKER_SCORE = -8.0
# In nats behind the best row. The ranker hardly ever makes up more.
_CLOSE_CALL = 2.5
_TRUSTS = [step / 10 for step in range(10, -1, -1)]


@dataclass(frozen=True)
class Parameters:
    """What the decision has learned.

    weights: Of the features, before the ranker is heard.
    cui_less_share: How often "none of these" means no concept, not one missing from the list.
    exact_cui_less_share: The same for a mention that is itself a name.
    with_ranker: Weights that join the first softmax's scores and the ranker's, if it helps.
    with_document: Weights that join those scores and what the document's other mentions say.
    reading_trust: The weight of a mention's other readings against its words as they stand.
    shorthand_trust: The same where those readings expand shorthand or parse a drug order.
    """

    weights: softmax.Weights
    cui_less_share: float = 0.5
    exact_cui_less_share: float = 0.5
    with_ranker: softmax.Weights | None = None
    with_document: softmax.Weights = field(default_factory=lambda: {"alone": 1.0})
    reading_trust: float = 1.0
    shorthand_trust: float = 1.0


@registry.misc("spacy_connorm.EvidenceDecision.v2")
class EvidenceDecision(Decision):
    """A softmax over a mention's candidates and "none of these".

    held_out_share (float): The share of training documents that no transformer learns from,
        so that its scores can be weighed on them.
    prior_strength (float): How hard training is pulled towards the weights that it started from.
        Cross-validation chooses among this, a quarter of it and four times it.
    min_cui_less_share (float): If fewer of the training mentions that are no name are CUI-less,
        the rest of this share is made by hiding a mention's concept.
    """

    learns = splits_composites = weighs_readings = reads_context = reads_document = True

    def __init__(
        self,
        held_out_share: float = 0.2,
        prior_strength: float = 1.0,
        min_cui_less_share: float = 0.05,
    ) -> None:
        if not 0 <= min_cui_less_share <= 1:
            raise ConnormError(f"min_cui_less_share must be from 0 to 1, not {min_cui_less_share}.")
        super().__init__(held_out_share)
        self.min_cui_less_share = min_cui_less_share
        self._strengths = [prior_strength * factor for factor in _STRENGTH_FACTORS]
        self.prior = self.parameters = Parameters({})

    @property
    def uses_ranker(self) -> bool:
        return self.parameters.with_ranker is not None

    def start(self, level: str) -> None:
        self.restore(shipped(level))

    def prepare(self, lists: Sequence[CandidateList]) -> None:
        add_features([item for item in lists if item.features is None])

    def shortlist(self, item: CandidateList) -> None:
        """Order the candidates without the ranker, which then reads the first few."""
        scores = softmax.logits(_features(item), self.parameters.weights)[:-1]
        order = best_first(item, scores)
        item.candidates = [item.candidates[row] for row in order]
        item.features = Table(item.features.names, item.features.values[[*order, -1]])

    def contenders(self, item: CandidateList) -> int:
        scores = softmax.logits(_features(item), self.parameters.weights)
        return sum(score > max(scores) - _CLOSE_CALL for score in scores[:-1])

    def decide(self, item: CandidateList) -> Verdict:
        if item.settled and item.candidates[0].kind == MatchKind.ADDED:
            # The user has said what it means, so no threshold may overrule it.
            options = [Option.of(item.candidates[0], 1.0)]
            return Verdict(options, listed_cui_less(options), is_whole=True)
        parameters = self.parameters
        if parameters.with_ranker and item.is_ranked:
            scores = softmax.log_probabilities(self._joint_rows(item), parameters.with_ranker)
        else:
            scores = softmax.log_probabilities(_features(item), parameters.weights)
        *probabilities, unlisted = map(math.exp, scores)
        order = best_first(item, scores[:-1])
        options = [Option.of(item.candidates[row], probabilities[row]) for row in order]
        is_whole = item.closed or any(item.candidates[row].is_whole for row in order[:1])
        share = parameters.exact_cui_less_share if item.closed else parameters.cui_less_share
        cui_less = listed_cui_less(options) + share * unlisted
        return Verdict(options, cui_less, unlisted, item.is_ambiguous, is_whole)

    def reasons(
        self, item: CandidateList, first: Answer | None, second: Answer | None
    ) -> dict[str, float]:
        answers = [*(candidate.answer for candidate in item.candidates), None]
        pair, joint = [answers.index(first), answers.index(second)], self.parameters.with_ranker
        tables, scale = [(_features(item), self.parameters.weights)], 1.0
        if joint and item.is_ranked:
            tables.append((self._joint_rows(item).without(["generator"]), joint))
            scale = joint["generator"]
        gains: dict[str, float] = defaultdict(float)
        for (rows, weights), factor in zip(tables, (scale, 1.0), strict=False):
            for name, (a, b) in zip(rows.names, rows.values[pair].T.tolist(), strict=True):
                gains[name] += (a - b) * weights.get(name, 0.0) * factor
        return gains

    def join_readings(self, literal: Verdict, read: Verdict | None) -> Verdict:
        if read is None:
            return literal
        parameters = self.parameters
        trust = parameters.shorthand_trust if read.is_expanded else parameters.reading_trust
        return mix([literal, read], [1 - trust, trust])

    def reconsider(self, evidence: DocumentEvidence) -> Verdict:
        if not any(evidence.rows) or not evidence.verdict.unlisted:
            return evidence.verdict
        scores = softmax.log_probabilities(document_rows(evidence), self.parameters.with_document)
        *probabilities, unlisted = map(math.exp, scores)
        pairs = zip(evidence.verdict.options, probabilities, strict=True)
        options = [option._replace(probability=probability) for option, probability in pairs]
        return evidence.verdict.revised(likeliest_first(options), unlisted)

    def fit(self, examples: Sequence[Labelled]) -> None:
        if len(examples) < MIN_LISTS_TO_FIT:
            return
        questions = [_question(_features(item), item.candidates, gold) for item, gold in examples]

        def cui_less_share(closed: bool, prior: float) -> float:
            unlisted = [
                not gold
                for (item, gold), question in zip(examples, questions, strict=True)
                if item.closed == closed and question.gold == len(item.candidates)
            ]
            return (sum(unlisted) + prior) / (len(unlisted) + 1)

        self.parameters = replace(
            self.parameters,
            weights=softmax.fit(questions, self.prior.weights, self._strengths),
            cui_less_share=cui_less_share(False, self.prior.cui_less_share),
            exact_cui_less_share=cui_less_share(True, self.prior.exact_cui_less_share),
        )
        self.threshold = best_threshold([(self.decide(item), gold) for item, gold in examples])

    def fit_ranker(self, examples: Sequence[Labelled]) -> None:
        """Weigh the ranker on lists that it was not trained on. It counts only if it helps."""
        questions = [
            _question(self._joint_rows(item), item.candidates, gold)
            for item, gold in examples
            if item.is_ranked
        ]
        if len(questions) >= MIN_LISTS_TO_WEIGH:
            weights = softmax.weigh_ranker(questions)
            self.parameters = replace(self.parameters, with_ranker=weights)

    def fit_readings(self, examples: Sequence[tuple[Verdict, Verdict, Answer]]) -> None:
        def trust(is_expanded: bool, prior: float) -> float:
            pairs = [
                (literal.probability_of(gold), read.probability_of(gold))
                for literal, read, gold in examples
                if read.is_expanded == is_expanded
            ]
            if len(pairs) < MIN_LISTS_TO_FIT:
                return prior
            return max(_TRUSTS, key=lambda t: np.log(np.dot(pairs, [1 - t, t]) + 1e-3).sum())

        self.parameters = replace(
            self.parameters,
            reading_trust=trust(False, self.prior.reading_trust),
            shorthand_trust=trust(True, self.prior.shorthand_trust),
        )

    def fit_document(self, examples: Sequence[tuple[DocumentEvidence, Answer]]) -> None:
        questions = [
            _question(document_rows(evidence), evidence.verdict.options, gold)
            for evidence, gold in examples
            if any(evidence.rows)
        ]
        if len(questions) >= MIN_LISTS_TO_WEIGH:
            weights = softmax.fit(questions, self.prior.with_document, [1.0])
            self.parameters = replace(self.parameters, with_document=weights)

    def consolidate(self) -> None:
        self.prior = self.parameters

    def state(self) -> State:
        return asdict(self.parameters) | {"threshold": self.threshold}

    def restore(self, state: State) -> None:
        if "weights" in state:
            fields = dict(state)
            self.threshold = fields.pop("threshold")
            self.prior = self.parameters = Parameters(**fields)

    def _joint_rows(self, item: CandidateList) -> Table:
        *scores, none = softmax.log_probabilities(_features(item), self.parameters.weights)
        rows = [
            {"generator": score, "ranker": max(candidate.evidence["ranker"], _LOWEST_RANKER_SCORE)}
            for score, candidate in zip(scores, item.candidates, strict=True)
        ]
        return Table.of([*rows, {"generator": none, "none": 1.0}])


def _features(item: CandidateList) -> Table:
    if item.features is None:
        add_features([item])
    return item.features


def _question(rows: Table, listed: Sequence[Candidate | Option], gold: Answer) -> softmax.Question:
    answers = [entry.answer for entry in listed]
    return softmax.Question(rows, answers.index(gold) if gold in answers else len(answers))
