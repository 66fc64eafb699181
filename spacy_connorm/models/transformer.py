"""Hugging Face models as Thinc layers. All contact with spacy-transformers' internals is here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Literal

import numpy as np
import torch
import transformers
from spacy_transformers.data_classes import HFObjects
from spacy_transformers.layers.hf_wrapper import HFWrapper
from spacy_transformers.layers.transformer_model import huggingface_from_pretrained
from thinc.api import ArgsKwargs, Model, torch2xp, xp2torch
from thinc.types import Floats2d
from threadpoolctl import threadpool_limits

from ..errors import ConnormError
from ..util.progress import progress
from ..util.storage import State
from .onnx import QuantizedCopy

Pooling = Literal["mean", "cls"]
# A text, and the texts that form the second segment (none for a lone text).
Segments = tuple[str, Sequence[str]]
Pieces = dict[str, list[int]]

BACKENDS = ("float32", "bfloat16", "onnx")
_NAME = "connorm-transformer"
_TOKENS_PER_BATCH = 2048
_FEWEST_PIECES = 10
_LONGEST_CAUSE = 300
_SETTLED_PROCESSES = {os.getpid()}


class _Runner:
    """How a transformer is run. As an object, it stays out of the attributes that Thinc saves."""

    def __init__(self) -> None:
        self.backend = "float32"
        self.quantized = QuantizedCopy()


def Transformer(
    name: str, pooling: Pooling, max_length: int, transformer_config: dict[str, Any] | None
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
    config = dict(transformer_config or {})
    attrs = {"name": name, "max_length": max_length, "transformer_config": config}
    attrs["runner"] = _Runner()
    return Model(_NAME, _forward, init=_init, layers=[wrapper], attrs=attrs, dims={"nO": None})


def use_backend(model: Model, backend: str) -> None:
    """Run a model's transformers with one of `BACKENDS`."""
    for layer in _transformers(model):
        layer.attrs["runner"].backend = backend


def quantized_state(model: Model) -> State:
    """The ONNX copy of a model that uses one, so that a loaded pipeline need not make it."""
    for layer in _transformers(model):
        if layer.attrs["runner"].backend == "onnx" and is_loaded(layer):
            return _quantized(layer).state()
    return {}


def restore_quantized(model: Model, state: State) -> None:
    """Undo `quantized_state`."""
    for layer in _transformers(model) if state else ():
        layer.attrs["runner"].quantized.restore(state)


def _transformers(model: Model) -> list[Model]:
    return [layer for layer in model.walk() if layer.name == _NAME]


def use_one_thread() -> None:
    """Keep torch and the BLAS libraries of this process to one thread."""
    torch.set_num_threads(1)
    threadpool_limits(1)


def limit_threads_after_fork() -> None:
    """Torch's thread pool does not survive a fork: a worker that uses it hangs."""
    if os.getpid() not in _SETTLED_PROCESSES:
        use_one_thread()
        _SETTLED_PROCESSES.add(os.getpid())


def freeze_word_pieces(model: Model) -> None:
    """Their table is half of a small model's weights, and a short run barely moves it."""
    shim: Any = model.layers[0].shims[0]
    shim._model.get_input_embeddings().requires_grad_(False)


def is_loaded(model: Model) -> bool:
    """Whether a transformer layer has its weights yet."""
    return model.layers[0].shims[0]._model is not None


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    if is_loaded(model):
        return
    loaded = _open(model.attrs["name"], model.attrs["transformer_config"])
    # Safetensors cannot save a transposed view, which some checkpoints hold.
    for weights in loaded.transformer.state_dict(keep_vars=True).values():
        weights.data = weights.data.contiguous()
    # A local path has no place in a pipeline that is shipped.
    loaded.transformer.config._name_or_path = model.attrs["name"] = ""
    shim: Any = model.layers[0].shims[0]
    shim._hfmodel, shim._model = loaded, loaded.transformer
    model.set_dim("nO", loaded.transformer.config.hidden_size)


def _open(name: str, config: dict[str, Any]) -> HFObjects:
    try:
        with _quiet():
            loaded = huggingface_from_pretrained(name, {}, {"dtype": "float32", **config})
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:_LONGEST_CAUSE] or type(error).__name__
        if os.path.isdir(name) or not isinstance(error, OSError):
            raise ConnormError(f"The model {name!r} cannot be opened: {cause}") from error
        raise ConnormError(
            f"The model {name!r} could not be downloaded. Check the name and the network, or name "
            "a local folder that holds it. To link with no download, set transformers to false "
            f"(--no-transformers on the command line). The cause: {cause}"
        ) from error
    if loaded.transformer.config.is_encoder_decoder:
        raise ConnormError(f"The model {name!r} has a decoder. Name an encoder, such as a BERT.")
    # Without its files, transformers makes a tokenizer to which every word is unknown.
    if len(loaded.tokenizer) - len(loaded.tokenizer.all_special_tokens) < _FEWEST_PIECES:
        raise ConnormError(
            f"The model {name!r} lacks its tokenizer's files, such as tokenizer.json or vocab.txt."
        )
    return loaded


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
    backend = model.attrs["runner"].backend
    quantized = _quantized(model) if backend == "onnx" and not is_train else None
    for rows in progress(_batches_by_length(pieces), "Encoding", "batches"):
        batch, wrapper = [pieces[row] for row in rows], model.layers[0]
        if quantized:
            hidden = torch.from_numpy(quantized.hidden_states(_padded(wrapper, batch)))
            vectors[rows] = model.ops.asarray2f(_pooled(wrapper, batch, hidden).numpy())
            continue
        with _autocast(wrapper) if backend == "bfloat16" else nullcontext():
            vectors[rows], backprop = wrapper(batch, is_train)
        if is_train:
            callbacks.append((rows, backprop))

    def backprop_all(d_vectors: Any) -> None:
        for rows, callback in callbacks:
            callback(d_vectors[rows])

    return vectors, backprop_all


def _quantized(model: Model) -> QuantizedCopy:
    wrapper, copy = model.layers[0], model.attrs["runner"].quantized
    shim: Any = wrapper.shims[0]
    copy.update(shim._model, _padded(wrapper, tokenize(model, [("a b c", ()), ("a", ())])))
    return copy


def _device(wrapper: Model) -> torch.device:
    """Not Thinc's default device, which each thread has for itself."""
    shim: Any = wrapper.shims[0]
    return shim.device


@contextmanager
def _autocast(wrapper: Model) -> Iterator[None]:
    """Without the instructions for it, bfloat16 is slower than float32."""
    shim: Any = wrapper.shims[0]
    device = _device(wrapper).type
    is_supported = has_bfloat16(device)
    # On a GPU, Thinc switches autocast off again unless this is set. It keeps our type.
    shim._mixed_precision = device == "cuda" and is_supported
    try:
        with torch.autocast(device, torch.bfloat16) if is_supported else nullcontext():
            yield
    finally:
        shim._mixed_precision = False


def has_bfloat16(device: str) -> bool:
    """Whether this kind of device has instructions for bfloat16."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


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
    return [dict(zip(encoded, row, strict=True)) for row in zip(*encoded.values(), strict=True)]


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


def _padded(wrapper: Model, pieces: list[Pieces]) -> dict[str, np.ndarray]:
    width = max(len(row["input_ids"]) for row in pieces)
    arrays = {}
    for key in pieces[0]:
        filler = (_tokenizer(wrapper).pad_token_id or 0) if key == "input_ids" else 0
        padded = [row[key] + [filler] * (width - len(row[key])) for row in pieces]
        arrays[key] = np.array(padded, np.int64)
    return arrays


def _to_tensors(wrapper: Model, pieces: list[Pieces], is_train: bool) -> tuple[Any, Callable]:
    device, arrays = _device(wrapper), _padded(wrapper, pieces)
    tensors = {key: torch.from_numpy(values).to(device) for key, values in arrays.items()}
    return ArgsKwargs(args=(), kwargs=tensors), lambda gradient: None


def _pooled(wrapper: Model, pieces: list[Pieces], hidden: Any) -> Any:
    if wrapper.attrs["pooling"] == "cls":
        return hidden[:, 0].contiguous()
    lengths = torch.tensor([[len(row["input_ids"])] for row in pieces], device=hidden.device)
    mask = torch.arange(hidden.shape[1], device=hidden.device) < lengths
    return (hidden * mask.unsqueeze(-1)).sum(dim=1) / lengths


def _pool(wrapper: Model, inputs_outputs: Any, is_train: bool) -> tuple[Any, Callable]:
    pieces, outputs = inputs_outputs
    pooled = _pooled(wrapper, pieces, outputs.last_hidden_state.float())

    def backprop(d_pooled: Any) -> ArgsKwargs:
        gradient = xp2torch(d_pooled, device=pooled.device)
        return ArgsKwargs(args=([pooled],), kwargs={"grad_tensors": [gradient]})

    return torch2xp(pooled), backprop
