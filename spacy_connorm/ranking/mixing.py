"""One verdict from the verdicts on the variants of each of a mention's readings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from ..lang import LanguageRules
from ..matching.candidates import Answer, Candidate, CandidateList, MatchKind, Query
from ..matching.candidates.screening import drop_contradictions
from ..matching.readings.reading import Reading
from ..models.encoder import NameEncoder
from .verdict import Option, Verdict, likeliest_first
from .weights import READING_PRIORS


def mix_readings(
    jobs: Sequence[tuple[Query, Sequence[Reading]]],
    verdicts: Iterable[Verdict],
    encoder: NameEncoder | None,
) -> list[Verdict]:
    """`verdicts` are on each variant in turn. With an encoder, the words around weigh a reading."""
    each = [(query, reading) for query, readings in jobs for reading in readings]
    flat = iter(verdicts)
    groups = [list(islice(flat, len(reading.variants))) for _, reading in each]
    _make_consistent(each, groups)
    by_reading, results = iter(groups), []
    for (query, readings), fits in zip(jobs, _context_fits(jobs, encoder), strict=True):
        chosen = [_choose(reading, next(by_reading), query.rules) for reading in readings]
        has_context = query.mention.context()
        unlinked = READING_PRIORS.unlinked if has_context else READING_PRIORS.unlinked_alone
        weights = [
            reading.prior * fit * (unlinked + _linked(verdict) ** 2)
            for reading, fit, verdict in zip(readings, fits, chosen, strict=True)
        ]
        is_ambiguous = len({verdict.answer(0.5)[0] for verdict in chosen}) > 1
        is_expanded = any(reading.is_expanded or reading.is_drug for reading in readings)
        mixed = mix(chosen, weights)
        results.append(mixed._replace(is_ambiguous=is_ambiguous, is_expanded=is_expanded))
    return results


def _context_fits(
    jobs: Sequence[tuple[Query, Sequence[Reading]]], encoder: NameEncoder | None
) -> Iterator[list[float]]:
    texts = [
        [context, *(reading.variants[0].text for reading in readings)]
        if encoder and len(readings) > 1 and (context := query.mention.context())
        else []
        for query, readings in jobs
    ]
    vectors = encoder.encode([text for group in texts for text in group]) if encoder else {}
    for (_, readings), group in zip(jobs, texts, strict=True):
        cosines = np.array([vectors[text] @ vectors[group[0]] for text in group[1:]])
        yield np.exp(READING_PRIORS.context_weight * cosines).tolist() or [1.0] * len(readings)


def _choose(reading: Reading, verdicts: list[Verdict], rules: LanguageRules) -> Verdict:
    """The fullest variant that a name covers, or else the surest."""
    scaled = [_scaled(v, w.confidence) for v, w in zip(verdicts, reading.variants, strict=True)]
    if whole := [verdict for verdict in scaled if verdict.is_whole]:
        return whole[0]
    if reading.is_drug:
        return _scaled(scaled[-1], READING_PRIORS.part_of_a_drug)
    return (
        scaled[0] if _needs_its_qualifier(reading, scaled[0], rules) else max(scaled, key=_linked)
    )


def _needs_its_qualifier(reading: Reading, fullest: Verdict, rules: LanguageRules) -> bool:
    """Whether the fullest variant's best name has all its words, those that others let go too."""
    if len(reading.variants) == 1 or not fullest.options:
        return False
    ours, theirs = (
        set(rules.content_stems(rules.fold(text)))
        for text in (reading.variants[0].text, fullest.options[0].matched)
    )
    return ours <= theirs


def _make_consistent(
    readings: Sequence[tuple[Query, Reading]], groups: list[list[Verdict]]
) -> None:
    """Without its "right", a mention may look like a concept that says "left"."""
    jobs = [
        (group, row, _as_list(query.about(reading.variants[0].text), group[row]))
        for (query, reading), group in zip(readings, groups, strict=True)
        for row in range(1, len(group))
        if not reading.is_drug
    ]
    drop_contradictions([item for *_, item in jobs])
    for group, row, item in jobs:
        group[row] = _with_only(group[row], {candidate.answer for candidate in item.candidates})


def _as_list(query: Query, verdict: Verdict) -> CandidateList:
    kind = MatchKind.CONTAINED if verdict.is_whole else MatchKind.SIMILAR
    return CandidateList(query, [Candidate(o.answer, "", kind=kind) for o in verdict.options])


def _with_only(verdict: Verdict, answers: set[Answer]) -> Verdict:
    kept = [option for option in verdict.options if option.answer in answers]
    lost = sum(o.probability for o in verdict.options) - sum(o.probability for o in kept)
    return verdict._replace(
        options=kept,
        cui_less=verdict.cui_less + lost,
        unlisted=verdict.unlisted + lost,
        is_whole=verdict.is_whole and kept[:1] == list(verdict.options[:1]),
    )


def _linked(verdict: Verdict) -> float:
    return next((option.probability for option in verdict.options if option.answer), 0.0)


def _scaled(verdict: Verdict, share: float) -> Verdict:
    if share == 1:
        return verdict
    mixed = mix([verdict, Verdict([], 1.0, 1.0)], [share, 1 - share])
    return mixed._replace(is_whole=verdict.is_whole)


def mix(verdicts: Sequence[Verdict], weights: Sequence[float]) -> Verdict:
    """The weighted mean. An option keeps the name and stage of its likeliest reading."""
    shares = [weight / sum(weights) for weight in weights]
    pairs = [pair for pair in zip(verdicts, shares, strict=True) if pair[1]]
    parts = [o._replace(probability=o.probability * s) for v, s in pairs for o in v.options]
    options: dict[Answer, Option] = {}
    for part in likeliest_first(parts):
        first = options.get(part.answer, part._replace(probability=0.0))
        options[part.answer] = first._replace(probability=first.probability + part.probability)
    longest = max(len(verdict.options) for verdict, _ in pairs)
    return Verdict(
        likeliest_first(options.values())[: longest + len(pairs) - 1],
        sum(verdict.cui_less * share for verdict, share in pairs),
        sum(verdict.unlisted * share for verdict, share in pairs),
        any(verdict.is_ambiguous for verdict, _ in pairs),
        is_coded=all(verdict.is_coded for verdict, _ in pairs if verdict.options),
    )
