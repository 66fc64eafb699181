"""A small network that turns named features into the log-odds of a yes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..util.storage import State
from .softmax import Table

_HIDDEN = 48
_DROPOUT = 0.1
_BATCH_SIZE = 512
_SUREST = 12.0


class Schedule(NamedTuple):
    """How a network is fitted. `pull` draws its weights towards their start, or else zero."""

    steps: int
    learn_rate: float
    pull: float


class Network(NamedTuple):
    """One hidden layer, beside a linear term. A feature without weights counts for nothing.

    inputs: For each feature and for "bias", its weight in the linear term and then in each unit.
    outputs: The weight of each hidden unit.
    """

    inputs: Mapping[str, Sequence[float]]
    outputs: Sequence[float]

    def logits(self, rows: Table) -> np.ndarray:
        return _forward(rows.values, self._matrix(rows.names), np.array(self.outputs, np.float32))

    def _matrix(self, names: Sequence[str]) -> np.ndarray:
        zeros = [0.0] * (len(self.outputs) + 1)
        return np.array([self.inputs.get(name, zeros) for name in (*names, "bias")], np.float32)

    def state(self) -> State:
        return self._asdict()


def _forward(features: Any, inputs: Any, outputs: Any, dropout: Any = 1) -> Any:
    """On NumPy's arrays to predict, and on torch's to learn."""
    sums = features @ inputs[:-1] + inputs[-1]
    return sums[:, 0] + (sums[:, 1:].clip(0) * dropout) @ outputs


def chance(logits: np.ndarray) -> np.ndarray:
    """The probability for these log-odds, never quite 0 or 1."""
    return 1 / (1 + np.exp(-logits.astype(float).clip(-_SUREST, _SUREST)))


def fit_network(
    rows: Table, labels: np.ndarray, schedule: Schedule, start: Network | None = None
) -> Network:
    """A network fitted to labels of 0 and 1, from `start` or else from random weights."""
    generator = torch.Generator().manual_seed(0)
    if start:
        centres = [torch.tensor(start._matrix(rows.names)), torch.tensor(start.outputs)]
        weights = [centre.clone().requires_grad_() for centre in centres]
    else:
        centres = [torch.zeros(len(rows.names) + 1, _HIDDEN + 1), torch.zeros(_HIDDEN)]
        weights = [
            (0.1 * torch.randn(c.shape, generator=generator)).requires_grad_() for c in centres
        ]
    features, truths = torch.from_numpy(rows.values), torch.from_numpy(labels).float()
    optimizer = torch.optim.Adam(weights, schedule.learn_rate)

    def loss(batch: Any) -> Any:
        kept = torch.rand(len(batch), len(weights[1]), generator=generator) > _DROPOUT
        logits = _forward(features[batch], weights[0], weights[1], kept / (1 - _DROPOUT))
        drift = sum(
            (now - centre).square().sum() for now, centre in zip(weights, centres, strict=True)
        )
        errors = torch.nn.functional.binary_cross_entropy_with_logits(logits, truths[batch])
        return errors + schedule.pull * drift / len(labels)

    for step in range(schedule.steps):
        optimizer.param_groups[0]["lr"] = schedule.learn_rate * (1 - step / schedule.steps)
        optimizer.zero_grad()
        with torch.enable_grad():
            loss(torch.randint(len(labels), (_BATCH_SIZE,), generator=generator)).backward()
        optimizer.step()
    inputs, outputs = (weight.detach().double().numpy().round(3).tolist() for weight in weights)
    return Network(dict(zip((*rows.names, "bias"), inputs, strict=True)), outputs)
