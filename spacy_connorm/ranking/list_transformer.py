"""The shipped ranker as a Thinc model: from shortlists to the inputs of its network."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, count
from typing import Any

import numpy as np
import safetensors.torch
import torch
from thinc.api import ArgsKwargs, Model, PyTorchShim, torch2xp, xp2torch
from thinc.types import Floats2d

from ..index.dense.subword import SubwordEncoder
from ..lang import ENGLISH
from ..mentions import Mention
from ..models import ranker, subword
from ..models.ranker import AROUND, WORDS_AROUND, Inputs, RankerNetwork
from ..models.transformer import limit_threads_after_fork
from .shortlist import CandidateFacts, Shortlist

NAME = "connorm-list-transformer"
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[:;.]")
_MENTION_WORDS, _HEADING_WORDS = 8, 3
_VECTOR_WIDTH = 192
# Beside the evidence: how many words a name adds, and the share of the mention's that it lacks.
_OF_WORDS = 3


def ListTransformer() -> Model[Sequence[Shortlist], Floats2d]:
    """It starts from the shipped weights."""
    network = _from_bytes(_new_network(), ranker.SHIPPED.read_bytes(), None)
    shim = PyTorchShim(network, serialize_model=_to_bytes, deserialize_model=_from_bytes)
    # The network was trained on the shipped vectors, so it keeps those whatever is tuned.
    return Model(NAME, _forward, shims=[shim], attrs={"encoder": SubwordEncoder(subword.SHIPPED)})


def forget_weights(model: Model) -> None:
    """Start from random ones."""
    shim: Any = model.shims[0]
    shim._model.load_state_dict(_new_network().state_dict())


def _new_network() -> RankerNetwork:
    # The first weights would draw from the user's random numbers.
    with torch.random.fork_rng(devices=[]):
        return RankerNetwork(_VECTOR_WIDTH, len(CandidateFacts._fields) + _OF_WORDS)


def _to_bytes(network: RankerNetwork) -> bytes:
    return safetensors.torch.save(network.state_dict())


def _from_bytes(network: RankerNetwork, data: bytes, device: Any) -> RankerNetwork:
    network.load_state_dict(safetensors.torch.load(data))
    return network


def _forward(model: Model, lists: Sequence[Shortlist], is_train: bool) -> tuple[Any, Callable]:
    limit_threads_after_fork()
    shim: Any = model.shims[0]
    arrays = _arrays(lists, model.attrs["encoder"])
    inputs = Inputs(*(torch.from_numpy(values).to(shim.device) for values in arrays))
    scores, backprop = shim(ArgsKwargs((inputs,), {}), is_train)

    def backprop_scores(gradient: Any) -> None:
        tensors = [xp2torch(gradient, device=shim.device)]
        backprop(ArgsKwargs(([scores],), {"grad_tensors": tensors}))

    return torch2xp(scores), backprop_scores


def _arrays(lists: Sequence[Shortlist], encoder: SubwordEncoder) -> list[np.ndarray]:
    """The fields of `Inputs`."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    texts = [list(_with_roles(own.mention)) for own in lists]
    words, roles = np.zeros((2, len(lists), max(1, *map(len, texts))), np.int64)
    size = max(len(own.evidence) for own in lists)
    evidence = np.zeros((len(lists), size, len(CandidateFacts._fields) + _OF_WORDS), np.float32)
    bags: list[Sequence[str]] = []
    for at, (own, text) in enumerate(zip(lists, texts, strict=True)):
        words[at, : len(text)] = [numbers[word] for word, _ in text]
        roles[at, : len(text)] = [role for _, role in text]
        said = {word for word, role in text if role == ranker.MENTION}
        rows: list[Sequence[float]] = [(*own.evidence[-1], *[0.0] * _OF_WORDS)]
        bags += [()] * ranker.BAGS
        for names, row in zip(own.names, own.evidence, strict=False):
            preferred, matched = _name_words(names[0]), _name_words(names[-1])
            added = [[word for word in name if word not in said] for name in (preferred, matched)]
            bags += [preferred, *added]
            lacking = len(said.difference(preferred, matched)) / max(1, len(said))
            rows.append((*row, *(min(3, len(bag)) / 2 for bag in added), lacking))
        evidence[at, : len(rows)] = rows
        bags += [()] * (ranker.BAGS * (size - len(rows)))
    # Log-probabilities are the only large numbers.
    evidence[..., 0] /= 3
    bag_words = np.array([numbers[word] for word in chain.from_iterable(bags)], np.int64)
    bag_starts = np.array([0, *accumulate(map(len, bags[:-1]))], np.int64)
    is_listed = np.arange(size) < np.array([len(own.evidence) for own in lists])[:, None]
    distinct = list(numbers) or ["."]
    hashes = np.array([zlib.crc32(word.encode()) for word in distinct], np.int64)
    table = [encoder.word_vectors(distinct), hashes % ranker.WORD_ROWS]
    return [*table, words, roles, bag_words, bag_starts, evidence, is_listed]


def _with_roles(mention: Mention) -> Iterator[tuple[str, int]]:
    yield from ((word, ranker.MENTION) for word in _words(mention.key)[:_MENTION_WORDS])
    for heading, role in zip(mention.headings, (ranker.SECTION, ranker.LABEL), strict=False):
        yield from ((word, role) for word in _words(heading)[-_HEADING_WORDS:])
    yield from zip(_words(mention.before)[: -WORDS_AROUND - 1 : -1], count(AROUND - 1, -1))
    yield from zip(_words(mention.after)[:WORDS_AROUND], count(AROUND + 1))


def _words(text: str) -> list[str]:
    return [ENGLISH.stem(word) for word in _TOKEN.findall(text.lower())]


@lru_cache(maxsize=50_000)
def _name_words(name: str) -> list[str]:
    return _words(" ".join(ENGLISH.content_stems(ENGLISH.fold(name))))
