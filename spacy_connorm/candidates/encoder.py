from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache
from spacy import registry

from ..transformer import Pooling, Transformer
from .records import CandidateList

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_CACHED_VECTORS = 50_000


class Encoder:
    """Re-scores candidates by the cosine between the vectors of the mention and of their names."""

    def __init__(self, name: str, pooling: Pooling, max_length: int) -> None:
        self.model = Transformer(
            name, pooling=pooling, max_length=max_length, transformer_config={}
        )
        self._vectors: LRUCache[str, np.ndarray] = LRUCache(_CACHED_VECTORS)

    def encode(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """A unit vector for each distinct text."""
        vectors = {text: self._vectors[text] for text in texts if text in self._vectors}
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            self.model.initialize()
            encoded = self.model.ops.to_numpy(self.model.predict([(text, ()) for text in new]))
            for text, vector in zip(new, encoded, strict=True):
                vectors[text] = self._vectors[text] = vector / max(np.linalg.norm(vector), 1e-9)
        return vectors

    def rescore(self, lists: Sequence[CandidateList]) -> None:
        """Add `encoder` to each candidate's evidence, and put its nearest name first."""
        in_doubt = [item for item in lists if item.candidates and not item.settled]
        texts = [item.query.mention.text for item in in_doubt]
        texts += [name.text for item in in_doubt for c in item.candidates for name in c.names]
        vectors = self.encode(texts)
        for item in in_doubt:
            mention = vectors[item.query.mention.text]
            for candidate in item.candidates:
                cosines = {name: float(vectors[name.text] @ mention) for name in candidate.names}
                # Rounded, because the last digits depend on what else was in the batch.
                candidate.names.sort(key=lambda name: -round(cosines[name], 4))
                candidate.evidence["encoder"] = cosines[candidate.names[0]]

    def to_bytes(self) -> bytes:
        return self.model.initialize().to_bytes()

    def from_bytes(self, data: bytes) -> None:
        self.model.from_bytes(data)
        self._vectors.clear()


@registry.misc("spacy_connorm.Encoder.v1")
def make_encoder(
    name: str = DEFAULT_ENCODER, pooling: Pooling = "mean", max_length: int = 32
) -> Encoder:
    """A pretrained name encoder. It is fetched on first use.

    name (str): A Hugging Face model's name or folder.
    pooling (str): "mean" or "cls", as the model was trained. SapBERT needs "cls".
    max_length (int): The most word pieces to read of a name or mention.
    """
    return Encoder(name, pooling, max_length)
