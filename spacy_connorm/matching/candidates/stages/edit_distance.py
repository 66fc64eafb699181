from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from spacy import registry

from ..nearest import nearest_names
from ..query import Query
from ..records import Matches


@registry.misc("spacy_connorm.EditDistance.v1")
class EditDistance:
    """Names within a few edits of the mention. Swapping two neighbouring letters is one edit.

    Only the names nearest by trigrams are compared: a scan of all names does not scale.
    """

    name = "edit_distance"

    def __init__(self, max_distance: int = 2) -> None:
        self.max_distance = max_distance

    def __call__(self, queries: Sequence[Query]) -> Matches:
        dictionary, keys = queries[0].dictionary, [query.mention.key for query in queries]
        owners, entries, _ = nearest_names(queries, "trigrams")
        limits = np.array([min(self.max_distance, len(key) - 1) for key in keys])
        lengths = np.array(list(map(len, keys)))
        near = abs(dictionary.combined.key_lengths(entries) - lengths[owners]) <= limits[owners]
        owners, entries = owners[near], entries[near]
        distances = process.cpdist(
            [keys[owner] for owner in owners.tolist()],
            dictionary.keys(entries),
            scorer=OSA.distance,
            score_cutoff=self.max_distance,
        )
        order = np.lexsort((distances, owners))
        return Matches.suggested(owners, entries).select(
            order[(distances <= limits[owners])[order]]
        )
