"""What the passes remember about a query."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

from ..matching.candidates import CandidateList, Query
from ..matching.readings.reading import Reading
from ..ranking.verdict import Verdict
from .result import Trace

_CACHED_MENTIONS = 10_000
T = TypeVar("T")


class Memo(Generic[T]):
    """The results of one pass for the `size` queries that were last asked."""

    def __init__(self, size: float) -> None:
        self.results: LRUCache[Query, T] = LRUCache(size)

    def recall(self, queries: Iterable[Query]) -> tuple[dict[Query, T], list[Query]]:
        """The results that it has, and the distinct queries that it has none for."""
        distinct, results = dict.fromkeys(queries), self.results
        known = {query: results[query] for query in distinct if query in results} if results else {}
        return known, [query for query in distinct if query not in known]

    def keep(self, queries: Sequence[Query], results: Iterable[T]) -> dict[Query, T]:
        new = dict(zip(queries, results, strict=True))
        if self.results.maxsize:
            self.results.update(new)
        return new


class Cache:
    """Prediction keeps what was decided. A fit changes the weights, so it keeps the evidence."""

    def __init__(self, keeps_evidence: bool = False) -> None:
        evidence, decided = (math.inf, 0) if keeps_evidence else (0, _CACHED_MENTIONS)
        self.readings: Memo[list[Reading]] = Memo(evidence)
        self.lists: Memo[CandidateList] = Memo(evidence)
        self.verdicts: Memo[Verdict] = Memo(decided)
        self.traces: Memo[Trace] = Memo(decided)
        self.usages: LRUCache[tuple, Any] = LRUCache(_CACHED_MENTIONS)
        self.standard_names: LRUCache[tuple[str, str], str] = LRUCache(_CACHED_MENTIONS)
