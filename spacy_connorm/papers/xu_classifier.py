"""The multi-class transformer classifier (Xu, Zhang & Bethard 2020, section 3.2.1)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from spacy import registry
from spacy.vocab import Vocab
from thinc.api import Linear, Model, glorot_uniform_init

from ..index.dictionary import Dictionary
from ..matching.candidates.query import Query
from ..matching.candidates.records import Annotation, Proposal
from ..models.autograd import with_backprop
from ..models.encoder import COSINE_SCALE
from ..models.transformer import Pooling, Segments, Transformer
from ..util.storage import State
from .classes import Classifying, ConceptClasses, cross_entropy


@registry.misc("spacy_connorm.Classifier.v1")
class Classifier(Classifying):
    """A transformer that classifies over the concepts of a terminology of modest size.

    name (str): A Hugging Face model's name or folder.
    k (int): How many concepts to propose.
    start_from_names (bool): Score by cosine, and start each class at the mean vector of its
        names and mentions and at their frequency, not at random.
        A sentence encoder then needs only a few epochs.
    """

    name = "classifier"
    context_size = 0

    def __init__(
        self,
        name: str,
        k: int = 10,
        pooling: Pooling = "cls",
        max_length: int = 32,
        start_from_names: bool = False,
        transformer_config: dict[str, Any] | None = None,
    ) -> None:
        transformer = Transformer(name, pooling, max_length, transformer_config)
        self.k = k
        self.model = Model(
            "connorm-classifier",
            _forward,
            layers=[transformer, Linear(init_W=glorot_uniform_init)],
            attrs={"cosine": start_from_names},
        )

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return self._propose(queries, [(query.mention.text, ()) for query in queries], self.k)

    def initialize(
        self, dictionary: Dictionary, annotations: Sequence[Annotation], vocab: Vocab
    ) -> None:
        self._classes = ConceptClasses.of(dictionary.terminology)
        transformer, head = self.model.layers
        head.set_dim("nI", transformer.initialize().get_dim("nO"), force=True)
        head.set_dim("nO", len(self.classes), force=True)
        head.initialize()
        if self.model.attrs["cosine"]:
            head.set_param("W", head.ops.xp.asarray(self._mean_vectors(dictionary, annotations)))
            counts = np.bincount(
                [c for _, answer in annotations for c in answer], minlength=len(self.classes)
            )
            head.set_param("b", head.ops.xp.asarray(np.log1p(counts) / COSINE_SCALE, "float32"))

    def _mean_vectors(
        self, dictionary: Dictionary, annotations: Sequence[Annotation]
    ) -> np.ndarray:
        terminology, transformer = dictionary.terminology, self.model.layers[0]
        named = list(zip(terminology.names, terminology.name_concepts.tolist(), strict=True))
        named += [(mention.text, row) for mention, answer in annotations for row in answer]
        texts, concepts = zip(*dict.fromkeys(named), strict=True)
        vectors = transformer.ops.to_numpy(transformer.predict([(text, ()) for text in texts]))
        means = np.zeros((len(terminology), vectors.shape[1]), np.float32)
        np.add.at(means, list(concepts), vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def update(self, dictionary: Dictionary, annotations: Sequence[Annotation]) -> float:
        classes = self.classes.of_concept
        pairs = [(m.text, classes[c]) for m, answer in annotations for c in answer if c in classes]
        if not pairs:
            return 0.0
        scores, backprop = self.model.begin_update([(text, ()) for text, _ in pairs])
        golds = np.array([gold for _, gold in pairs])
        loss, gradient = cross_entropy(self.model.ops.to_numpy(scores), golds)
        backprop(self.model.ops.xp.asarray(gradient))
        return loss

    def restore(self, state: State, dictionary: Dictionary) -> None:
        self._classes = ConceptClasses.from_bytes(state["classes"], dictionary.terminology)
        self.model.from_bytes(state["model"])


def _forward(model: Model, texts: Sequence[Segments], is_train: bool) -> tuple[Any, Callable]:
    transformer, head = model.layers
    vectors, backprop_transformer = transformer(texts, is_train)
    if not model.attrs["cosine"]:
        scores, backprop_head = head(vectors, is_train)
        return scores, lambda d_scores: backprop_transformer(backprop_head(d_scores))
    units, backprop_units = with_backprop(torch.nn.functional.normalize, vectors)
    cosines, backprop_head = head(units, is_train)

    def backprop(d_scores: Any) -> None:
        backprop_transformer(backprop_units(backprop_head(d_scores * COSINE_SCALE)))

    return cosines * COSINE_SCALE, backprop
