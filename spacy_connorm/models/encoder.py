from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache
from spacy import registry

from ..util.storage import State
from .subword import unit_length
from .transformer import Pooling, Transformer

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Cosines are sharpened by this where they are summed or trained as a softmax.
COSINE_SCALE = 20.0
_CACHED_VECTORS = 10_000
# Tuning sees a text about once, so dropout would only slow it down.
_NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


class NameEncoder:
    """Gives names and mentions vectors, whose cosines compare their meanings."""

    def __init__(self) -> None:
        self._vectors: LRUCache[str, np.ndarray] = LRUCache(_CACHED_VECTORS)
        # Vectors of different revisions do not compare.
        self.revision = 0
        # Whether it was trained on annotated mentions, whose lists then look too easy.
        self.knows_mentions = False

    @property
    def width(self) -> int:
        raise NotImplementedError

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text, in rows."""
        raise NotImplementedError

    def encode(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """The same by text, with a cache."""
        vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            for text, vector in zip(new, self.vectors(new), strict=True):
                vectors[text] = self._vectors[text] = vector.copy()
        return vectors

    def clear_cache(self) -> None:
        self._vectors.clear()

    def mark_changed(self) -> None:
        self.clear_cache()
        self.revision += 1


class Encoder(NameEncoder):
    """A Hugging Face transformer."""

    def __init__(self, name: str | None, pooling: Pooling, max_length: int) -> None:
        super().__init__()
        self.name, self.is_named = name or DEFAULT_ENCODER, name is not None
        self.model = Transformer(self.name, pooling, max_length, _NO_DROPOUT)

    @property
    def width(self) -> int:
        return self.model.initialize().get_dim("nO")

    def vectors(self, texts: Sequence[str]) -> np.ndarray:
        self.model.initialize()
        encoded = self.model.ops.to_numpy(self.model.predict([(text, ()) for text in texts]))
        # An encoder whose training diverged says nothing.
        encoded = np.nan_to_num(encoded, posinf=0, neginf=0)
        return unit_length(encoded)

    def state(self) -> State:
        return {"model": self.model.initialize().to_bytes(), "knows_mentions": self.knows_mentions}

    def restore(self, state: State) -> None:
        self.model.from_bytes(state["model"])
        self.knows_mentions = state["knows_mentions"]
        self.mark_changed()


@registry.misc("spacy_connorm.Encoder.v1")
def make_encoder(
    name: str | None = None, pooling: Pooling = "mean", max_length: int = 32
) -> Encoder:
    """A pretrained name encoder. It is fetched on first use.

    name (str): A Hugging Face model's name or folder. Without one, only a dense stage uses an
        encoder, and that is MiniLM.
    pooling (str): "mean" or "cls", as the model was trained. SapBERT needs "cls".
    max_length (int): The most word pieces to read of a name or mention.
    """
    return Encoder(name, pooling, max_length)
