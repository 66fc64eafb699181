"""The rules that belong to one terminology, and not to the linker."""

from ..store import Terminology
from .base import Conventions, FromMentions
from .clinical import Clinical
from .hpo import Hpo
from .icd10cm import Icd10cmHeadings
from .rxnorm import Ingredients
from .shapes import conventions_by_names

__all__ = ["Conventions", "Ingredients", "conventions_by_names", "conventions_of"]

# These names are saved. So are those of the coders, in coding/.
_BY_NAME: dict[str, type[Conventions]] = {
    "hpo": Hpo,
    "from_mentions": FromMentions,
    "icd10cm": Icd10cmHeadings,
    "clinical": Clinical,
}


def conventions_of(terminology: Terminology) -> list[Conventions]:
    """The conventions that the terminology's reader has named."""
    named = terminology.meta.get("conventions", {})
    return [_BY_NAME[name](terminology, **own) for name, own in named.items() if name in _BY_NAME]
