"""The last pass: how clinicians use a wording, and then the ranker on what is still in doubt."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..index.records import Answer
from ..index.view import NOTHING_HIDDEN
from ..matching.candidates import Query
from ..matching.spotting.types import clinical_conventions
from ..mentions import Mention
from ..ranking.ranker import types_of
from ..ranking.shortlist import CandidateFacts, Shortlist
from ..ranking.verdict import Option, Verdict, likeliest_first
from ..terminology import NameKind
from ..terminology.presets import DRUG, PROCEDURE, TEST
from ..util.arrays import hash_strings
from .cache import Cache
from .linker import Linker
from .result import Trace
from .usage import NO_USAGE, Usage, is_the_users, usage_of, with_usage

_SURE = 0.8
# A candidate that is less likely is read only if the context supplies it, and starts from here.
_LOWEST_PROBABILITY = 0.004
_SUPPLIED = "context"
_USERS_STAGES = ("added", "training")
_MOST_SUPPLIED, _LONGEST_HEAD = 3, 2


class CloseCall(NamedTuple):
    """A mention that is in doubt. `options` are those of the ranker's `shortlist`."""

    row: int
    options: Sequence[Option]
    shortlist: Shortlist


class _Doubt(NamedTuple):
    """`query` has the words around the mention, and `is_open` says if they may add candidates."""

    row: int
    query: Query
    verdict: Verdict
    usage: Usage
    is_open: bool


def finalized(
    linker: Linker, mentions: Sequence[Mention], traces: Sequence[Trace], cache: Cache
) -> list[Trace]:
    """The traces with their final verdicts. Equal mentions that share a verdict are read once."""
    keys = [(own, id(trace.verdict)) for own, trace in zip(mentions, traces, strict=True)]
    distinct, trust = dict(zip(keys, traces, strict=True)), linker.trust_in_ranker
    verdicts, calls = close_calls(
        linker, [own for own, _ in distinct], [*distinct.values()], cache, is_ranked=trust > 0
    )
    if linker.ranker and calls:
        scores = linker.ranker.score([call.shortlist for call in calls])
        for call, gains in zip(calls, scores, strict=True):
            verdicts[call.row] = _ranked(verdicts[call.row], call, trust * gains.round(2))
    final = {
        key: trace if verdict is trace.verdict else trace._replace(verdict=verdict, is_revised=True)
        for (key, trace), verdict in zip(distinct.items(), verdicts, strict=True)
    }
    return [final[key] for key in keys]


def close_calls(
    linker: Linker,
    mentions: Sequence[Mention],
    traces: Sequence[Trace],
    cache: Cache,
    is_ranked: bool = True,
    counted: Sequence[Collection[Answer]] = (),
) -> tuple[list[Verdict], list[CloseCall]]:
    """Each mention's verdict with the table of usage, and the close calls among those.

    counted: For training, the answers that each mention's own note has added to that table.
    """
    verdicts, doubts = [trace.verdict for trace in traces], []
    is_clinical = bool(traces and clinical_conventions(linker.dictionary))
    # Equal mentions mostly share a verdict, which the table then revises once.
    revised: dict[tuple[Query, int, int], tuple[Verdict, Usage, bool]] = {}
    for row, (mention, (query, *_)) in enumerate(zip(mentions, traces, strict=True)):
        verdict = verdicts[row]
        usage = _usage(linker, query, mention, cache) if is_clinical else NO_USAGE
        if counted:
            usage = usage.without(counted[row])
        if not usage.counts and not (is_ranked and _is_close(verdict)):
            continue
        if (key := (query, id(verdict), id(usage))) not in revised:
            is_taught = any(option.source in _USERS_STAGES for option in verdict.options[:1])
            is_open = not (is_taught or is_the_users(linker, query))
            revised[key] = with_usage(query, verdict, usage) if is_open else verdict, usage, is_open
        verdict, _, is_open = revised[key]
        verdicts[row] = verdict
        is_read = is_ranked and not mention.is_nested and _is_close(verdict)
        if is_read and (is_open or _was_taught_several(query)):
            doubts.append(_Doubt(row, query.of(mention), verdict, usage, is_open and is_clinical))
    supplied = _supplied(linker, doubts)
    calls = (_close_call(linker, doubt, supplied[doubt.row]) for doubt in doubts)
    return verdicts, [call for call in calls if call]


def _usage(linker: Linker, query: Query, mention: Mention, cache: Cache) -> Usage:
    is_in_note = bool(mention.types or mention.before or mention.after) and not mention.is_nested
    if query.hidden is not NOTHING_HIDDEN:
        return usage_of(linker, query, is_in_note)
    key = mention.text, query.types, is_in_note
    if (usage := cache.usages.get(key)) is None:
        usage = cache.usages[key] = usage_of(linker, query, is_in_note)
    return usage


def _is_close(verdict: Verdict) -> bool:
    if verdict.is_coded or not verdict.options:
        return False
    return max(verdict.options[0].probability, verdict.cui_less) < _SURE


def _was_taught_several(query: Query) -> bool:
    """Then it takes the sentence to choose among the user's own answers."""
    return len({name.answer for name in query.own_names if name.kind == NameKind.TRAINING}) > 1


def _supplied(linker: Linker, doubts: Sequence[_Doubt]) -> dict[int, list[Option]]:
    """The concepts that a mention names with one word around it, as "mass" does with "breast"."""
    found: dict[int, list[Option]] = defaultdict(list)
    jobs = [
        (doubt, head, word)
        for doubt in doubts
        if doubt.is_open and (around := _words_around(doubt.query.mention))
        for head in _heads(doubt)
        for word in around
    ]
    if not jobs:
        return found
    dictionary, words = linker.dictionary, [word for *_, word in jobs]
    head_bags = {head: hash_strings(head).sum() for head in {head for _, head, _ in jobs}}
    heads = np.array([head_bags[head] for _, head, _ in jobs], np.uint64)
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    hashes = hash_strings(numbers)[[numbers[word] for word in words]]
    # "Abdomen" also stands for "abdominal".
    swapped, substitutes, _ = dictionary.combined.own_substitutes.of(hashes)
    owners = np.append(np.arange(len(jobs)), swapped)
    places, entries = dictionary.combined.with_bags(heads[owners] + np.append(hashes, substitutes))
    for owner, name in zip(owners[places].tolist(), dictionary.names(entries), strict=True):
        doubt = jobs[owner][0]
        if name.kind <= NameKind.SYNONYM and doubt.query.allows(name.answer):
            found[doubt.row].append(Option(linker.as_linked(name.answer), 0, name.text, _SUPPLIED))
    return found


def _words_around(mention: Mention) -> list[str]:
    """The labels' words, and then the nearest first."""
    rules = mention.rules
    before, after, headings = (
        rules.content_stems(rules.fold(text)) if text else []
        for text in (mention.before, mention.after, " ".join(mention.headings))
    )
    places = sorted([*enumerate(reversed(before)), *enumerate(after)])
    return list(dict.fromkeys([*reversed(headings), *(word for _, word in places)]))


def _heads(doubt: _Doubt) -> Iterator[tuple[str, ...]]:
    """The mention's own words, and those of its likeliest concepts, as "nontender" needs."""
    rules, terminology = doubt.query.rules, doubt.query.dictionary.terminology
    likeliest = [own.answer[0] for own in doubt.verdict.options[:2] if len(own.answer) == 1]
    keys = [doubt.query.mention.key, *map(rules.fold, map(terminology.preferred_name, likeliest))]
    for number, head in enumerate(dict.fromkeys(tuple(rules.content_stems(key)) for key in keys)):
        if 0 < len(head) <= (1 if number else _LONGEST_HEAD):
            yield head


def _close_call(linker: Linker, doubt: _Doubt, supplied: Sequence[Option]) -> CloseCall | None:
    assert linker.ranker
    known = {option.answer: option for option in doubt.verdict.options if option.answer}
    likely = [own for own in known.values() if own.probability >= _LOWEST_PROBABILITY]
    completed: dict[Answer, Option] = {}
    for option in supplied:
        if len(completed) < _MOST_SUPPLIED:
            listed = known.get(option.answer, option)
            completed.setdefault(option.answer, listed._replace(matched=option.matched))
    size = linker.ranker.list_size
    answers = list(dict.fromkeys([*(own.answer for own in likely[:1]), *completed, *known]))
    options = [
        completed.get(answer) or known[answer]
        for answer in answers[:size]
        if answer in completed or known[answer].probability >= _LOWEST_PROBABILITY
    ]
    if len(options) < 2:
        return None
    terminology = linker.dictionary.terminology
    preferred = [", ".join(map(terminology.preferred_name, own.answer)) for own in options]
    shortlist = Shortlist(
        doubt.query.mention,
        [
            (name, own.matched) if own.matched not in (name, "") else (name,)
            for name, own in zip(preferred, options, strict=True)
        ],
        [types_of(own.answer, terminology) for own in options],
        list(_evidence(doubt, options, completed)),
    )
    return CloseCall(doubt.row, options, shortlist)


def _evidence(
    doubt: _Doubt, options: Sequence[Option], supplied: Collection[Answer]
) -> Iterator[CandidateFacts]:
    query, (counts, others) = doubt.query, doubt.usage
    conventions, total = clinical_conventions(query.dictionary), counts.total()
    above, first = query.dictionary.terminology.just_above, options[0].answer[0]
    exact = {name.answer for name in query.own_names if not name.kind.is_loose}
    notes = math.log1p(total) / 2, math.log1p(others) / 2
    shared = *notes, query.types is not None, query.mention.text.isupper()
    for answer, probability, *_ in options:
        kind = conventions.clinical_type(answer[0]) if conventions else ""
        yield CandidateFacts(
            math.log(max(probability, _LOWEST_PROBABILITY)),
            probability,
            *shared,
            notes=math.log1p(counts[answer]) / 2,
            share=counts[answer] / max(1, total),
            is_exact=answer in exact,
            is_supplied=answer in supplied,
            is_narrower=first in above(answer[0]),
            is_broader=answer[0] in above(first),
            is_composite=len(answer) > 1,
            is_drug=kind == DRUG,
            is_procedure=kind == PROCEDURE,
            is_test=kind == TEST,
        )
    unlisted = doubt.verdict.unlisted
    yield CandidateFacts(
        math.log(max(unlisted, _LOWEST_PROBABILITY)), unlisted, *shared, is_none=True
    )


def _ranked(verdict: Verdict, call: CloseCall, gains: np.ndarray) -> Verdict:
    """The rows that the ranker read share anew the probability that they had together."""
    logits = call.shortlist.priors + gains
    total = verdict.unlisted + sum(option.probability for option in call.options)
    *shares, unlisted = (total * np.exp(logits - np.logaddexp.reduce(logits))).tolist()
    options = {option.answer: option for option in verdict.options}
    for option, share in zip(call.options, shares, strict=True):
        options[option.answer] = option._replace(probability=share)
    return verdict.revised(likeliest_first(options.values()), unlisted)
