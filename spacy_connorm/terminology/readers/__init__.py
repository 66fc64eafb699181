"""One reader a format: `reader(path, builder, **options)` adds what the file holds."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ...files import DEFAULT_ENCODING, plain_suffix, read_lines
from .ctd import is_ctd_header, read_ctd
from .medic import is_medic_line, read_medic
from .obo import read_obo
from .table import read_table

READERS: dict[str, Callable[..., None]] = {
    "table": read_table,
    "obo": read_obo,
    "medic": read_medic,
    "ctd": read_ctd,
}


def detect_format(path: Path, encoding: str | None = None) -> str:
    if plain_suffix(path) == ".obo":
        return "obo"
    head = list(islice(read_lines(path, encoding or DEFAULT_ENCODING), 60))
    first = next((line for line in head if line.strip()), "")
    if first.startswith(("format-version:", "[Term]")):
        return "obo"
    if any(map(is_ctd_header, head)):
        return "ctd"
    return "medic" if is_medic_line(first) else "table"
