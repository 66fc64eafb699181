from .contained import Contained
from .dense import Dense, Subword
from .edit_distance import EditDistance
from .exact import ExactMatch
from .overlap import SharedTokens, Trigrams
from .parents import Parents
from .products import Products
from .rewording import Rewording

__all__ = [
    "Contained",
    "Dense",
    "EditDistance",
    "ExactMatch",
    "Parents",
    "Products",
    "Rewording",
    "SharedTokens",
    "Subword",
    "Trigrams",
]
