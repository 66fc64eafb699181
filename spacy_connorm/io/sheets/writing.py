import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import ConnormError
from ...util.replacing import replacing
from ..files import DEFAULT_ENCODING, encodable, plain_suffix
from ..outputs import writing_text
from .parquet import write_parquet

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*(?:[eE][+-]?\d+)?\s*%?")

Rows = Iterable[Sequence[Any]]


def write_sheet(
    path: Path | None,
    rows: Rows,
    delimiter: str = ",",
    numbers: Mapping[str, str] | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Write CSV, TSV, xlsx or Parquet, by the extension. No text in it runs as a formula.

    numbers: For Parquet, the Arrow type of each column that is no text.
    encoding: The default writes a byte order mark, without which Excel misreads every accent.
    """
    suffix = plain_suffix(path) if path else ""
    if path and suffix == ".xlsx":
        with replacing(path) as draft:
            _write_workbook(draft, rows)
    elif path and suffix == ".parquet":
        with replacing(path) as draft:
            write_parquet(draft, rows, numbers or {})
    else:
        delimiter = {".tsv": "\t", ".csv": delimiter.replace("\t", ",")}.get(suffix, delimiter)
        with writing_text(path, encoding) as file:
            csv.writer(file, delimiter=delimiter).writerows(map(_defused, row) for row in rows)


def _defused(cell: Any) -> Any:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def _write_workbook(path: Path, rows: Rows) -> None:
    from xlsxwriter import Workbook

    # A kill leaves the temporary file, with its note text, in the draft's private folder.
    options = {"constant_memory": True, "tmpdir": path.parent, "default_date_format": "yyyy-mm-dd"}
    with Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet("Links")
        timed = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for number, row in enumerate(rows):
            for column, content in enumerate(row):
                value = getattr(content, "value", content)
                if value in ("", None):
                    continue
                # A number shown with leading zeros is an ID, and stays as it was shown.
                if isinstance(value, str) or re.match(r"0\d", str(content)):
                    is_refused = sheet.write_string(number, column, encodable(str(content)))
                else:
                    is_refused = sheet.write(
                        number, column, value, timed if ":" in str(content) else None
                    )
                if is_refused:
                    raise ConnormError(
                        "A workbook takes 1,048,576 rows, and 32,767 characters in a cell. Write "
                        "CSV or Parquet."
                    )
