"""A language's words by class, and its wordings, from the tables that it ships."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import compress, count

from .folding import NEVER

Phrase = tuple[str, ...]

_ENTRY = re.compile(r"<([a-z ]+)>|(\S+)")


def table_rows(package: str | None, name: str) -> list[list[str]]:
    """A shipped table without its comments and titles. A language may lack it."""
    if package is None or not (path := files(package) / name).is_file():
        return []
    lines = path.read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")][1:]


class Lexicon(dict[str, frozenset[str]]):
    """The words of each class. A class that the language lacks is empty."""

    def __init__(self, rows: Iterable[Sequence[str]] = ()) -> None:
        self._listed: dict[str, Phrase] = {}
        for name, entries in rows:
            words: list[str] = []
            for included, word in _ENTRY.findall(entries):
                words += self._listed[included] if included else [word.replace("_", " ")]
            self._listed[name], self[name] = tuple(words), frozenset(words)

    def __missing__(self, name: str) -> frozenset[str]:
        return frozenset()

    def listed(self, name: str) -> Phrase:
        """In the table's order."""
        return self._listed.get(name, ())

    def pairs(self, name: str) -> list[list[str]]:
        return [entry.split("/") for entry in self.listed(name)]

    def pattern(self, name: str) -> str:
        """A regular expression for any of them, which tries the longest first."""
        words = sorted(self.listed(name), key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, words)) or NEVER})".replace("\\ ", r"\s+")


class Wordings:
    """Phrases with their meanings. Both are stems, or whatever else their user compares."""

    def __init__(self, pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> None:
        self._by_first: dict[str, list[tuple[Phrase, Phrase]]] = defaultdict(list)
        for wording, meaning in sorted(pairs, key=lambda pair: -len(pair[0])):
            self._by_first[wording[0]].append((tuple(wording), tuple(meaning)))

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, Phrase]]:
        """The start, the end and the meaning of each, from the left and the longest first."""
        for start in compress(count(), map(self._by_first.__contains__, words)):
            for wording, meaning in self._by_first[words[start]]:
                if tuple(words[start : start + len(wording)]) == wording:
                    yield start, start + len(wording), meaning

    def longest(self, words: Sequence[str]) -> Iterator[tuple[int, int, Phrase]]:
        """The same without those that overlap an earlier one."""
        position = 0
        for start, end, meaning in self.find(words):
            if start >= position:
                yield start, end, meaning
                position = end

    def replaced(self, words: Sequence[str]) -> list[str]:
        """The words with each wording's meaning in its place."""
        result = list(words)
        for start, end, meaning in reversed(list(self.longest(words))):
            result[start:end] = meaning
        return result
