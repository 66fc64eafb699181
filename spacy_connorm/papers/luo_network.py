"""Luo's third stage: a recurrent network over the mention and the words around it."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from spacy import registry
from spacy.vocab import Vocab

from ..errors import ConnormError
from ..index.dictionary import Dictionary
from ..matching.candidates.query import Query
from ..matching.candidates.records import Annotation, Proposal
from ..mentions import Mention
from ..models.transformer import limit_threads_after_fork
from ..util.arrays import hash_string, hash_strings
from ..util.storage import State
from .bilstm import ThreeBiLstms, Window, wrap
from .classes import Classifying, ConceptClasses, cross_entropy

_UNKNOWN_WORD = 0
_PROPOSALS = 5


@registry.misc("spacy_connorm.Network.v1")
class RecurrentClassifier(Classifying):
    """Three BiLSTMs, a dense layer and a softmax over all concepts.

    CUI-less is a last class in training but is never proposed: the decision's threshold says it.

    width (int): Of the word vectors. They start from the pipeline's vectors, and go on training.
    hidden (int): Of each direction of each LSTM.
    context_size (int): The tokens read on each side of the mention.
    sampled (int): The classes that the gold competes with in training.
    synonyms_per_step (int): The terminology's names that join each batch.
    """

    name = "network"

    def __init__(
        self,
        width: int = 200,
        hidden: int = 128,
        dense: int = 2048,
        dropout: float = 0.2,
        context_size: int = 10,
        sampled: int = 512,
        synonyms_per_step: int = 256,
    ) -> None:
        self.sizes: State = {"width": width, "hidden": hidden, "dense": dense, "dropout": dropout}
        self.context_size = context_size
        self.sampled = sampled
        self.synonyms_per_step = synonyms_per_step
        self.model = wrap(None)
        # The row of each word's hash. The words come from notes, so they are not kept.
        self._words: dict[int, int] = {}
        self._synonyms: list[Annotation] | None = None
        self._waiting_synonyms: list[Annotation] = []

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        limit_threads_after_fork()
        windows = [self._read(query.mention) for query in queries]
        return self._propose(queries, (windows,), _PROPOSALS)

    def initialize(
        self, dictionary: Dictionary, annotations: Sequence[Annotation], vocab: Vocab
    ) -> None:
        self._classes = ConceptClasses.of(dictionary.terminology)
        self._synonyms = _unambiguous_synonyms(dictionary)
        texts = (t for m, _ in [*annotations, *self._synonyms] for t in (m.before, m.text, m.after))
        words = dict.fromkeys(
            word for text in texts for word in dictionary.rules.fold(text).split()
        )
        network = self._build(hash_strings(["", *words]), self.classes)
        if vocab.vectors_length not in (0, self.sizes["width"]):
            raise ConnormError(
                f"The pipeline's word vectors have {vocab.vectors_length} dimensions and the "
                f"network's width is {self.sizes['width']}. Set width to match."
            )
        with torch.no_grad():
            weights = network.embedding.weight
            weights[_UNKNOWN_WORD] = 0
            for row, word in enumerate(words, 1):
                if vocab.vectors_length and vocab.has_vector(word):
                    vector = torch.as_tensor(vocab.get_vector(word))
                    # At the scale of the random vectors that words without one start from.
                    weights[row] = vector / vector.pow(2).mean().sqrt().clamp(min=1e-6)

    def update(self, dictionary: Dictionary, annotations: Sequence[Annotation]) -> float:
        cui_less, classes = len(self.classes), self.classes.of_concept
        pairs = [
            (self._read(mention), gold)
            for mention, answer in [*annotations, *self._next_synonyms(dictionary)]
            for gold in [classes[c] for c in answer if c in classes] or [cui_less]
        ]
        golds = [gold for _, gold in pairs]
        # Drawn uniformly, so every class has the same correction and the softmax needs none.
        sample = random.sample(range(cui_less + 1), min(self.sampled, cui_less + 1))
        scores, backprop = self.model.begin_update(([window for window, _ in pairs], golds, sample))
        scores = self.model.ops.to_numpy(scores).copy()
        scores[:, 1:][np.equal.outer(golds, sample)] = -np.inf
        loss, gradient = cross_entropy(scores, np.zeros(len(golds), int))
        backprop(self.model.ops.xp.asarray(gradient))
        return loss

    def _next_synonyms(self, dictionary: Dictionary) -> list[Annotation]:
        if self._synonyms is None:
            self._synonyms = _unambiguous_synonyms(dictionary)
        if not self._waiting_synonyms:
            self._waiting_synonyms = random.sample(self._synonyms, len(self._synonyms))
        count = min(self.synonyms_per_step, len(self._waiting_synonyms))
        return [self._waiting_synonyms.pop() for _ in range(count)]

    def _read(self, mention: Mention) -> Window:
        before, inside, after = (
            [
                self._words.get(hash_string(word), _UNKNOWN_WORD)
                for word in mention.rules.fold(text).split()
            ]
            for text in (mention.before, mention.text, mention.after)
        )
        return before, inside, after

    def _build(self, words: np.ndarray, classes: ConceptClasses) -> ThreeBiLstms:
        self._words = {word: row for row, word in enumerate(words.tolist())}
        network = ThreeBiLstms(len(words), len(classes) + 1, **self.sizes)
        self.model = wrap(network)
        return network

    def _own_state(self) -> State:
        return {"sizes": self.sizes, "words": np.array(list(self._words), np.uint64)}

    def restore(self, state: State, dictionary: Dictionary) -> None:
        self.sizes, self._synonyms, self._waiting_synonyms = state["sizes"], None, []
        self._classes = ConceptClasses.from_bytes(state["classes"], dictionary.terminology)
        self._build(state["words"], self.classes)
        self.model.from_bytes(state["model"])


def _unambiguous_synonyms(dictionary: Dictionary) -> list[Annotation]:
    """The terminology's names that belong to one concept, as mentions without context."""
    concepts: dict[str, set[int]] = {}
    for concept in range(len(dictionary.terminology)):
        for name in dictionary.names_of((concept,)):
            if name.key and not dictionary.is_annotation(name):
                concepts.setdefault(name.key, set()).add(concept)
    return [
        Annotation(Mention.of(key, rules=dictionary.rules), (*rows,))
        for key, rows in concepts.items()
        if len(rows) == 1
    ]
