"""Tables as people save them: CSV, TSV and Excel."""

from .cells import check_id
from .reading import Sheet, header_key, is_column_number, open_sheet, open_sheets
from .writing import SHEET_SUFFIXES, write_sheet

__all__ = [
    "SHEET_SUFFIXES",
    "Sheet",
    "check_id",
    "header_key",
    "is_column_number",
    "open_sheet",
    "open_sheets",
    "write_sheet",
]
