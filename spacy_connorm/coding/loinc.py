"""LOINC, where one analyte has many codes, and the specimen and the unit choose among them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz

from ..index.dictionary import Dictionary
from ..lang import ENGLISH
from ..lang.en import laboratory as lab
from ..lang.lexicon import Wordings
from ..terminology.concept import NameKind
from .base import Choice, TermCoder

# Hand-set costs. A code that costs more than `_NO_CODE` is less likely than none.
_NO_CODE = 2.5
_WRONG = 3.0
_DOUBTFUL = 1.5
_UNUSUAL = 0.6
_SLIGHT = 0.2
_SHARPNESS = 3.0
_SETTLED = 0.8
_LISTED = 10
_MISSPELLING = 85


def _any_of(*patterns: str) -> re.Pattern[str]:
    """The number of the group that matches tells the pattern."""
    choices = "|".join(f"({pattern})" for pattern in patterns)
    return re.compile(rf"(?:(?<![\w/])|(?=%))(?:{choices})(?![\w/])", re.IGNORECASE)


_SPECIMEN = _any_of(*lab.SPECIMENS.values())
_UNIT = _any_of(
    *(rf"{unit}|\[{re.escape(name)}\]" for name, (unit, _) in lab.QUANTITIES.items()), lab.NO_UNIT
)
_PROPERTY = _any_of(*(words for _, words in lab.QUANTITIES.values()))
_WORDINGS = Wordings(
    (ENGLISH.stems(ENGLISH.fold(wording)), [own]) for wording, own in ENGLISH.wordings("laboratory")
)
_ACID = re.compile(r"(?<=[a-z]{2})ic acid\b")
_FILLERS, _IMPLIED = ENGLISH.lexicon["filler of a request"], ENGLISH.lexicon["implied in a test"]
_WORD = re.compile(r"([a-z]+|\d+)")
_LONG_NAME = re.compile(
    r"(?P<component>.+?)"
    r"(?: \[(?P<property>[^\]]+)\](?: (?:in|of) )?(?P<system>.*?)"
    r"| (?:in|of|-) (?P<bare>[A-Z\d][a-z\d].*?))?"
    r"(?: by (?P<method>.+?))?(?: ?--(?P<timing>.*))?"
)
# As in "Lipid 1996 panel".
_YEAR = re.compile(r" (?:19|20)\d\d(?= panel)")
_BRACKETS = re.compile(r"(.*?)\((.+?)\)(.*)")


class Request(NamedTuple):
    """A test as a laboratory writes it."""

    words: frozenset[str]
    # With the words in brackets, which mostly repeat the others: "Lactate dehydrogenase (LDH)".
    all_words: frozenset[str]
    # Those after the first comma.
    remarks: frozenset[str]
    specimen: str
    quantities: frozenset[str]


class Test(NamedTuple):
    """The parts of a long common name. Its analyte has several forms if it has brackets."""

    forms: list[frozenset[str]]
    words: frozenset[str]
    method: frozenset[str]
    specimens: frozenset[str]
    quantity: str


class Loinc(TermCoder):
    """`common` has the codes that laboratories report most often, in that order."""

    def __init__(self, dictionary: Dictionary, common: Sequence[str] = ()) -> None:
        super().__init__(dictionary)
        self._common = common

    def to_expand(self, text: str) -> str:
        request = _request(text)
        if (ranked := self._ranked(request)) and ranked[0][0] < _DOUBTFUL:
            return ""
        # The K of "K/uL" is no potassium.
        return _UNIT.sub(lambda m: f"[{name}]" if (name := _quantity(m)) else "", text)

    def warm_up(self) -> None:
        _ = self._tests

    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool] | None:
        if (
            choices
            and choices[0].probability > _SETTLED
            and self._is_named(choices[0].answer[0], text)
        ):
            return None
        request, names = _request(text), self.terminology
        ranked = self._ranked(request)[:_LISTED]
        if not ranked or ranked[0][0] >= _NO_CODE:
            return self._misspelled(request, choices), False
        odds = [math.exp(_SHARPNESS * (_NO_CODE - cost)) for cost, _ in ranked]
        total = (1 + sum(odds)) * 1.03
        found = [
            Choice((row,), share / total, names.preferred_name(row), "loinc")
            for share, (_, row) in zip(odds, ranked, strict=True)
        ]
        return found, True

    def _misspelled(self, request: Request, choices: Sequence[Choice]) -> list[Choice]:
        """The search may know a misspelling. Its other finds stay only as candidates."""
        words, revised = " ".join(sorted(request.words - _FILLERS)), []
        for choice in choices:
            test = self._tests[0][choice.answer[0]]
            forms = (" ".join(sorted(form - _IMPLIED)) for form in test.forms)
            is_near = any(fuzz.ratio(words, form) >= _MISSPELLING for form in forms)
            cost = _suits(request, test) + _DOUBTFUL * (not is_near)
            revised.append(
                choice._replace(probability=choice.probability * min(1, math.exp(_UNUSUAL - cost)))
            )
        return sorted(revised, key=lambda choice: -choice.probability)

    def _is_named(self, row: int, text: str) -> bool:
        names, key = self.terminology, ENGLISH.fold(text)
        exact = (at for at in names.name_rows(row) if not NameKind(names.name_kinds[at]).is_loose)
        return any(ENGLISH.fold(names.names[at]) == key for at in exact)

    def _ranked(self, request: Request) -> list[tuple[float, int]]:
        tests, by_word = self._tests
        rows = {row for word in request.all_words for row in by_word.get(word, ())}
        # A remark that no analyte has tells less against a code.
        strange = frozenset(word for word in request.remarks if word not in by_word)
        costs = ((_cost(request, tests[row], strange), row) for row in rows)
        return sorted((c + self._rarity(row), row) for c, row in costs if c < 2 * _NO_CODE)

    def _rarity(self, row: int) -> float:
        """From nothing for the commonest code to a doubt for one that is not ranked."""
        ranks = self._ranks
        return _DOUBTFUL * math.log(ranks.get(row, len(ranks) + 1)) / math.log(len(ranks) + 2)

    @cached_property
    def _ranks(self) -> dict[int | None, int]:
        return {self.terminology.row(code): rank for rank, code in enumerate(self._common, 1)}

    @cached_property
    def _tests(self) -> tuple[list[Test], dict[str, list[int]]]:
        """Each concept's parts, and the concepts by the words of their analytes."""
        names = self.terminology
        tests, by_word = (
            list(map(_test, names.names.take(names.name_offsets[:-1]))),
            defaultdict(list),
        )
        for row, test in enumerate(tests):
            for word in frozenset[str]().union(*test.forms) - _IMPLIED:
                by_word[word].append(row)
        return tests, by_word


def _reworded(text: str) -> str:
    """In LOINC's own words. The punctuation stays, since it parts a name."""
    pieces = _WORD.split(_ACID.sub("ate", text.lower().replace("-", " ")))
    stems = list(map(ENGLISH.stem, pieces[1::2]))
    for start, end, meaning in reversed(list(_WORDINGS.longest(stems))):
        pieces[2 * start + 1 : 2 * end] = meaning
    return "".join(pieces)


def _words(reworded: str) -> frozenset[str]:
    return frozenset(ENGLISH.stems(ENGLISH.fold(reworded)))


def _quantity(match: re.Match[str] | None) -> str:
    return [*lab.QUANTITIES, ""][match.lastindex - 1] if match and match.lastindex else ""


def _specimens(text: str) -> list[str]:
    return [[*lab.SPECIMENS][(match.lastindex or 0) - 1] for match in _SPECIMEN.finditer(text)]


def _request(text: str) -> Request:
    quantities = frozenset(map(_quantity, _UNIT.finditer(text))) - {""}
    text = _reworded(_UNIT.sub(" ", text))
    found = sorted(_specimens(text), key=lambda name: (name == "fluid", name == "blood"))
    specimen, text = next(iter(found), ""), _SPECIMEN.sub(" ", text)
    # In "Occult blood, stool" the blood is what is looked for.
    if "blood" in found and specimen in ("urine", "stool") and not _words(text) - {"occult"}:
        text = "hemoglobin"
    outside, remarks = re.sub(r"\(.*?\)", " ", text), text.partition(",")[2]
    return Request(_words(outside), _words(text), _words(remarks), specimen, quantities)


def _test(name: str) -> Test:
    parts = _LONG_NAME.fullmatch(name)
    assert parts is not None
    analyte, _, divisor = _reworded(_YEAR.sub("", parts["component"])).partition("/")
    system, measured = parts["system"] or parts["bare"] or "", parts["property"] or ""
    # "24 hour Urine" and "Control Plasma" must be asked for, and so must "2 hours post meal".
    condition = _words(
        f"{_SPECIMEN.sub(' ', system) if _specimens(system) else ''} {parts['timing'] or ''}"
    )
    forms = [analyte]
    if brackets := _BRACKETS.fullmatch(analyte):
        forms = [f"{brackets[1]} {brackets[3]}", f"{brackets[2]} {brackets[3]}"]
    quantity = _quantity(_PROPERTY.fullmatch(measured)) or measured.lower()
    method = _words(_reworded(parts["method"] or ""))
    others = _words(f"{analyte} {divisor} {measured} {system}")
    specimens = frozenset(_specimens(system) or [system.lower()])
    return Test(
        [_words(form) | condition - {"or"} for form in forms],
        others | condition | method,
        method,
        specimens,
        quantity or "ratio" * bool(divisor),
    )


def _cost(request: Request, test: Test, strange: frozenset[str]) -> float:
    missing = min(
        (form - request.all_words for form in test.forms), key=lambda m: len(m - _IMPLIED)
    )
    extra = request.words - test.words
    cost = _WRONG * (len(missing - _IMPLIED) + len(extra - _FILLERS - strange))
    cost += _DOUBTFUL * len(extra & strange - _FILLERS)
    cost += _UNUSUAL * len(request.all_words - request.words - test.words) ** 0.5
    cost += _SLIGHT * len(extra - {"count", "level"})
    if test.method and test.method.isdisjoint(request.all_words - {"count", "test"}):
        cost += _UNUSUAL if test.method.isdisjoint(ENGLISH.lexicon["usual method"]) else 0
    return cost + _suits(request, test)


def _suits(request: Request, test: Test) -> float:
    """The cost of the specimen and the unit."""
    cost = min(_specimen_cost(request.specimen, own) for own in test.specimens)
    if not request.quantities:
        is_urine = request.specimen == "urine"
        return cost + _SLIGHT * ((test.quantity == "presence") != is_urine)
    if test.quantity in request.quantities:
        return cost
    # A laboratory may report a test strip's result in the units of its scale.
    return cost + {"": _UNUSUAL, "presence": _DOUBTFUL}.get(test.quantity, _WRONG)


def _specimen_cost(asked: str, own: str) -> float:
    if asked in ("", "blood"):
        if own in lab.KINDS_OF_BLOOD:
            return _DOUBTFUL
        others = _WRONG if asked else _DOUBTFUL
        return {"serum": 0, "blood": _UNUSUAL, "": _SLIGHT}.get(own, others)
    if asked == own or (asked, own) == ("whole blood", "blood"):
        return 0
    is_broader = (asked in lab.KINDS_OF_BLOOD and own == "blood") or (
        asked in lab.KINDS_OF_FLUID and own == "fluid"
    )
    if not own and asked in ("serum", "whole blood", *lab.KINDS_OF_BLOOD):
        return _UNUSUAL
    return _DOUBTFUL if is_broader or own == "specimen" else _WRONG
