"""The `clinical` terminology, and any other under the `clinical` preset."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from ...io.files import read_lines
from ...lang import ENGLISH
from ..presets import CLINICAL_TYPES
from ..store import Terminology
from .base import Conventions
from .rxnorm import all_ingredients

VAGUE_TERMS = Path(__file__).parents[2] / "lang/en/vague_terms.txt"


class Clinical(Conventions):
    """Each concept is a problem, a drug, a procedure or a test, and its spans are labelled so.

    vague: The IDs of concepts such as "Disease", which say nothing of a patient.
    splits_combinations: Whether a combination of drugs links to its ingredients.
    """

    def __init__(
        self, terminology: Terminology, vague: Sequence[str], splits_combinations: bool = False
    ) -> None:
        super().__init__(terminology)
        self._vague = [row for row in map(terminology.row, vague) if row is not None]
        self.maps_answers = splits_combinations

    def unspotted(self, types_are_chosen: bool) -> np.ndarray:
        mask = super().unspotted(types_are_chosen)
        mask[self._vague] = True
        return mask

    def map_answer(self, concepts: tuple[int, ...]) -> tuple[int, ...]:
        parts = self.terminology.concept_ingredients
        if not any(len(parts[row]) for row in concepts):
            return concepts
        return all_ingredients(self.terminology, concepts)

    def clinical_type(self, concept: int) -> str:
        types = self.terminology.types_of(concept)
        return next((name for name in types if name in CLINICAL_TYPES), "")


@cache
def vague_keys() -> frozenset[str]:
    """The stems of the names that are never looked for in raw text."""
    names = (line for line in read_lines(VAGUE_TERMS) if not line.startswith("#"))
    return frozenset(map(stem_key, names))


def stem_key(name: str) -> str:
    return " ".join(ENGLISH.stems(ENGLISH.fold(name)))
