"""Coded records: a table or JSON with a text, and the concept IDs of that whole text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import ConnormError, located
from ..io.json_fields import text
from ..io.json_records import is_json, read_records
from ..io.sheets import check_id, header_key, open_sheet
from ..terminology.readers.table import ID_HEADERS
from .records import AnnotatedText, parse_ids

_TEXT_HEADERS = ["text", "note", "notetext", "report", "reporttext", "document", "summary"]
_LIST_HEADERS = [f"{title}s" for title in ID_HEADERS]
_LIST_HEADERS += ["concepts", "findings", "diagnoses", "labels", "hpoterms"]
# A bare `id` names the record.
_ONE_ID_HEADERS = [title for title in ID_HEADERS if title not in ("id", "identifier")]
# Python, pandas and PostgreSQL write a list in a cell with these.
_LIST_MARKS = re.compile(r"[\[\]{}'\"]")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")
_SAMPLE_ROWS = 20
_MAX_DEPTH = 5
# A phrase has at most this many words, or fewer where the header speaks of several IDs.
_PHRASE_WORDS, _PHRASE_WORDS_BESIDE_A_LIST = 30, 7

# A record's text, and its IDs, or None where nobody has coded it.
_Entry = tuple[str, tuple[str, ...] | None]


def has_coded_keys(keys: Sequence[str]) -> bool:
    return bool(_fitting(keys, _TEXT_HEADERS) and _fitting(keys, _LIST_HEADERS, _ONE_ID_HEADERS))


def is_coded_table(path: Path) -> bool:
    """A list of phrases may have the same header, so most texts must read as notes."""
    sheet = open_sheet(path, has_coded_keys, prose=True)
    if not sheet.header:
        return False
    at = _fitting(sheet.keys, _TEXT_HEADERS)[0]
    has_lists = bool(_fitting(sheet.keys, _LIST_HEADERS))
    rows = (cells for _, cells in sheet.unchecked_rows() if "".join(cells[at : at + 1]).strip())
    notes = [cells[at].strip() for cells in islice(rows, _SAMPLE_ROWS)]
    most = _PHRASE_WORDS_BESIDE_A_LIST if has_lists else _PHRASE_WORDS
    are_notes = [len(note.split()) > most or (has_lists and note[-1] == ".") for note in notes]
    return 2 * sum(are_notes) > len(notes)


def read_coded(
    path: Path,
    tally: Counter[str],
    encoding: str | None = None,
    id_column: str | None = None,
    phrase_column: str | None = None,
) -> Iterator[AnnotatedText]:
    """Records with one text are one document, since exports often have a row for each code."""
    columns = _Columns(phrase_column, id_column)
    entries = _json_entries(path, columns) if is_json(path) else _rows(path, columns, encoding)
    by_text: dict[str, list[str]] = {}
    for note, ids in entries:
        if ids is None:
            tally["records that are not coded (left out)"] += 1
        else:
            tally["records joined to an earlier one with the same text"] += note in by_text
            by_text.setdefault(note, []).extend(ids)
    for number, (note, listed) in enumerate(by_text.items(), 1):
        tally["records with no concept"] += not listed
        yield AnnotatedText(str(number), note, [], tuple(dict.fromkeys(listed)))


class _Columns:
    """Finds the text and the IDs among a header's titles or a record's keys."""

    def __init__(self, text_title: str | None, ids_title: str | None) -> None:
        self._texts = [[header_key(text_title)]] if text_title else [["text"], _TEXT_HEADERS]
        self._ids = [[header_key(ids_title)]] if ids_title else [_LIST_HEADERS, _ONE_ID_HEADERS]

    def fit(self, keys: Sequence[str]) -> bool:
        return bool(_fitting(keys, *self._texts) and _fitting(keys, *self._ids))

    def places(self, titles: Sequence[str]) -> tuple[int, int]:
        keys = [header_key(title) for title in titles]
        texts, ids = _fitting(keys, *self._texts), _fitting(keys, *self._ids)
        if len(texts) != 1:
            raise ConnormError("expected one column or field with the text. Use --text-column.")
        if len(ids) != 1:
            raise ConnormError("expected one column or field with the IDs. Use --id-column.")
        return texts[0], ids[0]


def _fitting(keys: Sequence[str], *choices: Sequence[str]) -> list[int]:
    """The places of the keys that are in the first of `choices` to have any."""
    found = ([at for at, key in enumerate(keys) if key in titles] for titles in choices)
    return next(filter(None, found), [])


def _rows(path: Path, columns: _Columns, encoding: str | None) -> Iterator[_Entry]:
    sheet = open_sheet(path, columns.fit, encoding=encoding, prose=True)
    if not sheet.header:
        raise ConnormError(
            f"{path} has no header with a column of text and one of concept IDs. Name them with "
            "--text-column and --id-column."
        )
    with located(str(path)):
        text_at, ids_at = columns.places(sheet.header)
    for number, cells in sheet.rows():
        with sheet.at_row(number):
            yield _filled(cells[text_at]), _ids_in(check_id(cells[ids_at]))


def _json_entries(path: Path, columns: _Columns) -> Iterator[_Entry]:
    for place, record in read_records(path):
        with located(place):
            keys = list(record)
            text_at, ids_at = columns.places(keys)
            yield _filled(text(record, keys[text_at])), _ids_under(record[keys[ids_at]])


def _filled(note: str) -> str:
    if not note.strip():
        raise ConnormError("the record has no text. Give it its note, or delete it.")
    return note


def _ids_under(value: Any, depth: int = 0) -> tuple[str, ...] | None:
    """The IDs in a string, in a list, or in the ID field of each of a list's objects."""
    if depth > _MAX_DEPTH or isinstance(value, bool):
        raise ConnormError("expected a list of concept IDs.")
    if isinstance(value, list):
        return tuple(cui for item in value for cui in _ids_under(item, depth + 1) or ())
    if isinstance(value, dict):
        keys = [header_key(key) for key in value]
        places = _fitting(keys, _LIST_HEADERS + _ONE_ID_HEADERS, ID_HEADERS)
        if len(places) != 1:
            raise ConnormError("each listed object needs one field with IDs, such as id or ids.")
        return _ids_under(list(value.values())[places[0]], depth + 1)
    return None if value is None else _ids_in(text({"ID": value}, "ID"))


def _ids_in(cell: str) -> tuple[str, ...] | None:
    if _DECIMAL_COMMA.fullmatch(cell.strip()):
        raise ConnormError("a comma may be a decimal mark here. Write a point, or part IDs with |.")
    parts = [part.split() for part in re.split(r"[|;,\r\n]", _LIST_MARKS.sub(" ", cell))]
    # Spaces part IDs too, but a name would fall into words that are then taken for IDs.
    if any(len(words) > 1 and not all(re.search(r"\d", w) for w in words) for words in parts):
        raise ConnormError("there are words among the IDs. List the IDs alone, without names.")
    return parse_ids("|".join(word for words in parts for word in words)) if any(parts) else ()
