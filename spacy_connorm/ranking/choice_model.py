"""The weights of the choice between the finder's spots and the reader's spans."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from .network import Network, chance
from .softmax import Table
from .weights import CHOICE


class ChoiceModel(NamedTuple):
    """`network` gives the log-odds that a spot is a mention and its link right.

    bar: The lowest probability of a finding.
    """

    network: Network
    bar: float

    def scores(self, rows: Table) -> np.ndarray:
        return chance(self.network.logits(rows))

    def to_bytes(self) -> bytes:
        return json.dumps({"network": self.network.state(), "bar": self.bar}).encode()

    @staticmethod
    def read(data: bytes) -> "ChoiceModel":
        fields = json.loads(data)
        return ChoiceModel(Network(**fields["network"]), fields["bar"])

    @staticmethod
    @cache
    def shipped() -> "ChoiceModel":
        return ChoiceModel.read(CHOICE.read_bytes())
