"""The shipped ranker's network. It reads a mention, its setting and its candidates as one text."""

from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

SHIPPED = Path(__file__).with_name("ranker.safetensors")
WORD_ROWS = 8192
# A word's role is one of these, or else AROUND plus its distance, which is negative before.
PADDING, MENTION, SECTION, LABEL = range(4)
WORDS_AROUND = 8
AROUND = LABEL + 1 + WORDS_AROUND
# A candidate's bags of words: its preferred name, and what that and the matched name add.
BAGS = 3
_WIDTH, _HEADS, _LAYERS, _EMBEDDED = 64, 4, 2, 32
_NEAR = 3
_COSINES = 4 * (BAGS - 1) + 2
_WORD_DROPOUT = 0.2


class Inputs(NamedTuple):
    """A batch of lists. Each list's first row is "none of these".

    vectors, rows: Each distinct word's subword vector, and its row of the embedding.
    words, roles: For each list, the words of the mention and around it.
    bag_words, bag_starts: The words of each row's bags, one bag after another.
    evidence, is_listed: For each list and row, its numbers, and whether it is no padding.
    """

    vectors: Tensor
    rows: Tensor
    words: Tensor
    roles: Tensor
    bag_words: Tensor
    bag_starts: Tensor
    evidence: Tensor
    is_listed: Tensor


class RankerNetwork(nn.Module):
    """Gives what each candidate gains on "none of these", in nats. Untrained, that is nothing."""

    def __init__(self, vector_width: int, evidence_width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(vector_width, _WIDTH - _EMBEDDED)
        self.embedding = nn.Embedding(WORD_ROWS, _EMBEDDED)
        self.roles = nn.Embedding(AROUND + WORDS_AROUND + 1, _WIDTH)
        self.names = nn.Linear(BAGS * _WIDTH, _WIDTH)
        self.evidence = _perceptron(evidence_width + _COSINES, _WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                _WIDTH, _HEADS, 2 * _WIDTH, dropout=0.0, batch_first=True, norm_first=True
            )
            for _ in range(_LAYERS)
        )
        self.output = _perceptron(2 * _WIDTH, 1)
        nn.init.normal_(self.roles.weight, std=0.2)
        nn.init.zeros_(self.embedding.weight)
        nn.init.zeros_(self.output[-1].weight)

    def forward(self, batch: Inputs) -> Tensor:
        units = nn.functional.normalize(batch.vectors, dim=-1)
        embedded = self.embedding(batch.rows)
        if self.training:
            embedded = embedded * (torch.rand_like(embedded[:, :1]) > _WORD_DROPOUT)
        words = torch.cat([self.projection(4 * units), embedded], -1)
        evidence = self.evidence(torch.cat([batch.evidence, _cosines(batch, units)], -1))
        rows = evidence + self.names(_bags(batch, words, "mean").flatten(2))
        states = torch.cat([rows, words[batch.words] + self.roles(batch.roles)], 1)
        is_padding = torch.cat([~batch.is_listed, batch.roles == PADDING], 1)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=is_padding)
        scores = self.output(torch.cat([states[:, : rows.shape[1]], evidence], -1))[..., 0]
        return (scores[:, 1:] - scores[:, :1])[batch.is_listed[:, 1:]][:, None]


def _bags(batch: Inputs, values: Tensor, mode: str) -> Tensor:
    pooled = nn.functional.embedding_bag(batch.bag_words, values, batch.bag_starts, mode=mode)
    return pooled.view(*batch.is_listed.shape, BAGS, -1)


def _cosines(batch: Inputs, units: Tensor) -> Tensor:
    """How near a name comes to the mention and its sentence, and what it adds to any word there."""
    bags = nn.functional.normalize(_bags(batch, batch.vectors, "sum"), dim=-1)
    roles = batch.roles
    is_around, is_near = roles > LABEL, (roles - AROUND).abs() <= _NEAR
    places = torch.stack([roles == SECTION, roles == LABEL, is_near, is_around], 1)
    with_words = torch.einsum("lcbv,lwv->lcbw", bags[:, :, 1:], units[batch.words])
    nearest = (with_words[:, :, :, None] * places[:, None, None]).amax(-1)
    texts = torch.stack([roles == MENTION, is_around], 1).float() @ batch.vectors[batch.words]
    with_texts = bags[:, :, 0] @ nn.functional.normalize(texts, dim=-1).transpose(1, 2)
    return 2 * torch.cat([nearest.flatten(2), with_texts], -1)


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, outputs))
