"""Medication orders: the drug, what makes it one product, and the directions."""

import re

from ..rules import Order
from .lexicon import LEXICON

_FLAGS = re.IGNORECASE | re.ASCII
_MAX_LENGTH = 200
_SALT, _FORM, _UNIT = map(LEXICON.pattern, ("salt", "dose form", "dose unit"))
_FACTORS = {"milligram": 1.0, "gram": 1000.0, "microgram": 0.001}
_MILLIGRAMS = {unit: factor for name, factor in _FACTORS.items() for unit in LEXICON[name]}
_DIGIT = re.compile(r"\d")
_THOUSANDS = r"[1-9]\d{0,2}(?:,\d{3})+"
_NUMBER = rf"(?:{_THOUSANDS}|\d*\.\d+|\d+,\d\d?|\d+)"
# Per litre or decilitre it is a laboratory value.
_STRENGTH = re.compile(
    rf"(?<![\w.,])(?P<numbers>{_NUMBER}(?:[-/]{_NUMBER})*) ?(?P<unit>{_UNIT})s?"
    rf"(?: ?/ ?(?P<amount>{_NUMBER})? ?(?P<per>ml|mg|kg|m2|hr?|min|actuat))?(?!\w|/ ?d?l\b)",
    _FLAGS,
)
_SPELLED_OUT = {
    r"er|xr|xl|cd|sr|la|cr|(?:sustained|controlled|extended)[ -]release": "extended release",
    r"dr|ec|enteric[ -]coated|delayed[ -]release": "delayed release",
    r"ir|immediate[ -]release": "immediate release",
    r"hcl": "hydrochloride",
    r"succ": "succinate",
    r"tabs?": "tablet",
    r"caps?": "capsule",
    r"soln?": "solution",
    r"susp": "suspension",
    r"oint": "ointment",
    r"inj": "injection",
    r"oph?th": "ophthalmic",
}
_ORAL = r"p\.?o\.?|by mouth|orally"
_INJECTED = r"i\.?v\.?|ivp|sq|subq|intravenous(?:ly)?|subcutaneous(?:ly)?|gtt"
_FREQUENCY = (
    r"(?:once|twice|(?:\d|three|four) times)(?: (?:a|per) (?:day|week)| daily| weekly)?|daily"
    r"|nightly|weekly|[bqt]\.?i\.?d\.?|q\.?o?d\.?|qday|q\.?[ap]m|q?hs"
    r"|q ?\d+(?:-\d+)? ?(?:h|hrs?|hours)|every (?:\w+ )?(?:day|morning|night|hours)"
    r"|at (?:bedtime|night)|p\.?r\.?n\.?|as needed|(?:x|for) ?\d+ ?(?:days?|weeks?|doses?)"
)
# The last ones are directions only after a strength: "prolonged PR" is no order.
_DIRECTIONS = re.compile(
    rf"(?<![\w/-])(?:(?P<oral>{_ORAL})|(?P<injected>{_INJECTED})|{_FREQUENCY}|topically|inhaled"
    r"|taper|drip|^home|(?P<doubtful>im|sc|sl|pr))(?![\w/-])",
    _FLAGS,
)
_RELEASE_OR_FORM = re.compile(rf"(?<= )(?:[a-z]+ release|{_FORM})s?\b", _FLAGS)
_DETAIL = re.compile(rf"{_STRENGTH.pattern}|{_RELEASE_OR_FORM.pattern}", _FLAGS)
_DETAIL_WORDS = "|".join([*_SPELLED_OUT, _SALT, f"{_FORM}s?"])
_WRITTEN_DETAILS = re.compile(rf"(?:[ \t]+(?:{_STRENGTH.pattern}|(?:{_DETAIL_WORDS})\b))+", _FLAGS)


def parse_order(text: str) -> Order | None:
    """None if the text has neither a strength nor directions."""
    if len(text) > _MAX_LENGTH:
        return None
    found = _written_strengths(text)
    directions = list(_DIRECTIONS.finditer(text))
    # A percentage without a form may as well be a stenosis.
    if all(match["unit"] == "%" for match in found) and not (
        found and _RELEASE_OR_FORM.search(_spell_out(text))
    ):
        if not directions or any(match["doubtful"] for match in directions):
            return None
        drug = _tidy(_DIRECTIONS.sub(" ", text))
        return Order(drug, "") if drug else None
    end = next((d.start() for d in directions if d.start() >= found[-1].end()), len(text))
    first, _, rest = _tidy(_DIRECTIONS.sub(" ", text[:end])).partition(" ")
    product, remarks = f"{first} {_spell_out(rest)}", _spell_out(text[end:])
    details = [
        " ".join(_amounts(match)) if match["unit"] else match[0]
        for match in _DETAIL.finditer(product)
    ]
    details += _RELEASE_OR_FORM.findall(remarks)
    details += [route for route in ("oral", "injected") if any(d[route] for d in directions)]
    # A brand in brackets repeats the drug.
    drug = _tidy(re.sub(r"\([^()]*\)", " ", _DETAIL.sub(" ", product)))
    return Order(drug, " ".join(details)) if drug else None


def end_of_details(text: str, position: int) -> int:
    """Where the salt, release, strength and form after a drug's name end. They need a strength."""
    details = _WRITTEN_DETAILS.match(text, position, position + _MAX_LENGTH)
    return details.end() if details and _STRENGTH.search(details[0]) else position


def strengths(text: str) -> list[str]:
    """Each strength in a standard unit, so that "50 mcg" is "0.05 mg"."""
    return [amount for match in _written_strengths(text) for amount in _amounts(match)]


def _written_strengths(text: str) -> list[re.Match[str]]:
    return list(_STRENGTH.finditer(text)) if _DIGIT.search(text) else []


def _amounts(match: re.Match[str]) -> list[str]:
    unit = match["unit"].lower()
    factor = _MILLIGRAMS.get(unit, 1.0)
    name = "mg" if unit in _MILLIGRAMS else "unt" if unit in LEXICON["unit of activity"] else unit
    if match["per"]:
        factor /= _value(match["amount"] or "1") or 1
        name += f"/{match['per'].lower()}"
    return [f"{_value(n) * factor:.10g} {name}" for n in re.split("[-/]", match["numbers"])]


def _value(number: str) -> float:
    return float(number.replace(",", "" if re.fullmatch(_THOUSANDS, number) else "."))


def _spell_out(text: str) -> str:
    for pattern, words in _SPELLED_OUT.items():
        text = re.sub(rf"\b(?:{pattern})\b", words, text, flags=_FLAGS)
    return text


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(",./ ")
