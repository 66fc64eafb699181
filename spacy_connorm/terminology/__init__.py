"""Concepts and their names: storage, folding and readers."""

from .builder import TerminologyBuilder
from .concept import Concept, NameKind
from .loading import TerminologySource, load_terminology
from .store import Terminology

__all__ = [
    "Concept",
    "NameKind",
    "Terminology",
    "TerminologyBuilder",
    "TerminologySource",
    "load_terminology",
]
