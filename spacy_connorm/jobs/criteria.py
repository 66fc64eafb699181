"""A cohort's condition, such as "insulin" or "HbA1c > 8": how it is read, and what meets it."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from ..context.attributes import parsed
from ..errors import ConnormError
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from ..terminology.presets import DRUG, PROBLEM, PROCEDURE, TEST, clinical_type
from .code_families import codes_within, family, history_codes, is_icd10cm, spread_of
from .records import Record
from .units import PRESSURE, Scale, converted, listed_test, scales_of, unit_by_size

# A mistyped ID must not be linked as if it were a name.
_LOOKS_LIKE_AN_ID = re.compile(r"\w+:\S+|[A-Z]?\d{4,}|[A-Z]\d\d\.\w+")
_SIGNS = {
    ">=": ">=|≥|at least",
    "<=": "<=|≤|at most",
    ">": ">|above|over|(?:greater|more|higher) than",
    "<": "<|below|under|(?:less|lower) than",
    "=": "==?",
}
_COMPARISON = re.compile(
    rf"(?i)(?P<name>.+?)(?: (?:of|is))? ?(?P<sign>{'|'.join(_SIGNS.values())}) ?"
    r"(?P<number>-?(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)) ?(?P<unit>.*)"
)
_OPENING = re.compile(r"(?i)^(?:(?:on|with|has|any|an?) )+")
_NEARLY_THE_SAME = 85
_NAMES_SHOWN = 6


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
        (low, high), (least, most) = (
            _range(own.get("comparator"), number),
            _range(self.sign, self.number),
        )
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


@dataclass(frozen=True)
class Criterion:
    """What the user asked for, the concepts that it was taken for, and all that count as them.

    parts: A note needs an ID of each. There are several only for a combination of drugs.
    ranges: The codes of ICD-10-CM that count beside the descendants.
    """

    asked: str
    cuis: list[str]
    score: float | None
    parts: list[dict[str, None]]
    comparison: Comparison | None = None
    ranges: str = ""

    @classmethod
    def of(cls, asked: str, normalizer: ConceptNormalizer) -> "Criterion":
        asked, terminology = " ".join(asked.split()), normalizer.terminology
        is_known = asked in terminology or _is_a_name(asked, normalizer)
        name = asked if is_known else _OPENING.sub("", asked)
        compared = None if is_known else _COMPARISON.fullmatch(name)
        cuis, score = _concepts(compared["name"] if compared else name, normalizer, compared)
        comparison = _comparison(compared, cuis, terminology) if compared else None
        parts = [[cui, *terminology.descendants(cui)] for cui in cuis]
        if comparison and comparison.attribute == "value":
            parts = [[cui for cui in parts[0] if _is_the_same_test(cui, cuis[0], terminology)]]
        if len(cuis) > 1 and any(clinical_type(terminology, cui) != DRUG for cui in cuis):
            if not re.search(r"(?i)\bor\b", name):
                raise ConnormError(
                    f"{name!r} names several concepts. Give each its own --concept, with --all if "
                    "each is needed."
                )
            parts = [[cui for part in parts for cui in part]]
        ranges = ""
        if is_icd10cm(terminology) and score is not None:
            ranges = " ".join(
                [*spread_of(name, normalizer).split(), *history_codes(name, normalizer)]
            )
            parts[0] += codes_within(ranges, terminology)
        return cls(name, cuis, score, list(map(dict.fromkeys, parts)), comparison, ranges)

    def describe(self, terminology: Terminology) -> list[str]:
        joiner = " together with " if len(self.parts) > 1 else " or "
        concepts = joiner.join(f"{cui} {terminology[cui].name}" for cui in self.cuis)
        below = [cui for part in self.parts for cui in part if cui not in self.cuis]
        taken = "" if self.score is None else f'"{self.asked}" is taken for '
        score = "" if self.score is None else f" (score {self.score:.2f})"
        # A lone code is often narrower than what a name meant, so the next wider one is shown.
        parents = terminology[self.cuis[0]].parents[:1] if taken and not below else []
        wider = "".join(f". It stands under {cui} {terminology[cui].name}" for cui in parents)
        count = f"{len(below):,} descendant{'s' * (len(below) != 1)}"
        lines = [f"{taken}{concepts}{score}, with {count}{wider}"]
        if names := "; ".join(terminology[cui].name for cui in below[:_NAMES_SHOWN]):
            lines.append(f"It takes in: {names}{'; and more' * (len(below) > _NAMES_SHOWN)}.")
        lines += [f"Among them are the codes {self.ranges}."] * bool(self.ranges)
        return lines + [str(self.comparison)] * bool(self.comparison)


def _is_the_same_test(cui: str, asked: str, terminology: Terminology) -> bool:
    """A lymphocyte count stands under the white cell count, and its value is another."""
    test = listed_test(terminology[asked].names)
    return cui == asked or bool(test and test == listed_test(terminology[cui].names))


def _is_a_name(text: str, normalizer: ConceptNormalizer) -> bool:
    """Folding drops signs, so a text with one is none."""
    names = normalizer.linker.dictionary.equal_to(normalizer.linker.rules.fold(text))
    return bool(names) and not re.search("[<>=≤≥]", text)


def _concepts(
    name: str, normalizer: ConceptNormalizer, compared: re.Match | None
) -> tuple[list[str], float | None]:
    terminology = normalizer.terminology
    if cui := terminology.resolve(name) or terminology.resolve(name.upper()):
        return [cui], None
    [link] = normalizer.normalize([name])
    if not link.cuis or (_LOOKS_LIKE_AN_ID.fullmatch(name) and link.score < 0.9):
        nearest = "; ".join(f"{c['cui']} {c['name']}" for c in link.candidates[:3])
        raise ConnormError(
            f"{terminology.name} has no concept {name!r}. Give another name, or an ID."
            + (f" The nearest: {nearest}." if nearest else "")
        )
    # "Potassium > 5" asks for the test, and "potassium > 20 mEq" for the drug.
    wanted = compared and (DRUG if re.fullmatch(r"[^\W\d]+", compared["unit"]) else TEST)
    for own in link.candidates if wanted else ():
        is_wanted = clinical_type(terminology, own["cui"]) == wanted and len(link.cuis) == 1
        if is_wanted and not _unmatched(name, [own["cui"]], normalizer):
            return [own["cui"]], own["score"]
    _check_words(name, link.cuis, normalizer)
    # A further code only adds to the first.
    is_one = is_icd10cm(terminology) and not re.search(r"(?i)\b(?:and|or|with)\b|,", name)
    cuis = link.cuis[:1] if is_one else link.cuis
    return list(dict.fromkeys(family(cui, name, normalizer) for cui in cuis)), link.score


def _unmatched(name: str, cuis: list[str], normalizer: ConceptNormalizer) -> list[str]:
    """The words that are in none of the concepts' names, even as shorthand or misspelt."""
    rules, terminology = normalizer.linker.rules, normalizer.terminology
    names = (own for cui in cuis for own in terminology[cui].names)
    known = {stem for own in names for stem in rules.stems(rules.fold(own))}

    def is_known(text: str) -> bool:
        return all(
            stem in known or any(fuzz.ratio(stem, own) > _NEARLY_THE_SAME for own in known)
            for stem in rules.content_stems(rules.fold(text))
        )

    def is_shorthand(word: str) -> bool:
        return any(
            is_known(sense)
            for short in normalizer.linker.shorthand.find(word)
            for sense in short.senses
        )

    words = name.split()
    return [w for w in words if re.search("[<>=≤≥]", w) or not (is_known(w) or is_shorthand(w))]


def _check_words(name: str, cuis: list[str], normalizer: ConceptNormalizer) -> None:
    """A link sets aside words such as "no", "severe" and "since 2020". A question must not."""
    unmatched = _unmatched(name, cuis, normalizer)
    without = [" ".join(word for word in name.split() if word != own) for own in unmatched]
    for word, link in zip(unmatched, normalizer.normalize(without), strict=True):
        if link.cuis == cuis or (word != name and not re.search(r"[^\W\d]", word)):
            concepts = " and ".join(f"{cui} {normalizer.terminology[cui].name}" for cui in cuis)
            raise ConnormError(
                f"{name!r} would be taken for {concepts}, which leaves out {word!r}. Give one "
                "concept's name or ID, perhaps with a comparison such as > 8. The options "
                "--status, --since, --until, --exclude and --all say the rest."
            )


def _comparison(match: re.Match, cuis: list[str], terminology: Terminology) -> Comparison:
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
