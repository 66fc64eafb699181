"""Bringing a value to another unit. Units are UCUM's.

lang/en/test_units.tsv, which is model-written, has the units of common tests. `times` and `plus`
lead to a test's first unit. A bare number from `lowest` to `highest` is possible in that unit.
"""

import csv
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..io.files import read_lines
from ..lang import ENGLISH

PRESSURE = re.compile(r"(\d{2,3}) ?(?:/|over) ?(\d{2,3})")
_PREFIXES = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_METRIC = re.compile(r"([kdcmunpf]??)(g|L|mol|eq|U|\[IU\]|m|s)|10\*(\d\d?)")


class Scale(NamedTuple):
    """One of a test's units."""

    unit: str
    times: float
    plus: float
    lowest: float
    highest: float


@cache
def _rows() -> list[list[str]]:
    path = ENGLISH.table("test_units.tsv")
    return list(csv.reader(read_lines(path) if path else (), delimiter="\t"))[1:]


def listed_test(names: Iterable[str]) -> str | None:
    """The table's test that has one of these names."""
    keys, tests = set(map(ENGLISH.fold, names)), (row[0] for row in _rows())
    return next((test for test in tests if keys & set(map(ENGLISH.fold, test.split("|")))), None)


def scales_of(test: str | None) -> list[Scale]:
    rows = (row for row in _rows() if row[0] == test)
    return [Scale(unit, *(float(n or "nan") for n in numbers)) for _, unit, *numbers in rows]


def unit_by_size(number: float, scales: list[Scale]) -> str | None:
    """The only unit in which a bare number is possible, such as Celsius for a temperature of 38."""
    possible = [scale.unit for scale in scales if scale.lowest <= number <= scale.highest]
    return possible[0] if len(possible) == 1 else None


def converted(number: float, unit: str, target: str, scales: list[Scale]) -> float | None:
    """None where the two units cannot be compared."""
    if (ratio := _ratio(unit, target)) is not None:
        return round(number * ratio, 9)
    for source in scales:
        for goal in scales:
            first, last = _ratio(unit, source.unit), _ratio(goal.unit, target)
            if first and last:
                usual = number * first * source.times + source.plus
                return round((usual - goal.plus) / goal.times * last, 9)
    return None


def _ratio(unit: str, target: str) -> float | None:
    """Of units that differ only in their prefixes. So % is never taken for mmol/mol."""
    (power, bases), (other_power, other_bases) = _parts(unit), _parts(target)
    return 10.0 ** (power - other_power) if bases == other_bases else None


def _parts(unit: str) -> tuple[int, list[str]]:
    """A unit's power of ten, and its numerator and denominators without their prefixes."""
    power, bases = 0, []
    for position, part in enumerate(unit.split("/")):
        if metric := _METRIC.fullmatch(part):
            own = int(metric[3]) if metric[3] else _PREFIXES[metric[1]]
            power += -own if position else own
            part = (metric[2] or "").replace("[IU]", "U")
        bases.append(part)
    return power, bases
