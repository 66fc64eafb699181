"""The reader's network: a BiLSTM over a note's tokens, with a head for each thing that it reads."""

from pathlib import Path
from typing import NamedTuple, Self

import safetensors.torch
import torch
from torch import Tensor, nn

SHIPPED = Path(__file__).with_name("reader.safetensors")
# The rows and the width of the embeddings of a token's word, ending, shape and section.
EMBEDDINGS = ((32_000, 32), (4_000, 16), (32, 8), (128, 8))
_PROJECTED, _HIDDEN, _STATE = 80, 96, 96
_DROPOUT = 0.25


class Sizes(NamedTuple):
    """The widths of the network's inputs and outputs."""

    vector: int
    mention_tags: int
    attribute_tags: int
    statuses: int
    cues: int
    pair_features: int


class ReaderNetwork(nn.Module):
    """A BiLSTM over windows of tokens. The heads take a token's state, or a span's mean state."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.projection = nn.Linear(sizes.vector, _PROJECTED)
        self.embeddings = nn.ModuleList(nn.Embedding(*shape) for shape in EMBEDDINGS)
        for embedding in self.embeddings:
            # A row that training never meets should say nothing.
            nn.init.zeros_(embedding.weight)
        width = _PROJECTED + sum(width for _, width in EMBEDDINGS)
        self.layers = nn.ModuleList(
            nn.LSTM(size, _HIDDEN, batch_first=True, bidirectional=True)
            for size in (width, 2 * _HIDDEN)
        )
        self.summary = nn.Linear(2 * _HIDDEN, _STATE)
        self.mention_tags = nn.Linear(2 * _HIDDEN, sizes.mention_tags)
        self.attribute_tags = nn.Linear(2 * _HIDDEN, sizes.attribute_tags)
        # The last output is the log-odds that the mention is history.
        self.status = _perceptron(_STATE + sizes.cues, sizes.statuses + 1)
        self.owner = _perceptron(2 * _STATE + sizes.pair_features, 1)
        # Fitted on held-out notes. It divides the logits of the statuses.
        self.register_buffer("temperature", torch.ones(1))

    def forward(self, vectors: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's state, and the logits of its tags as part of a mention and of an attribute.

        vectors: Each token's subword vector, after `projection`.
        rows: Its row in each embedding.
        """
        embedded = (table(rows[..., at]) for at, table in enumerate(self.embeddings))
        first, _ = self.layers[0](self._dropped(torch.cat([vectors, *embedded], -1)))
        second, _ = self.layers[1](self._dropped(first))
        states = self._dropped(first + second)
        return self.summary(states), self.mention_tags(states), self.attribute_tags(states)

    def _dropped(self, values: Tensor) -> Tensor:
        """One mask for a whole window, which costs far less than one for each token."""
        if not self.training:
            return values
        return values * nn.functional.dropout(torch.ones_like(values[:, :1]), _DROPOUT)

    def to_bytes(self) -> bytes:
        return safetensors.torch.save({k: v.half() for k, v in self.state_dict().items()})

    @classmethod
    def from_bytes(cls, data: bytes, sizes: Sizes) -> Self:
        # The first weights would draw from the user's random numbers.
        with torch.random.fork_rng(devices=[]):
            network = cls(sizes)
        network.load_state_dict(safetensors.torch.load(data))
        return network.eval()


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _STATE), nn.ReLU(), nn.Linear(_STATE, outputs))
