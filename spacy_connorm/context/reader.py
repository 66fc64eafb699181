"""The reader: what a small network makes of a note's mentions, statuses and attributes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.util import minibatch

from ..models.reader import SHIPPED, ReaderNetwork, Sizes
from ..models.transformer import limit_threads_after_fork
from ..terminology.presets import CLINICAL_TYPES
from ..text import Text
from ..text.edited import Offsets
from ..text.flags import FLAGS, STATUSES
from ..util.arrays import numbered
from ..util.segments import offsets_of, ranges
from .pairs import ATTRIBUTES, FEATURE_COUNT, near_pairs
from .tokens import Tokens, vector_width, word_vectors

# A note is read in windows that depend on nothing but the note, so its batch changes nothing.
_WINDOW, _MARGIN, _ROUNDED = 224, 16, 32
# The empty tokens around a text.
PADDING = 2
_WINDOWS_PER_STEP, _NOTES_PER_STEP = 16, 128


class NoteReading(NamedTuple):
    """What the network has made of one note.

    states: A row for each token.
    chances: Each token's probability of being outside any mention, and of starting and of
        continuing one of each type.
    mentions, attributes: Rows of a first token, an end, and the number of a type or a key.
    """

    tokens: Tokens
    states: np.ndarray
    chances: np.ndarray
    mentions: np.ndarray
    attributes: np.ndarray

    def offsets(self, span: Sequence[int]) -> Offsets:
        return self.tokens.starts.item(span[0]), self.tokens.ends.item(span[1] - 1)


class Reader:
    """Runs a network once on a note, and answers questions about any spans of it."""

    def __init__(self, network: ReaderNetwork) -> None:
        self.network = network

    def read(self, texts: Sequence[Text]) -> list[NoteReading]:
        """Each text keeps its reading, for the next component that asks."""
        for some in minibatch(
            [text for text in texts if self not in text.readings], _NOTES_PER_STEP
        ):
            for text, reading in zip(some, self.read_tokens([*map(Tokens.of, some)]), strict=True):
                text.readings[self] = reading
        return [text.readings[self] for text in texts]

    @torch.inference_mode()
    def read_tokens(self, notes: Sequence[Tokens]) -> Iterator[NoteReading]:
        limit_threads_after_fork()
        words, spelled = numbered([tokens.words for tokens in notes])
        # The last row is that of the padding.
        table = self.network.projection(torch.from_numpy(word_vectors([*words, "\n"])))
        by_length = defaultdict(list)
        for number, tokens in enumerate(notes):
            columns = np.column_stack([spelled[number][tokens.spelled], tokens.rows])
            for place, (window, kept) in enumerate(_windows(columns)):
                by_length[len(window)].append((number, place, window, kept))
        outputs: list[dict[int, list[np.ndarray]]] = [{} for _ in notes]
        for windows in by_length.values():
            for step in minibatch(windows, _WINDOWS_PER_STEP):
                columns = torch.from_numpy(np.stack([window for _, _, window, _ in step]))
                states, *tags = self.network(table[columns[..., 0]], columns[..., 1:])
                results = [states.half().numpy(), *(own.softmax(-1).numpy() for own in tags)]
                for row, (number, place, _, kept) in enumerate(step):
                    outputs[number][place] = [own[row, kept] for own in results]
        for tokens, parts in zip(notes, outputs, strict=True):
            in_order = (parts[place] for place in sorted(parts))
            states, chances, keys = map(np.concatenate, zip(*in_order, strict=True))
            yield NoteReading(tokens, states, chances, _tagged(chances), _tagged(keys))

    @torch.inference_mode()
    def statuses(
        self, reading: NoteReading, spans: np.ndarray, flags: Sequence[Collection[str]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """For spans of tokens and the cues' flags: the statuses' logits, and that of history."""
        states = mean_states(torch.from_numpy(reading.states), spans)
        logits = self.network.status(torch.cat([states, cue_features(flags)], 1))
        return (logits[:, :-1] / self.network.temperature).numpy(), logits[:, -1].numpy()

    @torch.inference_mode()
    def attributes(self, reading: NoteReading, spans: np.ndarray) -> list[dict[str, Offsets]]:
        """For each span of tokens, the likeliest attribute of each key that is likely its own."""
        found: list[dict[str, Offsets]] = [{} for _ in spans]
        pairs = near_pairs(spans, reading.mentions, reading.attributes, reading.tokens.sentences)
        states = torch.from_numpy(reading.states)
        sides = (
            mean_states(states, spans[pairs.mentions]),
            mean_states(states, reading.attributes[pairs.attributes]),
        )
        logits = self.network.owner(
            torch.cat([*sides, torch.from_numpy(pairs.features)], 1)
        ).numpy()[:, 0]
        for pair in np.argsort(logits)[np.sort(logits) > 0]:
            attribute = reading.attributes[pairs.attributes[pair]]
            found[pairs.mentions[pair]][ATTRIBUTES[attribute[2]]] = reading.offsets(attribute)
        return found

    @property
    def is_shipped(self) -> bool:
        return self.network is shipped_reader().network

    def __reduce__(self) -> tuple:
        return (shipped_reader, ()) if self.is_shipped else (Reader, (self.network,))


def network_sizes() -> Sizes:
    mention_tags, attribute_tags = (1 + 2 * len(kinds) for kinds in (CLINICAL_TYPES, ATTRIBUTES))
    return Sizes(
        vector_width(), mention_tags, attribute_tags, len(STATUSES), len(FLAGS) + 1, FEATURE_COUNT
    )


@cache
def shipped_reader() -> Reader:
    return Reader(ReaderNetwork.from_bytes(SHIPPED.read_bytes(), network_sizes()))


def mean_states(states: Any, spans: np.ndarray) -> Any:
    sizes = spans[:, 1] - spans[:, 0]
    tokens, offsets = ranges(spans[:, 0], sizes), offsets_of(sizes)[:-1]
    rows = states[torch.from_numpy(tokens)].float()
    return torch.nn.functional.embedding_bag(
        torch.arange(len(rows)), rows, torch.from_numpy(offsets).long()
    )


def cue_features(flags: Sequence[Collection[str]]) -> Any:
    """The cue rules' flags, and a 1 that says that the rules were heard."""
    rows = [[*(flag in own for flag in FLAGS), True] for own in flags]
    return torch.tensor(rows, dtype=torch.float32).reshape(-1, len(FLAGS) + 1)


def padded(columns: np.ndarray, before: int, after: int) -> np.ndarray:
    """`columns` are each token's word and its rows. The padding has the last word and row 0."""
    result = np.pad(columns, ((before, after), (0, 0)))
    result[:before, 0] = result[len(result) - after :, 0] = -1
    return result


def _windows(columns: np.ndarray) -> Iterator[tuple[np.ndarray, slice]]:
    """Windows that overlap by a margin on each side, and the part of each that counts."""
    size, stride = len(columns), _WINDOW - 2 * _MARGIN
    columns = padded(columns, PADDING, PADDING + _ROUNDED)
    done = 0
    while True:
        start = max(0, PADDING + done - _MARGIN)
        rest = size + 2 * PADDING - start
        length = min(_WINDOW, -(-rest // _ROUNDED) * _ROUNDED)
        last = size if rest <= _WINDOW else done + stride
        yield columns[start : start + length], slice(PADDING + done - start, PADDING + last - start)
        if (done := last) == size:
            return


def _tagged(chances: np.ndarray) -> np.ndarray:
    """The spans that tags describe. A span's kind is the likeliest over all its tokens."""
    is_inside, begins, goes_on = chances[:, 0] < 0.5, chances[:, 1::2], chances[:, 2::2]
    is_joined = is_inside & np.append(False, is_inside[:-1]) & (goes_on.sum(1) > begins.sum(1))
    firsts = np.flatnonzero(is_inside & ~is_joined)
    ends = np.flatnonzero(is_inside & ~np.append(is_joined[1:], False)) + 1
    totals = np.vstack([np.zeros((1, begins.shape[1])), (begins + goes_on).cumsum(axis=0)])
    return np.column_stack([firsts, ends, (totals[ends] - totals[firsts]).argmax(axis=1)])
