"""What the words beside a mention add to its code, such as a side or a complication."""

from collections.abc import Iterator
from itertools import product

from ...lang.en import icd10cm as english
from .coder import Coded, Coder, is_modifier
from .words import word_set, words

_WORDS_BEFORE, _WORDS_AFTER = 5, 7


def widened(coder: Coder, text: str, own: Coded, before: str, after: str) -> str:
    """The phrase around a mention whose code has the most words, and loses none of its own."""
    kept = set(words(text)).difference(own.unexplained)
    best, most = text, float(own.explained.bit_count())
    for first, last in product(_before(before), _after(after)):
        phrase = f"{first} {text} {last}"
        for coded in coder.code(phrase)[:1] if first or last else ():
            count = coded.explained.bit_count() + coded.lacks_both_sides / 2
            is_whole = coded.is_whole or (coded.is_billable and coder.lacks_only_a_site(coded))
            is_safe = is_whole and kept.isdisjoint(coded.unexplained)
            if count > most and is_safe and coder.is_plain(coded):
                best, most = phrase, count
    return best


def is_part_of_another_name(coder: Coder, phrase: str, before: str) -> bool:
    """A word right before it that names a site or a kind, as in "splenic hypertension"."""
    previous = english.WORD_BEFORE.search(before)
    if not previous or set(said := words(previous[0])) <= set(words(phrase)):
        return False
    coded = next(iter(coder.code(f"{previous[0]} {phrase}")), None)
    if coded is None or set(said).isdisjoint(coded.left_over):
        return False
    if not word_set(english.MAKES_ANOTHER_CONDITION).isdisjoint(said):
        return True
    sites = coder.lookup.body_parts
    is_sited = not sites.isdisjoint(words(phrase))
    return sites.issuperset(said) and not is_sited and not coder.lacks_only_a_site(coded)


def _before(text: str) -> Iterator[str]:
    yield ""
    # In "diabetes with neuropathy and retinopathy", the diabetes has both.
    if shared := english.SHARED_BY_A_LIST.search(text):
        yield from filter(None, _before(shared[1]))
    listed = english.ENDS_A_PHRASE.split(text)[-1].split()[-_WORDS_BEFORE:]
    yield from (" ".join(listed[-size:]) for size in range(1, len(listed) + 1))


def _after(text: str) -> Iterator[str]:
    yield ""
    phrase, *rest = english.ENDS_A_PHRASE.split(text, maxsplit=1)
    listed = phrase.split()
    for size in range(1, min(len(listed), _WORDS_AFTER) + 1):
        last = words(listed[size - 1])
        # A modifier that other words follow belongs to those.
        if last and (size == len(listed) or not is_modifier(last[-1]) or "_" in last[-1]):
            yield " ".join(listed[:size])
    # "Knee pain, left" and "asthma (mild intermittent)"
    aside = english.ASIDE.match(text) if rest and not listed else None
    if aside and all(map(is_modifier, words(aside[1]))):
        yield aside[1]
