"""What a note can say of a mention, apart from which concept it is."""

from collections.abc import Collection

from ..errors import ConnormError

NEGATED, UNCERTAIN, HYPOTHETICAL = "negated", "uncertain", "hypothetical"
FAMILY, HISTORICAL = "family", "historical"
FLAGS = (NEGATED, UNCERTAIN, HYPOTHETICAL, FAMILY, HISTORICAL)
# A mention with none of these is present.
ABSENT = FLAGS[:4]
PRESENT, RESOLVED, ALLERGY, PLANNED, STOPPED = (
    "present",
    "resolved",
    "allergy",
    "planned",
    "stopped",
)
STATUSES = (PRESENT, NEGATED, RESOLVED, UNCERTAIN, HYPOTHETICAL, ALLERGY, FAMILY, PLANNED, STOPPED)

# What is present, planned or stopped has no flag.
FLAG_OF_STATUS = {flag: flag for flag in ABSENT} | {RESOLVED: NEGATED, ALLERGY: HYPOTHETICAL}
_BY_PRECEDENCE = (FAMILY, RESOLVED, STOPPED, NEGATED, ALLERGY, PLANNED, HYPOTHETICAL, UNCERTAIN)

# medspaCy's categories, so that its rules can be saved as a table.
_OTHER_NAMES = {
    "negated_existence": NEGATED,
    "negation": NEGATED,
    "possible_existence": UNCERTAIN,
    "possible": UNCERTAIN,
    "history": HISTORICAL,
}


def read_kind(cell: str, allowed: tuple[str, ...] = FLAGS) -> str:
    name = cell.lower().removeprefix("is_")
    name = _OTHER_NAMES.get(name, name)
    if name not in allowed:
        raise ConnormError(f"{cell!r} must be one of: {', '.join(allowed)}.")
    return name


def status_of_flags(kinds: Collection[str]) -> str:
    """The status that cues of these kinds give. What is denied of a relative is the relative's."""
    return next((status for status in _BY_PRECEDENCE if status in kinds), PRESENT)
