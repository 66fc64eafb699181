"""The clinical type of a found name, in terminologies whose concepts each have one."""

from ...index.dictionary import Dictionary
from ...index.records import Name
from ...terminology import NameKind
from ...terminology.conventions.clinical import Clinical


def clinical_conventions(dictionary: Dictionary) -> Clinical | None:
    return next((own for own in dictionary.conventions if isinstance(own, Clinical)), None)


def clinical_type(dictionary: Dictionary, concept: int) -> str:
    """Empty for a terminology that has no such types."""
    conventions = clinical_conventions(dictionary)
    return conventions.clinical_type(concept) if conventions else ""


def name_in_context(
    name: Name,
    text: str,
    start: int,
    end: int,
    dictionary: Dictionary,
    types: frozenset[str] | None,
) -> Name:
    """Of the equal names of a drug and of its test, the one that the words around it mean."""
    is_taught = name.kind in (NameKind.ADDED, NameKind.TRAINING)
    if is_taught or clinical_type(dictionary, name.answer[0]) not in ("drug", "test"):
        return name
    equal = sorted(dictionary.equal_to(name.key), key=lambda n: (n.kind.is_loose, -n.kind))
    by_type: dict[str, Name] = {}
    for other in (n for n in equal if len(n.answer) == 1):
        kind = clinical_type(dictionary, other.answer[0])
        if kind in ("drug", "test") and kind in (types or [kind]):
            by_type.setdefault(kind, other)
    if len(by_type) < 2:
        return name
    role = dictionary.rules.substance_role(text, start, end)
    return by_type.get(role or "", next(iter(by_type.values())))
