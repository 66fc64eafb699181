"""What a cohort asks of a value or a dose, such as "> 8": how it is read, and what meets it."""

import math
import re
from typing import NamedTuple

from ..context.attributes import parsed
from ..errors import ConnormError
from ..terminology import Terminology
from ..terminology.presets import DRUG, PROBLEM, PROCEDURE, clinical_type
from .records import Record
from .units import PRESSURE, Scale, converted, listed_test, scales_of, unit_by_size

_SIGNS = {
    ">=": ">=|≥|at least",
    "<=": "<=|≤|at most",
    ">": ">|above|over|(?:greater|more|higher) than",
    "<": "<|below|under|(?:less|lower) than",
    "=": "==?",
}
COMPARISON = re.compile(
    rf"(?i)(?P<name>.+?)(?: (?:of|is))? ?(?P<sign>{'|'.join(_SIGNS.values())}) ?"
    r"(?P<number>-?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)) ?(?P<unit>.*)"
)


class Comparison(NamedTuple):
    """What a test's `value`, or a drug's `dose`, must be."""

    attribute: str
    sign: str
    number: float
    unit: str | None
    scales: list[Scale]
    is_systolic: bool

    def holds(self, mention: Record) -> bool | str:
        """A string says why the mention's value cannot be compared."""
        attributes = mention.get("attributes") or {}
        if not (own := attributes.get(self.attribute)):
            return False
        number, pressure = own.get("number"), PRESSURE.fullmatch(own.get("text", ""))
        number = float(pressure[1]) if pressure and self.is_systolic else number
        if number is None:
            return "with no plain number"
        stated = attributes.get("unit", {}) if self.attribute == "value" else own
        unit = stated.get("unit") or ("%" if own.get("text", "").endswith("%") else None)
        if not unit and stated is not own and stated and "degree" not in stated["text"].lower():
            return "in a unit that is not known"
        if not unit and (self.scales or self.attribute == "dose"):
            unit = unit_by_size(number, self.scales)
            if not unit:
                return "with no clear unit"
        if unit:
            number = converted(number, unit, self.unit, self.scales) if self.unit else None
            if number is None:
                return f"in {unit}"
        low, high = _range(own.get("comparator"), number)
        least, most = _range(self.sign, self.number)
        if high < least or most < low:
            return False
        return (least <= low and high <= most) or "that may lie on either side"

    def __str__(self) -> str:
        unit = self.unit or "with no unit"
        first = ", of a pressure the first number" * self.is_systolic
        return f"Its {self.attribute} must be {self.sign} {self.number:g} {unit}{first}."


def _range(sign: str | None, number: float) -> tuple[float, float]:
    below, above = math.nextafter(number, -math.inf), math.nextafter(number, math.inf)
    ranges = {"<": (-math.inf, below), "<=": (-math.inf, number)}
    ranges |= {">": (above, math.inf), ">=": (number, math.inf)}
    return ranges.get(sign or "", (number, number))


def read_comparison(match: re.Match, cuis: list[str], terminology: Terminology) -> Comparison:
    """`match` is of `COMPARISON`, and `cuis` are what its name was taken for."""
    concept, kind = terminology[cuis[0]], clinical_type(terminology, cuis[0])
    if len(cuis) > 1 or (concept.types and kind in (PROBLEM, PROCEDURE)):
        raise ConnormError(f"{match[0]!r}: only a test has a value, and only one drug a dose.")
    number, words = float(match["number"].replace(",", "")), match["unit"]
    test = None if kind == DRUG else listed_test(concept.names)
    scales = scales_of(test)
    unit = (
        parsed("unit", words, 0, len(words)).get("unit") if words else unit_by_size(number, scales)
    )
    if words and not unit:
        raise ConnormError(f"{match[0]!r}: {words!r} is no unit that is known.")
    if not unit and (scales or kind == DRUG):
        usual = " or ".join(scale.unit.strip("[]").removesuffix("_av") for scale in scales) or "mg"
        raise ConnormError(f"{match[0]!r} needs a unit, such as {usual}.")
    sign = next(s for s, words in _SIGNS.items() if re.fullmatch(words, match["sign"].lower()))
    return Comparison(
        "dose" if kind == DRUG else "value", sign, number, unit, scales, "systolic" in (test or "")
    )
