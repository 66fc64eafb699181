"""From an attribute's words to numbers, units and plain names. What is unclear is left out."""

import csv
import re
import unicodedata
from fractions import Fraction
from functools import cache
from typing import Any

from ..io.files import read_lines
from ..lang import ENGLISH
from ..text.phrase_tables import expand

_DIGITS = r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+"
_QUANTITY = re.compile(rf"(?P<before>\D*?) ?(?P<digits>-?(?:{_DIGITS}))[ -]?(?P<after>\D.*|)")
_PER = re.compile(r" ?/ ?|(?:^| )(?:per|an?|every) ")
_EVERY = re.compile(r"(?:q|every|each) ?(?P<count>\d+|[a-z]+ |) ?(?P<period>[a-z]+)")
_TIMES = re.compile(r"(?P<count>\d+|[a-z]+ |) ?(?:x ?|times? )?(?:/|an? |per )?(?P<period>[a-z]+)")
_BEFORE_A_ROUTE = re.compile(r"^(?:via|by|per|in|to) (?:the )?")
_SIGN_BEFORE = re.compile(r"(?:[<>]=?|[≤≥]|\b(?:[a-z]+ ){1,4}than|\b(?:above|below|over|under)) ?$")
# A number that these follow is only a part, as in "1-2", "136/80" or "10 x 3".
_MORE_AFTER = re.compile(r"[/:,.–-]\d| ?(?:to|x|-) ?\d|\+|s\b")


def parsed(key: str, text: str, start: int, end: int) -> dict[str, Any]:
    """What can be said for certain of the attribute of this key at these offsets."""
    words = _plain(text[start:end])
    fields: dict[str, Any] = {}
    if key in ("dose", "value") and not _MORE_AFTER.match(text, end):
        sign = _SIGN_BEFORE.search(text[max(0, start - 30) : start].lower())
        fields = _quantity(words, sign[0] if sign else "", has_a_unit=key == "dose")
    elif key == "unit":
        fields = {"unit": _unit(words)}
    elif key == "frequency":
        fields = {"times_a_day": _times_a_day(words)}
    elif key in ("route", "side"):
        fields = {"name": _meaning(key, words) or _meaning(key, _BEFORE_A_ROUTE.sub("", words))}
    return {name: value for name, value in fields.items() if value is not None}


def _quantity(words: str, sign_before: str, has_a_unit: bool) -> dict[str, Any]:
    if match := _QUANTITY.fullmatch(words):
        before, after = match["before"], match["after"]
        number = float(match["digits"].replace(",", ""))
    else:
        first, _, after = words.partition(" ")
        if (spelled := _meaning("number", first)) is None:
            return {}
        before, number = "", float(spelled)
    before = before or " ".join(sign_before.split()[-2:])
    comparator, unit = _meaning("comparator", before), _unit(after)
    if (before and not comparator) or (after and not (unit if has_a_unit else after == "%")):
        return {}
    return {"number": number, "comparator": comparator, "unit": unit if has_a_unit else None}


def _unit(words: str) -> str | None:
    """In UCUM. "K" alone is no thousand, and "beats" no unit."""
    if not _PER.search(words) or _meaning("unit", words):
        unit = _meaning("unit", words)
        return None if unit is None or unit[0].isdigit() else unit
    parts = [part and _meaning("unit", part) for part in _PER.split(words)]
    if None in parts or "" in parts[1:]:
        return None
    return "/".join(map(str, parts)).removeprefix("1" * (parts[0] == "1"))


def _times_a_day(words: str) -> float | None:
    """What is taken as needed has none."""
    if listed := _meaning("frequency", words):
        return float(listed)
    words = " ".join(words.replace(".", " ").replace("-", " - ").split())
    if not (match := _EVERY.fullmatch(words) or _TIMES.fullmatch(words)):
        return None
    count = match["count"].strip() or "1"
    number = count if count.isdigit() else _meaning("number", count)
    per_day = _meaning("period", match["period"])
    if not (number and per_day and float(number)):
        return None
    # "6 hourly" is every six hours.
    is_interval = match.re is _EVERY or (match["period"] == "hourly" and count.isdigit())
    return round(Fraction(per_day) * float(number) ** (-1 if is_interval else 1), 4)


def _plain(words: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", words.replace("º", "°")).lower().split())


def _meaning(kind: str, words: str) -> str | None:
    return _meanings().get((kind, _key(words)))


def _key(words: str) -> str:
    return re.sub(r"[ .-]", "", words).replace("×", "x")


@cache
def _meanings() -> dict[tuple[str, str], str]:
    path = ENGLISH.table("attributes.tsv")
    rows = csv.DictReader(read_lines(path) if path else (), delimiter="\t")
    return {
        (row["kind"], _key(_plain(wording))): row["meaning"]
        for row in rows
        for wording in expand(row["wording"], {})
    }
