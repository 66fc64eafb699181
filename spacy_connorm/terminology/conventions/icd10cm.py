"""ICD-10-CM's kinds of concept. coding/icd10cm has its rules."""

import numpy as np

from ..store import Terminology
from .base import Conventions

BILLABLE, CATEGORY, BLOCK, CHAPTER = "billable", "category", "block", "chapter"


class Icd10cmHeadings(Conventions):
    """A chapter or a block is no diagnosis. The settings are the coder's."""

    def __init__(self, terminology: Terminology, **settings: object) -> None:
        super().__init__(terminology)

    def unspotted(self, types_are_chosen: bool) -> np.ndarray:
        headings = frozenset([BLOCK, CHAPTER]).intersection(self.terminology.type_names)
        return self.terminology.type_mask(headings)
