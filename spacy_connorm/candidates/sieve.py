from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import filterfalse, islice

from spacy import registry

from ..errors import ConnormError
from ..storage import State, nest, section
from ..terminology import NameKind
from . import stages
from .contradictions import contradicts
from .dictionary import Dictionary
from .query import Query
from .records import Answer, Candidate, CandidateList, Proposal
from .stages.base import SavedStage, Stage, TrainableStage
from .stages.dense import Dense

MAX_MENTION_LENGTH = 1000
_NAMES_PER_CANDIDATE = 3
_STOPS = ("settled", "exact", "first_match", "pass_on")


class _Pool:
    """One mention's candidates so far."""

    def __init__(self) -> None:
        self.candidates: dict[Answer, Candidate] = {}
        self.settled = self.has_decisive = False
        # Stages score on different scales, so the cut goes by the ranks that they gave.
        self._votes: dict[Answer, float] = defaultdict(float)

    def add(self, proposal: Proposal, source: str) -> None:
        ranks: dict[Answer, int] = {}
        for name, evidence in proposal.matches:
            candidate = self.candidates.setdefault(name.answer, Candidate(name.answer, source))
            has_room = len(candidate.names) < _NAMES_PER_CANDIDATE - 1
            is_new = all(name.key != other.key for other in candidate.names)
            if is_new and (has_room or name.answer not in ranks):
                candidate.names.append(name)
            for measure, value in evidence.items():
                candidate.evidence[measure] = max(value, candidate.evidence.get(measure, value))
            ranks.setdefault(name.answer, len(ranks))
        for answer, rank in ranks.items():
            self._votes[answer] += proposal.decisive + 1 / (2 + rank)
        self.has_decisive = proposal.decisive and bool(ranks)
        self.settled = self.has_decisive and len(self.candidates) == 1

    def best_first(self) -> list[Candidate]:
        return sorted(self.candidates.values(), key=lambda c: -self._votes[c.answer])


class Sieve:
    """Runs stages in order on the mentions that are still open."""

    def __init__(
        self, stages: Sequence[Stage], *, k: int, stop: str, pad: bool, drop_contradictions: bool
    ) -> None:
        if k < 1:
            raise ConnormError(f"k must be at least 1, not {k}.")
        if stop not in _STOPS:
            raise ConnormError(f"stop must be one of {_STOPS}, not {stop!r}.")
        self.stages = list(stages)
        self.k = k
        self.stop = stop
        self.pad = pad
        self.drop_contradictions = drop_contradictions
        # Set by training where a string's annotations say little about its next one.
        self.doubts_mentions = False
        self.dense = next((stage for stage in stages if isinstance(stage, Dense)), None)
        self.trainable = [stage for stage in stages if isinstance(stage, TrainableStage)]
        self.context_size = max((stage.context_size for stage in self.trainable), default=0)

    def __call__(self, queries: Sequence[Query]) -> list[CandidateList]:
        pools = [_Pool() for _ in queries]
        open_rows = [
            row
            for row, query in enumerate(queries)
            if len(query.mention.text) <= MAX_MENTION_LENGTH and query.mention.key
        ]
        for stage in self.stages:
            if not open_rows:
                break
            proposals = stage([queries[row] for row in open_rows])
            for row, proposal in zip(open_rows, proposals, strict=True):
                if self.doubts_mentions and any(
                    m.name.kind == NameKind.TRAINING for m in proposal.matches
                ):
                    proposal = proposal._replace(decisive=False)
                if not (self.stop == "pass_on" and _is_ambiguous(proposal)):
                    pools[row].add(proposal, stage.name)
            open_rows = [row for row in open_rows if not self._is_done(pools[row])]
        for query in queries:
            query.forget_searches()
        lists = [
            CandidateList(query, self._best(query, pool), pool.settled, pool.has_decisive)
            for query, pool in zip(queries, pools, strict=True)
        ]
        if self.pad and lists:
            frequent = queries[0].dictionary.concept_counts.most_common(2 * self.k)
            for item in lists:
                if item.candidates and not item.settled:
                    self._pad(item, [(concept,) for concept, _ in frequent])
        return lists

    def _best(self, query: Query, pool: _Pool) -> list[Candidate]:
        candidates: Iterable[Candidate] = pool.best_first()
        if self.drop_contradictions and not pool.has_decisive:
            candidates = filterfalse(partial(contradicts, query), candidates)
        return list(islice(candidates, self.k))

    def _pad(self, item: CandidateList, answers: Sequence[Answer]) -> None:
        listed = {candidate.answer for candidate in item.candidates}
        fillers = [a for a in answers if a not in listed and item.query.allows(a)]
        item.candidates += [Candidate(a, "padding") for a in fillers[: self.k - len(listed)]]

    def state(self, dictionary: Dictionary) -> State:
        state: State = {"doubts_mentions": self.doubts_mentions}
        for stage in self.stages:
            if isinstance(stage, SavedStage):
                state |= nest(stage.name, stage.state(dictionary))
        return state

    def restore(self, state: State, dictionary: Dictionary) -> list[Stage]:
        """Restore the stages that have a saved state under their name, and return them."""
        self.doubts_mentions = state.get("doubts_mentions", False)
        saved = [s for s in self.stages if isinstance(s, SavedStage) and section(s.name, state)]
        for stage in saved:
            stage.restore(section(stage.name, state), dictionary)
        return list(saved)

    def _is_done(self, pool: _Pool) -> bool:
        if self.stop == "first_match":
            return bool(pool.candidates)
        return pool.has_decisive if self.stop == "exact" else pool.settled


def _is_ambiguous(proposal: Proposal) -> bool:
    return proposal.decisive and len({match.name.answer for match in proposal.matches}) > 1


@registry.misc("spacy_connorm.Sieve.v1")
def make_sieve(
    *stages: Stage,
    k: int = 20,
    stop: str = "settled",
    pad: bool = False,
    drop_contradictions: bool = False,
) -> Sieve:
    """A sieve of the given stages.

    k (int): The most candidates to keep for a mention.
    stop (str): "settled" pools the stages' candidates until one settles the mention.
        "exact" stops at an ambiguous exact match too.
        "first_match" stops at the first stage that finds anything. "pass_on" is "settled", but
        forgets an ambiguous exact match, so that a later stage can still settle the mention.
    pad (bool): Fill short lists up to `k` with the concepts most frequent in training.
    drop_contradictions (bool): Leave out concepts with another numeral, side or prefix.
    """
    if not stages:
        raise ConnormError("A sieve needs at least one stage, such as [....generator.*.exact].")
    return Sieve(stages, k=k, stop=stop, pad=pad, drop_contradictions=drop_contradictions)


@registry.misc("spacy_connorm.DefaultSieve.v1")
def make_default_sieve(k: int = 20, dense: bool = False) -> Sieve:
    """Exact matches, and then all inexact stages pooled.

    dense (bool): Also search every name with the encoder, which takes minutes to prepare.
    """
    return make_sieve(
        stages.ExactMatch(["added"]),
        stages.ExactMatch(["cui_less", "training"]),
        stages.ExactMatch(["preferred", "synonyms"]),
        stages.Products(),
        stages.Rewording(),
        stages.SharedTokens(),
        stages.EditDistance(),
        stages.Trigrams(),
        stages.Contained(),
        *[Dense()] * dense,
        stages.Parents(),
        k=k,
        stop="exact",
        drop_contradictions=True,
    )
