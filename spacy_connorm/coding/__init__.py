"""What ICD-10-CM, LOINC and drug products add to a link."""

from ..index.dictionary import Dictionary
from .base import Choice, NoteCoder, TermCoder
from .drugs import Drugs
from .icd10cm import Icd10cm
from .loinc import Loinc
from .paths import Paths

__all__ = ["Choice", "NoteCoder", "TermCoder", "coders_of"]

# These names are saved among a terminology's conventions.
_BY_NAME: dict[str, type[TermCoder]] = {
    "icd10cm": Icd10cm,
    "loinc": Loinc,
    "drugs": Drugs,
    "paths": Paths,
}


def coders_of(dictionary: Dictionary) -> list[TermCoder]:
    """The coders that a terminology's reader has named, with their settings."""
    named = dictionary.terminology.meta.get("conventions", {}).items()
    return [_BY_NAME[name](dictionary, **settings) for name, settings in named if name in _BY_NAME]
