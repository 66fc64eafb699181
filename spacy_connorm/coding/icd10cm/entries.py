"""What a name asks of a mention, by the conventions of ICD-10-CM's titles and notes."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from .words import DENIED, word_set, words

_ROUND = re.compile(r"\(([^()]*)\)")
_SQUARE = re.compile(r"\s*\[([^\[\]]*)\]")
_ACRONYM = re.compile(r"[A-Z][A-Za-z]*[A-Z]")
_PREFIX = re.compile(r"\(([a-z]+)\)(?=[a-z])")
_MAX_WORDINGS = 16

# Doubts. Of the names that account for the same words, the one with the least is taken.
_NOS = -0.05
_NEC = 0.1
_EACH_ASIDE = 0.01
_EACH_DENIAL = 0.08
_OR, _AND = 0.05, 0.35


class Entry(NamedTuple):
    """One wording of a name.

    required: The words that a mention must have.
    optional: Those that it may have, such as the ones in round brackets.
    assumed: The optional words whose absence adds to the doubt, with how much.
    """

    concept: int
    name: str
    required: frozenset[str]
    optional: frozenset[str]
    assumed: tuple[tuple[str, float], ...]
    doubt: float


@cache
def _assumed() -> dict[str, float]:
    return {word: doubt for doubt, listed in english.ASSUMED.items() for word in word_set(listed)}


@lru_cache(maxsize=60_000)
def entries_of(concept: int, name: str) -> list[Entry]:
    return list(_entries(concept, name))


def _entries(concept: int, name: str) -> Iterator[Entry]:
    doubt = _NOS if english.NOT_OTHERWISE_SPECIFIED.search(name) else 0.0
    doubt += _NEC if english.NOT_ELSEWHERE.search(name) else 0.0
    doubts = _assumed()
    for spelled in _with_synonyms(name):
        text = english.SAYS_NOTHING.sub("", spelled.lower())
        text = english.AS_IF_IN_BRACKETS.sub(r"(\g<0>)", text)
        asides = _ROUND.findall(text) + english.EPONYM.findall(text)
        text = english.EPONYM.sub("", _ROUND.sub("", text))
        denials = english.DENIED_CLAUSE.findall(text)
        text = " ".join(english.DENIED_CLAUSE.sub("", text).split())
        optional = frozenset(words(",".join(asides + denials)))
        own = doubt + _EACH_ASIDE * len(asides) + _EACH_DENIAL * len(denials)
        for wording, more in islice(_with_one_alternative(text), _MAX_WORDINGS):
            found = frozenset(words(wording))
            granted = doubts.keys() & found
            if len(found - granted) == 1 and not _can_stand_alone(wording, name, more):
                granted = {word for word in granted if not doubts[word]}
                granted = granted if len(found - granted) > 1 else set(found)
            required = found - granted
            if any(word[0] != DENIED for word in required):
                assumed = tuple((word, doubts[word]) for word in sorted(granted) if doubts[word])
                yield Entry(concept, name, required, optional | granted, assumed, own + more)


def _can_stand_alone(wording: str, name: str, doubt: float) -> bool:
    """Whether the one word that is left of a name is still that name. "Abdomen" is no disease."""
    if not any(map(ENGLISH.is_ordinary_word, wording.split()[:1])) and doubt < _AND:
        return True
    return len(set(words(name)) - word_set(english.ASSUMED[0.0])) <= (2 if doubt else 1)


def opening(name: str) -> str:
    """The start of a name, as far as no convention applies to it. Many names share one."""
    if "[" in name:
        return ""
    text = english.ENDS_AN_OPENING.split(name, maxsplit=1)[0]
    if (" and" in name or " or " in name) and name[len(text) :].startswith(
        (",", " and", " or", " (")
    ):
        text = text.rpartition(" ")[0]
    return english.SIDE.sub("", text)


def needed_by(opening: str) -> frozenset[str]:
    """The words that every wording requires of the names that open so."""
    text = english.AS_IF_IN_BRACKETS.sub("", opening.lower())
    return frozenset(words(english.EPONYM.sub("", text))).difference(_assumed())


def _with_synonyms(name: str) -> Iterator[str]:
    """Square brackets hold another wording of what stands before them."""
    if "(" in name and _PREFIX.search(name):
        yield from _with_synonyms(_PREFIX.sub(r"\1", name))
        name = _PREFIX.sub("", name)
    yield _SQUARE.sub(r" (\1)", name) if "[" in name else name
    if "[" not in name or not (match := _SQUARE.search(name)):
        return
    before, synonym, after = name[: match.start()].split(), match[1], name[match.end() :]
    after = _SQUARE.sub(r" (\1)", after)
    if _ACRONYM.fullmatch(synonym):
        # It stands for the words back to the one with its first letter.
        starts = [at for at, word in enumerate(before) if word[0].upper() == synonym[0]]
        starts.sort(key=lambda at: abs(len(before) - at - len(synonym)))
        for start in [at for at in starts if len(before) - at <= len(synonym) + 2][:1]:
            yield " ".join([*before[:start], synonym]) + after
    elif _ROUND.sub("", after).strip():
        yield " ".join([*before[: -len(synonym.split()) or None], synonym]) + after
    elif synonym.islower():
        if " " in synonym or english.NAMES_AN_ILLNESS.search(synonym):
            yield synonym + after
    else:
        yield f"{synonym} {english.AFTER_AN_EPONYM}{after}"


def _with_one_alternative(text: str) -> Iterator[tuple[str, float]]:
    """In a title "and" means "and/or", so "pelvic and perineal pain" is also pelvic pain."""
    match = english.COORDINATION.search(text) if " and" in text or " or " in text else None
    if not match:
        yield text, 0.0
        return
    before, after = text[: match.start()], text[match.end() :]
    listed, last = match[1].split(", "), match[3]
    doubt = _OR if match[2].endswith(english.ALTERNATIVE) else _AND
    yield from ((f"{before}{match[0]} {rest}", more) for rest, more in _with_one_alternative(after))
    wordings = [f"{before}{word}{after}" for word in (*listed, last)]
    # "of liver and intrahepatic bile ducts" has a last alternative of several words.
    tail = after[after.find(",") :] if "," in after else ""
    head = (
        None if english.SHARED_COMPLEMENT.match(after) else english.LAST_PREPOSITION.match(before)
    )
    if head or last == english.OTHER:
        wordings += [f"{before}{word}{tail}" for word in listed]
        wordings += [f"{head[0]}{last}{after}"] if head and "," not in before[head.end() :] else []
    for wording in dict.fromkeys(wordings):
        yield from ((rest, doubt + more) for rest, more in _with_one_alternative(wording))
