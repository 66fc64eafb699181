"""A text as the words that a coder looks up: in any order and form, and without the small ones."""

from collections.abc import Iterator, Sequence
from functools import cache

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...lang.en.morphology import root
from ...lang.lexicon import Phrase, Wordings

# Marks a word after "without".
DENIED = "-"
_FUNCTION_WORDS = frozenset(english.FUNCTION_WORDS.split())


def _roots(text: str) -> list[str]:
    text = text.lower()
    if "(" in text:
        text = english.OPTIONAL_PLURAL.sub("", text)
    if "-" in text or "/" in text:
        for level, region in english.LEVELS:
            text = level.sub(region, text)
        text = english.JOINED_PREFIX.sub(r"\1", text)
    return [w if w in _FUNCTION_WORDS else root(w) for w in ENGLISH.fold(text).split()]


@cache
def _same() -> Wordings:
    return Wordings((_roots(own), _roots(meaning)) for own, meaning in ENGLISH.wordings("same"))


@cache
def _implied() -> Wordings:
    return Wordings((words(own), words(meaning)) for own, meaning in ENGLISH.wordings("implies"))


_DENIALS, _NUMBERED, _LETTERED = (
    frozenset(_roots(listed)) for listed in (english.DENIALS, english.NUMBERED, english.LETTERED)
)


def words(text: str) -> Phrase:
    """Roots, in the text's order. "Stage 3a" is one word, and a denied word has a mark."""
    return tuple(word for part in text.split(",") for word in _words_of_part(part))


def _words_of_part(text: str) -> list[str]:
    found: list[str] = []
    mark = previous = ""
    roots = _same().replaced(_roots(text))
    for position, word in enumerate(roots, 1):
        is_subtype = len(word) == 1 and previous.isdigit() and "_" in found[-1]
        if is_subtype or (previous in _NUMBERED and (word.isdigit() or len(word) == 1)):
            found[-1] += word if is_subtype else f"_{word}"
        elif word in _DENIALS:
            mark = DENIED
        elif word in english.ENDS_A_DENIAL:
            mark = ""
        elif word not in _FUNCTION_WORDS and (
            word != english.ARTICLE or previous in _LETTERED or position == len(roots)
        ):
            found.append(mark + word)
        mark, previous = "" if word == english.LAST_DENIED else mark, word
    return found


@cache
def word_set(listed: str) -> frozenset[str]:
    return frozenset(word for item in listed.split() for word in words(item))


def implied(said: Phrase) -> Iterator[tuple[Sequence[str], range]]:
    """The words that follow from a mention's, each with the positions that they account for."""
    listed = list(said)
    yield from ((meaning, range(start, end)) for start, end, meaning in _implied().find(said))
    for start, word in enumerate(listed):
        here = range(start, start + 1)
        if word.isdigit():
            # "CKD 3" and "CKD 3a"
            letter = "".join(w for w in listed[start + 1 : start + 2] if len(w) == 1)
            for number in {word, word + letter}:
                spanned = range(start, start + 1 + (number != word))
                yield from (([f"{kind}_{number}"], spanned) for kind in sorted(_NUMBERED))
        elif "_" in word:
            # "Hepatitis type B", and "stage 3" for "stage 3a"
            yield [word.partition("_")[2]], here
            if word[-2].isdigit() and word[-1].isalpha():
                yield [word[:-1]], here
