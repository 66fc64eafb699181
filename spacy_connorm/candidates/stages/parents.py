from collections import Counter
from collections.abc import Sequence

from spacy import registry

from ..query import Query
from ..records import Match, Proposal

_NEAREST_CONCEPTS = 6
_PARENTS = 4


class Parents:
    """The parents that the nearest concepts share, for a mention that is none of those."""

    name = "parents"

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        parents_of = query.dictionary.terminology.concept_parents
        if not len(parents_of.values):
            return Proposal([])
        nearest: dict[int, float] = {}
        for name, cosine in query.similar("trigrams"):
            if len(name.answer) == 1 and len(nearest) < _NEAREST_CONCEPTS:
                nearest.setdefault(name.answer[0], cosine)
        votes: Counter[int] = Counter()
        for concept, cosine in nearest.items():
            votes.update(dict.fromkeys(parents_of[concept].tolist(), cosine))
        return Proposal(
            [
                Match(name, {})
                for parent, _ in votes.most_common(_PARENTS)
                for name in query.nearest_first((parent,))[:1]
            ]
        )


@registry.misc("spacy_connorm.Parents.v1")
def make_parents() -> Parents:
    return Parents()
