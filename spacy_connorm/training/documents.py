"""Annotated documents, as training keeps them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..index.dictionary import Dictionary
from ..matching.candidates import Annotation
from ..mentions import Mention
from ..util.arrays import hash_string


class GoldDocument(NamedTuple):
    """A text with its annotated mentions, and the IDs of each."""

    text: str
    mentions: Sequence[Mention]
    ids: Sequence[tuple[str, ...]]

    def fingerprint(self) -> int:
        return hash_string(repr((self.text, [m.written for m in self.mentions], self.ids)))

    def annotations(self, dictionary: Dictionary) -> list[Annotation]:
        """Those whose IDs the terminology has."""
        answers = map(dictionary.answer_for, self.ids)
        return [
            Annotation(mention, answer)
            for mention, answer in zip(self.mentions, answers, strict=True)
            if answer is not None and mention.key
        ]

    def is_held_out(self, share: float) -> bool:
        return is_held_out(self.text, share)


def is_held_out(text: str, share: float) -> bool:
    """Whether a text is among the share that judges training. It is the same in every run."""
    return hash_string(text) % 1000 < 1000 * share
