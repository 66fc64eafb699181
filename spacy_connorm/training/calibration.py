"""Refitting a decision, and choosing its threshold, on a user's own sample."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import ConnormError
from ..linking.cache import Cache
from ..linking.linker import Linker
from ..linking.passes import rank
from ..matching.candidates import Answer
from ..ranking.decision import best_threshold
from ..ranking.evidence_decision import MIN_LISTS_TO_FIT
from ..ranking.verdict import Verdict
from .close_calls import examples_of, weigh_ranker
from .decision_fit import fit_decision, labelled_lists, replay
from .documents import GoldDocument
from .lists import Lesson
from .trainer import Trainer

_FOLDS = 5
Judged = tuple[Verdict, Answer]


class Calibration(NamedTuple):
    """The threshold, and what it gave on mentions that the weights had not been fitted on.

    mentions (int): The sample's mentions, each counted once in a document.
    coverage (float): The share of them that got a link.
    precision (float | None): The share of those links that were right.
    """

    threshold: float
    mentions: int
    accuracy: float
    coverage: float
    precision: float | None


def calibrate(
    trainer: Trainer, documents: Sequence[GoldDocument], precision: float | None
) -> Calibration:
    """On an error the decision stays as it was."""
    linker, decision = trainer.linker, trainer.linker.decision
    if precision is not None and not 0 < precision <= 1:
        raise ConnormError(f"precision must be above 0 and at most 1, as in 0.95, not {precision}.")
    if not decision.learns:
        raise ConnormError("This pipeline's decision has nothing to fit.")
    trainer.refit()
    lessons = [
        Lesson.of(linker, annotations, trainer.has_learned(document))
        for document in documents
        if (annotations := document.annotations(linker.dictionary))
    ]
    if (count := sum(len(lesson.golds) for lesson in lessons)) < MIN_LISTS_TO_FIT:
        raise ConnormError(
            f"Calibrating takes at least {MIN_LISTS_TO_FIT} mentions that are NIL or have an ID of "
            f"{linker.dictionary.terminology.name}, each counted once in a document. "
            f"This has {count}."
        )
    before, cache = decision.state(), Cache(keeps_evidence=True)
    if linker.ranks_mentions:
        rank(linker, [item for item, _ in labelled_lists(linker, lessons, cache)])
    trust = linker.ranker.trust if linker.ranker else None
    try:
        if linker.reads_close_calls:
            weigh_ranker(linker, examples_of(linker, lessons))
        judged = _cross_validated(linker, lessons, cache)
        threshold = best_threshold(judged) if precision is None else _threshold(judged, precision)
    except ConnormError:
        if linker.ranker:
            linker.ranker.trust = trust
        raise
    finally:
        decision.restore(before)
    _fit(linker, lessons, cache)
    decision.threshold = threshold
    links = [v.is_right(gold, threshold) for v, gold in judged if v.answer(threshold)[0]]
    accuracy = sum(verdict.is_right(gold, threshold) for verdict, gold in judged) / count
    reached = sum(links) / len(links) if links else None
    return Calibration(threshold, count, accuracy, len(links) / count, reached)


def _fit(linker: Linker, lessons: Sequence[Lesson], cache: Cache) -> None:
    fit_decision(linker, lessons, cache)
    linker.decision.fit_ranker(labelled_lists(linker, lessons, cache))


def _cross_validated(linker: Linker, lessons: Sequence[Lesson], cache: Cache) -> list[Judged]:
    start, judged = linker.decision.state(), []
    for fold in range(min(_FOLDS, len(lessons))):
        linker.decision.restore(start)
        if rest := [lesson for row, lesson in enumerate(lessons) if row % _FOLDS != fold]:
            _fit(linker, rest, cache)
        traces = replay(linker, lessons[fold::_FOLDS], cache, is_final=True)
        judged += [(trace.verdict, gold) for trace, gold in traces]
    return judged


def _threshold(judged: Sequence[Judged], precision: float) -> float:
    """The lowest threshold whose links reach the precision."""
    from sklearn.metrics import precision_recall_curve

    links = [(v.is_right(gold, 0), v.answer(0)[1]) for v, gold in judged if v.answer(0)[0]]
    best = 0.0
    if any(is_right for is_right, _ in links):
        precisions, _, thresholds = precision_recall_curve(*zip(*links, strict=True))
        if (best := precisions[:-1].max()) >= precision:
            return float(thresholds[precisions[:-1] >= precision][0])
    raise ConnormError(
        f"No threshold gives this sample a precision of {precision}. The best is {best:.3f}."
    )
