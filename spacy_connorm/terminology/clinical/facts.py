"""The shipped table of facts, which scripts/build_clinical.py makes."""

import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FACTS = Path(__file__).with_name("facts.tsv.xz")


class Facts(NamedTuple):
    """What is known of one concept.

    loose: Names that only come close to it.
    filed_under: The ICD-10-CM code that it is coded to. Unlike an xref, that may be broader.
    without: The parents and the code sets of HPO's own that do not hold for it.
    """

    id: str
    type: str
    names: list[str]
    loose: list[str]
    alt_ids: list[str]
    xrefs: list[str]
    parents: list[str]
    ingredients: list[str]
    marks: list[str]
    filed_under: list[str]
    without: list[str]


COLUMNS = Facts._fields


def read_facts() -> tuple[dict[str, str], Iterator[Facts]]:
    """Each source's version, and the rows."""
    rows = [line.split("\t") for line in lzma.decompress(FACTS.read_bytes()).decode().split("\n")]
    versions = {row[0][1:]: row[1] for row in rows if row[0].startswith("#")}
    return versions, (
        Facts(cui, kind, *(cell.split("|") if cell else [] for cell in cells))
        for cui, kind, *cells in rows[len(versions) + 1 : -1]
    )
