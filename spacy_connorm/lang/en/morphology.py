"""Everyday words, and the forms that one word takes."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from .lexicon import LEXICON
from .stemming import stem

_LEVEL_OF = re.compile(r"(hyper|hypo)([a-z]{1,2})", re.IGNORECASE)
_NOUN_ENDINGS = [
    (re.compile(rf"(?<=.{{3}}){adjective}$"), nouns.split("|"))
    for adjective, nouns in [
        ("ic", "ia|a|y|ism|es|is|"),
        ("tic", "sis|sy"),
        ("ive", "ion"),
        ("ant", "ance|ancy"),
        ("ent", "ence|ency"),
        ("ous", "|y|ia"),
        ("atous", "a"),
        ("ed", "e|ion|"),
        ("ated", "a"),
        ("e", "ity"),
        ("oid", "oidism"),
        ("y", "iness"),
        ("(?<=mb|ak|af|nd|rt)", "ness"),
    ]
]
_ADJECTIVE_ENDS = ("ic", "e", "nt", "ous", "d", "y", "mb", "ak", "af", "rt")
_DERIVING = dict.fromkeys(sorted(LEXICON["ending of a family"] | {""}))
_INFLECTING = ("", "e", "ing", "ed", "ness", "edness")
_SHORTEST_ROOT = 3
_DOUBLES = re.compile(r"[^aeiou][aeiou][bdglmnprt]$")
_WITH_SILENT_E = re.compile(r"([^aeiouy]+[aeiou][bdglmnprt])(?:e|ed|ing)")
_SAME_NUMBER = {word: same for same in LEXICON.pairs("same number") for word in same}


def noun_guesses(word: str) -> list[str]:
    """What the noun of an adjective may be. Most guesses are no words."""
    return [
        adjective.sub(ending, word, count=1)
        for adjective, endings in (_NOUN_ENDINGS if word.endswith(_ADJECTIVE_ENDS) else ())
        if adjective.search(word)
        for ending in endings
    ]


def compound_senses(written: str, table: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """ "hyperK" is a high level of whatever the table has for K."""
    if not (match := _LEVEL_OF.fullmatch(written)):
        return {}
    level = "high" if match[1].lower() == "hyper" else "low"
    return {f"{level} blood {s} levels": p for s, p in table.get(match[2].lower(), {}).items()}


def is_ordinary_word(text: str) -> bool:
    return text.lower() in _ordinary_words()


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("ordinary_words.txt").read_text("utf-8").split())


def forms(word: str) -> list[str]:
    """Guesses at the forms that keep a stem's meaning: "scar" and "scarring", or its noun."""
    cut = {word.removesuffix(ending) for ending in _INFLECTING}
    roots = _with_doubling({root for root in cut if len(root) >= _SHORTEST_ROOT})
    guesses = [root + ending for root in roots for ending in _INFLECTING]
    guesses += map(stem, noun_guesses(word))
    return _sounding_alike(word, guesses) + _SAME_NUMBER.get(word, [])


def _sounding_alike(word: str, guesses: list[str]) -> list[str]:
    """ "Scared" is of "scare". Of "scar" it would be "scarred"."""
    if match := _WITH_SILENT_E.fullmatch(word):
        root = match[1]
        return [
            guess for guess in guesses if guess != root and not guess.startswith(root + root[-1])
        ]
    return guesses


def _with_doubling(roots: set[str]) -> list[str]:
    roots |= {root[:-1] for root in roots if root[-1] == root[-2]}
    return sorted(roots | {root + root[-1] for root in roots if _DOUBLES.search(root)})


def relatives(word: str) -> list[str]:
    """What the other words of a stem's family may be. Most guesses are no words."""
    cut = {word[: len(word) - size] for size in range(8) if word[len(word) - size :] in _DERIVING}
    roots = _with_doubling({root for root in cut if len(root) >= _SHORTEST_ROOT})
    return _sounding_alike(word, [root + ending for root in roots for ending in _DERIVING])
