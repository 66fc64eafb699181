"""A mention's attributes and cues as the elements of FHIR's resources."""

import re
from fractions import Fraction
from typing import Any

from .records import Record, attribute_words
from .units import PRESSURE

Resource = dict[str, Any]

HL7 = "http://terminology.hl7.org/CodeSystem/"
_SNOMED, _LOINC, _UCUM = "http://snomed.info/sct", "http://loinc.org", "http://unitsofmeasure.org"
_SIDES = {"left": "7771000", "right": "24028007", "bilateral": "51440002"}
_ROUTES = {"oral": "26643006", "intravenous": "47625008", "intramuscular": "78421000"}
_ROUTES |= {"subcutaneous": "34206005", "topical": "6064005", "sublingual": "37839007"}
_RELATIVES = {
    "MTH": "mother|mom|mum",
    "FTH": "father|dad",
    "SIS": "sister",
    "BRO": "brother",
    "SONC": "son",
    "DAUC": "daughter",
    "GRMTH": "grandmother|grandma",
    "GRFTH": "grandfather|grandpa",
    "AUNT": "aunt",
    "UNCLE": "uncle",
    "COUSN": "cousin",
    "SPS": "wife|husband|spouse",
}
_VITAL_SIGN = re.compile(
    r"(?i)(?:body |systolic |diastolic )?(?:temperature|weight|height|blood pressure|pulse)$"
    r"|(?:heart|respiratory|pulse) rate|oxygen saturation|pulse oximetry|body mass index|vital"
)
_OF_NO_LABORATORY = re.compile(
    r"(?i)ejection|expiratory|capacity|score|scale|acuity|intraocular|interval|circumference|output"
)
_CONTROL_CODES = re.compile(r"[\x00-\x1f]")


def filled(value: Any) -> Any:
    """FHIR allows no null, no empty string, list or object, and no control code."""
    if isinstance(value, dict):
        pairs = ((key, filled(own)) for key, own in value.items())
        return {key: own for key, own in pairs if own or own == 0}
    if isinstance(value, list):
        return list(filter(None, map(filled, value)))
    return " ".join(_CONTROL_CODES.sub(" ", value).split()) if isinstance(value, str) else value


def coded(system: str, code: str | None, text: str = "") -> Resource:
    return {"coding": [{"system": system, "code": code}] if code else [], "text": text}


def body_sites(mentions: list[Record]) -> list[Resource]:
    sides = dict.fromkeys(_attribute(mention, "side").get("name") for mention in mentions)
    return [coded(_SNOMED, _SIDES.get(side), side) for side in sides if side]


def relative(mention: Record) -> str:
    """The one relative that the cues name, or else any family member."""
    cues = " ".join(cue["text"] for cue in mention["cues"] or ()).lower()
    named = [code for code, words in _RELATIVES.items() if re.search(rf"\b(?:{words})s?\b", cues)]
    return named[0] if len(named) == 1 else "FAMMEMB"


def dosage(mention: Record) -> Resource:
    dose, route, frequency = (_attribute(mention, key) for key in ("dose", "route", "frequency"))
    found: Resource = {
        "text": attribute_words(mention),
        "route": coded(_SNOMED, _ROUTES.get(route.get("name", "")), route.get("text", "")),
    }
    if times := Fraction(frequency.get("times_a_day") or 0).limit_denominator(99):
        repeat = {"frequency": times.numerator, "period": times.denominator, "periodUnit": "d"}
        found["timing"] = {"repeat": repeat}
    # A combination's dose is not that of each ingredient, and this quantity takes no comparator.
    if "number" in dose and "comparator" not in dose and len(mention["cuis"]) == 1:
        found["doseAndRate"] = [{"doseQuantity": _quantity(dose["number"], dose.get("unit"))}]
    return found


def result(mention: Record, name: str) -> Resource:
    """An Observation's category and value."""
    value, unit = _attribute(mention, "value"), _attribute(mention, "unit")
    category = "" if _OF_NO_LABORATORY.search(name) else "laboratory"
    category = "vital-signs" if _VITAL_SIGN.match(name) else category
    found: Resource = {"category": [coded(f"{HL7}observation-category", category)]}
    if not value:
        return found | {
            "status": "unknown",
            "dataAbsentReason": coded(f"{HL7}data-absent-reason", "unknown"),
        }
    if "number" in value:
        code = unit.get("unit") or ("%" if value["text"].endswith("%") else None)
        quantity = _quantity(value["number"], code) | {"comparator": value.get("comparator")}
        return found | {"valueQuantity": quantity | {"unit": unit.get("text", code)}}
    if (pressure := PRESSURE.fullmatch(value["text"])) and "blood pressure" in name.lower():
        parts = zip(("8480-6", "8462-4"), map(int, pressure.groups()), strict=True)
        components = [
            {"code": coded(_LOINC, code), "valueQuantity": _quantity(n, "mm[Hg]")}
            for code, n in parts
        ]
        return found | {"component": components}
    return found | {"valueString": attribute_words(mention)}


def _quantity(number: float, unit: str | None) -> Resource:
    return {"value": number} | ({"unit": unit, "system": _UCUM, "code": unit} if unit else {})


def _attribute(mention: Record, name: str) -> Record:
    return (mention["attributes"] or {}).get(name, {})
