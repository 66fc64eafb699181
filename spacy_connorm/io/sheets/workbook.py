"""Reading xlsx workbooks."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import is_not
from pathlib import Path
from typing import Any

from ...errors import ConnormError
from ..files import open_input
from ..sizes import unpacking_limit
from .cells import Row, TypedCell

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_UNZIPPED_BYTES = 2 * 10**9
MAX_ROWS = 2**20
# What openpyxl raises for the XML of a damaged workbook.
_DAMAGE = (zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError, RuntimeError)


def sheet_names(path: Path, wanted: str | None = None) -> list[str]:
    with _open(path) as workbook:
        sheets = sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    names = [sheet.title for sheet in sheets]
    if not names:
        raise ConnormError(f"{path} has no sheet with cells.")
    if wanted is not None and wanted not in names:
        raise ConnormError(f"{path} has no sheet {wanted!r}. Its sheets: {', '.join(names)}.")
    return names if wanted is None else [wanted]


def workbook_rows(path: Path, name: str, skipped: int) -> Iterator[Row]:
    """The rows below the first `skipped`, each up to its last filled cell."""
    from openpyxl.cell.read_only import EMPTY_CELL

    with _open(path) as workbook:
        sheet = workbook[name]
        # Some writers state a wrong size, which would cut the table short.
        sheet.reset_dimensions()
        for number, cells in enumerate(sheet.iter_rows(min_row=skipped + 1), skipped + 1):
            if number > MAX_ROWS:
                raise ConnormError(f"{path} has over {MAX_ROWS:,} rows. Save it as CSV.")
            # A row is padded up to its last formatted cell, which may be the 16,384th.
            stored = filter(partial(is_not, EMPTY_CELL), cells)
            filled = {
                cell.column: _cell_text(cell) for cell in stored if cell.value not in (None, "")
            }
            width = max(filled, default=0)
            yield number, [filled.get(column, "") for column in range(1, width + 1)]


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    with open_input(path) as file:
        try:
            limit = min(MAX_UNZIPPED_BYTES, unpacking_limit(path.stat().st_size))
            if sum(item.file_size for item in zipfile.ZipFile(file).infolist()) > limit:
                raise ConnormError(f"{path} unpacks to over {limit:,} bytes. Save it as CSV.")
            yield load_workbook(file, read_only=True, data_only=True)
        except ConnormError:
            raise
        except _DAMAGE:
            raise ConnormError(f"{path} is damaged, encrypted or not an xlsx workbook.") from None


def _cell_text(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    is_text = isinstance(cell.value, str)
    return unescape(cell.value) if is_text else TypedCell.of(cell.value, cell.number_format or "")
