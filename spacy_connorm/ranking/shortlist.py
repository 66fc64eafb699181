"""What a ranker's model reads."""

from collections.abc import Sequence
from typing import NamedTuple

from ..mentions import Mention


class CandidateFacts(NamedTuple):
    """What the passes know of a candidate, or of "none of these".

    notes, share: In how many notes the wording had this meaning, as a logarithm and as a share.
    known_notes, other_notes: In how many it had one of the terminology's, and any other.
    is_supplied: Whether a word around the mention completes its name.
    is_narrower, is_broader: Than the first candidate.
    is_typed: Whether the mention's type is known.
    """

    log_probability: float
    probability: float
    known_notes: float
    other_notes: float
    is_typed: bool
    in_capitals: bool
    is_none: bool = False
    notes: float = 0.0
    share: float = 0.0
    is_exact: bool = False
    is_supplied: bool = False
    is_narrower: bool = False
    is_broader: bool = False
    is_composite: bool = False
    is_drug: bool = False
    is_procedure: bool = False
    is_test: bool = False


class Shortlist(NamedTuple):
    """A mention with its candidates' names and types.

    evidence: For a close call, that of each candidate and then of "none of these". Its names
        are the preferred one and the one that matched. Without it, the names alone decide.
    """

    mention: Mention
    names: Sequence[tuple[str, ...]]
    types: Sequence[frozenset[int]]
    evidence: Sequence[CandidateFacts] = ()

    @property
    def priors(self) -> list[float]:
        """What a model's scores are added to."""
        return [row.log_probability for row in self.evidence] or [0.0] * len(self.names)
