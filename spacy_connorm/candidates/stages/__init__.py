from .contained import Contained
from .edit_distance import EditDistance
from .exact import ExactMatch
from .overlap import SharedTokens, Trigrams

__all__ = ["Contained", "EditDistance", "ExactMatch", "SharedTokens", "Trigrams"]
