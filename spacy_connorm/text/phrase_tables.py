"""Tables of phrases, such as cues and headings, which users extend or replace."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import TypeVar

from ..errors import ConnormError
from ..io.sheets import header_key, open_sheet

DEFAULT_TABLE = "default"
TableSource = str | Sequence[str] | None
Row = list[str]
T = TypeVar("T")
ReadRows = Callable[[Path], list[Row]]

_CHOICE = re.compile(r"\{([^{}]*)\}|(<[a-z_]+>)")
_MAX_PHRASES = 50_000


class PhraseTables:
    """The tables that a setting names. They are read at first use, and saved with the pipeline."""

    def __init__(self, source: TableSource, shipped: Path | None, read: ReadRows) -> None:
        self.paths = [source] if isinstance(source, str) else list(source or ())
        self._shipped = shipped
        self._read = read
        self._own: dict[str, list[Row]] = {}

    @property
    def tables(self) -> list[list[Row]]:
        shipped = self._read(self._shipped) if self._shipped and DEFAULT_TABLE in self.paths else []
        own = self.state()
        return [own.get(path, shipped) for path in self.paths]

    def state(self) -> dict[str, list[Row]]:
        """The user's own tables. The shipped one is not saved, so that its fixes reach everyone."""
        for path in set(self.paths) - {DEFAULT_TABLE, *self._own}:
            self._own[path] = self._read(Path(path).expanduser())
        return {path: self._own[path] for path in self.paths if path != DEFAULT_TABLE}

    def restore(self, state: Mapping[str, list[Row]]) -> None:
        self._own = dict(state)


def read_rows(path: Path, titles: Sequence[Sequence[str]], check: Callable[[Row], T]) -> list[T]:
    """Each row's cells in the order of `titles`, of which the first two are required.

    titles: For each column, its title and then the others that it is recognised by.
    check: Returns the row in its standard form, or raises a `ConnormError`.
    """
    if not path.is_file():
        raise ConnormError(f"The table {path} does not exist. Check the path.")
    sheet = open_sheet(path, lambda keys: all(set(keys) & set(names) for names in titles[:2]))
    keys = [header_key(title) for title in sheet.header]
    columns = [next((keys.index(n) for n in names if n in keys), None) for names in titles]
    if None in columns[:2]:
        raise ConnormError(
            f"{path} needs a header with the columns {titles[0][0]} and {titles[1][0]}."
        )
    rows = []
    for number, cells in sheet.rows():
        try:
            rows.append(check(["" if at is None else cells[at].strip() for at in columns]))
        except ConnormError as error:
            raise sheet.error(number, error) from None
    return rows


def expand(pattern: str, lists: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The phrases of a pattern, in which `{a|b|}` is a choice and `<name>` any of a list."""
    pieces: list[Sequence[str]] = []
    position = 0
    for match in _CHOICE.finditer(pattern):
        if match[2] and match[2] not in lists:
            raise ConnormError(
                f"{pattern!r} uses the list {match[2]}, which no row above it fills."
            )
        if match[2]:
            choices = lists[match[2]]
        else:
            choices = [text for part in match[1].split("|") for text in expand(part, lists)]
        pieces += [[pattern[position : match.start()]], choices]
        position = match.end()
    pieces.append([pattern[position:]])
    if prod(map(len, pieces)) > _MAX_PHRASES:
        raise ConnormError(f"{pattern!r} stands for over {_MAX_PHRASES:,} phrases. Split it.")
    return map("".join, product(*pieces))


def check_braces(pattern: str) -> None:
    if {"{", "}"} & set(_CHOICE.sub("", pattern)):
        raise ConnormError("its braces must come in pairs, and one pair cannot hold another.")
