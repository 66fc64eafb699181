from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ..linking.result import Link
from ..terminology import Terminology


def current_ids(ids: Iterable[str], terminology: Terminology) -> frozenset[str]:
    """An ID that the terminology lacks stays as it is, and so can never be predicted."""
    return frozenset(terminology.resolve(cui) or cui for cui in ids)


@dataclass(frozen=True)
class Outcome:
    """One gold mention and what was predicted for it. No IDs means CUI-less.

    Seen means annotated in the pipeline's training data.
    """

    gold: frozenset[str]
    predicted: tuple[str, ...]
    score: float
    candidates: tuple[str, ...]
    gold_is_known: bool
    source: str | None
    mention_is_seen: bool = False
    concept_is_seen: bool = False

    @classmethod
    def of(
        cls,
        gold: Iterable[str],
        link: Link,
        terminology: Terminology,
        mention_is_seen: bool,
        concept_is_seen: bool,
    ) -> Self:
        ids = current_ids(gold, terminology)
        return cls(
            gold=ids,
            predicted=tuple(link.cuis),
            score=link.score,
            candidates=tuple(candidate["cui"] for candidate in link.candidates),
            gold_is_known=all(cui in terminology for cui in ids),
            source=link.source,
            mention_is_seen=mention_is_seen,
            concept_is_seen=concept_is_seen,
        )

    @property
    def is_right(self) -> bool:
        return self.gold == set(self.predicted)

    @property
    def hits_any_gold(self) -> bool:
        return self.predicted[0] in self.gold if self.predicted else not self.gold
