"""Fine-tuning the name encoder, so that a text lies nearer its concept's names than any other's."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy import registry
from thinc.api import Adam, fix_random_seed, warmup_linear

from ..errors import ConnormError
from ..index.dense.index import DenseIndex
from ..linking.linker import Linker
from ..matching.candidates import Annotation, Answer, Dictionary
from ..matching.candidates.stages.dense import Dense
from ..models.autograd import loss_and_gradient
from ..models.encoder import COSINE_SCALE, Encoder
from ..models.transformer import freeze_word_pieces
from ..util.progress import progress

_SYNONYMS_ALONE = 80
_LEARN_RATE = 1e-4
# Pulled for long towards each other's old vectors, two synonyms would only change places.
_STEPS_PER_REFRESH = 100


@registry.misc("spacy_connorm.EncoderTuning.v1")
class EncoderTuning:
    """Makes a run train the transformer encoder.

    The names' vectors are those of the dense stage, so a step encodes only its own texts. They are
    encoded anew when the pipeline is next used or saved.

    synonyms (int): How many of the terminology's names join each batch of mentions.
    negatives (int): How many of the nearest names a text must be told from.
    """

    def __init__(self, synonyms: int = 48, negatives: int = 100) -> None:
        if synonyms < 0 or negatives < 1:
            raise ConnormError("synonyms must be at least 0, and negatives at least 1.")
        self.synonyms = synonyms
        self.negatives = negatives

    def update(
        self, dense: Dense, dictionary: Dictionary, annotations: Sequence[Annotation]
    ) -> float | None:
        """Backpropagate the mean loss and return the sum, or None with nothing to learn from."""
        index = dense.index(dictionary, refresh=False)
        texts: list[tuple[str, Answer]] = [
            (m.text, gold) for m, gold in annotations if len(gold) == 1
        ]
        texts += self._sample_synonyms(index)
        examples = [
            (text, answer, positives)
            for text, answer in texts
            if (positives := _other_names(index, text, answer))
        ]
        if not examples:
            return None
        assert isinstance(index.encoder, Encoder)
        model = index.encoder.model.initialize()
        freeze_word_pieces(model)
        outputs, backprop = model.begin_update([(text, ()) for text, _, _ in examples])
        vectors = model.ops.to_numpy(outputs)
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        nearest, gradient, total = index.nearest(units, self.negatives), np.zeros_like(vectors), 0.0
        for row, (text, answer, positives) in enumerate(examples):
            key = dictionary.rules.fold(text)
            # The text itself may be another concept's name too, and nothing could part those.
            negatives = [
                name.entry
                for name in dictionary.names(nearest[row])
                if answer[0] not in name.answer and name.key != key
            ]
            names = index.vectors_of(np.array([*positives, *negatives]))
            objective = partial(contrastive_loss, names=names, positives=len(positives))
            loss, gradient[row] = loss_and_gradient(objective, vectors[row])
            total += loss
        backprop(model.ops.asarray(gradient / len(examples)))
        return total

    def _sample_synonyms(self, index: DenseIndex) -> list[tuple[str, Answer]]:
        entries = index.synonyms
        picks = random.sample(range(len(entries)), min(self.synonyms, len(entries)))
        return [(name.text, name.answer) for name in index.dictionary.names(entries[picks])]


def tune_on_synonyms(linker: Linker, steps: int) -> None:
    """Training with no corpus. The decision keeps its weights."""
    encoder, dense = linker.encoder, linker.generator.find(Dense)
    assert encoder is not None and dense is not None
    fix_random_seed(0)
    tuning = EncoderTuning(_SYNONYMS_ALONE)
    rates: Any = warmup_linear(_LEARN_RATE, warmup_steps=steps // 10, total_steps=steps)
    optimizer = Adam(rates, L2=0.01, use_averages=False)
    for step in progress(range(steps), "Tuning the encoder", "steps"):
        dense.index(linker.dictionary, refresh=step % _STEPS_PER_REFRESH == 0)
        if tuning.update(dense, linker.dictionary, []) is None:
            raise ConnormError(
                f"{linker.dictionary.terminology.name} has no synonyms to tune the encoder on."
            )
        with linker.changing():
            encoder.model.finish_update(optimizer)
            encoder.mark_changed()
        optimizer.step_schedules()


def _other_names(index: DenseIndex, text: str, answer: Answer) -> list[int]:
    rules = index.dictionary.rules
    words = set(rules.content_stems(rules.fold(text)))
    entries = index.among(index.dictionary.combined.entries_of(np.array(answer))).values
    names = index.dictionary.names(entries)
    return [name.entry for name in names if set(rules.content_stems(name.key)) != words]


def contrastive_loss(vector: Any, names: np.ndarray, positives: int) -> Any:
    """Minus the log of the share of the softmax that the first `positives` names get."""
    scores = COSINE_SCALE * torch.from_numpy(names) @ (vector / vector.norm())
    return scores.logsumexp(0) - scores[:positives].logsumexp(0)
