"""From mentions to lists of candidate concepts."""

from ...index.dictionary import Dictionary
from ...index.records import Answer, Name
from ...index.view import Hidden
from . import stages
from .query import Query
from .records import Annotation, Candidate, CandidateList, Match, Matches, MatchKind, Proposal
from .sieve import Sieve
from .stages.base import Stage

__all__ = [
    "Annotation",
    "Answer",
    "Candidate",
    "CandidateList",
    "Dictionary",
    "Hidden",
    "Match",
    "MatchKind",
    "Matches",
    "Name",
    "Proposal",
    "Query",
    "Sieve",
    "Stage",
    "stages",
]
