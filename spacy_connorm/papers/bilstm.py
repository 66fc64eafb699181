"""The network of Luo, Sun & Rumshisky 2019, figure 1."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch
from thinc.api import ArgsKwargs, Model, PyTorchWrapper_v3
from torch import nn

# Word numbers of the left context, the mention and the right context.
Window = tuple[list[int], list[int], list[int]]


class ThreeBiLstms(nn.Module):
    """One BiLSTM each for the mention and its two sides, under a dense layer and the classes."""

    def __init__(
        self, words: int, classes: int, width: int, hidden: int, dense: int, dropout: float
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        self.lstms = nn.ModuleList(nn.LSTM(width, hidden, bidirectional=True) for _ in range(3))
        self.dense = nn.Linear(6 * hidden, dense)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(dense, classes)

    def forward(
        self, windows: Sequence[Window], golds: Sequence[int] = (), sample: Sequence[int] = ()
    ) -> torch.Tensor:
        """Scores of all classes; or, given golds, of each row's gold and then of the sample."""
        parts = [self._read(lstm, [r[i] for r in windows]) for i, lstm in enumerate(self.lstms)]
        hidden = self.dropout(torch.relu(self.dense(self.dropout(torch.cat(parts, dim=1)))))
        if not golds:
            return self.output(hidden)
        classes = torch.tensor([*golds, *sample], device=hidden.device)
        weights, biases = self.output.weight.index_select(0, classes), self.output.bias[classes]
        own = (hidden * weights[: len(golds)]).sum(dim=1) + biases[: len(golds)]
        sampled = hidden @ weights[len(golds) :].T + biases[len(golds) :]
        return torch.cat([own[:, None], sampled], dim=1)

    def _read(self, lstm: nn.LSTM, texts: Sequence[list[int]]) -> torch.Tensor:
        """Both directions' last states, and zeros for an empty text."""
        device = self.embedding.weight.device
        states = torch.zeros(len(texts), 2 * lstm.hidden_size, device=device)
        if rows := [row for row, text in enumerate(texts) if text]:
            sequences = [torch.tensor(texts[row], device=device) for row in rows]
            packed = nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False)
            _, (last, _) = lstm(packed._replace(data=self.embedding(packed.data)))
            states[rows] = torch.cat([last[0], last[1]], dim=1)
        return states


def wrap(network: ThreeBiLstms | None) -> Model:
    """A Thinc model whose input is the network's arguments. Weights are saved without pickle."""
    return PyTorchWrapper_v3(
        network, convert_inputs=_as_arguments, serialize_model=_save, deserialize_model=_load
    )


def _as_arguments(model: Model, arguments: tuple, is_train: bool) -> tuple[ArgsKwargs, Any]:
    return ArgsKwargs(args=arguments, kwargs={}), lambda gradient: None


def _save(network: nn.Module) -> bytes:
    return safetensors.torch.save({k: v.clone() for k, v in network.state_dict().items()})


def _load(network: nn.Module, data: bytes, device: torch.device) -> nn.Module:
    network.load_state_dict(safetensors.torch.load(data))
    return network.to(device)
