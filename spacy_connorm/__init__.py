"""Link mentions in clinical and biomedical text to the concepts of a terminology."""

from .errors import ConnormError
from .pipeline import ConceptNormalizer, ConceptSpotter
from .ranking import Link
from .terminology import Concept, Terminology, load_terminology

__all__ = [
    "Concept",
    "ConceptNormalizer",
    "ConceptSpotter",
    "ConnormError",
    "Link",
    "Terminology",
    "load_terminology",
]
