"""The clinical type of a found name, in terminologies whose concepts each have one."""

from ...index.dictionary import Dictionary
from ...terminology.conventions.clinical import Clinical


def clinical_conventions(dictionary: Dictionary) -> Clinical | None:
    return next((own for own in dictionary.conventions if isinstance(own, Clinical)), None)


def clinical_type(dictionary: Dictionary, concept: int) -> str:
    """Empty for a terminology that has no such types."""
    conventions = clinical_conventions(dictionary)
    return conventions.clinical_type(concept) if conventions else ""
