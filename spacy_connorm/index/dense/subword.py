from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ...lang import ENGLISH
from ...models.encoder import NameEncoder
from ...models.subword import SubwordVectors, row_sums, unit_length
from ...util.arrays import numbered
from ...util.storage import State


class SubwordEncoder(NameEncoder):
    """Encodes a text's stems with subword vectors, which are read from `path` on first use."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.rules = ENGLISH

    @cached_property
    def table(self) -> SubwordVectors:
        return SubwordVectors.read(self.path)

    def use_table(self, table: SubwordVectors) -> None:
        self.table = table
        self.mark_changed()

    @property
    def width(self) -> int:
        return self.table.width

    def word_vectors(self, words: Sequence[str]) -> np.ndarray:
        """A word that tells more has a longer one."""
        return self.table.recalled(words)

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        words, spelled = numbered([self.rules.stems(self.rules.fold(text)) for text in texts])
        return unit_length(row_sums(self.word_vectors(words), spelled))

    def state(self) -> State:
        return self.table.state() | {"knows_mentions": self.knows_mentions}

    def restore(self, state: State) -> None:
        self.use_table(SubwordVectors.restore(state))
        self.knows_mentions = state["knows_mentions"]
