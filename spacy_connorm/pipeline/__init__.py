"""The three spaCy components."""

# These two act when they are imported.
from . import migrate, saving  # noqa: F401
from .assertion import ConceptAssertion
from .batcher import make_mention_batcher
from .factory import make_concept_normalizer
from .mention_corpus import make_mention_corpus
from .normalizer import ConceptNormalizer
from .spotter import ConceptSpotter

__all__ = [
    "ConceptAssertion",
    "ConceptNormalizer",
    "ConceptSpotter",
    "make_concept_normalizer",
    "make_mention_batcher",
    "make_mention_corpus",
]
