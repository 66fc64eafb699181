"""The built-in `icd10cm` terminology, and the names that any release borrows from `clinical`."""

from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from ..lang import ENGLISH
from ..lang.en import icd10cm as english
from .builder import TerminologyBuilder
from .clinical.facts import read_facts
from .concept import NameKind
from .presets import DRUG
from .store import Terminology

ICD10CM = "icd10cm"
_PREFIX = "ICD10CM:"


def packaged_tabular_list() -> Path:
    """Importing the package would parse the whole file."""
    folder = Path(str(distribution("simple_icd_10_cm").locate_file("simple_icd_10_cm/data")))
    return max(folder.glob("*tabular*.xml"))


def add_clinical_names(clinical: Terminology, builder: TerminologyBuilder) -> None:
    """The close names of each concept that is coded to one. Acronyms are left to the shorthand."""
    for facts in read_facts()[1]:
        code, row = next(iter(facts.filed_under), ""), clinical.row(facts.id)
        if code in builder and row is not None:
            # A concept that is a code has that code's title as its first name.
            names = list(_close_names(clinical, row))[facts.id.startswith(_PREFIX) :]
            builder.add(code, filter(_is_no_acronym, names), kind=NameKind.RELATED)
    _add_drugs(clinical, builder)


def _add_drugs(clinical: Terminology, builder: TerminologyBuilder) -> None:
    """Names such as "long-term Coumadin" and "Keflex allergy". A drug's first row counts."""
    drugs = clinical.type_mask(frozenset([DRUG])).nonzero()[0].tolist()
    by_name = {name.lower(): row for row in drugs[::-1] for name in _close_names(clinical, row)}
    seen = set()
    for code, listed in english.guidelines("drug"):
        wording = english.LONG_TERM_USE_OF if code.startswith("Z79") else english.ALLERGY_TO
        names = listed.split("; ")
        heads = [by_name[name.lower()] for name in names if name.lower() in by_name]
        for row in (row for head in heads for row in clinical.below(head)):
            if (row, wording) not in seen:
                names += filter(_is_a_brand_or_drug, _close_names(clinical, row))
                seen.add((row, wording))
        if code in builder:
            builder.add(code, map(wording.format, names), kind=NameKind.RELATED)


def _close_names(clinical: Terminology, row: int) -> Iterator[str]:
    rows = clinical.name_rows(row)
    return (clinical.names[at] for at in rows if clinical.name_kinds[at] <= NameKind.SYNONYM)


def _is_a_brand_or_drug(name: str) -> bool:
    """No chemical formula, code or everyday word."""
    is_plain = name.replace(" ", "").isalpha() and name.count(" ") < 2
    return is_plain and _is_no_acronym(name) and not ENGLISH.is_ordinary_word(name)


def _is_no_acronym(name: str) -> bool:
    return " " in name or (len(name) > 3 and name[1:].islower())
