from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ...index.records import Answer, Name
from ...mentions import Mention
from ...util.segments import owners_of
from .query import Query


class Annotation(NamedTuple):
    """A mention with its gold answer."""

    mention: Mention
    answer: Answer

    def texts(self) -> dict[str, str]:
        """The names that it adds to the dictionary, by key: as written and as expanded."""
        mention = self.mention
        return {mention.written_key: mention.written, mention.key: mention.text}


class MatchKind(IntEnum):
    """How a name relates to a mention, from the loosest way to the closest."""

    SIMILAR = 0
    REWORDED = 1
    CONTAINED = 2
    # The name equals the mention: a loose synonym, any other name, or one that the user added.
    LOOSE = 3
    EXACT = 4
    ADDED = 5


class Match(NamedTuple):
    """A name that a stage found, with named measures of how well it fits."""

    name: Name
    evidence: Mapping[str, float]
    kind: MatchKind = MatchKind.SIMILAR


class Proposal(NamedTuple):
    """A stage's matches for one mention, best first.

    If they are `decisive` and the mention has no other candidate, it is settled.
    """

    matches: Sequence[Match]
    decisive: bool = False


class Matches(NamedTuple):
    """A whole batch's proposals as arrays, with a row for each match.

    queries: The mention's position in the batch. A mention's matches stand together, best first.
    entries: The name.
    decisive: Whether the mention's proposal is.
    evidence: Each measure's values, with NaN for none.
    kinds: The `MatchKind`, for each match or for all.
    """

    queries: np.ndarray
    entries: np.ndarray
    decisive: np.ndarray
    evidence: Mapping[str, np.ndarray]
    kinds: np.ndarray | int = MatchKind.SIMILAR

    @staticmethod
    def suggested(queries: np.ndarray, entries: np.ndarray, **evidence: np.ndarray) -> "Matches":
        return Matches(queries, entries, np.zeros(len(queries), bool), evidence)

    @staticmethod
    def of(proposals: Sequence[Proposal]) -> "Matches":
        matches = [match for proposal in proposals for match in proposal.matches]
        queries = owners_of(proposal.matches for proposal in proposals)
        measures = dict.fromkeys(measure for match in matches for measure in match.evidence)
        return Matches(
            queries,
            np.array([match.name.entry for match in matches], int),
            np.array([proposal.decisive for proposal in proposals], bool)[queries],
            {m: np.array([x.evidence.get(m, np.nan) for x in matches], float) for m in measures},
            np.array([match.kind for match in matches], int),
        )

    def select(self, rows: np.ndarray) -> "Matches":
        evidence = {measure: values[rows] for measure, values in self.evidence.items()}
        kinds = self.kinds if isinstance(self.kinds, int) else self.kinds[rows]
        return Matches(self.queries[rows], self.entries[rows], self.decisive[rows], evidence, kinds)


@dataclass(slots=True)
class Candidate:
    """A possible answer. `names` are those that matched, and `source` is the first stage.

    kind: The closest `MatchKind` among its names.
    order: The concepts of a composite, as the mention names them.
    is_whole: Whether it accounts for every word of the mention, and adds none.
    """

    answer: Answer
    source: str
    names: list[Name] = field(default_factory=list)
    evidence: dict[str, float] = field(default_factory=dict)
    kind: int = MatchKind.SIMILAR
    order: Answer = ()
    is_whole: bool = False

    @property
    def has_equal_name(self) -> bool:
        return self.kind >= MatchKind.LOOSE

    @property
    def is_contained(self) -> bool:
        return self.kind == MatchKind.CONTAINED


@dataclass
class CandidateList:
    """A mention's candidates. `features` is where a decision keeps what it derives from them.

    A list is `closed` if the sieve stopped at a decisive stage, and `settled` if it has one entry.
    """

    query: Query
    candidates: list[Candidate]
    closed: bool = False
    features: Any = None
    is_ranked: bool = False

    @property
    def settled(self) -> bool:
        return self.closed and len(self.candidates) == 1

    @property
    def is_exact(self) -> bool:
        """Whether the mention is itself a name, or as good as one."""
        return self.closed or bool(self._exact())

    @property
    def is_ambiguous(self) -> bool:
        """Whether it is a name of several answers, so that names alone cannot decide."""
        return len(self._exact()) > 1

    def _exact(self) -> list[Candidate]:
        exact = MatchKind.EXACT
        return [candidate for candidate in self.candidates if candidate.kind >= exact]

    @property
    def needs_context(self) -> bool:
        mention = self.query.mention
        return bool(mention.before or mention.after) and self.is_ambiguous

    def map_answers(self, to_other: Callable[[Answer], Answer]) -> None:
        """Of candidates that become one, the first stays."""
        merged: dict[Answer, Candidate] = {}
        for candidate in self.candidates:
            candidate.answer = to_other(candidate.answer)
            merged.setdefault(candidate.answer, candidate)
        self.candidates = list(merged.values())

    def inject(self, gold: Answer, size: int) -> int:
        """See that the gold is among the first `size` candidates, and return its row."""
        answers = [candidate.answer for candidate in self.candidates]
        if gold in answers[:size]:
            return answers.index(gold)
        found = self.candidates.pop(answers.index(gold)) if gold in answers else None
        row = min(size - 1, len(self.candidates))
        self.candidates.insert(row, found or Candidate(gold, "gold"))
        self.closed, self.features = False, None
        return row
