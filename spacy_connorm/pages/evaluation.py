"""The page of `connorm evaluate --html`."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from spacy.tokens import Span

from ..evaluation import JudgedText, Outcome
from ..evaluation.diagnosis import Cause, cause_of, precision_by_coverage, reliability
from ..evaluation.report import scored
from ..terminology import Terminology
from .raw_text import EXAMPLES, mistakes_by_kind, named, section
from .rendering import render, write_page

_CONTEXT_TOKENS = 10
_THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.5, 0.3, 0.0)
_ADVICE = {
    Cause.UNKNOWN: "No setting can mend these. Check the terminology's release and the gold IDs.",
    Cause.UNLISTED: "No name of the gold concept came near. Add names, or the dense stage.",
    Cause.OUTRANKED: "The gold was a candidate, and another answer won. Train, or add names.",
    Cause.WRONGLY_CUI_LESS: "The gold was a candidate, but none was sure enough. Calibrate.",
    Cause.WRONGLY_LINKED: "The gold has no concept. Calibrate, or raise the threshold.",
}


def write_evaluation_page(
    path: Path,
    title: str,
    figures: dict[str, Any],
    judged: Sequence[tuple[Span, Outcome]],
    terminology: Terminology,
    texts: Sequence[JudgedText],
) -> None:
    """`judged` are the gold spans with their links, and `texts` what was found in raw text."""
    outcomes = [outcome for _, outcome in judged]
    curve = precision_by_coverage(outcomes)
    steps = {t: [p for p in curve if p.threshold >= t][-1:] for t in _THRESHOLDS}
    lowest = min((point.precision for point in curve), default=0)
    page = render(
        "evaluation.html",
        title=title,
        figures=figures,
        terminology=terminology,
        curve=curve,
        lowest_precision=min(0.8, math.floor(lowest * 5) / 5),
        steps={threshold: points[0] for threshold, points in steps.items() if points},
        bins=reliability(*scored(outcomes)),
        mistakes=mistakes_by_kind(texts, terminology),
        causes=_errors_by_cause(judged, terminology),
    )
    write_page(path, page)


def _errors_by_cause(
    judged: Sequence[tuple[Span, Outcome]], terminology: Terminology
) -> list[dict[str, Any]]:
    """Causes, and equal errors within each, from the most frequent."""
    groups: dict[Cause, dict[tuple, list]] = defaultdict(lambda: defaultdict(list))
    for span, outcome in judged:
        if cause := cause_of(outcome):
            key = span.text.lower(), outcome.gold, outcome.predicted
            groups[cause][key].append((span, outcome))
    sections = [
        section(cause.value, _ADVICE[cause], errors.values(), partial(_error, terminology))
        for cause, errors in groups.items()
    ]
    return sorted(sections, key=lambda own: -own["total"])


def _error(terminology: Terminology, group: Sequence[tuple[Span, Outcome]]) -> dict[str, Any]:
    outcome = group[0][1]
    return {
        "count": len(group),
        "examples": list(dict.fromkeys(_in_context(span) for span, _ in group[:EXAMPLES])),
        "gold": named(sorted(outcome.gold), terminology),
        "gold_ranks": [rank for rank, c in enumerate(outcome.candidates, 1) if c in outcome.gold],
        "predicted": named(outcome.predicted, terminology),
        "score": sum(outcome.score for _, outcome in group) / len(group),
        "source": outcome.source or "",
    }


def _in_context(span: Span) -> tuple[str, str, str]:
    before = span.doc[max(0, span.start - _CONTEXT_TOKENS) : span.start]
    after = span.doc[span.end : span.end + _CONTEXT_TOKENS]
    return before.text_with_ws, span.text, span.text_with_ws[len(span.text) :] + after.text
