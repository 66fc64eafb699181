"""Medication orders: the drug, what makes it one product, and the directions."""

import re
from typing import NamedTuple

_SALT_LIST = """acetate besylate bitartrate bromide calcium carbonate chloride citrate dipropionate
    fumarate furoate gluconate hydrobromide hydrochloride hyclate lactate magnesium maleate mesylate
    monohydrate mononitrate dinitrate oxalate phosphate potassium propionate sodium succinate sulfate
    tartrate valerate"""
SALTS = frozenset(_SALT_LIST.split())
_FORM_LIST = """tablet capsule solution suspension injection injectable cream ointment gel patch
    inhaler spray suppository syrup drop chewable"""
FORMS = frozenset(_FORM_LIST.split())
# In milligrams, where the unit is a mass.
_UNITS = {"mg": 1.0, "g": 1000.0, "gm": 1000.0, "gram": 1000.0, "mcg": 0.001, "ug": 0.001}
_UNITS |= {"µg": 0.001, "μg": 0.001}
_OTHER_UNITS = {"unit": "unt", "unt": "unt", "iu": "unt", "u": "unt", "meq": "meq", "%": "%"}
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d*\.\d+|\d+)"
# Per litre or decilitre it is a laboratory value.
_STRENGTH = re.compile(
    rf"(?<![\w.])({_NUMBER}(?:[-/]{_NUMBER})*) ?({'|'.join([*_UNITS, *_OTHER_UNITS])})s?"
    r"(?!\w|/ ?d?l\b)",
    re.IGNORECASE,
)
_SPELLED_OUT = [
    (re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE), words)
    for pattern, words in [
        (r"er|xr|xl|cd|sr|la|cr|(?:sustained|controlled|extended)[ -]release", "extended release"),
        (r"dr|ec|enteric[ -]coated|delayed[ -]release", "delayed release"),
        (r"ir|immediate[ -]release", ""),
        (r"hcl", "hydrochloride"),
        (r"succ", "succinate"),
        (r"tabs?", "tablet"),
        (r"caps?", "capsule"),
    ]
]
_ROUTE = (
    r"p\.?o\.?|i\.?v\.?|ivp|i\.?m\.?|sq|sc|subq|sl|pr|by mouth|orally|intravenous(?:ly)?"
    r"|subcutaneous(?:ly)?|topically|inhaled|gtt|drip|taper"
)
_FREQUENCY = (
    r"(?:once|twice|(?:\d|three|four) times)(?: (?:a|per) (?:day|week)| daily| weekly)?|daily|nightly"
    r"|weekly|[bqt]\.?i\.?d\.?|q\.?o?d\.?|qday|q\.?[ap]m|q?hs|q ?\d+(?:-\d+)? ?(?:h|hrs?|hours)"
    r"|every (?:\w+ )?(?:day|morning|night|hours)|at (?:bedtime|night)|p\.?r\.?n\.?|as needed"
    r"|(?:x|for) ?\d+ ?(?:days?|weeks?|doses?)"
)
_DIRECTIONS = re.compile(
    rf"(?<!\btype)(?<!\bstage)(?<!\bgrade)(?<!\bclass)[\s,]+(?:({_ROUTE})|{_FREQUENCY})(?![\w/-])",
    re.IGNORECASE,
)
_RELEASE_OR_FORM = re.compile(rf"\s(?:(?:extended|delayed) release|{'|'.join(FORMS)})s?\b")
_DETAIL_WORDS = "|".join(
    [*(p.pattern for p, _ in _SPELLED_OUT), *SALTS, *(f"{f}s?" for f in FORMS)]
)
_DETAILS = re.compile(rf"(?:[ \t]+(?:{_STRENGTH.pattern}|(?:{_DETAIL_WORDS})\b))+", re.IGNORECASE)


class Order(NamedTuple):
    """`details` are the strength, release and form. `is_drug` takes a strength or a route."""

    drug: str
    details: str
    is_drug: bool

    def wordings(self, drug: str) -> list[str]:
        """The product, then the ingredient with its salt, then without."""
        first, *rest = drug.split()
        unsalted = " ".join([first, *(word for word in rest if word.lower() not in SALTS)])
        return list(dict.fromkeys([f"{drug} {self.details}".strip(), drug, unsalted]))


def parse_order(text: str) -> Order | None:
    """None if the text has no strength, and no directions after its first word."""
    directions = list(_DIRECTIONS.finditer(text))
    strength = _STRENGTH.search(text)
    # A percentage alone may as well be a stenosis.
    has_strength = bool(strength and strength.start() and strength[2] != "%")
    if not has_strength and not directions:
        return None
    # What follows the directions is a reason or a remark, unless the strength is yet to come.
    after = strength.end() if strength else 0
    end = next((match.start() for match in directions if match.start() >= after), len(text))
    if not strength and directions[-1].end() < len(text.rstrip(" .")) and not directions[0][1]:
        return None
    first, _, rest = _DIRECTIONS.sub("", text[:end]).partition(" ")
    for pattern, words in _SPELLED_OUT:
        rest = pattern.sub(words, rest)
    product = " ".join([first, *_STRENGTH.sub(_standard_strength, rest).split()])
    cuts = [m.start() for p in (_STRENGTH, _RELEASE_OR_FORM) if (m := p.search(product, 1))]
    cut = min(cuts, default=len(product))
    is_drug = has_strength or any(match[1] for match in directions)
    drug = product[:cut].strip(" ,")
    return Order(drug, product[cut:].strip(), is_drug) if drug else None


def end_of_details(text: str, position: int) -> int:
    """Where the salt, release, strength and form after a drug's name end. They need a strength."""
    details = _DETAILS.match(text, position)
    return details.end() if details and _STRENGTH.search(details[0]) else position


def strengths(text: str) -> frozenset[str]:
    """Each strength in a standard unit, so that "50 mcg" is "0.05 mg"."""
    return frozenset(part for match in _STRENGTH.finditer(text) for part in _amounts(match))


def _standard_strength(match: re.Match[str]) -> str:
    return " ".join(_amounts(match))


def _amounts(match: re.Match[str]) -> list[str]:
    unit = match[2].lower()
    factor, name = (_UNITS[unit], "mg") if unit in _UNITS else (1.0, _OTHER_UNITS[unit])
    numbers = re.split("[-/]", match[1].replace(",", ""))
    return [f"{float(number) * factor:.10g} {name}" for number in numbers]
