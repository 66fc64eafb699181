"""A text as the words that a coder looks up: in any order and form, and without the small ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache

from ...lang import ENGLISH
from ...lang.en import icd10cm as english

# Marks a word after "without".
DENIED = "-"
_SHORTEST_ROOT = 5
_FUNCTION_WORDS = frozenset(english.FUNCTION_WORDS.split())
_STRIPPED = sorted(english.STRIPPED_ENDINGS.split(), key=len, reverse=True)

Phrase = tuple[str, ...]


@lru_cache(maxsize=200_000)
def root(word: str) -> str:
    """What "obstruction", "obstructive" and "obstructed" share."""
    if word in _FUNCTION_WORDS:
        return word
    word = ENGLISH.stem(word)
    for ending, replacement in english.ENDINGS:
        if word.endswith(ending) and len(word) > len(ending) + 2:
            return root(word.removesuffix(ending) + replacement)
    for ending in _STRIPPED:
        if word.endswith(ending) and len(word) - len(ending) >= _SHORTEST_ROOT:
            return word.removesuffix(ending)
    return word


def _roots(text: str) -> list[str]:
    text = text.lower()
    if "(" in text:
        text = english.OPTIONAL_PLURAL.sub("", text)
    if "-" in text or "/" in text:
        for level, region in english.LEVELS:
            text = level.sub(region, text)
        text = english.JOINED_PREFIX.sub(r"\1", text)
    return list(map(root, ENGLISH.fold(text).split()))


class _Phrases:
    """Phrases with their meanings, found by their first word and the longest first."""

    def __init__(self, pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> None:
        self.by_first: dict[str, list[tuple[list[str], Sequence[str]]]] = defaultdict(list)
        for phrase, meaning in sorted(pairs, key=lambda pair: -len(pair[0])):
            self.by_first[phrase[0]].append((list(phrase), meaning))

    def at(self, words: list[str], start: int) -> Iterator[tuple[int, Sequence[str]]]:
        for phrase, meaning in self.by_first.get(words[start], ()):
            if words[start : start + len(phrase)] == phrase:
                yield start + len(phrase), meaning


def _related(relation: str) -> Iterator[tuple[str, str]]:
    for kind, phrases, meaning in english.table("words.tsv"):
        yield from ((phrase, meaning) for phrase in phrases.split("; ") if kind == relation)


@cache
def _same() -> _Phrases:
    return _Phrases((_roots(phrase), _roots(meaning)) for phrase, meaning in _related("same"))


@cache
def _implied() -> _Phrases:
    return _Phrases((words(phrase), words(meaning)) for phrase, meaning in _related("implies"))


_DENIALS, _NUMBERED, _LETTERED = (
    frozenset(_roots(listed)) for listed in (english.DENIALS, english.NUMBERED, english.LETTERED)
)


def words(text: str) -> Phrase:
    """Roots, in the text's order. "Stage 3a" is one word, and a denied word has a mark."""
    return tuple(word for part in text.split(",") for word in _words_of_part(part))


def _words_of_part(text: str) -> list[str]:
    found: list[str] = []
    mark = previous = ""
    roots = _with_one_wording(_roots(text))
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


def _with_one_wording(roots: list[str]) -> list[str]:
    same = _same()
    if same.by_first.keys().isdisjoint(roots):
        return roots
    replaced: list[str] = []
    start = 0
    while start < len(roots):
        start, meaning = next(same.at(roots, start), (start + 1, roots[start : start + 1]))
        replaced += meaning
    return replaced


@cache
def word_set(listed: str) -> frozenset[str]:
    return frozenset(word for item in listed.split() for word in words(item))


def implied(said: Phrase) -> Iterator[tuple[Sequence[str], range]]:
    """The words that follow from a mention's, each with the positions that they account for."""
    listed = list(said)
    for start, word in enumerate(listed):
        for end, meaning in _implied().at(listed, start):
            yield meaning, range(start, end)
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
