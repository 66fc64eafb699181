from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from ...matching.mentions.mention import Setting
from ...terminology.store import Terminology
from ..base import Choice, NoteCoder, Word
from .coder import Coder
from .history import is_allergy_status, is_family_history
from .phrases import codable_phrases
from .settings import in_document
from .terms import choices_for


class Icd10cm(NoteCoder):
    """billable: Go on to a billable code where the text says no more than a category does."""

    def __init__(self, terminology: Terminology, billable: bool = True) -> None:
        super().__init__(terminology)
        self._billable = billable

    @cached_property
    def coder(self) -> Coder:
        return Coder(self.terminology, self._billable)

    def warm_up(self) -> None:
        _ = self.coder

    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool]:
        return choices_for(self.coder, text, choices)

    def in_document(
        self, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
    ) -> list[list[Choice]]:
        return in_document(self.coder, settings, choices)

    def spots(self, clause: Sequence[Word]) -> Iterable[tuple[int, int, int]]:
        return codable_phrases(self.coder, clause)

    def flags_in(self, concept: int, section: str | None) -> frozenset[str]:
        code = self.terminology.ids[concept]
        if section == "allergies" and is_allergy_status(code):
            return frozenset(["hypothetical"])
        return frozenset(["family"] if is_family_history(code) else [])

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "coder"}
