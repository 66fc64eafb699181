"""The shipped table of facts, which scripts/build_clinical.py makes, and the everyday wordings."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...io.files import read_lines

FACTS = Path(__file__).with_name("facts.tsv.xz")
EVERYDAY = Path(__file__).parents[2] / "lang/en/everyday_terms.tsv"


class Facts(NamedTuple):
    """What is known of one concept. `loose` names only come close to it."""

    id: str
    type: str
    names: list[str]
    loose: list[str]
    alt_ids: list[str]
    xrefs: list[str]
    parents: list[str]
    ingredients: list[str]
    marks: list[str]


COLUMNS = Facts._fields


def read_facts() -> tuple[dict[str, str], Iterator[Facts]]:
    """Each source's version, and the rows."""
    rows = [line.split("\t") for line in lzma.decompress(FACTS.read_bytes()).decode().split("\n")]
    versions = {row[0][1:]: row[1] for row in rows if row[0].startswith("#")}
    return versions, (
        Facts(cui, kind, *(cell.split("|") if cell else [] for cell in cells))
        for cui, kind, *cells in rows[len(versions) + 1 : -1]
    )


def read_everyday_terms() -> Iterator[Facts]:
    lines = (line for line in read_lines(EVERYDAY) if not line.startswith("#"))
    for row in csv.DictReader(lines, delimiter="\t", restval=""):
        keys = "names", "alt_ids", "parents", "xrefs"
        names, alt_ids, parents, xrefs = (_split(row[key]) for key in keys)
        xrefs += [row["id"]] if row["id"].startswith("MESH:") else []
        yield Facts(row["id"], row["type"], names, [], alt_ids, xrefs, parents, [], [])


def _split(cell: str) -> list[str]:
    return cell.split("|") if cell else []
