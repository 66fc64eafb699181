"""The clinical type of a found name, in terminologies whose concepts each have one."""

from ...index.dictionary import Dictionary
from ...index.records import Name
from ...terminology import NameKind
from ...terminology.conventions.clinical import Clinical
from ...text import Text
from .filters import role_of


def clinical_conventions(dictionary: Dictionary) -> Clinical | None:
    return next((own for own in dictionary.conventions if isinstance(own, Clinical)), None)


def clinical_type(dictionary: Dictionary, concept: int) -> str:
    """Empty for a terminology that has no such types."""
    conventions = clinical_conventions(dictionary)
    return conventions.clinical_type(concept) if conventions else ""


def type_in_context(
    name: Name,
    note: Text,
    start: int,
    end: int,
    dictionary: Dictionary,
    types: frozenset[str] | None,
) -> str:
    """A name's clinical type. Where a drug and its test share the name, the sentence tells."""
    own = clinical_type(dictionary, name.answer[0])
    if name.kind in (NameKind.ADDED, NameKind.TRAINING) or own not in ("drug", "test"):
        return own
    equal = sorted(dictionary.equal_to(name.key), key=lambda n: (n.kind.is_loose, -n.kind))
    kinds = [
        clinical_type(dictionary, other.answer[0]) for other in equal if len(other.answer) == 1
    ]
    kinds = [kind for kind in kinds if kind in ("drug", "test") and kind in (types or [kind])]
    if len(set(kinds)) < 2:
        return own
    role = role_of(note, start, end)
    return role if role and role in kinds else kinds[0]
