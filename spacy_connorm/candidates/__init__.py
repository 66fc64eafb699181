"""From mentions to lists of candidate concepts."""

from . import stages
from .dictionary import Dictionary
from .encoder import Encoder
from .query import Hidden, Query
from .records import Annotation, Answer, Candidate, CandidateList, Match, Matches, Name, Proposal
from .sieve import Sieve
from .stages.base import Stage

__all__ = [
    "Annotation",
    "Answer",
    "Candidate",
    "CandidateList",
    "Dictionary",
    "Encoder",
    "Hidden",
    "Match",
    "Matches",
    "Name",
    "Proposal",
    "Query",
    "Sieve",
    "Stage",
    "stages",
]
