"""ICD-10-CM's kinds of concept and of note, and its chronic codes. coding/icd10cm has its rules."""

from functools import cache
from pathlib import Path

import numpy as np

from ..store import Terminology
from .base import Conventions

BILLABLE, CATEGORY, BLOCK, CHAPTER = "billable", "category", "block", "chapter"
# The kinds of note that a code's definition holds, each as "Code first: COVID-19 (U07.1)".
EXCLUDES, CODE_FIRST, USE_ADDITIONAL = "Excludes1", "Code first", "Use additional code"
BETWEEN_NOTES = " | "
CHRONIC_CODES = Path(__file__).parents[1] / "icd10cm_chronic.txt"


def is_chronic(code: str) -> bool:
    """By the longest start of the code that is listed. A minus marks one that is not chronic."""
    marks = (_chronic_marks().get(code[:end]) for end in range(len(code), 2, -1))
    return next((mark for mark in marks if mark is not None), False)


@cache
def _chronic_marks() -> dict[str, bool]:
    lines = CHRONIC_CODES.read_text("utf-8").splitlines()
    listed = (start for line in lines if not line.startswith("#") for start in line.split())
    return {start.lstrip("-"): not start.startswith("-") for start in listed}


class Icd10cmHeadings(Conventions):
    """A chapter or a block is no diagnosis. The settings are the coder's."""

    def __init__(self, terminology: Terminology, **settings: object) -> None:
        super().__init__(terminology)

    def unspotted(self, types_are_chosen: bool) -> np.ndarray:
        headings = frozenset([BLOCK, CHAPTER]).intersection(self.terminology.type_names)
        return self.terminology.type_mask(headings)
