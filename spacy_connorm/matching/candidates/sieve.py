from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from spacy import registry

from ...errors import ConnormError
from ...index.dictionary import Dictionary
from ...terminology import NameKind
from ...util.segments import highest
from ...util.storage import State, nest, section
from . import stages
from .nearest import Queries
from .pool import Pool
from .query import Query
from .records import CandidateList, Matches
from .screening import drop_contradictions
from .stages.base import SavedStage, Stage, TrainableStage

MAX_MENTION_LENGTH = 1000
# Chosen on dev data, where more gained nothing.
_CANDIDATES_IF_FOUND = 6
T = TypeVar("T")


class Sieve:
    """Runs stages in order, on each mention until a stage is decisive, and pools their candidates.

    k (int): The most candidates to keep for a mention.
    max_disagreement (float): A training mention stops nothing once more than this share of the
        repeated strings have a concept that no other document gives them.
    """

    # Whether it leaves out concepts with another numeral, side or prefix.
    drop_contradictions = True

    def __init__(self, stages: Sequence[Stage], k: int, max_disagreement: float) -> None:
        if not 0 <= max_disagreement <= 1:
            raise ConnormError(f"max_disagreement must be from 0 to 1, not {max_disagreement}.")
        if k < 1:
            raise ConnormError(f"k must be at least 1, not {k}.")
        self.stages = list(stages)
        self.k = k
        self.max_disagreement = max_disagreement
        # Set by training where the annotations disagree more than that.
        self.doubts_mentions = False
        # Beside a costly stage, a wider search by the others adds little time.
        self.is_thorough = any(getattr(stage, "is_costly", False) for stage in stages)
        self.trainable = [stage for stage in stages if isinstance(stage, TrainableStage)]
        self.context_size = max((stage.context_size for stage in self.trainable), default=0)

    def find(self, kind: type[T]) -> T | None:
        """The first stage of a class."""
        return next((stage for stage in self.stages if isinstance(stage, kind)), None)

    def __call__(self, queries: Sequence[Query], at_most: int | None = None) -> list[CandidateList]:
        if not queries:
            return []
        pool = self._pooled(queries)
        k = np.full(len(queries), min(self.k, at_most or self.k))
        k[[query.mention.is_found for query in queries]] = min(k[0], _CANDIDATES_IF_FOUND)
        best = pool.best(k)
        lists = list(map(CandidateList, queries, best, pool.closed.tolist()))
        if self.drop_contradictions:
            self._screen(lists, pool, k)
        return lists

    def _screen(self, lists: Sequence[CandidateList], pool: Pool, k: np.ndarray) -> None:
        """Drop the contradicted candidates, and give their places to the next."""
        was_full = [len(item.candidates) for item in lists] == k
        drop_contradictions([item for item in lists if not item.closed])
        gaps = (k - np.array([len(item.candidates) for item in lists])) * was_full
        gaps[gaps <= (0 if self.is_thorough else k // 2)] = 0
        if gaps.any():
            more = [
                CandidateList(item.query, candidates)
                for item, candidates in zip(lists, pool.best(2 * gaps, after=k), strict=True)
            ]
            drop_contradictions([item for item in more if item.candidates])
            for item, further, size in zip(lists, more, k.tolist(), strict=True):
                item.candidates = [*item.candidates, *further.candidates][:size]

    def trace(self, query: Query) -> list[tuple[str, Matches]]:
        """What each stage that is asked about a mention finds."""
        return self._pooled([query]).heard

    def _pooled(self, queries: Sequence[Query]) -> Pool:
        dictionary = queries[0].dictionary
        pool = Pool(dictionary, len(queries))
        is_given = np.array([not query.mention.is_found for query in queries])
        waiting = np.flatnonzero(
            [len(q.mention.text) <= MAX_MENTION_LENGTH and bool(q.stems) for q in queries]
        )
        batch = Queries(queries, {}, self.is_thorough)
        for stage in self.stages:
            asked = waiting[is_given[waiting]] if getattr(stage, "skips_found", False) else waiting
            if not len(asked):
                continue
            found = stage(batch.select(asked.tolist()))
            matches = found if isinstance(found, Matches) else Matches.of(found)
            pool.add(stage.name, self._heeded(matches, dictionary, len(asked)), asked)
            waiting = waiting[~self._done(pool)[waiting]]
        return pool

    def _heeded(self, matches: Matches, dictionary: Dictionary, count: int) -> Matches:
        """The matches, less decisive where training mentions are in doubt."""
        owners = matches.queries
        if self.doubts_mentions and matches.decisive.any():
            learned = [name.kind == NameKind.TRAINING for name in dictionary.names(matches.entries)]
            is_doubted = highest(owners, np.array(learned), count)[owners] > 0
            matches = matches._replace(decisive=matches.decisive & ~is_doubted)
        return matches

    def state(self, dictionary: Dictionary) -> State:
        state: State = {"doubts_mentions": self.doubts_mentions}
        for stage in self.stages:
            if isinstance(stage, SavedStage):
                state |= nest(stage.name, stage.state(dictionary))
        return state

    def restore(self, state: State, dictionary: Dictionary) -> list[Stage]:
        """Restore the stages that have a saved state under their name, and return them."""
        self.doubts_mentions = state["doubts_mentions"]
        saved = [s for s in self.stages if isinstance(s, SavedStage) and section(s.name, state)]
        for stage in saved:
            stage.restore(section(stage.name, state), dictionary)
        return list(saved)

    def _done(self, pool: Pool) -> np.ndarray:
        return pool.closed


@registry.misc("spacy_connorm.DefaultSieve.v2")
def make_default_sieve_v2(
    k: int = 10, dense: bool = False, max_disagreement: float = 0.25
) -> Sieve:
    """Exact matches, and then the searches by words and by meaning, pooled.

    dense (bool): Also search every name with the transformer, which takes minutes to prepare.
    """
    in_order: list[Stage] = [
        stages.ExactMatch(["added"]),
        stages.ExactMatch(["cui_less", "training"]),
        stages.ExactMatch(["preferred", "synonyms"]),
        stages.Products(),
        stages.Rewording(),
        stages.SharedTokens(),
        stages.EditDistance(),
        stages.Trigrams(),
        stages.Contained(),
        *[stages.Dense()] * dense,
        stages.Subword(),
        stages.Parents(),
    ]
    return Sieve(in_order, k, max_disagreement)


@registry.misc("spacy_connorm.DefaultSieve.v1")
def make_default_sieve(k: int = 20, dense: bool = False, max_disagreement: float = 0.25) -> Sieve:
    """The default sieve without the subword stage, whose vectors know only English."""
    sieve = make_default_sieve_v2(k, dense, max_disagreement)
    sieve.stages = [stage for stage in sieve.stages if not isinstance(stage, stages.Subword)]
    return sieve
