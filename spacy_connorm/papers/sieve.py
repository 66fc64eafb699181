"""A sieve of any stages, with the published systems' ways of stopping and of filling a list."""

from collections.abc import Sequence

import numpy as np
from spacy import registry

from ..errors import ConnormError
from ..index.dictionary import Dictionary
from ..matching.candidates import Candidate, CandidateList, Matches, Query, Sieve, Stage
from ..matching.candidates.pool import Pool
from ..util.segments import highest

_STOPS = ("settled", "exact", "first_match", "pass_on")


@registry.misc("spacy_connorm.Sieve.v1")
class CustomSieve(Sieve):
    """A sieve of the given stages.

    stop (str): "settled" pools the stages' candidates until one settles the mention.
        "exact" stops at an ambiguous exact match too, and alone heeds `max_disagreement`.
        "first_match" stops at the first stage that finds anything. "pass_on" is "settled", but
        forgets an ambiguous exact match, so that a later stage can still settle the mention.
    pad (bool): Fill short lists up to `k` with the concepts most frequent in training.
    """

    def __init__(
        self,
        *stages: Stage,
        k: int = 20,
        stop: str = "settled",
        pad: bool = False,
        drop_contradictions: bool = False,
        max_disagreement: float = 0.25,
    ) -> None:
        if not stages:
            raise ConnormError("A sieve needs at least one stage, such as [....generator.*.exact].")
        if stop not in _STOPS:
            raise ConnormError(f"stop must be one of {_STOPS}, not {stop!r}.")
        super().__init__(stages, k, max_disagreement if stop == "exact" else 1.0)
        self.stop, self.pad, self.drop_contradictions = stop, pad, drop_contradictions

    def __call__(self, queries: Sequence[Query], at_most: int | None = None) -> list[CandidateList]:
        lists = super().__call__(queries, at_most)
        if self.pad and lists:
            frequent = queries[0].dictionary.concept_counts.most_common(2 * self.k)
            for item in (item for item in lists if item.candidates and not item.settled):
                listed = {candidate.answer for candidate in item.candidates}
                fillers = [(c,) for c, _ in frequent if (c,) not in listed]
                allowed = list(filter(item.query.allows, fillers))[: self.k - len(listed)]
                item.candidates += [Candidate(answer, "padding") for answer in allowed]
        return lists

    def _heeded(self, matches: Matches, dictionary: Dictionary, count: int) -> Matches:
        if self.stop != "pass_on":
            return super()._heeded(matches, dictionary, count)
        owners, codes = matches.queries, dictionary.combined.codes(matches.entries)
        is_ambiguous = highest(owners, codes != codes[owners.searchsorted(owners)], count) > 0
        return matches.select(~(matches.decisive & is_ambiguous[owners]))

    def _done(self, pool: Pool) -> np.ndarray:
        if self.stop == "first_match":
            return pool.has_candidates
        return pool.closed if self.stop == "exact" else pool.settled
