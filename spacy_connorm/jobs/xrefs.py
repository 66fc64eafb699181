"""Other terminologies' codes for the linked concepts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..errors import ConnormError
from ..terminology import Terminology
from .records import Record


def codes_in(source: str, cuis: Iterable[str], terminology: Terminology) -> list[str]:
    """A concept's own ID counts too, if it has that source's prefix."""
    listed = chain(*([cui, *terminology.xrefs_of(terminology.require(cui))] for cui in cuis))
    parts = (xref.partition(":") for xref in listed)
    return list(dict.fromkeys(c for s, _, c in parts if c and s.lower() == source.lower()))


def with_xrefs(
    records: Iterable[Record], terminology: Terminology, sources: Sequence[str]
) -> Iterator[Record]:
    """Each mention gets an attribute for each source."""
    for record in records:
        for mention in record["mentions"]:
            codes = (codes_in(source, mention["cuis"], terminology) for source in sources)
            mention["attrs"] |= dict(zip(sources, map("|".join, codes), strict=True))
        yield record


def check_sources(terminology: Terminology, sources: Sequence[str]) -> None:
    """A misspelt source would give an empty column that looks like a result."""
    wanted, present = {source.lower() for source in sources}, set()
    prefixed = (cui for cui in terminology.ids if ":" in cui)
    for xref in chain(terminology.xrefs, prefixed) if wanted else ():
        present.add(source := xref.partition(":")[0])
        wanted.discard(source.lower())
        if not wanted:
            return
    if wanted:
        raise ConnormError(
            f"{terminology.name} has no xrefs to {min(wanted).upper()}. It has: "
            f"{', '.join(sorted(present)[:40]) or 'none'}."
        )
