"""Where the coders have their say in a link."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from ..coding import Choice
from ..context import Assessor, Target
from ..matching.candidates import Query
from ..mentions import Mention
from ..mentions.mention import Setting
from ..ranking.verdict import Option, Verdict
from ..terminology import NameKind
from ..text import Text
from ..text.edited import Offsets
from ..text.shorthand import ShortForm
from ..text.words import Break
from .linker import Linker
from .result import Trace

# An abbreviation beside a mention is read only in a sense that is this common.
_USUAL_SENSE = 0.7
_WORDS_AROUND, _CHARACTERS_AROUND = 8, 200
_TAUGHT = NameKind.ADDED, NameKind.TRAINING


def revised(linker: Linker, query: Query, verdict: Verdict) -> Verdict:
    """The verdict on one text, after the coders have had their say."""
    for coder in linker.coders if not _is_taught(query) else ():
        if new := coder.revise(query.mention.text, _choices(verdict)):
            choices, is_whole = new
            if linker.maps_answers:
                mapped = [c._replace(answer=linker.as_linked(c.answer)) for c in choices]
                first = {choice.answer: choice for choice in reversed(mapped)}
                choices = [choice for choice in mapped if first[choice.answer] is choice]
            verdict = _verdict(query, choices)._replace(is_whole=is_whole)
    return verdict


def settings_of(
    text: Text, mentions: Sequence[Mention], extents: Sequence[Offsets], assessor: Assessor
) -> list[Mention]:
    """The mentions with their statuses and the words around, on which such codes depend."""
    spelled = partial(_spelled_out, text.plain, sorted(text.short_forms))
    placed, assessments = [], assessor.assess(text, [Target(*extent) for extent in extents])
    for mention, (start, end), found in zip(mentions, extents, assessments, strict=True):
        opening, closing, aside = _clause_around(text, start, end)
        before, after = text.around(start, end, _CHARACTERS_AROUND)
        setting = Setting(
            mention.text,
            found.status,
            found.is_historical,
            cues=" ".join(text.plain[cue.start : cue.end] for cue in found.cues),
            before=spelled(opening, start),
            after=spelled(end, closing),
            aside=spelled(*aside),
            sentence=before + mention.written + after,
            section=(section := text.section_at(start)) and section.kind,
            is_in_a_note=True,
        )
        placed.append(replace(mention, setting=setting))
    return placed


def _clause_around(text: Text, start: int, end: int) -> tuple[int, int, Offsets]:
    """Where a mention's clause starts and ends, and the offsets of an aside right after it."""
    _, starts, ends, breaks = text.words

    def reach(at: int, step: int) -> int:
        """The furthest break, from the one before word `at` on, that is passed within a clause."""
        stops = range(at, at + step * _WORDS_AROUND, step)
        is_stop = (i for i in stops if not 0 < i < len(breaks) or breaks[i] > Break.HYPHEN)
        return next(is_stop, stops[-1])

    first, following = (own.item() for own in text.words.between([(start, end)]))
    if first >= following:
        return start, end, (end, end)
    opening, closing = min(start, starts.item(reach(first, -1))), reach(following, 1)
    aside = end, end
    if closing == following < len(breaks) and breaks[following] < Break.SENTENCE:
        aside = starts.item(following), ends.item(reach(following + 1, 1) - 1)
    return opening, max(end, ends.item(closing - 1)), aside


def _spelled_out(text: str, short_forms: Sequence[ShortForm], start: int, end: int) -> str:
    """A stretch of a text with each abbreviation in its usual sense."""
    first, last = (bisect_left(short_forms, at, key=attrgetter("start")) for at in (start, end))
    pieces = []
    for short in short_forms[first:last]:
        sense = max(short.senses, key=short.senses.__getitem__)
        if short.senses[sense] >= _USUAL_SENSE and start <= short.start and short.end <= end:
            pieces += [text[start : short.start], f"{sense} "]
            start = short.end
    return " ".join("".join([*pieces, text[start:end]]).split())


def spelled_out(linker: Linker, text: str, in_capitals: bool = False) -> str:
    """The same for words that stand alone."""
    return _spelled_out(text, [*linker.shorthand.find(text, lambda *_: in_capitals)], 0, len(text))


def in_settings(linker: Linker, mentions: Sequence[Mention], traces: list[Trace]) -> list[Trace]:
    """A document's traces, after the coder has read the words around each mention."""
    coder = linker.note_coder if mentions else None
    if coder is None:
        return traces
    settings = [
        (own.setting or Setting(""))._replace(text=spelled_out(linker, own.text, own.in_capitals))
        for own in mentions
    ]
    before = [_choices(trace.verdict) for trace in traces]
    after = coder.in_document(settings, before)
    # The user's own link for a term stays. In a note, it may still be a relative's or past.
    return [
        trace
        if new == old or (mention.setting is None and _is_taught(trace.query))
        else trace._replace(verdict=_verdict(trace.query, new))
        for mention, trace, old, new in zip(mentions, traces, before, after, strict=True)
    ]


def is_codable(linker: Linker, text: str) -> bool:
    """Whether the words are the user's own name, or a code accounts for them all."""
    if any(name.kind in _TAUGHT for name in linker.dictionary.equal_to(linker.rules.fold(text))):
        return True
    return bool(linker.note_coder and linker.note_coder.has_code(spelled_out(linker, text)))


def _is_taught(query: Query) -> bool:
    return any(name.kind in _TAUGHT for name in query.own_names)


def _choices(verdict: Verdict) -> list[Choice]:
    options = (option for option in verdict.options if option.answer)
    return [Choice(o.order or o.answer, o.probability, o.matched, o.source) for o in options]


def _verdict(query: Query, choices: Sequence[Choice]) -> Verdict:
    if query.types is not None:
        allowed = query.dictionary.terminology.type_mask(query.types)
        choices = [choice for choice in choices if allowed[list(choice.answer)].all()]
    options = [Option(tuple(sorted(c.answer)), *c[1:], c.answer) for c in choices]
    none = max(0.0, 1 - sum(choice.probability for choice in choices))
    return Verdict(options, none, none, is_coded=True)
