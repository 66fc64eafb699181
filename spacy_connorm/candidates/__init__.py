"""From mentions to lists of candidate concepts."""

from . import stages
from .dictionary import Dictionary
from .encoder import Encoder
from .query import Hidden, Query
from .records import Answer, Candidate, CandidateList, Match, Name, Proposal
from .sieve import Sieve, Stage

__all__ = [
    "Answer",
    "Candidate",
    "CandidateList",
    "Dictionary",
    "Encoder",
    "Hidden",
    "Match",
    "Name",
    "Proposal",
    "Query",
    "Sieve",
    "Stage",
    "stages",
]
