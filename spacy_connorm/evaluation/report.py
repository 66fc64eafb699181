"""The figures of `connorm evaluate`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import ConnormError
from ..mentions import NIL
from ..util.chance import p_value
from .diagnosis import reliability
from .outcome import Outcome
from .scorer import accuracy_scores
from .spread import interval, share


def report(documents: Sequence[Sequence[Outcome]]) -> dict[str, Any]:
    """Accuracy and calibration; Luo's tables 1 and 2; and figures by stage and by novelty."""
    outcomes = [outcome for document in documents for outcome in document]
    by_stage = defaultdict(list)
    for outcome in outcomes:
        by_stage[outcome.source or "no candidate"].append(outcome.is_right)
    with_concept = [outcome for outcome in outcomes if outcome.gold]
    filled = [document for document in documents if document]
    return {
        "mentions": len(outcomes),
        "unknown_gold": sum(not outcome.gold_is_known for outcome in outcomes),
        **accuracy_scores(outcomes),
        "link_precision": share(outcome.is_right for outcome in outcomes if outcome.predicted),
        "interval": interval([sum(o.is_right for o in d) for d in filled], list(map(len, filled))),
        "calibration_error": calibration_error(*scored(outcomes)),
        "unseen_mentions": _part([o for o in outcomes if not o.mention_is_seen]),
        "unseen_concepts": _part([o for o in with_concept if not o.concept_is_seen]),
        "all": _classification_scores(outcomes),
        "with_concept": _classification_scores(with_concept) if with_concept else None,
        "stages": {
            stage: {"share": len(rights) / len(outcomes), "accuracy": share(rights)}
            for stage, rights in sorted(by_stage.items(), key=lambda item: -len(item[1]))
        },
    }


def _part(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {"mentions": len(outcomes), **accuracy_scores(outcomes)}


def scored(outcomes: Sequence[Outcome]) -> tuple[list[float], list[bool]]:
    """Each outcome's score, and whether it is right."""
    return [outcome.score for outcome in outcomes], [outcome.is_right for outcome in outcomes]


def calibration_error(scores: Sequence[float], rights: Sequence[bool]) -> float:
    """The mean gap between score and accuracy, over ten bins of equal width."""
    bins = reliability(scores, rights)
    return sum(b.mentions * abs(b.score - b.accuracy) for b in bins) / len(scores)


def _classification_scores(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Each distinct gold answer is a class. A prediction outside them costs recall only."""
    # Imported here because every spaCy pipeline on the machine pays for this package's imports.
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    gold = ["|".join(sorted(outcome.gold)) or NIL for outcome in outcomes]
    predicted = ["|".join(sorted(outcome.predicted)) or NIL for outcome in outcomes]
    scores = {"mentions": len(gold), "accuracy": float(accuracy_score(gold, predicted))}
    averages = {}
    for average in ("micro", "macro", "weighted"):
        values = precision_recall_fscore_support(
            gold, predicted, labels=sorted(set(gold)), average=average, zero_division=0
        )
        averages[average] = dict(zip("prf", map(float, values[:3]), strict=True))
    return scores | averages


def compare(
    ours: Sequence[Sequence[Outcome]], theirs: Sequence[Sequence[Outcome]]
) -> dict[str, float]:
    """The difference in strict accuracy, and a two-sided paired permutation test of it.

    Whole documents are swapped, since the mentions of one are right or wrong together.
    """
    if list(map(len, ours)) != list(map(len, theirs)):
        raise ConnormError(
            "The two pipelines link different gold mentions, so they cannot be compared. Check "
            "their settings spans_key and labels."
        )
    gains = np.array(
        [
            sum(a.is_right - b.is_right for a, b in zip(first, second, strict=True))
            for first, second in zip(ours, theirs, strict=True)
        ]
    )
    return {"difference": float(gains.sum() / sum(map(len, ours))), "p_value": p_value(gains)}
