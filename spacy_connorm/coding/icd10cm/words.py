"""A text as the words that a coder looks up: in any order, and without the small ones."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...lang.lexicon import Phrase, Wordings

# Marks a word after "without".
DENIED = "-"
_SHORTEST_COMPOUND = 7
_FUNCTION_WORDS = ENGLISH.lexicon["skipped"]


def _stems(text: str) -> list[str]:
    text = text.lower()
    if "(" in text:
        text = english.OPTIONAL_PLURAL.sub("", text)
    if "-" in text or "/" in text:
        for level, region in english.LEVELS:
            text = level.sub(region, text)
        text = english.JOINED_PREFIX.sub(r"\1", text)
    return [w if w in _FUNCTION_WORDS else ENGLISH.stem(w) for w in ENGLISH.fold(text).split()]


@cache
def _same() -> Wordings:
    return Wordings((_stems(own), _stems(meaning)) for own, meaning in ENGLISH.wordings("same"))


@cache
def _implied(*relations: str) -> Wordings:
    pairs = (pair for relation in relations for pair in ENGLISH.wordings(relation))
    return Wordings((words(own), words(meaning)) for own, meaning in pairs)


_DENIALS, _NUMBERED, _LETTERED = (
    frozenset(map(ENGLISH.stem, ENGLISH.lexicon[name]))
    for name in ("denial", "numbered", "lettered")
)


@lru_cache(maxsize=50_000)
def words(text: str) -> Phrase:
    """Stems, in the text's order. "Stage 3a" is one word, and a denied word has a mark."""
    return tuple(word for part in text.split(",") for word in _words_of_part(part))


def _words_of_part(text: str) -> list[str]:
    found: list[str] = []
    mark = previous = ""
    stems = _same().replaced(_stems(text))
    for position, word in enumerate(stems, 1):
        is_subtype = len(word) == 1 and previous.isdigit() and "_" in found[-1]
        if is_subtype or (previous in _NUMBERED and (word.isdigit() or len(word) == 1)):
            found[-1] += word if is_subtype else f"_{word}"
        elif word in _DENIALS:
            mark = DENIED
        elif word in english.ENDS_A_DENIAL and previous not in _DENIALS:
            mark = ""
        elif word not in _FUNCTION_WORDS and (
            word != english.ARTICLE or previous in _LETTERED or position == len(stems)
        ):
            found.append(mark + word)
        mark, previous = "" if word == english.LAST_DENIED else mark, word
    return found


@cache
def word_set(listed: str) -> frozenset[str]:
    return frozenset(word for item in listed.split() for word in words(item))


@cache
def word_class(name: str) -> frozenset[str]:
    """A class of the lexicon, as a coder's words."""
    return word_set(" ".join(ENGLISH.lexicon[name]))


def is_modifier(word: str) -> bool:
    """Whether a word leaves a condition the same one, as a side or a stage does."""
    return word in word_class("passed over") or word[0] == DENIED or "_" in word


def _meanings(word: str) -> list[Phrase]:
    return [meaning for *_, meaning in _implied("implies").find([word])]


def implied(said: Phrase) -> Iterator[tuple[Sequence[str], range]]:
    """The words that follow from a mention's, each with the positions that they account for."""
    listed = list(said)
    for start, end, meaning in _implied("implies", "says").find(said):
        yield meaning, range(start, end)
    yield from ((meaning, range(0)) for *_, meaning in _implied("adds").find(said))
    for start, word in enumerate(listed):
        here = range(start, start + 1)
        for head in word_class("head of a compound") if len(word) > _SHORTEST_COMPOUND else ():
            if word.endswith(head) and word != head and word[0] != DENIED:
                yield from ((kind, here) for kind in [[head], *_meanings(head)])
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
