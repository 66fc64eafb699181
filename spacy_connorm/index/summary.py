"""What a dictionary holds, for `connorm info`."""

from typing import Any

import numpy as np

from ..util.segments import is_first
from .dictionary import Dictionary

_MOST_AMBIGUOUS = 10


def summarize(dictionary: Dictionary) -> dict[str, Any]:
    """Its source, counts, types and most ambiguous names, and what its reader skipped."""
    terminology = dictionary.terminology
    records = dictionary.records()
    per_type = np.bincount(terminology.concept_types.values, minlength=len(terminology.type_names))
    types = zip(terminology.type_names, per_type.tolist(), strict=True)
    return {
        "source": terminology.name,
        "version": terminology.version,
        "sources": terminology.meta.get("sources", {}),
        "counts": {
            "concepts": len(terminology),
            "names": len(terminology.names),
            "alternative IDs": len(terminology.alt_ids),
            "xrefs": len(terminology.xrefs),
            "parent links": len(terminology.concept_parents.values),
            "added names": sum(record["count"] is None for record in records),
            "names from training": sum(record["count"] is not None for record in records),
            "of these two, unused for lack of their concept": len(dictionary.dormant),
        },
        "types": dict(sorted(types, key=lambda item: -item[1])),
        "ambiguous": _most_ambiguous(dictionary),
        "skipped": terminology.meta["skipped"],
    }


def _most_ambiguous(dictionary: Dictionary) -> dict[str, int]:
    """The terminology's names that the most concepts share, with how many."""
    terminology, exact = dictionary.terminology, dictionary.index.exact
    # Equal keys stand together, in the order of their concepts.
    is_new_key = is_first(exact.hashes)
    is_new_sense = is_new_key | is_first(terminology.name_concepts[exact.rows])
    starts = np.flatnonzero(is_new_key)
    senses = np.add.reduceat(is_new_sense.astype(np.int32), starts)
    rows = exact.rows[starts]
    top = np.lexsort((rows, -senses))[:_MOST_AMBIGUOUS]
    # Counted again by key, since different keys can share a hash.
    names = dictionary.names(rows[top])
    counts = {
        n.text: len(set(terminology.name_concepts[dictionary.index.equal_to(n.key)])) for n in names
    }
    return {text: count for text, count in counts.items() if count > 1}
