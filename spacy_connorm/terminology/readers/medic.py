"""MEDIC as the NCBI Disease benchmark uses it: `ID|altID||name|synonym|...`."""

import re
from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING, read_lines
from ..builder import TerminologyBuilder

_LINE = re.compile(r"([\w:.-]+(?:\|[\w:.-]+)*)\|\|(.+)")


def is_medic_line(line: str) -> bool:
    """Other layouts with bars have empty fields too, but more of them, or a bar at the end."""
    match = _LINE.match(line.strip())
    return match is not None and all(match[2].split("|"))


def read_medic(path: Path, builder: TerminologyBuilder, encoding: str = DEFAULT_ENCODING) -> None:
    """Add each line's disease, under all the spellings of its IDs."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        match = _LINE.match(line.strip())
        if not match:
            raise ConnormError(f"{path}, line {number}: expected ID|altID||name|synonym|...")
        ids = match[1].split("|")
        with located(f"{path}, line {number}"):
            builder.add(ids[0], match[2].split("|"), alt_ids=spellings(ids))


def spellings(ids: list[str]) -> list[str]:
    """Corpora write MeSH and OMIM IDs both with and without their prefix."""
    both = list(ids)
    for cui in ids:
        bare = cui.removeprefix("MESH:").removeprefix("OMIM:")
        if ":" not in bare:
            both += [bare, f"OMIM:{bare}" if bare.isdigit() else f"MESH:{bare}"]
    return both
