"""Telling a corpus file's format by what only that format has."""

import re
from contextlib import suppress
from pathlib import Path

from ..errors import ConnormError
from ..io.files import first_lines, plain_suffix
from ..io.json_records import Record, is_json, read_records
from ..io.sheets import header_key, open_sheet
from ..io.sheets.workbook import WORKBOOK_SUFFIXES
from .bc8 import is_bc8_header
from .clinical import is_share_file
from .coded import has_coded_keys, is_coded_table
from .usagi import is_usagi_header

_BY_SUFFIX = {".ann": "brat", ".norm": "mcn", ".xml": "bioc"}
_BY_START = {
    "pubtator": re.compile(r"[^|\t\n]+\|t\|"),
    "gsc": re.compile(r"\S+\n[^\t\n]+\n\d+\t\d+\t"),
}
_BY_HEADER = {"bc8": is_bc8_header, "usagi": is_usagi_header}


def detect_format(file: Path) -> str | None:
    suffix = plain_suffix(file)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if is_json(file):
        with suppress(ConnormError):
            return _json_format(next(read_records(file), ("", {}))[1])
        # BioC's reader says what is wrong with it.
        return "bioc"
    if suffix not in (".parquet", *WORKBOOK_SUFFIXES):
        if is_share_file(file):
            return "share"
        head = "\n".join(first_lines(file)).lstrip()
        for name, start in _BY_START.items():
            if start.match(head):
                return name
    with suppress(ConnormError):
        sheet = open_sheet(file, lambda keys: _table_format(keys) is not None)
        return _table_format(sheet.keys) or ("coded" if is_coded_table(file) else None)
    return None


def _table_format(keys: list[str]) -> str | None:
    return next((name for name, is_header in _BY_HEADER.items() if is_header(keys)), None)


def _json_format(record: Record) -> str:
    keys = set(record)
    if "projects" in keys:
        return "medcat-trainer"
    if keys & {"annotation_id", "completions"} or {"data", "annotations"} <= keys:
        return "label-studio"
    if "text" in keys and keys & {"_input_hash", "answer", "spans"}:
        return "prodigy"
    return "coded" if has_coded_keys([header_key(key) for key in keys]) else "bioc"
