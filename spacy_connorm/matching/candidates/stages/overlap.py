from collections.abc import Sequence

from spacy import registry

from ..nearest import Field, nearest_names
from ..query import Query
from ..records import Matches


class _Overlap:
    field: Field

    def __init__(self, min_similarity: float = 0.1) -> None:
        self.name: str = self.field
        self.min_similarity = min_similarity

    def __call__(self, queries: Sequence[Query]) -> Matches:
        owners, entries, cosines = nearest_names(queries, self.field)
        matches = Matches.suggested(owners, entries, **{self.name: cosines})
        return matches.select(cosines >= self.min_similarity)


@registry.misc("spacy_connorm.SharedTokens.v1")
class SharedTokens(_Overlap):
    """Names that share words with the mention, in any order or number, by TF-IDF cosine."""

    field = "tokens"


@registry.misc("spacy_connorm.Trigrams.v1")
class Trigrams(_Overlap):
    """Names that share character trigrams with the mention, by TF-IDF cosine."""

    field = "trigrams"
