"""The Z-code that a status gives a mention: past, a relative's, an allergy, a lasting drug."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from ...context.marks import Stretch, find_marks
from ...context.tables import shipped_tables
from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...mentions.mention import Setting
from ...terminology.conventions.icd10cm import is_chronic
from ...text.flags import ALLERGY, FAMILY, HISTORICAL, NEGATED, PRESENT, RESOLVED, UNCERTAIN
from .coder import Coded, Coder
from .ranges import is_in, look_up
from .words import word_class, words

FAMILY_HISTORY, ALLERGIES, LONG_TERM = "Z80-Z84", "Z88 Z91.0", "Z79"
PERSONAL_HISTORY = "Z85-Z87 I25.2 Z91.51 Z91.81"
# Nobody takes these for a few days, as they may an antibiotic or a steroid.
_ALWAYS_LONG_TERM = "Z79.0 Z79.4 Z79.6 Z79.8"
# A relative's cold is no family history, unless the text calls it that.
_PASSING = "A00-B99 H10 H65-H66 J00-J22 K52 N39.0"
_CANCERS, _INJURIES = "C00-D09", "S00-T34 W00-W19"
_NO_DOUBT = 0.1


def says(word_class: str, text: str) -> bool:
    """Whether the text has a word or a phrase of the lexicon's class."""
    return bool(_pattern(word_class).search(text))


@cache
def _pattern(word_class: str) -> re.Pattern[str]:
    return re.compile(rf"\b{ENGLISH.lexicon.pattern(word_class)}", re.IGNORECASE)


def without_cues(coder: Coder, text: str) -> Setting:
    """A term's condition, with what the cues at its edges say. "Old infarction" is a name."""
    start, end, cues = 0, len(text), dict[str, str]()
    for kind, first, last in _cues(text):
        before, after = (_condition(own) for own in (text[start:first], text[last:end]))
        if bool(before) != bool(after):
            cues[kind] = text[first:last]
            start, end = (last, end) if after else (start, first)
    bare = _condition(text[start:end])
    if not cues or _is_a_name(coder, text, bare):
        return Setting(text, sentence=text)
    status = next((kind for kind in (NEGATED, FAMILY, RESOLVED) if kind in cues), PRESENT)
    return Setting(bare, status, HISTORICAL in cues, " ".join(cues.values()), sentence=text)


def _condition(text: str) -> str:
    """The text without the words that tie it to a cue. It is empty if those are all it has."""
    bare = english.TIES_TO_A_CUE.sub("", text).strip(" ,:-")
    return bare if words(bare) else ""


def _cues(text: str) -> Iterator[tuple[str, int, int]]:
    """By the shipped cue rules. A doubt leaves a term its code."""
    trie = shipped_tables(ENGLISH).cue_rules.cues.trie
    for mark in find_marks(Stretch.of(text.lower(), 0, len(text)), (), trie)[0]:
        kinds = {kind for own in mark.meaning.cues.values() for kind, _ in own}
        if says("said to be over", text[mark.start : mark.end]) and NEGATED in kinds:
            kinds = {RESOLVED}
        for kind in (FAMILY, NEGATED, RESOLVED, HISTORICAL, UNCERTAIN):
            if kind in kinds:
                yield kind, mark.start, mark.end
                break


def _is_a_name(coder: Coder, text: str, bare: str) -> bool:
    """Not a history of cancer, whose code depends on whether it is still treated."""
    return any(
        not coded.left_over and not (coder.id_of(coded).startswith("Z85") and coder.whole(bare))
        for coded in coder.code(text)[:1]
    )


def drug_code(coder: Coder, setting: Setting) -> Coded | None:
    """The code of a drug that the patient is allergic to, or takes for good."""
    if setting.status == ALLERGY:
        return _named(coder, english.ALLERGY_TO, setting.text, ALLERGIES)
    if setting.status != PRESENT or not is_drug(coder, setting.text):
        return None
    beside = *setting.before.split()[-2:], *setting.after.split()[:2]
    if says("long term", " ".join(beside)):
        return _named(coder, english.LONG_TERM_USE_OF, setting.text, LONG_TERM)
    if setting.section == "medications" or english.IS_ON.search(setting.before):
        return _named(coder, english.LONG_TERM_USE_OF, setting.text, _ALWAYS_LONG_TERM)
    return None


def is_drug(coder: Coder, text: str) -> bool:
    """Whether it is one that has a code in some status."""
    wordings = english.ALLERGY_TO, english.LONG_TERM_USE_OF
    is_named = any(words(wording.format(text)) in coder.names_of_drugs for wording in wordings)
    return is_named and not coder.whole(text)


def _named(coder: Coder, wording: str, text: str, ranges: str) -> Coded | None:
    coded = coder.whole(wording.format(text))
    return coded if coded and is_in(coder.id_of(coded), ranges) else None


def by_status(coder: Coder, concept: int, setting: Setting, current: Collection[str]) -> int:
    """The Z-code that takes a code's place, or else that code.

    current: The categories that the note also names as present now.
    """
    code = coder.terminology.ids[concept]
    if setting.status == FAMILY:
        wording, new = english.FAMILY_HISTORY_OF, _family_code(code, setting)
    elif setting.is_historical or setting.status == RESOLVED:
        wording, new = english.PERSONAL_HISTORY_OF, _past_code(code, setting, current)
    else:
        return concept
    if (row := coder.row(new)) is None:
        return concept
    # A title such as "Personal history of nephrotic syndrome" goes before the ranges.
    titled = coder.whole(wording.format(setting.text))
    is_titled = titled and titled.doubt < _NO_DOUBT and coder.id_of(titled).startswith("Z8")
    return titled.concept if titled and is_titled else row


def _family_code(code: str, setting: Setting) -> str | None:
    is_passing = is_in(code, _PASSING) and not english.NAMES_FAMILY_HISTORY.search(setting.cues)
    return (
        None if is_passing or says("no blood relative", setting.cues) else look_up(code, "family")
    )


def _past_code(code: str, setting: Setting, current: Collection[str]) -> str | None:
    """Clinicians also write "history of" for what a patient still has."""
    if setting.status == RESOLVED and is_in(code, "R"):
        return None
    if setting.status == RESOLVED or says("said to be over", setting.cues):
        return look_up(code, "over") or look_up(code, "past")
    if not word_class("still there").isdisjoint(words(f"{setting.before} {setting.text}")):
        return None
    if is_in(code, _CANCERS) and (
        says("still treated", setting.sentence) or english.ON_A_CANCER_DRUG.search(setting.sentence)
    ):
        return None
    if is_in(code, f"{_CANCERS} {_INJURIES}") and (
        code[:3] in current or _pattern("only dates it").fullmatch(setting.cues)
    ):
        return None
    has_passed = english.AN_EPISODE.search(setting.text) and not is_chronic(code)
    return look_up(code, "over") or (look_up(code, "past") if has_passed else None)
