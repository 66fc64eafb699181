from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ..mentions import Mention
from ..terminology import NameKind

if TYPE_CHECKING:
    from .query import Query

# Concept rows. There are none for CUI-less, and several for "breast and ovarian cancer".
Answer = tuple[int, ...]


class Name(NamedTuple):
    """A string in the dictionary. `key` is its folded form."""

    text: str
    key: str
    answer: Answer
    kind: NameKind


class Annotation(NamedTuple):
    """A mention with its gold answer."""

    mention: Mention
    answer: Answer

    def texts(self) -> dict[str, str]:
        """The names that it adds to the dictionary, by key: as written and as expanded."""
        mention = self.mention
        return {mention.written_key: mention.written, mention.key: mention.text}


class Match(NamedTuple):
    """A name that a stage found, with named measures of how well it fits."""

    name: Name
    evidence: Mapping[str, float]


class Proposal(NamedTuple):
    """A stage's matches for one mention, best first.

    If they are `decisive` and the mention has no other candidate, it is settled.
    """

    matches: Sequence[Match]
    decisive: bool = False


@dataclass
class Candidate:
    """A possible answer. `names` are those that matched, and `source` is the first stage.

    `order` has the answer's concepts as the mention names them, where that is known.
    """

    answer: Answer
    source: str
    names: list[Name] = field(default_factory=list)
    evidence: dict[str, float] = field(default_factory=dict)
    order: Answer = ()


@dataclass
class CandidateList:
    """A mention's candidates. `features` is where a decision keeps what it derives from them.

    A list is `closed` if the sieve stopped at a decisive stage, and `settled` if it has one entry.
    """

    query: "Query"
    candidates: list[Candidate]
    settled: bool = False
    closed: bool = False
    features: list[dict[str, float]] = field(default_factory=list)

    @property
    def is_exact(self) -> bool:
        """Whether the mention is itself a name, or as good as one."""
        return self.closed or any(_is_exact(candidate) for candidate in self.candidates)

    @property
    def is_ambiguous(self) -> bool:
        """Whether it is a name of several answers, so that names alone cannot decide."""
        return sum(map(_is_exact, self.candidates)) > 1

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
        self.settled = self.closed and len(merged) == 1

    def inject(self, gold: Answer, size: int) -> int:
        """See that the gold is among the first `size` candidates, and return its row."""
        answers = [candidate.answer for candidate in self.candidates]
        if gold in answers[:size]:
            return answers.index(gold)
        found = self.candidates.pop(answers.index(gold)) if gold in answers else None
        row = min(size - 1, len(self.candidates))
        self.candidates.insert(row, found or Candidate(gold, "gold"))
        self.settled, self.closed, self.features = False, False, []
        return row


def _is_exact(candidate: Candidate) -> bool:
    return any(name.startswith("exact_") and name != "exact_loose" for name in candidate.evidence)
