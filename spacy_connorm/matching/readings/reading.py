from collections.abc import Sequence
from typing import NamedTuple

from ...lang import Modifier


class Variant(NamedTuple):
    """Another text for a mention. `confidence` is how likely it is that the writer meant it."""

    text: str
    confidence: float = 1.0


class Reading(NamedTuple):
    """One meaning of a mention's shorthand, with its variants from the fullest to the barest.

    is_drug: Only a name of a whole variant will do.
    modifiers: What the mention says beside its concept, with offsets in the mention's text.
    """

    prior: float
    variants: list[Variant]
    is_drug: bool = False
    is_expanded: bool = False
    modifiers: Sequence[Modifier] = ()


class Priors(NamedTuple):
    """The weights of readings. ranking/weights/priors.json has their values and reasons."""

    as_name: float
    as_word: float
    as_neither: float
    corrected: float
    unlinked: float
    unlinked_alone: float
    context_weight: float
    part_of_a_drug: float
