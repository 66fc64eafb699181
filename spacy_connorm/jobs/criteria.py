"""A cohort's condition, such as "insulin" or "HbA1c > 8", and the concepts that it means."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz

from ..errors import ConnormError
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from ..terminology.presets import DRUG, TEST, clinical_type
from .code_families import codes_within, family, history_codes, is_icd10cm, spread_of
from .comparisons import COMPARISON, Comparison, read_comparison
from .units import listed_test

# A mistyped ID must not be linked as if it were a name.
_LOOKS_LIKE_AN_ID = re.compile(r"\w+:\S+|[A-Z]?\d{4,}|[A-Z]\d\d\.\w+")
_OPENING = re.compile(r"(?i)^(?:(?:on|with|has|any|an?) )+")
_NEARLY_THE_SAME = 85
_NAMES_SHOWN = 6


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
        compared = None if is_known else COMPARISON.fullmatch(name)
        cuis, score = _concepts(compared["name"] if compared else name, normalizer, compared)
        comparison = read_comparison(compared, cuis, terminology) if compared else None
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
