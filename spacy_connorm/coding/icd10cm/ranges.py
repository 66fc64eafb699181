"""Ranges of codes, such as "K25-K28 K92.2", and the shipped tables that are made of them."""

import re
from functools import cache

from ...lang.en.icd10cm import guidelines

_RANGE = re.compile(r"([A-Z](?:\w\w(?:\.\w+)?)?)(?:\.?-+([A-Z]\w\w(?:\.\w+)?))?")


@cache
def bounds(ranges: str) -> list[tuple[str, str]]:
    """The first and the last code of each range. Either may be a category."""
    return [(first, last or first) for first, last in _RANGE.findall(ranges)]


def is_in(code: str, ranges: str) -> bool:
    return any(first <= code and code[: len(last)] <= last for first, last in bounds(ranges))


@cache
def look_up(code: str, table: str) -> str | None:
    """The code of the table's first row that has this one in its ranges."""
    return next((result for result, ranges in guidelines(table) if is_in(code, ranges)), None)
