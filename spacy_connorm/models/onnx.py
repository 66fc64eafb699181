"""A transformer's copy with 8-bit weights, which ONNX Runtime runs."""

import hashlib
import logging
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..util.extras import require
from ..util.storage import State

Inputs = Mapping[str, np.ndarray]
_PURPOSE = 'The backend "onnx"'


class QuantizedCopy:
    """The exported graph. It is made on first use, and again after the transformer is trained."""

    def __init__(self) -> None:
        self._graph, self._made_from = b"", ""
        self._session: Any = None
        self._process = 0

    def update(self, transformer: Any, example: Inputs) -> None:
        fingerprint = _fingerprint(transformer)
        if fingerprint != self._made_from:
            self._graph, self._made_from = _export(transformer, example), fingerprint
            self._session = None

    def hidden_states(self, inputs: Inputs) -> np.ndarray:
        # A session's threads do not survive a fork.
        if self._session is None or self._process != os.getpid():
            runtime = require("onnxruntime", "onnx", _PURPOSE)
            options = runtime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            # Threads that spin after a run would slow down the search that follows it.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            _inherited.extend(filter(None, [self._session]))
            self._session = runtime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
            self._process = os.getpid()
        return self._session.run(
            None, {i.name: inputs[i.name] for i in self._session.get_inputs()}
        )[0]

    def state(self) -> State:
        return {"graph": self._graph, "made_from": self._made_from}

    def restore(self, state: State) -> None:
        self._graph, self._made_from, self._session = state["graph"], state["made_from"], None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_session": None}


# A parent's sessions. Closing one in a child would wait for ever for its threads.
_inherited: list[Any] = []


def _fingerprint(transformer: Any) -> str:
    """Of the biases and norms, which are few and which every training step moves."""
    vectors = [weights.detach().cpu() for weights in transformer.parameters() if weights.dim() == 1]
    return hashlib.sha256(torch.cat(vectors).numpy().data).hexdigest()


class _HiddenStates(torch.nn.Module):
    def __init__(self, transformer: Any, names: list[str]) -> None:
        super().__init__()
        self.transformer = transformer
        self.names = names

    def forward(self, *tensors: Any) -> Any:
        return self.transformer(**dict(zip(self.names, tensors, strict=True))).last_hidden_state


def _export(transformer: Any, example: Inputs) -> bytes:
    """`example` must have padding, or the trace would leave out the attention mask."""
    require("onnx", "onnx", _PURPOSE)
    quantization = require("onnxruntime.quantization", "onnx", _PURPOSE)
    names = list(example)
    with tempfile.TemporaryDirectory() as folder, _quiet():
        full, small = Path(folder, "full.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            _HiddenStates(transformer, names).eval(),
            tuple(torch.from_numpy(values).to(transformer.device) for values in example.values()),
            str(full),
            input_names=names,
            output_names=["hidden"],
            dynamic_axes={name: {0: "texts", 1: "pieces"} for name in [*names, "hidden"]},
            opset_version=17,
            dynamo=False,
        )
        # With the full range, sums overflow on processors without VNNI.
        quantization.quantize_dynamic(full, small, per_channel=True, reduce_range=True)
        return small.read_bytes()


@contextmanager
def _quiet() -> Iterator[None]:
    """The quantizer logs advice to the root logger, and would configure that if nobody has."""
    root, handler = logging.getLogger(), logging.NullHandler()
    root.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        root.removeHandler(handler)
