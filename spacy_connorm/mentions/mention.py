"""A mention as the linker takes it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ..lang import ENGLISH, LanguageRules
from ..text.capitals import in_capitals
from ..text.flags import PRESENT
from ..text.markup import blank_placeholders


class Setting(NamedTuple):
    """A mention in its note, or a term that stands alone. Shorthand is spelled out.

    cues: The words that give it its status.
    before, after: The nearest words of its clause.
    aside: The clause that follows it at once, after a comma or in brackets.
    """

    text: str
    status: str = PRESENT
    is_historical: bool = False
    cues: str = ""
    before: str = ""
    after: str = ""
    aside: str = ""
    sentence: str = ""
    section: str | None = None
    is_in_a_note: bool = False


@dataclass(frozen=True)
class Mention:
    """What the linker knows of a span.

    written (str): The words as they stand in the text.
    text (str): The same with the document's abbreviations expanded.
    label (str): The entity label, or "".
    before, after (str): The words around it, in its sentence unless it stands alone.
    in_capitals (bool): Whether it stands in a text of capitals, where case tells nothing.
    rules (LanguageRules): Those of the pipeline that links it.
    setting (Setting | None): Its sentence and cues, if the terminology's codes depend on them.
    types (frozenset | None): The types that the spotter took it for.
    headings (tuple): The title of its section and the label of its line, each "" if it has none.
    is_nested (bool): Whether a longer given span holds it, so that it means only its own words.
    is_found (bool): Whether the spotter has searched these words, so that a brief search will do.
    """

    written: str
    text: str
    label: str = ""
    before: str = ""
    after: str = ""
    in_capitals: bool = False
    rules: LanguageRules = ENGLISH
    setting: Setting | None = field(default=None, compare=False)
    types: frozenset[str] | None = None
    headings: tuple[str, ...] = ()
    is_nested: bool = False
    is_found: bool = False

    @classmethod
    def of(cls, text: str, label: str = "", rules: LanguageRules = ENGLISH) -> "Mention":
        text = " ".join(blank_placeholders(text).split())
        return cls(text, text, label, "", "", in_capitals(text, 0, len(text), rules), rules)

    def reworded(self, text: str) -> "Mention":
        """A variant or a part of it, which stands alone."""
        alone = self.of(text, self.label, self.rules)
        return replace(alone, types=self.types, is_found=True) if self.is_found else alone

    def unlabelled(self) -> "Mention":
        return replace(self, label="")

    def without_context(self) -> "Mention":
        if not (self.before or self.after or self.headings):
            return self
        return replace(self, before="", after="", setting=None, headings=())

    def context(self, words: int = 10) -> str:
        """The nearest of the words around it."""
        return " ".join([*self.before.split()[-words:], *self.after.split()[:words]])

    @cached_property
    def key(self) -> str:
        return self.rules.fold(self.text)

    @cached_property
    def written_key(self) -> str:
        return self.key if self.written == self.text else self.rules.fold(self.written)
