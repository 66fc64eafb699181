"""The coders, which have a say in a link. linking/coding.py calls them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..matching.mentions.mention import Setting
from ..terminology import Terminology


class Choice(NamedTuple):
    """A possible link, with the name that it was found by and the stage that found it."""

    answer: tuple[int, ...]
    probability: float
    matched: str
    source: str


class Word(NamedTuple):
    """A word of a note, or the sense of an abbreviation there, with its offsets."""

    text: str
    start: int
    end: int


class TermCoder(ABC):
    """A code set's rules for choosing among a term's codes, after the decision."""

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology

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
    """A coder that also finds mentions, and whose codes depend on the words around."""

    @abstractmethod
    def spots(self, clause: Sequence[Word]) -> Iterable[tuple[int, int, int]]:
        """The offsets and the concept of each mention in a clause, which need be no names."""

    @abstractmethod
    def in_document(
        self, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
    ) -> list[list[Choice]]:
        """The choices for each mention of a document, once the words around it are read."""

    @abstractmethod
    def flags_in(self, concept: int, section: str | None) -> frozenset[str]:
        """The flags that a concept states itself, and that are so not set on its mentions."""
