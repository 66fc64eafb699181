"""Gradients of torch functions, for Thinc's and SciPy's arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from thinc.api import torch2xp


def with_backprop(function: Callable[[Any], Any], values: Any) -> tuple[Any, Callable[[Any], Any]]:
    """The result, and a function that turns a gradient of it into one of the values."""
    # On the values' own device. Thinc would move them to this thread's.
    inputs = torch.as_tensor(values).requires_grad_()
    with torch.enable_grad():
        outputs = function(inputs)

    def backprop(d_outputs: Any) -> Any:
        return torch2xp(torch.autograd.grad(outputs, inputs, torch.as_tensor(d_outputs))[0])

    return torch2xp(outputs), backprop


def loss_and_gradient(loss: Callable[[Any], Any], values: np.ndarray) -> tuple[float, np.ndarray]:
    """A torch function's value at these numbers, and its gradient there."""
    inputs = torch.tensor(values, requires_grad=True)
    with torch.enable_grad():
        total = loss(inputs)
    return total.item(), torch.autograd.grad(total, inputs)[0].numpy()
