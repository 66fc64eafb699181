"""How links compare with the gold."""

from .outcome import Outcome
from .scorer import accuracy_scores, make_link_scorer

__all__ = ["Outcome", "accuracy_scores", "make_link_scorer"]
