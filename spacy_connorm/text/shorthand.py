"""Abbreviations that nobody defines, from tables of their senses."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, compress, count
from operator import ge
from pathlib import Path
from typing import NamedTuple

from ..errors import ConnormError
from ..lang import LanguageRules
from .phrase_tables import Row, TableSource, read_rows

DEFAULT_SHORTHAND = "default"
Senses = dict[str, float]

_HEADERS = [
    ["abbreviation", "abbrev", "abbr", "acronym", "shortform", "sf"],
    ["sense", "longform", "lf", "expansion", "meaning", "definition"],
    ["frequency", "freq", "prior", "probability", "count"],
]
_ATOM = re.compile(r"([^\W_]+)")
_JOINS_ON = frozenset(["-", "&", "."])
_REMEMBERED = 100_000
_JOINERS = frozenset(["/", "-", "&", ".", " ", ". "])
_MAX_ATOMS = 4
_WITH_NUMBER = re.compile(r"([^\W\d]{2,})(\d[a-z]?)", re.IGNORECASE)


class ShortForm(NamedTuple):
    """An abbreviation in a text, each sense's share, and whether the text itself defines it."""

    start: int
    end: int
    senses: Senses
    is_defined: bool = False


class Shorthand:
    """A later table's senses of an abbreviation replace an earlier one's."""

    def __init__(self, source: TableSource, rules: LanguageRules) -> None:
        self.rules = rules
        self._paths = [source] if isinstance(source, str) else list(source or ())
        self._plain_words: set[str] = set()
        # Folded names that the user took from a concept, which the table must not give back.
        self.unwanted: frozenset[str] = frozenset()

    @cached_property
    def table(self) -> dict[str, Senses]:
        tables = (
            _default(self.rules) if path == DEFAULT_SHORTHAND else _read(Path(path))
            for path in self._paths
        )
        return {key: senses for table in tables for key, senses in table.items()}

    def has_own_senses(self, text: str) -> bool:
        """Whether the user's tables read this abbreviation otherwise than the shipped one."""
        key = table_key(text)
        is_shipped = self._paths == [DEFAULT_SHORTHAND]
        return not is_shipped and self.table.get(key) != _default(self.rules).get(key)

    @cached_property
    def _openers(self) -> frozenset[str]:
        """The first words of the entries that have several."""
        return frozenset(key.split()[0] for key in self.table if " " in key)

    def find(
        self, text: str, in_capitals: Callable[[int, int], bool] = lambda *_: False
    ) -> Iterator[ShortForm]:
        """The longest abbreviations, from left to right. `in_capitals` is asked about offsets."""
        parts = _ATOM.split(text) if self.table else [text]
        words, edges = parts[1::2], list(accumulate(map(len, parts)))
        atoms = list(zip(edges[:-1:2], edges[1::2], strict=True))
        position, openers = 0, self._openers
        before_codes = self.rules.folding.numbered | self.rules.lexicon["before a letter"]
        for first in self._possible_starts(words, parts[2::2]):
            (start, end), previous = atoms[first], words[first - 1].lower() if first else ""
            # "stage IV", "vitamin K" and the s of "Crohn's"
            if (
                start < position
                or previous in before_codes
                or text[start - 1 : start] in ("'", "’")
            ):
                continue
            ends = [end]
            for next_start, next_end in atoms[first + 1 : first + _MAX_ATOMS]:
                joiner = text[ends[-1] : next_start]
                if joiner not in _JOINERS or (
                    " " in joiner and len(ends) == 1 and text[start:end].lower() not in openers
                ):
                    break
                ends.append(next_end)
            if text[end : end + 1] in ("/", "+") and len(ends) == 1:
                ends.append(end + 1)
            for stop in reversed(ends):
                written = text[start:stop]
                if self.rules.is_ordinary_word(written) and (
                    not written.isupper() or in_capitals(start, stop)
                ):
                    continue
                if senses := self._senses(written):
                    yield ShortForm(start, stop, senses)
                    position = stop
                    break

    def _possible_starts(self, words: Sequence[str], gaps: Sequence[str]) -> Iterator[int]:
        """Most words of a note start no abbreviation, and a set tells so far sooner."""
        if len(self._plain_words) > _REMEMBERED:
            self._plain_words = set()
        self._plain_words.update(
            word
            for word in set(words) - self._plain_words
            if not (word.lower() in self._openers or self._may_be_shorthand(word))
        )
        joiners = {gap for gap in set(gaps) if gap in _JOINS_ON or gap[:1] in ("/", "+")}
        is_plain = map(self._plain_words.__contains__, words)
        return compress(count(), map(ge, map(joiners.__contains__, gaps), is_plain))

    def _may_be_shorthand(self, word: str) -> bool:
        if self.rules.is_ordinary_word(word) and not word.isupper():
            return False
        return table_key(word) in self.table or bool(self._senses(word))

    def _senses(self, written: str) -> Senses:
        key = table_key(written)
        if key in self.table:
            is_unwanted = self.unwanted and self.rules.fold(written) in self.unwanted
            return {} if is_unwanted else self.table[key]
        if " " in written:
            return {}
        if written.endswith("s") and written[:-1].isupper() and len(written) > 2:
            return self.table.get(key[:-1], {})
        if (joined := _WITH_NUMBER.fullmatch(written)) is None:
            return self.rules.compound_senses(written, self.table)
        if self.rules.is_ordinary_word(joined[1]) and not joined[1].isupper():
            return {}
        return {f"{s} {joined[2]}": p for s, p in self._senses(joined[1]).items()}

    def to_bytes(self) -> bytes:
        return json.dumps({"paths": self._paths, "table": self.table}).encode()

    def from_bytes(self, data: bytes, rules: LanguageRules) -> None:
        """The saved table stays in use unless the setting now names others."""
        saved, self.rules = json.loads(data), rules
        self._plain_words = set()
        for cached in ("table", "_openers"):
            vars(self).pop(cached, None)
        if saved["paths"] == self._paths:
            self.table = saved["table"]


@lru_cache(maxsize=20_000)
def table_key(abbreviation: str) -> str:
    """Some inventories write a slash as an underscore."""
    words = unicodedata.normalize("NFKC", abbreviation).lower().split()
    return " ".join(words).replace(".", "").replace("_", "/")


@cache
def _default(rules: LanguageRules) -> dict[str, Senses]:
    return _read(path) if (path := rules.table("shorthand.tsv")) else {}


def _read(path: Path) -> dict[str, Senses]:
    counts: dict[str, Senses] = defaultdict(lambda: defaultdict(float))
    for key, sense, weight in read_rows(path.expanduser(), _HEADERS, _checked):
        counts[key][sense] += weight
    return {key: _shares(senses) for key, senses in counts.items()}


def _checked(row: Row) -> tuple[str, str, float]:
    key, sense, weight = table_key(row[0]), " ".join(row[1].split()), _number(row[2])
    if not key or not sense:
        raise ConnormError("the row needs an abbreviation and a sense.")
    if weight is None:
        raise ConnormError("the frequency must be a number of at least 0, such as 0.8.")
    return key, sense, weight


def _number(cell: str) -> float | None:
    """An empty cell counts as 1."""
    text = unicodedata.normalize("NFKC", cell).strip() or "1"
    text = text.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text) else ".")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if math.isfinite(value) and value >= 0 else None


def _shares(counts: Senses) -> Senses:
    total = sum(counts.values())
    ordered = sorted(counts.items(), key=lambda pair: -pair[1])
    return {sense: count / total if total else 1 / len(counts) for sense, count in ordered}
