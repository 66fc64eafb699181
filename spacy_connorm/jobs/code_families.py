"""What a name means to a cohort in a code set: a family of codes, with its history codes."""

import re

from ..coding.icd10cm.ranges import is_in
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology

# Names whose codes ICD-10-CM spreads over several categories. The ranges are model-written.
_SPREAD = {
    "cancer|malignancy|malignant neoplasm": "C00-C96 Z85",
    "stroke|CVA|cerebrovascular accident": "I60-I63 I69.0-I69.3 Z86.73",
    "hypertension|HTN|high blood pressure": "I10-I1A",
    "pneumonia": "J12-J18",
}
_OF_THE_PAST = "Z85-Z87 Z91.5 Z91.81 I25.2"
_CATCH_ALL = re.compile(r"\b(?:diseases|disorders|conditions|other endocrine)\b")


def is_icd10cm(terminology: Terminology) -> bool:
    return terminology.name == "ICD-10-CM"


def is_history_code(code: str) -> bool:
    return is_in(code, _OF_THE_PAST)


def spread_of(asked: str, normalizer: ConceptNormalizer) -> str:
    """The ranges of codes that a broad name takes in beside its own code."""
    rules = normalizer.linker.rules
    for names, ranges in _SPREAD.items():
        if rules.stems(rules.fold(asked)) in (rules.stems(rules.fold(n)) for n in names.split("|")):
            return ranges
    return ""


def history_codes(asked: str, normalizer: ConceptNormalizer) -> list[str]:
    """Not one for "other diseases", which would take in much else."""
    [link] = normalizer.normalize([f"personal history of {asked}"])
    names = {cui: normalizer.terminology[cui].name for cui in link.cuis if is_history_code(cui)}
    return [cui for cui, name in names.items() if not _CATCH_ALL.search(name)]


def codes_within(ranges: str, terminology: Terminology) -> list[str]:
    return [code for code in terminology if is_in(code, ranges)] if ranges else []


def family(cui: str, asked: str, normalizer: ConceptNormalizer) -> str:
    """The concept, or an ancestor whose own name links to it and is as like what was asked.

    In a code set "heart failure" is coded I50.9, but a cohort wants every code of I50.
    """
    terminology, rules = normalizer.terminology, normalizer.linker.dictionary.rules
    above = terminology.ancestors(cui)
    links = normalizer.normalize([terminology[other].name for other in above])
    family = [other for other, link in zip(above, links, strict=True) if link.cuis == [cui]]
    words = set(rules.content_stems(rules.fold(asked)))

    def likeness(other: str) -> float:
        own = set(rules.content_stems(rules.fold(terminology[other].name)))
        return len(words & own) / max(1, len(words | own))

    return max([*family, cui], key=likeness)
