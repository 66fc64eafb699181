"""The choices for a term, with their probabilities: the coder's, and then the linker's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ..base import Choice
from .coder import Coded, Coder, is_rival
from .combinations import is_also_coded
from .lookup import Said
from .parts import coded_parts
from .tense import split_history
from .words import DENIED, word_set, words

SOURCE = "coder"

# These probabilities are hand-set.
_SURE = 0.97
_PER_DOUBT = 0.6
_PER_MODIFIER = 0.96
_WITH_A_REMARK = 0.75
_PARTLY = 0.4
_OF_A_LOOK_ALIKE = 0.85
_UNLIKELY = 0.15
_OF_A_CATEGORY = 0.35
_OF_SEVERAL = 0.9
_OF_A_RIVAL = 0.25
_WITH_A_SITE = 0.62
_LISTED = 5

_GAP = re.compile(r"(?<=[a-z]{3})[ -](?=[a-z]{3})")
_CODE = re.compile(
    r"^(?:ICD[\w-]*: ?)?((?i:[A-Z]\w{2}\.?\w{0,4}))$|^([A-Z]\d\d\w{0,4})(?=\W+[A-Z][a-z])"
    r"|\b([A-Z]\w{2}\.\w{1,4})\b|[(\[]([A-Z]\d\w{1,5})[)\]]"
)


def choices_for(coder: Coder, text: str, linked: Sequence[Choice]) -> tuple[list[Choice], bool]:
    if given := _given_code(coder, text):
        return [given], True
    if titled := [choice for choice in linked[:_LISTED] if _has_the_title(coder, choice, text)]:
        return merged([c._replace(probability=_SURE / len(titled)) for c in titled]), True
    # The condition is coded first. Its history is read later, with the words around.
    text, _ = split_history(coder, english.NUMBER_IN_A_LIST.sub("", text))
    text = next((spelled for spelled in _spellings(text) if coder.whole(spelled)), text)
    found = coder.code(text)
    own = [_choice(coder, coded, text, found) for coded in found[:_LISTED]]
    is_whole = bool(found) and found[0].is_whole and not coder.contradicts(found[0])
    if found and found[0].is_whole and found[0].lacks_both_sides:
        own, is_whole = [*both_sides(coder, text, own[0]), *own], True
    elif parts := _of_parts(coder, text, found[0] if is_whole else None):
        own, is_whole = [parts, *own], True
    others = [c for choice in linked[:_LISTED] for c in _checked(coder, choice, text)]
    if is_whole:
        return merged(own, others), True
    # Where the two found the same part of the term, that makes it no likelier.
    others = [c for c in others if all(c.answer != mine.answer for mine in own)]
    ordered = sorted(own + others, key=lambda choice: -choice.probability)
    rivals = [c._replace(probability=c.probability * _OF_A_RIVAL) for c in ordered[1:]]
    return merged(ordered[:1], rivals), False


def _has_the_title(coder: Coder, choice: Choice, text: str) -> bool:
    """Whether the text is a billable code's own title, as in a column that was coded before."""
    concept = choice.answer[0]
    if len(choice.answer) > 1 or coder.tabular.is_divided(concept):
        return False
    return ENGLISH.fold(coder.terminology.preferred_name(concept)) == ENGLISH.fold(text)


def _spellings(text: str) -> Iterator[str]:
    """The text, and then with each gap closed: "club foot" is "clubfoot"."""
    yield text
    gaps = list(_GAP.finditer(text))
    yield from (text[: gap.start()] + text[gap.end() :] for gap in gaps if len(gaps) < _LISTED)


def _given_code(coder: Coder, text: str) -> Choice | None:
    """ "J45.909" and "Asthma (J45)" name their code, though the second still needs completing."""
    for match in _CODE.finditer(text):
        code = match[match.lastindex or 0].upper()
        if (row := coder.terminology.row(code)) is not None:
            rest = text[: match.start()] + text[match.end() :]
            found = coder.complete(row, code, rest) if words(rest) else []
            return Choice((found[0].concept if found else row,), _SURE, code, SOURCE)
    return None


def _choice(coder: Coder, coded: Coded, text: str, found: Sequence[Coded]) -> Choice:
    probability = probability_of(coder, coded, text)
    rivals = [other for other in found if is_rival(other, found[0])]
    if coded is not found[0]:
        probability *= 0.25 if coded in rivals else 0.02
    elif any(other.name == coded.name or _differ(coder, other, coded) for other in rivals[1:]):
        probability *= 0.7
    return Choice((coded.concept,), probability, coded.name, SOURCE)


def _differ(coder: Coder, first: Coded, second: Coded) -> bool:
    return coder.terminology.ids[first.concept][:3] != coder.terminology.ids[second.concept][:3]


def probability_of(coder: Coder, coded: Coded, text: str) -> float:
    left = coded.left_over
    probability = _SURE - _PER_DOUBT * min(max(coded.doubt, 0), 2) ** 2
    probability = max(probability, _UNLIKELY) * _PER_MODIFIER ** (
        len(coded.unexplained) - len(left)
    )
    if left and _is_a_remark(coder, left, text):
        probability *= _WITH_A_REMARK
    elif left:
        probability *= _WITH_A_SITE if coder.lacks_only_a_site(coded) else _PARTLY / len(left)
    if coder.contradicts(coded) or not _changing_the_subject().isdisjoint(left):
        probability *= _UNLIKELY
    return probability * (1.0 if coded.is_billable else _OF_A_CATEGORY)


def _is_a_remark(coder: Coder, left: Sequence[str], text: str) -> bool:
    """ "Hypothyroidism on levothyroxine" is hypothyroidism. "Amebic colitis" is no colitis."""
    named = words(english.OPENS_A_REMARK.split(text, maxsplit=1)[0])
    return set(left).isdisjoint(named) and coder.lookup.body_parts.isdisjoint(left[:1])


def both_sides(coder: Coder, text: str, choice: Choice) -> Iterator[Choice]:
    """Where there is no bilateral code, both the right one and the left one are given."""
    [both], said = words(english.BILATERAL), words(text)
    sides = [
        coder.code(text, tuple(side if word == both else word for word in said))[:1]
        for side in english.SIDES
    ]
    answer = tuple(dict.fromkeys(found[0].concept for found in sides if found))
    if len(answer) == len(sides):
        yield choice._replace(answer=answer)


def _of_parts(coder: Coder, text: str, whole: Coded | None) -> Choice | None:
    """The codes of the term's parts, unless one code for all of it says more."""
    codes = coded_parts(coder, text)
    answer = tuple(coded.concept for coded in codes)
    if not codes or (whole and (len(answer) == 1 or _says_more(coder, whole, codes, text))):
        return None
    probability = _OF_SEVERAL * min(probability_of(coder, coded, text) for coded in codes)
    return Choice(answer, probability, " + ".join(coded.name for coded in codes), SOURCE)


def _says_more(coder: Coder, whole: Coded, parts: Sequence[Coded], text: str) -> bool:
    if any(is_also_coded(coder.id_of(c)) for c in parts if c.concept != whole.concept):
        return is_also_coded(coder.id_of(whole))
    return coder.joins(whole) or not english.CONJUNCTION.search(text)


def _checked(coder: Coder, choice: Choice, text: str) -> Iterator[Choice]:
    """A choice of the linker's as a billable code, and unlikely if its name says something else."""
    if len(choice.answer) != 1:
        return
    [concept], said = choice.answer, Said(words(text))
    unsaid, unexplained = coder.compare(concept, choice.matched, said)
    # Words of the code set that are not two forms of one word: "atrial" is not "ventricular".
    known = [word for word in unexplained if word in coder.lookup.counts]
    is_swapped = any(not any(_are_alike(word, other) for other in unsaid) for word in known)
    for coded in coder.complete(concept, choice.matched, text)[:1]:
        trust = _PARTLY if is_swapped or (unexplained and not unsaid) else _OF_A_LOOK_ALIKE
        adds_a_subject = not _changing_the_subject().isdisjoint([*unsaid, *unexplained])
        is_denied = any(word[0] == DENIED for word in said.words[:1])
        if coder.contradicts(coded) or not coded.is_billable or adds_a_subject or is_denied:
            trust *= _UNLIKELY
        yield choice._replace(answer=(coded.concept,), probability=choice.probability * trust)


def _are_alike(first: str, second: str) -> bool:
    return first in second or second in first or ENGLISH.share_a_root(first, second)


def merged(own: Iterable[Choice], others: Iterable[Choice] = ()) -> list[Choice]:
    """Best first. The `others` share the probability that the first leave."""
    choices: dict[tuple[int, ...], Choice] = {}
    left = 1.0
    for group in (own, others):
        scale = left
        for choice in group:
            share = min(choice.probability * scale, left)
            left -= share
            first = choices.get(choice.answer, choice._replace(probability=0.0))
            choices[choice.answer] = first._replace(probability=first.probability + share)
    return sorted(choices.values(), key=lambda choice: -choice.probability)


@cache
def _changing_the_subject() -> frozenset[str]:
    return word_set(english.CHANGES_THE_SUBJECT)
