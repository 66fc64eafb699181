"""The plain table: CSV or TSV with a header that names `id` and `name`."""

import csv
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ...errors import ConnormError
from ...files import DEFAULT_ENCODING, read_lines
from ...progress import progress
from ..builder import TerminologyBuilder

_LISTS = ("synonyms", "types", "alt_ids", "xrefs", "parents")


def read_table(path: Path, builder: TerminologyBuilder, encoding: str = DEFAULT_ENCODING) -> None:
    for number, row in progress(_rows(path, encoding), "Reading", "rows"):
        lists = {column: row.get(column, "").split("|") for column in _LISTS}
        names = [row.get("name", ""), *lists.pop("synonyms")]
        try:
            builder.add(
                row.get("id", ""),
                names,
                types=lists["types"],
                alt_ids=lists["alt_ids"],
                xrefs=lists["xrefs"],
                parents=lists["parents"],
            )
        except ConnormError as error:
            raise ConnormError(f"{path}, line {number}: {error}") from None


def _rows(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = enumerate(read_lines(path, encoding))
    skipped, header = next(((i, line) for i, line in lines if line.strip(" ,;\t\r\n")), (0, ""))
    if not header:
        return
    delimiter = max(",\t;", key=header.count)
    reader = csv.reader(
        chain([header], (line for _, line in lines)),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        columns = [cell.strip().lower() for cell in next(reader)]
        if not {"id", "name"} <= set(columns):
            raise ConnormError(
                f"{path}, line {skipped + 1}: a table's header needs the columns id and name. "
                "For a file that is no table, set the format option."
            )
        for cells in reader:
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise csv.Error("the row has more cells than the header")
            if any(cell.strip() for cell in cells):
                yield skipped + reader.line_num, dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise ConnormError(
            f"{path}, line {skipped + reader.line_num}: {error}. Put a cell that holds the "
            "separator or a quotation mark in quotation marks, and double those inside it."
        ) from None
