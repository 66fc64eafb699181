"""The codes of a note's mentions: by the words beside each, by its status, and all together.

A term is a document of one mention, so it gets the same codes as its words do in a note.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...lang.en import icd10cm as english
from ...mentions.mention import Setting
from ...text.flags import FAMILY, PRESENT, RESOLVED
from ..base import Choice
from .book import Book
from .coder import Coder
from .ranges import is_in
from .statuses import FAMILY_HISTORY, by_status, drug_code, is_drug, without_cues
from .surroundings import is_part_of_another_name, means_something_else, widened
from .terms import SOURCE, several_codes
from .together import Together
from .words import is_modifier, words

# Hand-set: what is left of a code that its sentence speaks against, and the score of a drug's.
_UNLIKELY, _OF_A_DRUG = 0.1, 0.9
# A less likely code bears on no other.
_LIKELY = 0.5


class _Placed(NamedTuple):
    """A mention, whose setting's text is the phrase that its first choice rests on."""

    setting: Setting
    choices: list[Choice]


def in_document(
    book: Book, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
) -> list[list[Choice]]:
    coder = book.coder
    placed = [_in_its_phrase(coder, s, list(own)) for s, own in zip(settings, choices, strict=True)]
    now = (
        m
        for m in placed
        if m.choices and m.setting.status == PRESENT and not m.setting.is_historical
    )
    current = {code[:3] for mention in now for code in _codes(coder, mention)}
    placed = [_with_its_status(coder, mention, current) for mention in placed]
    groups = defaultdict(list)
    for number, mention in enumerate(placed):
        if mention.choices and mention.choices[0].probability >= _UNLIKELY:
            groups[None if _bears_on_others(mention) else number].append(number)
    results = [mention.choices for mention in placed]
    for numbers in groups.values():
        for number, own in zip(numbers, _together(book, [placed[n] for n in numbers]), strict=True):
            results[number] = own
    return results


def _codes(coder: Coder, mention: _Placed) -> list[str]:
    return [coder.terminology.ids[concept] for concept in mention.choices[0].answer]


def _in_its_phrase(coder: Coder, setting: Setting, choices: list[Choice]) -> _Placed:
    inner = without_cues(coder, setting.text)
    if not setting.is_in_a_note:
        return _Placed(inner, choices)
    if drug := drug_code(coder, setting):
        return _Placed(setting, [Choice((drug.concept,), _OF_A_DRUG, drug.name, SOURCE)])
    if is_drug(coder, setting.text):
        return _Placed(setting, [])
    setting = setting._replace(
        text=inner.text,
        status=inner.status if setting.status == PRESENT else setting.status,
        is_historical=setting.is_historical or inner.is_historical,
        cues=setting.cues or inner.cues,
    )
    mention, found = _Placed(setting, choices), coder.code(setting.text)[:1]
    if not choices:
        return mention
    if choices[0].source != SOURCE and _adds_words(coder, choices[0], setting.text):
        return _unlikely(mention)
    phrase = (
        widened(coder, setting, found[0]) if found and len(choices[0].answer) == 1 else setting.text
    )
    if phrase != setting.text:
        # The words beside it make its code a fuller one, and no less likely.
        found = coder.code(phrase)
        codes = several_codes(coder, phrase, found) or found[:1]
        answer = tuple(dict.fromkeys(coded.concept for coded in codes))
        first = Choice(answer, choices[0].probability, codes[0].name, SOURCE)
        mention = _Placed(setting._replace(text=phrase), [first, *choices[1:]])
    elif is_part_of_another_name(coder, setting):
        return _unlikely(mention)
    return (
        _unlikely(mention) if means_something_else(_codes(coder, mention)[0], setting) else mention
    )


def _adds_words(coder: Coder, choice: Choice, text: str) -> bool:
    """A list's term is a diagnosis, but a note's "erosion" is no erosion of the teeth."""
    unsaid, unexplained = coder.compare(choice.answer[0], choice.matched, coder.said(words(text)))
    return len(unsaid) > len(unexplained)


def _unlikely(mention: _Placed) -> _Placed:
    choices = [c._replace(probability=c.probability * _UNLIKELY) for c in mention.choices]
    return mention._replace(choices=choices)


def _with_its_status(coder: Coder, mention: _Placed, current: Collection[str]) -> _Placed:
    setting, merged = mention.setting, dict[tuple[int, ...], Choice]()
    # A Z-code counts as present, so it rests on words of the note and never on the reader alone.
    if not setting.cues or not (setting.status in (FAMILY, RESOLVED) or setting.is_historical):
        return mention
    for choice in mention.choices:
        answer = tuple(dict.fromkeys(by_status(coder, c, setting, current) for c in choice.answer))
        first = merged.get(answer, choice._replace(answer=answer, probability=0.0))
        merged[answer] = first._replace(probability=first.probability + choice.probability)
    mention = mention._replace(choices=sorted(merged.values(), key=lambda c: -c.probability))
    # A term has no status that could say whose it is.
    is_a_relatives = merged and setting.status == FAMILY and not setting.is_in_a_note
    if is_a_relatives and not all(is_in(code, FAMILY_HISTORY) for code in _codes(coder, mention)):
        return mention._replace(choices=[])
    return mention


def _bears_on_others(mention: _Placed) -> bool:
    setting = mention.setting
    is_set_apart = english.UNRELATED.search(setting.sentence)
    return (
        setting.status == PRESENT and mention.choices[0].probability >= _LIKELY and not is_set_apart
    )


def _together(book: Book, mentions: Sequence[_Placed]) -> list[list[Choice]]:
    coder, said = book.coder, defaultdict[str, frozenset[str]](frozenset)
    for mention in mentions:
        own, answer = (
            words(english.UNRELATED.split(mention.setting.text)[0]),
            mention.choices[0].answer,
        )
        for code, concept in zip(_codes(coder, mention), answer, strict=True):
            # Which words belong to which of several codes is told by their titles.
            title = coder.tabular.required(concept).union(filter(is_modifier, own))
            said[code] |= title if answer[1:] or code[0] == "Z" else frozenset(own)
    together, results = Together(book, said), []
    together.apply()
    for mention in mentions:
        first, *others = mention.choices
        codes = together.codes_for(_codes(coder, mention))
        answer = tuple(map(coder.terminology.require, codes))
        others = [other for other in others if other.answer != answer]
        results.append(
            [first._replace(answer=answer), *others] if answer else _unlikely(mention).choices
        )
    return results
