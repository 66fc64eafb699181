"""The figures and the errors of `connorm evaluate` on raw text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from ..terminology import Terminology
from .raw_text import Claim, Counts, JudgedText, raw_text_scores
from .spread import interval, pooled

_THRESHOLDS = (0.0, 0.6, 0.7, 0.8, 0.9, 0.95)


def raw_text_report(texts: Sequence[JudgedText], terminology: Terminology) -> dict[str, Any]:
    by_document = [text.by_document() for text in texts]
    by_span = [text.by_span() for text in texts if text.has_spans]
    gold = [(cui, text) for text in texts for cui in {claim.cui for claim in text.gold}]
    return {
        "documents": len(texts),
        "coded_records": len(texts) - len(by_span),
        **raw_text_scores(texts),
        "by_document": Counts.total(by_document)._asdict(),
        "by_span": Counts.total(by_span)._asdict() if by_span else None,
        "interval": interval(*_f_terms(by_document)),
        "thresholds": [_at_threshold(texts, threshold) for threshold in _THRESHOLDS],
        "unknown_gold": sum(cui not in terminology for cui, _ in gold),
        "unspotted_gold": sum(cui in text.unspotted for cui, text in gold),
    }


def _at_threshold(texts: Sequence[JudgedText], threshold: float) -> dict[str, float]:
    """The scores by document without the claims that score less."""
    kept = (replace(t, found=[f for f in t.found if (f.score or 0) >= threshold]) for t in texts)
    return {"threshold": threshold, **Counts.total(t.by_document() for t in kept).scores("cui_doc")}


def compare_raw_text(ours: Sequence[JudgedText], theirs: Sequence[JudgedText]) -> dict[str, float]:
    """The difference in F by document, and a two-sided paired permutation test of it."""
    from scipy.stats import permutation_test

    parts, wholes = _f_terms([text.by_document() for text in (*ours, *theirs)])
    rows = tuple(np.arange(2 * len(ours)).reshape(2, -1))

    def f_score(draw: np.ndarray) -> np.ndarray:
        return pooled(parts[draw.astype(int)], wholes[draw.astype(int)])

    def difference(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
        return f_score(first) - f_score(second)

    p_value = 1.0
    if len(ours) > 1:
        options = {"permutation_type": "samples", "batch": 100, "random_state": 0}
        p_value = permutation_test(rows, difference, **options).pvalue
    return {"difference": float(difference(rows[0], rows[1])), "p_value": float(p_value)}


def _f_terms(counts: Sequence[Counts]) -> tuple[np.ndarray, np.ndarray]:
    """Each document's part and whole, whose pooled share is micro F."""
    true, false, missed = np.array(counts, int).reshape(-1, 3).T
    return 2 * true, 2 * true + false + missed


class Mistake(StrEnum):
    """The last two cost nothing by document."""

    MISSED = "Missed"
    NOT_PRESENT = "Missed, as flagged not present"
    FALSE = "False"
    MISSED_SPAN = "Missed by span only"
    FALSE_SPAN = "False by span only"

    @property
    def is_false(self) -> bool:
        return self in (Mistake.FALSE, Mistake.FALSE_SPAN)


def mistakes(text: JudgedText) -> Iterator[tuple[Mistake, Claim]]:
    """Every mention, or listed concept, that costs something by document or by span."""
    found, gold = text.concepts()
    found_places, gold_places = text.places()
    missed, false, false_places = gold - found, found - gold, found_places - gold_places
    flagged = {claim.cui: claim for claim in reversed(text.not_present)}
    for claim in dict.fromkeys(text.gold):
        if claim.cui in missed and claim.cui in flagged:
            # A coded record has no words of its own to show.
            yield Mistake.NOT_PRESENT, claim if claim.pieces else flagged[claim.cui]
        elif claim.cui in missed:
            yield Mistake.MISSED, claim
        elif claim.pieces and (claim.extent, claim.cui) not in found_places:
            yield Mistake.MISSED_SPAN, claim
    for claim in dict.fromkeys(text.found):
        if claim.cui in false:
            yield Mistake.FALSE, claim
        elif (claim.extent, claim.cui) in false_places:
            yield Mistake.FALSE_SPAN, claim
