"""OHDSI Usagi: its saved mappings, and its exports for review and as SOURCE_TO_CONCEPT_MAP."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import ConnormError
from ..io.sheets import Sheet, check_id, open_sheet
from .records import AnnotatedText, parse_ids

_PHRASES = ("sourcename", "sourcecodedescription")
_IDS = ("conceptid", "targetconceptid")
# The other types give the value or the unit that goes with the concept. EVENT is the older name.
_MAPS_TO = ("", "MAPS_TO", "EVENT")
_NO_MATCHING_CONCEPT = "0"


def is_usagi_header(keys: list[str]) -> bool:
    """An export of approved mappings alone has no mappingStatus."""
    is_export = "targetconceptid" in keys and not set(keys).isdisjoint(_PHRASES)
    return is_export or {"sourcename", "mappingstatus", "conceptid"} <= set(keys)


def read_usagi(
    path: Path,
    tally: Counter[str],
    encoding: str | None = None,
    id_column: str | None = None,
    phrase_column: str | None = None,
) -> Iterator[AnnotatedText]:
    """One phrase for each approved source code, which has a row for each of its concepts."""
    sheet = open_sheet(path, is_usagi_header, encoding=encoding)
    if not sheet.header:
        raise ConnormError(f"{path} lacks the columns sourceName, mappingStatus and conceptId.")
    keys = sheet.keys
    id_at, phrase_at = _column(sheet, id_column, _IDS), _column(sheet, phrase_column, _PHRASES)
    mappings: dict[tuple[str, ...], list[str]] = {}
    for number, cells in sheet.rows():
        row = dict(zip(keys, map(str.strip, cells), strict=False))
        status = row.get("mappingstatus", "APPROVED").upper()
        if status != "APPROVED":
            tally[f"rows whose status is {status[:20] or 'empty'}, not APPROVED (left out)"] += 1
        elif row.get("mappingtype", "").upper() not in _MAPS_TO:
            tally["rows that give a value or a unit (left out)"] += 1
        elif row.get("invalidreason", row.get("targetinvalidreason")) in ("D", "U"):
            tally["rows that are no longer valid (left out)"] += 1
        else:
            with sheet.at_row(number):
                cui = check_id(cells[id_at]).removesuffix(".0")
            code = row.get("sourcevocabularyid", ""), row.get("sourcecode", "")
            ids = mappings.setdefault((" ".join(cells[phrase_at].split()), *code), [])
            ids.append("NIL" if cui == _NO_MATCHING_CONCEPT else cui)
    for (phrase, *_), ids in mappings.items():
        yield AnnotatedText.phrase(phrase, parse_ids("|".join(ids)))


def _column(sheet: Sheet, given: str | None, usual: Sequence[str]) -> int:
    column = given or next(key for key in usual if key in sheet.keys)
    return sheet.named_or_numbered(column, len(sheet.header))
