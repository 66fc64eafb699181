"""Opening a table: finding its header, its separator and its rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import ConnormError, located
from ..files import MAX_LINE_LENGTH, encoding_of, plain_suffix, read_lines
from .cells import Row
from .parquet import parquet_header, parquet_rows
from .workbook import WORKBOOK_SUFFIXES, sheet_names, workbook_rows

_UNREADABLE_SUFFIXES = (".xls", ".ods", ".numbers")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *WORKBOOK_SUFFIXES, *_UNREADABLE_SUFFIXES)
_HEADER_WITHIN = 100
_DELIMITERS = "\t,;|"
QUOTING_ADVICE = (
    "Put a cell that holds the separator or a quotation mark in quotation marks, and double "
    "those inside it."
)

HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Sheet:
    """A table. `header` is empty where none was found, and `delimiter` for a workbook."""

    path: Path
    header: list[str]
    delimiter: str
    unchecked_rows: Callable[[], Iterator[Row]]
    _header_line: int
    rows_above: list[Row] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        return list(map(header_key, self.header))

    def rows(self, keep_all: bool = False) -> Iterator[Row]:
        """The numbered rows below the header, each at least as wide as it.

        keep_all (bool): Keep the empty rows between others, and rows that repeat the header.
        """
        width = len(self.header)
        empty: list[Row] = []
        for number, cells in self.unchecked_rows():
            if width and cells == self.header and not keep_all:
                continue
            if self.delimiter and width and any(cell.strip() for cell in cells[width:]):
                raise self.error(
                    number, f"the row has more cells than the header. {QUOTING_ADVICE}"
                )
            row = number, cells + [""] * (width - len(cells))
            if any(cell.strip() for cell in cells):
                yield from empty
                yield row
                empty.clear()
            elif keep_all:
                empty.append(row)

    def even_rows(self) -> list[Row]:
        """The rows, all as wide as the header, or without one as most rows are."""
        rows = list(self.rows())
        widths = Counter(len(cells) for _, cells in rows)
        width = len(self.header) or max(widths, key=widths.__getitem__, default=0)
        if not self.delimiter:
            width = max([width, *widths])
        for number, cells in rows:
            if any(cell.strip() for cell in cells[width:]):
                raise self.error(
                    number, f"the row has more cells than the others. {QUOTING_ADVICE}"
                )
        return [(number, cells[:width] + [""] * (width - len(cells))) for number, cells in rows]

    def named_or_numbered(self, column: str | int, width: int) -> int:
        """The index of a column that a user gave by its header, or by its number from 1."""
        if not is_column_number(column):
            return self.column(str(column))
        if not 1 <= int(column) <= width:
            raise ConnormError(f"{self.path} has {width} columns, so there is no column {column}.")
        return int(column) - 1

    def column(self, title: str) -> int:
        keys, key = self.keys, header_key(title)
        if keys.count(key) > 1:
            raise self.error(self._header_line, f"several columns are named {title!r}.")
        if key not in keys:
            raise self.error(self._header_line, f"there is no column {title!r}.")
        return keys.index(key)

    def error(self, number: int, cause: object) -> ConnormError:
        return ConnormError(f"{self._place(number)}: {cause}")

    def at_row(self, number: int) -> AbstractContextManager[None]:
        """Put the row before the message of an error raised inside."""
        return located(self._place(number))

    def _place(self, number: int) -> str:
        return f"{self.path}, {'line' if self.delimiter else 'row'} {number}"


def header_key(title: str) -> str:
    """`Concept ID`, `concept_id` and `conceptId` are one header."""
    return re.sub(r"[\W_]", "", str(title)).casefold()


def is_column_number(column: str | int) -> bool:
    """A longer number, such as a year, is a header."""
    return str(column).isdecimal() and len(str(column)) < 4


def open_sheet(
    path: Path,
    is_header: HeaderTest,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    prose: bool = False,
    is_lower_header: HeaderTest | None = None,
) -> Sheet:
    """Find the header, below any title, by testing each row's `header_key`s.

    prose (bool): Cells may be whole notes, with lines that look like rows and spaces that count.
    is_lower_header: A stricter test for the lines of a text file after the first filled one.
    """
    if prose:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    if plain_suffix(path) == ".parquet":
        header = parquet_header(path)
        found = header if is_header(list(map(header_key, header))) else []
        return Sheet(path, found, "", partial(_parquet_rows, path, header), 0)
    if plain_suffix(path) in _UNREADABLE_SUFFIXES:
        raise ConnormError(f"{path} is in a format that cannot be read. Save it as xlsx or CSV.")
    if plain_suffix(path) in WORKBOOK_SUFFIXES:
        names = sheet_names(path, sheet)
        heads = {n: list(islice(workbook_rows(path, n, 0), _HEADER_WITHIN)) for n in names}
        name, (number, header) = next(_headers(heads, is_header, is_lower_header, _HEADER_WITHIN))
        delimiter = ""
        rows: Callable[[], Iterator[Row]] = partial(workbook_rows, path, name, number)
    else:
        encoding = encoding or encoding_of(path)
        lines = list(islice(read_lines(path, encoding), _HEADER_WITHIN))
        top = next((number for number, line in enumerate(lines, 1) if header_key(line)), 0)
        heads = {delimiter: list(_loosely_parsed(lines, delimiter)) for delimiter in _DELIMITERS}
        headers = _headers(heads, is_header, is_lower_header, top)
        name, (number, header) = max(headers, key=lambda found: len(found[1][1]))
        delimiter, rows = name, _text_reader(path, encoding, name, prose, lines[:number])
    above = [row for row in heads[name] if row[0] < number]
    return Sheet(path, header, delimiter, rows, number, above)


def open_sheets(path: Path, is_header: HeaderTest, **options: Any) -> dict[str | None, Sheet]:
    """Each sheet of a workbook under its name, or another table under None."""
    names: list[Any] = sheet_names(path) if plain_suffix(path) in WORKBOOK_SUFFIXES else [None]
    return {name: open_sheet(path, is_header, sheet=name, **options) for name in names}


def _headers(
    heads: dict[str, list[Row]], is_header: HeaderTest, is_lower_header: HeaderTest | None, top: int
) -> Iterator[tuple[str, Row]]:
    """Each sheet's or separator's header, and last the most regular one without a header."""
    for name, head in heads.items():
        upper = _header_rows(head[:top], is_header) if is_lower_header else []
        if rows := upper or _header_rows(head, is_lower_header or is_header):
            yield name, rows[0]
    yield max(heads, key=lambda name: _regularity(heads[name])), (0, [])


def _header_rows(head: list[Row], is_header: HeaderTest) -> list[Row]:
    """Likeliest first: a row with one filled cell may be a title that names the column."""
    rows = [row for row in head if is_header([header_key(cell) for cell in row[1]])]
    return sorted(rows, key=lambda row: sum(map(bool, row[1])) < min(2, len(row[1])))


def _regularity(rows: Iterable[Row]) -> int:
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _loosely_parsed(lines: list[str], delimiter: str) -> Iterator[Row]:
    """Line by line, so that a stray quotation mark in a title hides nothing below it."""
    for number, line in enumerate(lines, 1):
        start = line[: csv.field_size_limit()]
        yield number, next(csv.reader([start], delimiter=delimiter, skipinitialspace=True), [])


def _text_reader(
    path: Path, encoding: str, delimiter: str, prose: bool, above: list[str]
) -> Callable[[], Iterator[Row]]:
    """Reads the rows below the lines `above`, in a dialect that is settled on the first read."""
    header, skipped = "".join(above[-1:]), len(above)
    # Spaces before a note count, unless the header too has one after every separator.
    strip = not prose or header.count(f"{delimiter} ") == header.count(delimiter) > 0
    row_inside_cell = re.compile(rf"[\r\n][\w.:-]+{re.escape(delimiter)}\S").search

    def parse(quote: str | None, wary: bool = not prose) -> Iterator[Row]:
        lines, start = islice(read_lines(path, encoding), skipped, None), skipped + 1
        reader = csv.reader(
            lines, delimiter=delimiter, quotechar=quote, skipinitialspace=strip, strict=True
        )
        try:
            for cells in reader:
                if wary and reader.line_num + skipped > start and any(map(row_inside_cell, cells)):
                    raise csv.Error("a quotation mark opens a cell that swallows the next rows")
                yield start, cells
                start = skipped + reader.line_num + 1
        except csv.Error as error:
            raise _BadQuoting(f"{path}, line {start}: {error}. {QUOTING_ADVICE}") from None

    @cache
    def quote_mark() -> str | None:
        # A spreadsheet quotes the cells of a TSV. A program rarely does, and leaves bare marks.
        with suppress(_BadQuoting):
            if delimiter != "\t" or all(parse('"', wary=True)):
                return '"'
        # Notes may run over several lines, unless every line is a whole row.
        widths = {len(cells) for _, cells in parse(None) if cells} if prose else {0}
        return '"' if len(widths) > 1 or widths == {1} else None

    return lambda: parse(quote_mark())


class _BadQuoting(ConnormError):
    pass


def _parquet_rows(path: Path, header: list[str]) -> Iterator[Row]:
    for number, values in enumerate(parquet_rows(path, header), 1):
        yield number, ["" if value is None else str(value) for value in values]
