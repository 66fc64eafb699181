from dataclasses import dataclass
from enum import IntEnum


class NameKind(IntEnum):
    """Where a name comes from and how closely it fits its concept. The values are saved."""

    PREFERRED = 0
    SYNONYM = 1
    NARROW = 2
    RELATED = 3
    BROAD = 4
    TRAINING = 5
    ADDED = 6

    @property
    def is_loose(self) -> bool:
        return self in (NameKind.NARROW, NameKind.RELATED, NameKind.BROAD)


@dataclass(frozen=True)
class Concept:
    """One entry of a terminology. `names` starts with the preferred name."""

    id: str
    name: str
    names: list[str]
    types: list[str]
    xrefs: list[str]
    parents: list[str]
    definition: str
