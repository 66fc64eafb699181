"""Teaching the reader from annotated notes."""

import logging
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from thinc.api import Optimizer
from torch.nn import functional

from ..context.pairs import ATTRIBUTES
from ..context.reader import PADDING, Reader, cue_features, mean_states, padded
from ..context.tokens import CAPITALS, ENDING, SECTION, SHAPE, WORD, word_vectors
from ..models.reader import ReaderNetwork
from ..terminology.presets import CLINICAL_TYPES
from ..text.flags import STATUSES
from ..util.chance import Comparison, p_value
from ..util.segments import offsets_of
from .reader_lessons import UNKNOWN, ReaderLesson

logger = logging.getLogger("spacy_connorm")

_WINDOW = 160
# A word that was seen this often is hidden half of the time, so that its vector must do.
_HALF_HIDDEN = 1.5
_HIDDEN_WORDS, _HIDDEN_VECTORS = 0.05, 0.04
# The shares of windows that are read without their capitals, and without their sections.
_WITHOUT_CAPITALS, _WITHOUT_SECTIONS = 0.3, 0.1
_WITHOUT_CUES = 0.3
# Of the running mean of the weights, which is what is used and saved.
_MEMORY = 0.998
_TEMPERATURES = np.arange(0.7, 2.5, 0.05)
_FEWEST_TO_CALIBRATE = 500


class ReaderTraining:
    """One run. `reader` gives its result if that wins on the held-out notes, or else its start.

    A type or a key that no note has shown was not annotated, so nothing is learned against it.
    """

    def __init__(self, start: ReaderNetwork) -> None:
        self._start = Reader(start)
        self._network, self._mean = deepcopy(start).train(), deepcopy(start).eval()
        self._network.temperature.fill_(1)
        self._held_out: list[ReaderLesson] = []
        self._counts: Counter[str] = Counter()
        self._vectors: dict[str, np.ndarray] = {}
        self._types, self._keys, self._has_history = set[int](), set[int](), False
        self._steps, self._result = 0, (0, self._start)

    def observe(self, lesson: ReaderLesson, is_held_out: bool) -> None:
        """Take note of a lesson that has not been seen before."""
        words = lesson.tokens.words
        self._types.update(lesson.mentions[:, 2].tolist())
        self._keys.update(lesson.attributes[:, 2].tolist())
        self._has_history |= bool(lesson.history.any())
        if is_held_out:
            self._held_out.append(lesson)
        else:
            self._counts.update(words[row] for row in lesson.tokens.spelled.tolist())

    def update(self, lessons: Sequence[ReaderLesson]) -> float:
        """Backpropagate the loss on some notes."""
        columns, vectors, shifts = self._inputs(lessons)
        with torch.enable_grad():
            table = self._network.projection(vectors)
            outputs = self._network(functional.embedding(columns[..., 0], table), columns[..., 1:])
            states, mention_tags, attribute_tags = (own.flatten(0, 1) for own in outputs)
            mentions = _joined([own.mentions for own in lessons], shifts)
            attributes = _joined([own.attributes for own in lessons], shifts)
            loss = _tag_loss(mention_tags, mentions, self._types, len(CLINICAL_TYPES))
            loss += _tag_loss(attribute_tags, attributes, self._keys, len(ATTRIBUTES))
            means = mean_states(states, mentions)
            loss += self._status_loss(means, lessons)
            loss += self._owner_loss(means, mean_states(states, attributes), lessons)
            (loss / len(states)).backward()
        return loss.item() / len(states)

    def step(self, optimizer: Optimizer) -> None:
        self._steps += 1
        memory = min(_MEMORY, self._steps / (self._steps + 9))
        for (name, weights), mean in zip(
            self._network.named_parameters(), self._mean.parameters(), strict=True
        ):
            if weights.grad is not None:
                moved, _ = optimizer(
                    (id(self), name), weights.detach().numpy(), weights.grad.numpy()
                )
                # `moved` is a view, and as the new weights it would keep every earlier one alive.
                weights.data.copy_(torch.from_numpy(moved))
                weights.grad = None
                mean.data.lerp_(weights.data, 1 - memory)

    def reader(self) -> Reader:
        if self._result[0] != self._steps:
            self._result = self._steps, self._better()
        return self._result[1]

    def _inputs(self, lessons: Sequence[ReaderLesson]) -> tuple[Any, Any, np.ndarray]:
        """The notes end to end in windows, with some of what they show hidden.

        Also gives the vectors of their words, and where each note starts.
        """
        words = [word for own in lessons for word in own.tokens.words]
        if new := list(set(words).difference(self._vectors)):
            self._vectors.update(zip(new, word_vectors(new), strict=True))
        firsts = offsets_of(np.array([len(own.tokens.words) for own in lessons]))
        parts = [
            padded(np.column_stack([first + own.tokens.spelled, own.tokens.rows]), PADDING, 0)
            for first, own in zip(firsts, lessons, strict=False)
        ]
        shifts = offsets_of(np.array([len(part) for part in parts])) + PADDING
        columns = padded(np.vstack(parts), 0, PADDING + -shifts[-1] % _WINDOW)
        columns = columns.reshape(-1, _WINDOW, columns.shape[1])

        spelled, rows, chance = columns[..., 0], columns[..., 1:], np.random.random_sample
        counts = np.array([*map(self._counts.__getitem__, words), 0])[spelled]
        is_hidden = chance(counts.shape) < _HIDDEN_WORDS + _HALF_HIDDEN / (_HALF_HIDDEN + counts)
        rows[is_hidden, WORD] = 0
        is_unknown = chance(counts.shape) < _HIDDEN_VECTORS
        rows[is_unknown, WORD] = rows[is_unknown, ENDING] = 0
        spelled[is_unknown | (spelled < 0)] = len(words)
        rows[chance(len(rows)) < _WITHOUT_CAPITALS, :, SHAPE] &= ~CAPITALS
        rows[chance(len(rows)) < _WITHOUT_SECTIONS, :, SECTION] = 0
        vectors = np.array([*map(self._vectors.__getitem__, words), word_vectors(["\n"])[0]])
        return torch.from_numpy(columns), torch.from_numpy(vectors), shifts

    def _status_loss(self, means: Any, lessons: Sequence[ReaderLesson]) -> Any:
        cues = cue_features([flags for own in lessons for flags in own.flags])
        cues *= torch.rand(len(cues), 1) > _WITHOUT_CUES
        logits = self._network.status(torch.cat([means, cues], 1))
        statuses = torch.from_numpy(np.concatenate([own.statuses for own in lessons]))
        history = torch.from_numpy(np.concatenate([own.history for own in lessons])).float()
        loss = functional.cross_entropy(
            logits[:, :-1], statuses, ignore_index=UNKNOWN, reduction="sum"
        )
        known = (statuses != UNKNOWN) * float(self._has_history)
        history_loss = functional.binary_cross_entropy_with_logits(
            logits[:, -1], history, known, reduction="sum"
        )
        return loss + history_loss / 2

    def _owner_loss(self, mentions: Any, attributes: Any, lessons: Sequence[ReaderLesson]) -> Any:
        inputs, first, column = [], 0, 0
        for own in lessons:
            rows, columns, features = map(torch.from_numpy, own.pairs)
            if len(rows):
                inputs.append((first + rows, column + columns, features))
            first, column = first + len(own.mentions), column + len(own.attributes)
        if not inputs:
            return 0
        rows, columns, features = map(torch.cat, zip(*inputs, strict=True))
        logits = self._network.owner(torch.cat([mentions[rows], attributes[columns], features], 1))
        owned = torch.from_numpy(np.concatenate([own.owned for own in lessons])).float()
        return functional.binary_cross_entropy_with_logits(logits[:, 0], owned, reduction="sum") / 2

    def _better(self) -> Reader:
        """The mean weights, as they would be saved, if they make fewer errors than the start."""
        network = deepcopy(self._mean).half().float()
        network.temperature.copy_(self._start.network.temperature)
        reader = Reader(network)
        (before, _, _), (after, logits, golds) = map(self._judged, (self._start, reader))
        facts = max(1, sum(len(own.mentions) + own.owned.sum() for own in self._held_out))
        comparison = Comparison(
            facts / (facts + sum(before)),
            facts / (facts + sum(after)),
            p_value(np.subtract(before, after), "greater"),
        )
        if not comparison.is_better:
            logger.warning(
                "Training the reader has not raised its accuracy on held-out notes by more than "
                "chance (%s). It keeps its earlier weights.",
                comparison,
            )
            return self._start
        if len(golds) >= _FEWEST_TO_CALIBRATE:
            losses = [functional.cross_entropy(logits / t, golds).item() for t in _TEMPERATURES]
            network.temperature.mul_(_TEMPERATURES[np.argmin(losses)])
        return reader

    def _judged(self, reader: Reader) -> tuple[list[int], Any, Any]:
        """The errors in each held-out note, and the logits and golds of the known statuses."""
        errors: list[int] = []
        all_logits, golds = [np.zeros((0, len(STATUSES)), np.float32)], [np.zeros(0, int)]
        readings = reader.read_tokens([own.tokens for own in self._held_out])
        for own, reading in zip(self._held_out, readings, strict=True):
            logits, _ = reader.statuses(reading, own.mentions, own.flags)
            is_known = own.statuses != UNKNOWN
            wrong = (logits.argmax(axis=1) != own.statuses)[is_known].sum()
            wrong += _differing(own.mentions, reading.mentions, self._types)
            errors.append(wrong + _differing(own.attributes, reading.attributes, self._keys))
            all_logits.append(logits[is_known])
            golds.append(own.statuses[is_known])
        return errors, torch.from_numpy(np.vstack(all_logits)), torch.from_numpy(np.hstack(golds))


def _differing(gold: np.ndarray, found: np.ndarray, kinds: set[int]) -> int:
    """How many spans of the annotated kinds only one side has."""
    ours, theirs = ({*map(tuple, spans.tolist())} for spans in (gold, found))
    return sum(kind in kinds - {UNKNOWN} for _, _, kind in ours ^ theirs)


def _joined(spans: Sequence[np.ndarray], shifts: np.ndarray) -> np.ndarray:
    return np.vstack([own + [shift, shift, 0] for own, shift in zip(spans, shifts, strict=False)])


def _tag_loss(logits: Any, spans: np.ndarray, annotated: set[int], kinds: int) -> Any:
    """Minus the log of the probability of the tags that the annotation allows for each token."""
    outside = [True, *(kind not in annotated for kind in range(kinds) for _ in range(2))]
    allowed = np.tile(outside, (len(logits), 1))
    for first, end, kind in spans.tolist():
        allowed[first:end] = kind == UNKNOWN
        if kind != UNKNOWN:
            allowed[first, 1 + 2 * kind] = allowed[first + 1 : end, 2 + 2 * kind] = True
    right = logits.masked_fill(~torch.from_numpy(allowed), -1e9)
    return (logits.logsumexp(1) - right.logsumexp(1)).sum()
