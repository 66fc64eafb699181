"""The nearest names of a batch's mentions, searched once for all the stages that read them."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Literal

import numpy as np

from ...index.view import visible
from ...util.segments import best_of_each, owners_of, slices
from .query import Query

Field = Literal["tokens", "trigrams"]
# By the identity of a query, the nearest entries and their cosines.
Searches = dict[int, dict[Field, tuple[np.ndarray, np.ndarray]]]

_FIELDS: tuple[Field, ...] = ("tokens", "trigrams")
_SIMILAR_NAMES, _SIMILAR_NAMES_IF_THOROUGH = 40, 60
_EFFORT_IF_THOROUGH = 3
# A search for some types meets names of the others too, so it goes on until it has a few.
_EFFORTS, _ENOUGH = (8, 100, 2000), 5


class Queries(list[Query]):
    """What the sieve gives a stage. Its stages share the `searches` made for a batch."""

    def __init__(self, queries: Iterable[Query], searches: Searches, is_thorough: bool) -> None:
        super().__init__(queries)
        self.searches = searches
        self.is_thorough = is_thorough

    def select(self, rows: Iterable[int]) -> "Queries":
        return Queries(map(self.__getitem__, rows), self.searches, self.is_thorough)

    @staticmethod
    def of(queries: Sequence[Query]) -> "Queries":
        return queries if isinstance(queries, Queries) else Queries(queries, {}, False)


def nearest_names(
    queries: Sequence[Query], field: Field
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each name, best first: its query's position, its entry and its cosine."""
    batch = Queries.of(queries)
    searches = batch.searches
    new = [query for query in queries if id(query) not in searches]
    for effort in _EFFORTS if new else ():
        is_typed = [query.types is not None and not query.mention.is_found for query in new]
        _search(new, np.where(is_typed, effort, 1), batch)
        typed = compress(new, is_typed)
        if not (new := [q for q in typed if len(searches[id(q)]["tokens"][0]) < _ENOUGH]):
            break
    entries, cosines = zip(*(searches[id(query)][field] for query in queries), strict=True)
    return owners_of(entries), np.concatenate(entries), np.concatenate(cosines)


def _search(queries: Sequence[Query], efforts: np.ndarray, batch: Queries) -> None:
    texts = [list(dict.fromkeys(query.stems)) for query in queries]
    limit = _SIMILAR_NAMES
    if batch.is_thorough:
        limit, efforts = _SIMILAR_NAMES_IF_THOROUGH, efforts * _EFFORT_IF_THOROUGH
    nothing = np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32)
    parts = {field: [nothing] for field in _FIELDS}
    for found in queries[0].dictionary.combined.similar_to(texts, efforts):
        seen = visible(queries, found.queries, found.rows)
        for field in _FIELDS:
            cosines = getattr(found, field)
            best = np.flatnonzero(seen & (cosines > 0))
            best = best[best_of_each(found.queries[best], cosines[best], limit)]
            # Extra names come first, and so win ties.
            parts[field].insert(0, (found.queries[best], found.rows[best], cosines[best]))
    for field in _FIELDS:
        owners, entries, cosines = map(np.concatenate, zip(*parts[field], strict=True))
        best = best_of_each(owners, cosines, limit)
        entries, cosines = entries[best], cosines[best].round(5)
        for query, own in zip(queries, slices(owners[best], len(queries)), strict=True):
            batch.searches.setdefault(id(query), {})[field] = entries[own], cosines[own]
