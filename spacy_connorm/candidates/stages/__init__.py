from .classifier import Classifier
from .contained import Contained
from .dense import Dense
from .edit_distance import EditDistance
from .edit_patterns import EditPatterns
from .exact import ExactMatch
from .network import Network
from .overlap import SharedTokens, Trigrams
from .parents import Parents
from .products import Products
from .rewording import Rewording

__all__ = [
    "Classifier",
    "Contained",
    "Dense",
    "EditDistance",
    "EditPatterns",
    "ExactMatch",
    "Network",
    "Parents",
    "Products",
    "Rewording",
    "SharedTokens",
    "Trigrams",
]
