from dataclasses import dataclass, replace
from functools import cached_property

from ..terminology.folding import fold


@dataclass(frozen=True)
class Mention:
    """What the linker knows of a span.

    written (str): The words as they stand in the text.
    text (str): The same with the document's abbreviations expanded.
    label (str): The entity label, or "".
    before, after (str): The words around it, where a stage reads them.
    """

    written: str
    text: str
    label: str = ""
    before: str = ""
    after: str = ""

    @classmethod
    def of(cls, text: str, label: str = "") -> "Mention":
        text = " ".join(text.split())
        return cls(text, text, label)

    def unlabelled(self) -> "Mention":
        return replace(self, label="")

    @cached_property
    def key(self) -> str:
        return fold(self.text)

    @cached_property
    def written_key(self) -> str:
        return self.key if self.written == self.text else fold(self.written)
