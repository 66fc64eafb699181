"""Where the coders have their say in a link."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from ..coding.base import Choice, Word
from ..context import Assessor, Target
from ..matching.candidates import Query
from ..matching.mentions import Mention
from ..matching.mentions.mention import Setting
from ..ranking.verdict import Option, Verdict
from ..terminology import NameKind
from ..text import Text
from ..text.capitals import in_capitals
from ..text.shorthand import table_key
from .linker import Linker
from .result import Trace

# An abbreviation beside a mention is read only in a sense that is this common.
_USUAL_SENSE = 0.7
_REACH = 200
_TAUGHT = NameKind.ADDED, NameKind.TRAINING
_WORD = re.compile(r"[^\W_]+(?:['’.-][^\W_]+)*")
_WITHIN_A_CLAUSE = re.compile(r"[ \t-]*|\s*\n(?=[a-z])")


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
    text: Text, mentions: Sequence[Mention], extents: Sequence[tuple[int, int]], assessor: Assessor
) -> list[Mention]:
    """The mentions with their sentences and cues, on which such codes depend."""
    placed, assessments = [], assessor.assess(text, [Target(*extent) for extent in extents])
    for mention, extent, found in zip(mentions, extents, assessments, strict=True):
        cues: dict[str, str] = {}
        for kind, start, end in found.cues:
            cues[kind] = f"{cues.get(kind, '')} {text.plain[start:end]}".strip()
        setting = Setting(mention.text, *text.around(*extent, _REACH), tuple(cues.items()))
        placed.append(replace(mention, setting=setting))
    return placed


def in_settings(linker: Linker, mentions: Sequence[Mention], traces: list[Trace]) -> list[Trace]:
    """A document's traces, after the coder has read the words around each mention."""
    coder = linker.note_coder if mentions else None
    if coder is None:
        return traces
    settings = [_spelled_out_setting(linker, mention) for mention in mentions]
    before = [_choices(trace.verdict) for trace in traces]
    after = coder.in_document(settings, before)
    # The user's own link for a term stays. In a note, it may still be a relative's or past.
    return [
        trace
        if new == old or (mention.setting is None and _is_taught(trace.query))
        else trace._replace(verdict=_verdict(trace.query, new))
        for mention, trace, old, new in zip(mentions, traces, before, after, strict=True)
    ]


def coded_phrases(
    linker: Linker, text: str, extents: Sequence[tuple[int, int]], types: frozenset[str] | None
) -> Iterator[tuple[int, int]]:
    """The phrases outside `extents` that have a code. The finder judges a lone abbreviation."""
    coder, dictionary = linker.note_coder, linker.dictionary
    assert coder is not None
    closed = {at for extent in extents for at in range(*extent)}
    words = [word for word in _words(linker, text) if word.start not in closed]
    shorthand = {word[1:] for word in words if word.text != text[word.start : word.end]}
    terminology = dictionary.terminology
    for start, end, concept in chain.from_iterable(map(coder.spots, _clauses(text, words))):
        if (
            (start, end) not in shorthand
            and (types is None or terminology.type_mask(types)[concept])
            and not dictionary.is_no_mention(text[start:end])
            and not linker.rules.follows_a_barrier(text, start, end)
        ):
            yield start, end


def is_codable(linker: Linker, text: str) -> bool:
    """Whether the words are the user's own name, an abbreviation, or one phrase with a code."""
    coder, key = linker.note_coder, linker.rules.fold(text)
    assert coder is not None
    if any(name.kind in _TAUGHT for name in linker.dictionary.equal_to(key)):
        return True
    if table_key(text) in linker.shorthand.table:
        return True
    words = list(_words(linker, text))
    return any(spot[:2] == (words[0].start, words[-1].end) for spot in coder.spots(words))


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
    return Verdict(options, none, none)


def _spelled_out_setting(linker: Linker, mention: Mention) -> Setting:
    setting = mention.setting or Setting("")
    text, before, after = (
        _spelled_out(linker, t) for t in (mention.text, setting.before, setting.after)
    )
    return Setting(text, before, after, setting.cues)


def _abbreviations(linker: Linker, text: str) -> Iterator[Word]:
    found = linker.shorthand.find(text, lambda a, b: in_capitals(text, a, b, linker.rules))
    for start, end, senses, _ in found:
        sense = max(senses, key=senses.__getitem__)
        yield Word(sense if senses[sense] >= _USUAL_SENSE else text[start:end], start, end)


def _spelled_out(linker: Linker, text: str) -> str:
    pieces, position = [], 0
    for sense, start, end in _abbreviations(linker, text):
        pieces += [text[position:start], sense, " " * text[end : end + 1].isalnum()]
        position = end
    return "".join([*pieces, text[position:]])


def _words(linker: Linker, text: str) -> Iterator[Word]:
    position = 0
    for word in chain(_abbreviations(linker, text), [Word("", len(text), len(text))]):
        yield from (Word(m[0], *m.span()) for m in _WORD.finditer(text, position, word.start))
        yield from [word] * bool(word.text)
        position = word.end


def _clauses(text: str, words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    first = 0
    for at in range(1, len(words) + 1):
        gap = at < len(words) and _WITHIN_A_CLAUSE.fullmatch(
            text, words[at - 1].end, words[at].start
        )
        if not gap or " -" in gap[0]:
            yield words[first:at]
            first = at
