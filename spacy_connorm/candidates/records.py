from collections.abc import Mapping, Sequence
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
    """A possible answer. `names` are those that matched, and `source` is the first stage."""

    answer: Answer
    source: str
    names: list[Name] = field(default_factory=list)
    evidence: dict[str, float] = field(default_factory=dict)


@dataclass
class CandidateList:
    """A mention's candidates. `features` is where a decision keeps what it derives from them."""

    query: "Query"
    candidates: list[Candidate]
    settled: bool = False
    features: list[dict[str, float]] = field(default_factory=list)

    def inject(self, gold: Answer, size: int) -> int:
        """See that the gold is among the first `size` candidates, and return its row."""
        answers = [candidate.answer for candidate in self.candidates]
        if gold in answers[:size]:
            return answers.index(gold)
        found = self.candidates.pop(answers.index(gold)) if gold in answers else None
        row = min(size - 1, len(self.candidates))
        self.candidates.insert(row, found or Candidate(gold, "gold"))
        self.settled, self.features = False, []
        return row
