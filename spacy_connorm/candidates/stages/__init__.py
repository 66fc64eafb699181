from .classifier import Classifier
from .contained import Contained
from .edit_distance import EditDistance
from .edit_patterns import EditPatterns
from .exact import ExactMatch
from .network import Network
from .overlap import SharedTokens, Trigrams

__all__ = [
    "Classifier",
    "Contained",
    "EditDistance",
    "EditPatterns",
    "ExactMatch",
    "Network",
    "SharedTokens",
    "Trigrams",
]
