"""ICD-10-CM, coded as a coder does it. docs/icd10cm.md has the rules."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...index.dictionary import Dictionary
from ...mentions.mention import Setting
from ...text.flags import ALLERGY, FAMILY, RESOLVED
from ..base import Choice, NoteCoder
from .book import Book
from .coder import Coder
from .document import in_document
from .ranges import is_in
from .statuses import ALLERGIES, FAMILY_HISTORY, PERSONAL_HISTORY, is_drug
from .terms import choices_for

_STATED = {FAMILY: FAMILY_HISTORY, ALLERGY: ALLERGIES, RESOLVED: PERSONAL_HISTORY}


class Icd10cm(NoteCoder):
    """billable: Go on to a billable code where the text says no more than a category does."""

    def __init__(self, dictionary: Dictionary, billable: bool = True) -> None:
        super().__init__(dictionary)
        self._billable = billable

    @cached_property
    def book(self) -> Book:
        return Book(Coder(self.dictionary, self._billable))

    def warm_up(self) -> None:
        _ = self.book

    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool]:
        return choices_for(self.book.coder, text, choices)

    def has_code(self, text: str) -> bool:
        return bool(self.book.coder.whole(text)) or is_drug(self.book.coder, text)

    def in_document(
        self, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
    ) -> list[list[Choice]]:
        return in_document(self.book, settings, choices)

    def states(self, code: str, status: str) -> bool:
        return is_in(code, _STATED.get(status, ""))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "book"}
