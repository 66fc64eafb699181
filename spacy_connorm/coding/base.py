"""The coders, which have a say in a link. linking/coding.py calls them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ..index.dictionary import Dictionary
from ..mentions.mention import Setting


class Choice(NamedTuple):
    """A possible link, with the name that it was found by and the stage that found it."""

    answer: tuple[int, ...]
    probability: float
    matched: str
    source: str


class TermCoder(ABC):
    """A code set's rules for choosing among a term's codes, after the decision."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, self.terminology = dictionary, dictionary.terminology

    def warm_up(self) -> None:  # noqa: B027
        """Build now what the first link would, so that forked workers share it."""

    def to_expand(self, text: str) -> str:
        """The text in which shorthand is looked for. It is empty if nothing is left to explain."""
        return text

    @abstractmethod
    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool] | None:
        """The choices for a text, given the decision's, and whether the first has all its words.

        None leaves the decision as it is.
        """


class NoteCoder(TermCoder):
    """A coder whose codes depend on the note around a mention."""

    @abstractmethod
    def has_code(self, text: str) -> bool:
        """Whether one code accounts for all of these words, in some status."""

    @abstractmethod
    def in_document(
        self, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
    ) -> list[list[Choice]]:
        """The choices for each mention of a document, once the words around it are read."""

    @abstractmethod
    def states(self, code: str, status: str) -> bool:
        """Whether a code says this status itself, as a family history does, and so is present."""
