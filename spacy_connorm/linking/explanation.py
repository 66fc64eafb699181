"""How one mention came by its link, step by step."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..lang import Modifier
from ..matching.candidates import Answer, CandidateList, Name, Query
from ..matching.candidates.contradictions import contradicts
from ..mentions import Mention
from ..ranking.features.names import group_of
from ..ranking.verdict import Verdict
from .cache import Cache
from .linker import Linker
from .passes import run
from .result import Link

_MATCHES_PER_STAGE = 3


class StageReport(NamedTuple):
    """`matches` are a stage's best names for distinct answers, of `answers` in all."""

    stage: str
    answers: int
    matches: list[tuple[Name, dict[str, float]]]
    decisive: bool


class TextReport(NamedTuple):
    """One variant of the mention, as the stages and the decision took it.

    prior: Of its reading. None for the words as they stand.
    contradicted: Names that a stage ranked high, and whose concepts say the opposite.
    rivals: The two likeliest answers, with None for "none of these".
    reasons: What each kind of evidence adds to the log-odds of the first rival against the second.
    """

    text: str
    prior: float | None
    stages: list[StageReport]
    contradicted: list[Name]
    item: CandidateList
    verdict: Verdict
    rivals: list[Answer | None]
    reasons: dict[str, float]


class Explanation(NamedTuple):
    mention: Mention
    modifiers: Sequence[Modifier]
    reports: list[TextReport]
    link: Link
    threshold: float
    is_revised: bool


def explain(linker: Linker, mention: Mention, threshold: float | None) -> Explanation:
    cache = Cache(keeps_evidence=True)
    [[trace]] = run(linker, [[mention]], cache)
    readings, lists = cache.readings.results[trace.query], cache.lists.results
    priors: dict[Query, float | None] = {trace.literal_query: None}
    for reading in readings:
        for variant in (v for v in reading.variants if v.text != mention.text):
            priors.setdefault(trace.query.about(variant.text), reading.prior)
    reports = [_report(linker, lists[query], prior) for query, prior in priors.items()]
    [link] = linker.to_links([trace.verdict], threshold)
    limit = linker.decision.threshold if threshold is None else threshold
    modifiers = readings[0].modifiers if readings else ()
    return Explanation(mention, modifiers, reports, link, limit, trace.is_revised)


def _report(linker: Linker, item: CandidateList, prior: float | None) -> TextReport:
    query, stages = item.query, []
    for stage, matches in linker.generator.trace(query):
        best: dict[Answer, tuple[Name, dict[str, float]]] = {}
        for row, name in enumerate(linker.dictionary.names(matches.entries)):
            measures = {key: float(values[row]) for key, values in matches.evidence.items()}
            best.setdefault(name.answer, (name, {k: v for k, v in measures.items() if v == v}))
        shown = list(best.values())[:_MATCHES_PER_STAGE]
        stages.append(StageReport(stage, len(best), shown, bool(matches.decisive.any())))
    verdict = linker.decision.decide(item)
    listed = {candidate.answer for candidate in item.candidates}
    unlisted = {n.answer: n for s in stages for n, _ in s.matches if n.answer not in listed}
    contradicted = [
        name
        for answer, name in unlisted.items()
        if linker.generator.drop_contradictions
        and contradicts(query.mention, [n.key for n in query.names_of(answer)], False)
    ]
    rivals = _rivals(verdict) if verdict.unlisted else []
    reasons = _by_kind(linker.decision.reasons(item, *rivals) if len(rivals) == 2 else {})
    return TextReport(
        query.mention.text, prior, stages, contradicted, item, verdict, rivals, reasons
    )


def _by_kind(gains: dict[str, float]) -> dict[str, float]:
    """Features of one kind overlap, so only their sum means anything."""
    sums: dict[str, float] = defaultdict(float)
    for name, gain in gains.items():
        sums[group_of(name) or name] += gain
    strongest = sorted(sums.items(), key=lambda pair: -abs(pair[1]))
    return {kind: gain for kind, gain in strongest if round(gain, 2)}


def _rivals(verdict: Verdict) -> list[Answer | None]:
    odds: Sequence[tuple[float, Answer | None]] = [
        *((option.probability, option.answer) for option in verdict.options),
        (verdict.unlisted, None),
    ]
    return [answer for _, answer in sorted(odds, key=lambda pair: -pair[0])[:2]]
