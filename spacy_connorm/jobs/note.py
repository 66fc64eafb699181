import re
from typing import Any, NamedTuple

_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")


class Note(NamedTuple):
    """`error` says why the text could not be read."""

    id: Any
    text: str
    error: str | None = None

    @staticmethod
    def of(place: str, text: Any, given_id: Any = None) -> "Note":
        """From a row's or an object's values. Without an ID, its place names it."""
        if isinstance(given_id, float) and given_id.is_integer():
            given_id = int(given_id)
        note_id = given_id if type(given_id) is int else str(given_id)
        if given_id in (None, "") or given_id != given_id:
            note_id = place
        elif isinstance(note_id, str):
            if _ROUNDED.fullmatch(note_id):
                return Note(place, "", "A spreadsheet has rounded its ID. Export that as text.")
            note_id = note_id.encode("utf-8", "replace").decode()
        if not isinstance(text, str | None):
            return Note(note_id, "", f"Its text is of type {type(text).__name__}, not a string.")
        return Note(note_id, str(text or ""))
