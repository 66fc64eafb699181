"""A term's possible codes, from the coder and the linker, and the fitted probability of each."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...ranking.softmax import Features, Table, log_probabilities
from ...ranking.weights import FOLDER
from ...text.flags import NEGATED
from ..base import Choice
from .coder import Coded, Coder, is_rival
from .parts import both_sides, coded_parts
from .statuses import without_cues
from .words import DENIED, is_modifier, word_class, words

SOURCE = "coder"
# scripts/fit_icd10cm.py fits them.
WEIGHTS_FILE = FOLDER / "icd10cm.json"
WEIGHTS = json.loads(WEIGHTS_FILE.read_bytes())

# A code or a title in the term is taken as it stands.
_CODED_BEFORE = 0.99
_LISTED, _FAINT = 5, 0.02
_GAP = re.compile(r"([A-Za-z]*[a-z]{3})[ -](?=([a-z]{3,}))")
_CODE = re.compile(
    r"^(?:ICD[\w-]*: ?)?((?i:[A-Z]\w{2}\.?\w{0,4}))$|^([A-Z]\d\d\w{0,4})(?=\W+[A-Z][a-z])"
    r"|\b([A-Z]\w{2}\.\w{1,4})\b|[(\[]([A-Z]\d\w{1,5})[)\]]"
)


class Rated(NamedTuple):
    """A choice with the evidence for it."""

    choice: Choice
    features: Features


def choices_for(coder: Coder, text: str, linked: Sequence[Choice]) -> tuple[list[Choice], bool]:
    """The choices, best first, and whether the first accounts for the whole term."""
    if given := _given_code(coder, text):
        return [given], True
    if titled := [choice for choice in linked[:_LISTED] if _has_the_title(coder, choice, text)]:
        return [c._replace(probability=_CODED_BEFORE / len(titled)) for c in titled], True
    rated = rated_choices(coder, text, linked)
    chances = map(math.exp, log_probabilities(evidence_table(rated), WEIGHTS))
    choices = [own.choice._replace(probability=p) for own, p in zip(rated, chances, strict=False)]
    is_whole = any(own.features.get("whole") for own in rated)
    return sorted(choices, key=lambda choice: -choice.probability), is_whole


def evidence_table(rated: Sequence[Rated]) -> Table:
    """The last row is for none of the choices."""
    return Table.of([*(own.features for own in rated), {"none": 1.0}])


def rated_choices(coder: Coder, text: str, linked: Sequence[Choice]) -> list[Rated]:
    """The condition is coded here. Its history is read later, with the words around."""
    setting = without_cues(coder, english.NUMBER_IN_A_LIST.sub("", text))
    if setting.status == NEGATED:
        return []
    text = english.UNRELATED.split(setting.text)[0]
    text = next((spelled for spelled in _spellings(coder, text) if coder.whole(spelled)), text)
    found = coder.code(text)[:_LISTED]
    if several := several_codes(coder, text, found):
        names = " + ".join(coded.name for coded in several)
        worst = max(several, key=lambda coded: coded.doubt)
        answer = tuple(dict.fromkeys(coded.concept for coded in several))
        return [
            Rated(Choice(answer, 0.0, names, SOURCE), _by_the_coder(coder, worst, text, [worst]))
        ]
    rated = {
        coded.concept: Rated(
            Choice((coded.concept,), 0.0, coded.name, SOURCE),
            _by_the_coder(coder, coded, text, found),
        )
        for coded in found
    }
    for coded in _of_its_organ(coder, text) if not (found and found[0].is_whole) else ():
        choice = Choice((coded.concept,), 0.0, coded.name, SOURCE)
        rated.setdefault(coded.concept, Rated(choice, {})).features["of_its_organ"] = 1.0
    singles = [own for own in linked[:_LISTED] if len(own.answer) == 1]
    for choice in reversed([own for own in singles if own.probability >= _FAINT]):
        for coded in coder.complete(choice.answer[0], choice.matched, words(text))[:1]:
            completed = choice._replace(answer=(coded.concept,))
            own = rated.setdefault(coded.concept, Rated(completed, _against(coder, coded)))
            own.features.update(_by_the_linker(coder, choice, text, "coder" in own.features))
    return list(rated.values())


def _has_the_title(coder: Coder, choice: Choice, text: str) -> bool:
    """Whether the text is a billable code's own title, as in a column that was coded before."""
    concept = choice.answer[0]
    if len(choice.answer) > 1 or coder.tabular.is_divided(concept):
        return False
    return ENGLISH.fold(coder.terminology.preferred_name(concept)) == ENGLISH.fold(text)


def _spellings(coder: Coder, text: str) -> Iterator[str]:
    """The text, and then with each gap closed that splits a word: "club foot" is "clubfoot"."""
    yield text
    gaps = list(_GAP.finditer(text))
    for gap in gaps if len(gaps) < _LISTED else ():
        if coder.knows(gap[1] + gap[2]):
            yield text[: gap.end(1)] + text[gap.end() :]


def _given_code(coder: Coder, text: str) -> Choice | None:
    """ "J45.909" and "Asthma (J45)" name their code, though the second still needs completing."""
    for match in _CODE.finditer(text):
        code = match[match.lastindex or 0].upper()
        if (row := coder.row(code)) is not None:
            rest = words(text[: match.start()] + text[match.end() :])
            found = coder.complete(row, code, rest) if rest else []
            return Choice((found[0].concept if found else row,), _CODED_BEFORE, code, SOURCE)
    return None


def several_codes(coder: Coder, text: str, found: Sequence[Coded]) -> list[Coded]:
    """The codes of the term's sides or parts, unless one code has all of it."""
    if found and found[0].is_whole and found[0].lacks_both_sides:
        sides = list(both_sides(coder, text))
        if len({coded.concept for coded in sides}) > 1:
            return sides
    is_whole = found and found[0].is_whole and not coder.contradicts(found[0])
    if is_whole and (coder.joins(found[0]) or not english.CONJUNCTION.search(text)):
        return []
    return coded_parts(coder, text)


def _of_its_organ(coder: Coder, text: str) -> Iterator[Coded]:
    """What has no code of its own, as a bladder spasm, is among its organ's "other disorders"."""
    said = [word for word in words(text) if not is_modifier(word)]
    sites = tuple(word for word in said if word in coder.lookup.body_parts)
    if 0 < len(sites) < len(said) and word_class("another subject").isdisjoint(said):
        found = coder.code(text, (*words(english.OTHER_DISORDERS), *sites))[:1]
        yield from (own for own in found if own.is_billable and not own.unexplained)


def _by_the_coder(coder: Coder, coded: Coded, text: str, found: Sequence[Coded]) -> Features:
    left, counts = coded.left_over, coder.lookup.counts
    rivals = [other for other in found if is_rival(other, found[0])]
    named = words(english.OPENS_A_REMARK.split(text, maxsplit=1)[0])
    # "Hypothyroidism on levothyroxine" is hypothyroidism. "Amebic colitis" is no colitis.
    is_remark = set(left).isdisjoint(named) and coder.lookup.body_parts.isdisjoint(left[:1])
    return _against(coder, coded) | {
        "coder": 1.0,
        "whole": coded is found[0] and coded.is_whole and not coder.contradicts(coded),
        "first": coded is found[0],
        "tied": len(rivals) > 1 and coded in rivals,
        "doubt": min(coded.doubt, 2.0),
        "modifiers_left": len(coded.unexplained) - len(left),
        "words_left": math.log1p(len(left)),
        "known_words_left": math.log1p(sum(word in counts for word in left)),
        "only_a_remark_left": coded is found[0] and bool(left) and is_remark,
        "only_a_site_left": bool(left) and coder.lacks_only_a_site(coded),
    }


def _against(coder: Coder, coded: Coded) -> Features:
    return {
        "contradicted": coder.contradicts(coded),
        "another_subject": not word_class("another subject").isdisjoint(coded.left_over),
        "not_billable": not coded.is_billable,
    }


def _by_the_linker(coder: Coder, choice: Choice, text: str, is_coders_too: bool) -> Features:
    if is_coders_too:
        return {"both": 1.0, "both_probability": choice.probability}
    said = coder.said(words(text))
    unsaid, unexplained = coder.compare(choice.answer[0], choice.matched, said)
    return {
        "linker": 1.0,
        "linker_probability": choice.probability,
        "name_adds_words": math.log1p(len(unsaid)),
        "name_lacks_words": math.log1p(len(unexplained)),
        "another_subject": not word_class("another subject").isdisjoint([*unsaid, *unexplained])
        or any(word[0] == DENIED for word in said.words[:1]),
    }
