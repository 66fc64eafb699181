from collections.abc import Sequence

from spacy import registry

from ..name_index import Field
from ..query import Query
from ..records import Match, Proposal


class _Overlap:
    field: Field

    def __init__(self, min_similarity: float = 0.1) -> None:
        self.name: str = self.field
        self.min_similarity = min_similarity

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [
            Proposal(
                [
                    Match(name, {self.field: cosine})
                    for name, cosine in query.similar(self.field)
                    if cosine >= self.min_similarity
                ]
            )
            for query in queries
        ]


class SharedTokens(_Overlap):
    """Names that share words with the mention, in any order or number, by TF-IDF cosine."""

    field = "tokens"


class Trigrams(_Overlap):
    """Names that share character trigrams with the mention, by TF-IDF cosine."""

    field = "trigrams"


@registry.misc("spacy_connorm.SharedTokens.v1")
def make_shared_tokens(min_similarity: float = 0.1) -> SharedTokens:
    return SharedTokens(min_similarity)


@registry.misc("spacy_connorm.Trigrams.v1")
def make_trigrams(min_similarity: float = 0.1) -> Trigrams:
    return Trigrams(min_similarity)
