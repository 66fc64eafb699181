"""A note, and how one is made from a table's row or a JSON object."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import ConnormError
from ..io.files import encodable
from ..io.sheets import check_id, header_key
from ..io.sheets.cells import FAILED_FORMULA
from .dates import read_date

# spaCy's own limit.
MAX_NOTE_LENGTH = 1_000_000
TOO_LONG = "It is over {:,} characters. Split it."
# A note that belongs to nobody fails, since it would pass for a patient of its own.
NO_PATIENT = "Its patient's ID is missing."
UNDECODED = re.compile("[\udc80-\udcff]")
# What databases, spreadsheets and data frames write for a gap.
_GAPS = frozenset(
    ["", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-", "?", "unknown"]
)
# As pandas writes a column of whole numbers that has a gap.
_AS_A_FLOAT = re.compile(r"([1-9]\d{0,14})\.0")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")

# The title that a user gave for each of "text", "id", "patient" and "date", or None.
Titles = Mapping[str, str | None]


class Note(NamedTuple):
    """`error` says why the text could not be read. `source` is its file, and `date` ISO 8601's."""

    id: Any
    text: str
    error: str | None = None
    patient: Any = None
    date: str | None = None
    source: str | None = None

    def failed(self, cause: str) -> "Note":
        return self._replace(text="", error=self.error or cause)


def find_columns(header: Sequence[str], titles: Titles) -> dict[str, int]:
    """Where each column stands. The text's is needed, and so is any that the user has named."""
    keys, found = list(map(header_key, header)), {}
    for role, given in titles.items():
        if not given and role not in ("text", "id"):
            continue
        title = given or role
        key = header_key(title)
        fitting = [at for at, own in enumerate(keys) if own == key]
        fitting = [at for at in fitting if header[at] == title] or fitting
        if len(fitting) > 1:
            raise ConnormError(f"there are several columns named {title!r}. Rename one.")
        if fitting:
            found[role] = fitting[0]
        elif role == "text":
            raise ConnormError(
                f"there is no column {title!r}. Name a column or key of notes with --text-column, "
                "or a column of terms with --column, and delete any title above the header."
            )
        elif given:
            raise ConnormError(f"there is no column {title!r}. Check --{role}-column.")
    return found


def note_of(
    place: str, cells: Sequence[Any], columns: Mapping[str, int], date_format: str | None
) -> Note:
    """The note in a row. Without an ID, its place names it."""
    values = {role: cells[at] for role, at in columns.items()}
    try:
        note_id, patient = _read_id(values.get("id")), _read_id(values.get("patient"))
    except ConnormError as error:
        return Note(place, "", str(error))
    text = values["text"]
    note = Note(place if note_id is None else note_id, str(text or ""), patient=patient)
    if not isinstance(text, str | None):
        return note.failed(f"Its text is of type {type(text).__name__}, not a string.")
    if "patient" in columns and patient is None:
        return note.failed(NO_PATIENT)
    if FAILED_FORMULA.fullmatch(note.text):
        return note.failed(
            "A spreadsheet took its text for a formula. Import that column again as text."
        )
    if _is_gap(values.get("date")):
        return note
    try:
        return note._replace(date=read_date(values["date"], date_format))
    except ConnormError as error:
        return note.failed(str(error))


def _is_gap(value: Any) -> bool:
    return str(value).strip().lower() in _GAPS


def _read_id(given: Any) -> int | str | None:
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if type(given) is int:
        return given
    if _is_gap(given):
        return None
    text = str(given).strip()
    if whole := _AS_A_FLOAT.fullmatch(text):
        return whole[1]
    try:
        text = check_id(given if isinstance(given, str) else text)
    except ConnormError:
        # Only a number is lost. A date may well name a note.
        if isinstance(getattr(given, "value", None), int | float) or _ROUNDED.fullmatch(text):
            raise ConnormError("A spreadsheet has rounded its ID. Export that as text.") from None
    return encodable(text) or None
