"""What the words beside a mention add to its code, or make of it."""

from collections.abc import Iterator
from itertools import product, takewhile

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...mentions.mention import Setting
from .coder import Coded, Coder
from .parts import with_its_organism
from .ranges import is_in
from .words import is_modifier, word_class, words

_ENDING_A_PHRASE = "and", "verb", "but", "not"
# What an operation leaves, such as a graft or an absent organ.
_STATUS = "Z89-Z90 Z93-Z99"
# A phrase grows on a side until its code leaves over more new words than this.
_SLACK = 1


def widened(coder: Coder, setting: Setting, own: Coded) -> str:
    """The phrase around a mention whose code has the most words, and loses none of its own."""
    kept = set(words(setting.text)).difference(own.unexplained)
    best, most = setting.text, float(own.explained.bit_count())

    def is_promising(first: str = "", last: str = "") -> bool:
        found = coder.code(f"{first} {setting.text} {last}")[:1]
        return all(len(coded.left_over) <= len(own.left_over) + _SLACK for coded in found)

    before = list(_telling(coder, setting.before.split()[::-1]))
    openings = [" ".join(before[:size][::-1]) for size in range(len(before) + 1)]
    closings = takewhile(lambda last: is_promising(last=last), _closings(coder, setting))
    for first, last in product(takewhile(is_promising, openings), [*closings, *_asides(setting)]):
        phrase = f"{first} {setting.text} {last}"
        for coded in coder.code(phrase)[:1] if first or last else ():
            count = coded.explained.bit_count() + coded.lacks_both_sides / 2
            is_whole = coded.is_whole or (coded.is_billable and coder.lacks_only_a_site(coded))
            is_safe = is_whole and kept.isdisjoint(coded.unexplained)
            if count > most and is_safe and coder.is_plain(coded):
                best, most = phrase, count
    infections = (f"{first} {best}" for first in reversed(openings[1:]))
    return next((phrase for phrase in infections if with_its_organism(coder, phrase)), best)


def _telling(coder: Coder, nearest_first: list[str]) -> Iterator[str]:
    """The words up to one that no code's name could have."""

    def may_tell(word: str) -> bool:
        kind = ENGLISH.word_classes.get(word.lower())
        is_known = all(
            own in coder.lookup.counts or is_modifier(own) or len(own) < 3 for own in words(word)
        )
        is_known &= word.lower() not in ENGLISH.lexicon["history"]
        return is_known and (kind not in _ENDING_A_PHRASE or word == "without")

    return takewhile(may_tell, nearest_first)


def _closings(coder: Coder, setting: Setting) -> list[str]:
    following = setting.after.split()
    closings = [""]
    for size, word in enumerate(_telling(coder, following), 1):
        last = words(word)
        # A modifier that other words follow belongs to those.
        is_followed = words("".join(following[size : size + 1]))
        if last and not (is_followed and is_modifier(last[-1]) and "_" not in last[-1]):
            closings.append(" ".join(following[:size]))
    return closings


def _asides(setting: Setting) -> list[str]:
    """As in "knee pain, left" and "asthma (mild intermittent)"."""
    return [setting.aside] if setting.aside and all(map(is_modifier, words(setting.aside))) else []


def is_part_of_another_name(coder: Coder, setting: Setting) -> bool:
    """A word right before it that names a site or a kind, as in "splenic hypertension"."""
    previous = "".join(setting.before.split()[-1:])
    if set(said := words(previous)) <= set(words(setting.text)):
        return False
    sites = coder.lookup.body_parts
    is_a_kind = not word_class("another condition").isdisjoint(said)
    if not is_a_kind and not (sites.issuperset(said) and sites.isdisjoint(words(setting.text))):
        return False
    return any(
        not set(said).isdisjoint(coded.left_over)
        and (is_a_kind or not coder.lacks_only_a_site(coded))
        for coded in coder.code(f"{previous} {setting.text}")[:1]
    )


def means_something_else(code: str, setting: Setting) -> bool:
    """As in "stress test" and "hernia repair", or a "knee replacement" that is only discussed."""
    before, text = f"{setting.before} ", setting.text
    following = next(filter(str.isalpha, setting.after.lower().split()), "")
    if (
        following
        and not is_in(code, "Z")
        and (
            ENGLISH.is_treatment_word(following)
            or ENGLISH.stem(following) in ENGLISH.lexicon["topic"]
        )
    ):
        return True
    idioms = english.IDIOMS.finditer(f"{before}{text} {setting.after}")
    if any(m.start() <= len(before) and len(before + text) <= m.end() for m in idioms):
        return True
    is_an_operation = is_in(code, _STATUS) and not english.STATES_A_STATUS.search(text)
    return is_an_operation and not (setting.is_historical or english.HAS_IT_ALREADY.search(before))
