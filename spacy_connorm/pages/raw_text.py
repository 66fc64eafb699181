"""The missed and false mentions on the page of `connorm evaluate --html`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from ..evaluation.raw_report import Mistake, mistakes
from ..evaluation.raw_text import Claim, JudgedText
from ..terminology import Terminology

_ROWS_PER_SECTION = 1000
EXAMPLES = 3
_CONTEXT = 60
_CUT_WORD = re.compile(r"^\S*\s")
_ADVICE = {
    Mistake.MISSED: "The concept was found nowhere in its document. Add names, or train.",
    Mistake.NOT_PRESENT: "The concept was found, but as denied, doubted, conditional or a "
    "relative's. If the corpus marks such mentions too, use --all-mentions.",
    Mistake.FALSE: "The document's gold lacks the concept. Train, raise the threshold, or correct "
    "the words to no mention.",
    Mistake.MISSED_SPAN: "No mention has these edges and this concept. By document it costs "
    "nothing.",
    Mistake.FALSE_SPAN: "No gold mention has these edges and this concept. By document it costs "
    "nothing.",
}

# A claim, with its document and that document's text.
_Case = tuple[Claim, JudgedText, str]


def mistakes_by_kind(texts: Sequence[JudgedText], terminology: Terminology) -> list[dict[str, Any]]:
    """Within each kind, the same words with the same concept are one row, most frequent first."""
    groups: dict[Mistake, dict[tuple, list[_Case]]] = {kind: defaultdict(list) for kind in Mistake}
    for judged in texts:
        text = judged.doc.text
        for kind, claim in mistakes(judged):
            words = " ".join(text[start:end] for start, end in claim.pieces).lower().split()
            groups[kind][claim.cui, *words].append((claim, judged, text))
    return [
        section(kind.value, _ADVICE[kind], cases.values(), partial(_row, kind, terminology))
        | {"is_false": kind.is_false}
        for kind, cases in groups.items()
        if cases
    ]


def section(
    title: str, advice: str, groups: Iterable[list], row_of: Callable[[list], dict[str, Any]]
) -> dict[str, Any]:
    """One kind of error, with a row for each group of equal ones, from the most frequent."""
    ordered = sorted(groups, key=len, reverse=True)
    return {
        "title": title,
        "advice": advice,
        "total": sum(map(len, ordered)),
        "errors": list(map(row_of, ordered[:_ROWS_PER_SECTION])),
        "left_out": sum(map(len, ordered[_ROWS_PER_SECTION:])),
    }


def named(ids: Sequence[str], terminology: Terminology) -> list[tuple[str, str]]:
    return [(cui, terminology[cui].name if cui in terminology else "") for cui in ids]


def _row(kind: Mistake, terminology: Terminology, group: Sequence[_Case]) -> dict[str, Any]:
    shown = group[:EXAMPLES]
    opposite = {
        other.cui
        for claim, judged, _ in shown
        for other in (judged.gold if kind.is_false else judged.found + judged.not_present)
        if _overlap(claim, other)
    }
    scores = [claim.score for claim, _, _ in group if claim.score is not None]
    return {
        "count": len(group),
        "examples": list(dict.fromkeys(_in_context(claim, text) for claim, _, text in shown)),
        "concept": named([group[0][0].cui], terminology),
        "opposite": named(sorted(opposite), terminology),
        "score": sum(scores) / len(scores) if scores else None,
    }


def _overlap(first: Claim, second: Claim) -> bool:
    return any(a < d and c < b for a, b in first.pieces for c, d in second.pieces)


def _in_context(claim: Claim, text: str) -> tuple[str, ...]:
    """Stretches of text, of which every second is a piece. A coded record shows how it starts."""
    if not claim.pieces:
        return (_cut_end(text, 0, 2 * _CONTEXT),)
    edges = sorted(edge for piece in claim.pieces for edge in piece)
    start = max(0, edges[0] - _CONTEXT)
    before = "…" + _CUT_WORD.sub("", text[start : edges[0]]) if start else text[: edges[0]]
    inside = (text[left:right] for left, right in pairwise(edges))
    return before, *inside, _cut_end(text, edges[-1], _CONTEXT)


def _cut_end(text: str, start: int, length: int) -> str:
    stretch = text[start : start + length]
    return stretch if start + length >= len(text) else stretch.rsplit(" ", 1)[0] + "…"
