"""RxNorm's drugs, wherever they are read from."""

from itertools import chain

from ...errors import ConnormError
from ..store import Terminology
from .base import Conventions

# The relations that lead from a drug towards what it is made of.
MADE_OF = frozenset(
    ["has_ingredient", "consists_of", "tradename_of", "form_of", "quantified_form_of"]
    + ["has_ingredients", "has_part", "contains"]
)
# As in OMOP's CONCEPT_ANCESTOR, a drug stands below its forms and below all that it is made of.
STANDS_BELOW = MADE_OF | {"isa"}


class Ingredients(Conventions):
    """Every drug links to its ingredients."""

    maps_answers = True

    def __init__(self, terminology: Terminology) -> None:
        if not len(terminology.concept_ingredients.values):
            raise ConnormError(
                f"{terminology.name} relates no drug to its ingredients, so the setting "
                "ingredients cannot be used. RxNorm, OMOP and UMLS do."
            )
        super().__init__(terminology)

    def map_answer(self, concepts: tuple[int, ...]) -> tuple[int, ...]:
        return all_ingredients(self.terminology, concepts)


def all_ingredients(terminology: Terminology, concepts: tuple[int, ...]) -> tuple[int, ...]:
    """What some drugs are made of, in the order of the rows."""
    return tuple(sorted(set(chain(*map(terminology.ingredients_of, concepts)))))
