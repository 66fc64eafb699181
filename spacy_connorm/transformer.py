"""Hugging Face models as Thinc layers. All contact with spacy-transformers' internals is here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
import torch
import transformers
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_wrapper import HFWrapper
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import ArgsKwargs, Model, get_torch_default_device, torch2xp, xp2torch
from thinc.types import Floats2d

from .errors import ConnormError
from .progress import progress

Pooling = Literal["mean", "cls"]
# A text, and the texts that form the second segment (none for a lone text).
Segments = tuple[str, Sequence[str]]
Pieces = dict[str, list[int]]

_TOKENS_PER_BATCH = 2048
_IMPORTING_PROCESS = os.getpid()


def Transformer(
    name: str, *, pooling: Pooling, max_length: int, transformer_config: dict[str, Any]
) -> Model[Sequence[Segments], Floats2d]:
    """One vector for each input. Weights are fetched by `initialize`, not here."""
    if pooling not in ("mean", "cls"):
        raise ConnormError(f"pooling must be 'mean' or 'cls', not {pooling!r}.")
    if max_length < 8:
        raise ConnormError(f"max_length must be at least 8, not {max_length}.")
    wrapper = HFWrapper(
        HFObjects(None, None, None),
        convert_inputs=_to_tensors,
        convert_outputs=_pool,
        grad_scaler_config={},
    )
    wrapper.attrs["pooling"] = pooling
    attrs = {"name": name, "max_length": max_length, "transformer_config": transformer_config}
    return Model(
        "connorm-transformer",
        _forward,
        init=_init,
        layers=[wrapper],
        attrs=attrs,
        dims={"nO": None},
    )


def limit_threads_after_fork() -> None:
    """Torch's thread pool does not survive a fork: a worker that uses it hangs."""
    if os.getpid() != _IMPORTING_PROCESS:
        torch.set_num_threads(1)


def freeze_word_pieces(model: Model) -> None:
    """Their table is half of a small model's weights, and a short run barely moves it."""
    shim: Any = model.layers[0].shims[0]
    shim._model.get_input_embeddings().requires_grad_(False)


def is_loaded(model: Model) -> bool:
    return model.layers[0].shims[0]._model is not None


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    if is_loaded(model):
        return
    name = model.attrs["name"]
    try:
        with _quiet():
            config = {"dtype": "float32", **model.attrs["transformer_config"]}
            loaded = huggingface_from_pretrained(name, {}, config)
    except (OSError, ValueError) as error:
        raise ConnormError(
            f"The model {name!r} could not be downloaded or opened. Check the name and the "
            "network, or name a local folder that holds it. The dictionary alone needs no model: "
            "set encoder and model to null (--no-encoder on the command line)."
        ) from error
    # A local path has no place in a pipeline that is shipped.
    loaded.transformer.config._name_or_path = model.attrs["name"] = ""
    shim: Any = model.layers[0].shims[0]
    shim._hfmodel, shim._model = loaded, loaded.transformer
    model.set_dim("nO", loaded.transformer.config.hidden_size)


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading reports the unused task head, which is expected."""
    log = transformers.logging
    verbosity, had_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if had_bars:
            log.enable_progress_bar()


def _forward(model: Model, inputs: Sequence[Segments], is_train: bool) -> tuple[Any, Callable]:
    limit_threads_after_fork()
    vectors = model.ops.alloc2f(len(inputs), model.get_dim("nO"))
    callbacks = []
    pieces = tokenize(model, inputs) if inputs else []
    for rows in progress(_batches_by_length(pieces), "Encoding", "batches"):
        vectors[rows], backprop = model.layers[0]([pieces[row] for row in rows], is_train)
        if is_train:
            callbacks.append((rows, backprop))

    def backprop_all(d_vectors: Any) -> None:
        for rows, callback in callbacks:
            callback(d_vectors[rows])

    return vectors, backprop_all


def tokenize(model: Model, inputs: Sequence[Segments]) -> list[Pieces]:
    """`[CLS] text [SEP]`, followed by `other [SEP]` for each further text."""
    tokenizer = _tokenizer(model.layers[0])
    specials = tokenizer.all_special_tokens

    def as_plain_text(text: str) -> str:
        for special in specials:
            text = text.replace(special, " ")
        return text.encode("utf-8", "replace").decode()

    firsts = [as_plain_text(text) for text, _ in inputs]
    separator = tokenizer.sep_token or tokenizer.eos_token
    seconds = [f" {separator} ".join(map(as_plain_text, others)) for _, others in inputs]
    encoded = tokenizer(
        firsts,
        seconds if any(seconds) else None,
        truncation="longest_first",
        max_length=model.attrs["max_length"],
        return_attention_mask=True,
    )
    return [{key: encoded[key][row] for key in encoded} for row in range(len(inputs))]


def _tokenizer(wrapper: Model) -> Any:
    shim: Any = wrapper.shims[0]
    return shim._hfmodel.tokenizer


def _batches_by_length(pieces: Sequence[Pieces]) -> list[list[int]]:
    """Rows of about one length go together, so that little is spent on padding."""
    lengths = [len(row["input_ids"]) for row in pieces]
    shortest = min(lengths, default=0)
    batches: list[list[int]] = [[]] if lengths else []
    for row in np.argsort(lengths, kind="stable").tolist():
        padded = lengths[row] * (len(batches[-1]) + 1)
        is_much_longer = padded > 256 and lengths[row] > 1.2 * shortest
        if batches[-1] and (padded > _TOKENS_PER_BATCH or is_much_longer):
            batches.append([])
            shortest = lengths[row]
        batches[-1].append(row)
    return batches


def _to_tensors(wrapper: Model, pieces: list[Pieces], is_train: bool) -> tuple[Any, Callable]:
    width = max(len(row["input_ids"]) for row in pieces)
    tensors = {}
    for key in pieces[0]:
        filler = (_tokenizer(wrapper).pad_token_id or 0) if key == "input_ids" else 0
        padded = [row[key] + [filler] * (width - len(row[key])) for row in pieces]
        tensors[key] = torch.tensor(padded, device=get_torch_default_device())
    return ArgsKwargs(args=(), kwargs=tensors), lambda gradient: None


def _pool(wrapper: Model, inputs_outputs: Any, is_train: bool) -> tuple[Any, Callable]:
    pieces, outputs = inputs_outputs
    hidden = outputs.last_hidden_state
    if wrapper.attrs["pooling"] == "cls":
        pooled = hidden[:, 0].contiguous()
    else:
        lengths = torch.tensor([[len(row["input_ids"])] for row in pieces], device=hidden.device)
        mask = torch.arange(hidden.shape[1], device=hidden.device) < lengths
        pooled = (hidden * mask.unsqueeze(-1)).sum(dim=1) / lengths

    def backprop(d_pooled: Any) -> ArgsKwargs:
        return ArgsKwargs(args=([pooled],), kwargs={"grad_tensors": [xp2torch(d_pooled)]})

    return torch2xp(pooled), backprop
