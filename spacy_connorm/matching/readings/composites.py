"""Which splits of a coordinated mention are worth linking."""

from functools import cache

from ...mentions.coordination import Split, splits
from ..candidates import CandidateList


def splits_to_try(item: CandidateList) -> list[Split]:
    """A phrase that is itself a name stays whole, and the spotter splits its own."""
    query = item.query
    if item.closed or query.mention.is_found:
        return []
    if not (found := splits(query.mention.text, query.rules)) or item.is_exact:
        return []
    # A split whose parts are all names can lose only to one that shares more words.
    is_name = cache(lambda part: bool(query.named(part)))
    fewest = max((split.shared for split in found if all(map(is_name, split.parts))), default=0)
    return [split for split in found if split.shared >= fewest]
