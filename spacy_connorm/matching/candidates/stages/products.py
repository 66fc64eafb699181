from collections.abc import Sequence

from spacy import registry

from ....index.records import Name
from ...products import fitting_products
from ..nearest import Queries, nearest_names
from ..query import Query
from ..records import Match, Proposal


@registry.misc("spacy_connorm.Products.v1")
class Products:
    """The one drug product with the mention's ingredients, strength, salt, release and form."""

    name = "product"

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        proposals = [Proposal(())] * len(queries)
        orders = [
            row for row, query in enumerate(queries) if query.rules.strengths(query.mention.text)
        ]
        if orders:
            owners, entries, _ = nearest_names(Queries.of(queries).select(orders), "tokens")
            for owner, row in enumerate(orders):
                similar = queries[row].dictionary.names(entries[owners == owner])
                proposals[row] = self._propose(queries[row], similar)
        return proposals

    def _propose(self, query: Query, similar: Sequence[Name]) -> Proposal:
        places = fitting_products(query.mention.text, [name.text for name in similar], query.rules)
        names = [similar[at] for at in places]
        if len({name.answer for name in names}) != 1:
            return Proposal([])
        return Proposal([Match(name, {"product": 1.0}) for name in names], decisive=True)
