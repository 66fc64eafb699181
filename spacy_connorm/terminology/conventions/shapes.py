"""Telling a code set by the shape of its names, where a table or an export does not say."""

import re

from ..store import Terminology

STRENGTH = r" [\d.]+ (?:%|[A-Z]{2,}\b)\S*"
# As in "clopidogrel 75 MG Oral Tablet".
PRODUCT = re.compile(rf"\w{STRENGTH}")
# As in "Physicians, Internal Medicine, Nephrology".
PATH_STEP = re.compile(r"(?:,| [>/]) (?=[A-Z])")
_LABORATORY_TEST = re.compile(r" \[(?:\S+(?: activity)?/volume|Presence)\] in [A-Z]")
# Each coder, with its names' shape and the share of the names that must have it.
_SHAPES = {
    "loinc": (_LABORATORY_TEST, 1 / 3),
    "drugs": (PRODUCT, 1 / 3),
    "paths": (PATH_STEP, 2 / 3),
}
_SAMPLED = 200


def conventions_by_names(terminology: Terminology) -> dict[str, dict]:
    """The conventions that a sample of the preferred names speaks for, if any."""
    rows = range(0, len(terminology), 1 + len(terminology) // _SAMPLED)
    sample = list(map(terminology.preferred_name, rows))
    for name, (shape, share) in _SHAPES.items():
        if sum(bool(shape.search(own)) for own in sample) > share * len(sample):
            return {name: {}}
    return {}
