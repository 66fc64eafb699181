from collections.abc import Sequence

import numpy as np
from spacy import registry

from ....index.view import visible
from ....util.segments import best_of_each, first_of_each, is_first, pairs, ranks, unpair
from ..nearest import nearest_names
from ..query import Query
from ..records import Matches

_NEAREST_CONCEPTS = 6
_PARENTS = 4


@registry.misc("spacy_connorm.Parents.v1")
class Parents:
    """The parents that the nearest concepts share, for a mention that is none of those."""

    name = "parents"

    def __call__(self, queries: Sequence[Query]) -> Matches:
        combined = queries[0].dictionary.combined
        if not len(combined.terminology.concept_parents.values):
            return Matches.of([])
        owners, entries, cosines = nearest_names(queries, "trigrams")
        codes = combined.codes(entries)
        is_concept = codes < len(combined.terminology)
        nearest = np.flatnonzero(first_of_each(pairs(owners, codes)) & is_concept)
        nearest = nearest[ranks(owners[nearest]) < _NEAREST_CONCEPTS]
        parents = combined.terminology.concept_parents.take(codes[nearest])
        voters = nearest[parents.owners()]
        voted, ballots = np.unique(pairs(owners[voters], parents.values), return_inverse=True)
        votes = np.bincount(ballots, cosines[voters]) / _NEAREST_CONCEPTS
        owners, concepts = unpair(voted[best_of_each(unpair(voted)[0], votes, _PARENTS)])
        names = combined.entries_of(concepts)
        owners = owners[names.owners()]
        seen = np.flatnonzero(visible(queries, owners, names.values))
        seen = seen[is_first(names.owners()[seen])]
        return Matches.suggested(owners[seen], names.values[seen])
