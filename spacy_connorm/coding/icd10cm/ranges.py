"""Tables whose lines each have a value and then the ranges of codes that lead to it."""

from functools import cache


@cache
def _ranges(table: str) -> list[tuple[str, str, str]]:
    lines = (item.split() for item in table.replace("\n", ";").split(";") if item.strip())
    return [
        (value, span.partition("-")[0], span.rpartition("-")[2])
        for value, *spans in lines
        for span in spans
    ]


def look_up(code: str, table: str) -> str | None:
    """The value of the first line that has the code."""
    for value, first, last in _ranges(table):
        if first <= code[: len(first)] and code[: len(last)] <= last:
            return value
    return None


def is_in(code: str, ranges: str) -> bool:
    return look_up(code, f"yes {ranges}") is not None
