"""Records as JSON Lines, or as a table with a row for each mention."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TextIO

from ..io.sheets import write_sheet
from .records import COLUMN_TYPES, Record, attr_cells, context_cells

NOTE_COLUMNS = ["patient", "date", "source", "terminology"]
# The row of a note without mentions. Its flags are false, so that they still select rows.
_NO_MENTION: Record = {"attrs": {}} | {
    name: False for name, kind in COLUMN_TYPES.items() if kind == "bool"
}


def write_jsonl(records: Iterable[Record], file: TextIO) -> None:
    for record in records:
        file.write(json.dumps(record) + "\n")


def write_mentions(
    path: Path | None, records: Iterable[Record], attrs: Sequence[str], added: Sequence[str]
) -> None:
    """`added` are the columns after `error`. One that `attrs` names stays there, as text."""
    added = [title for title in added if title not in attrs]
    own = ["note", "start", "end", "text", "concept_id", "concept_name", "score"]
    types = {title: COLUMN_TYPES[title] for title in own + added if title in COLUMN_TYPES}

    def rows() -> Iterator[list[Any]]:
        yield [*own, *attrs, "error", *added]
        for record in records:
            note = {key: record.get(key) for key in ("error", *NOTE_COLUMNS, "note_text")}
            note["note"] = record["id"]
            note |= {key: str(note[key]) for key in ("note", "patient") if note[key] is not None}
            note["date"] = note["date"] and date.fromisoformat(note["date"])
            for mention in record["mentions"] or [_NO_MENTION]:
                cells = note | mention | context_cells(mention) | _link_cells(mention)
                further = map(attr_cells(mention).get, attrs)
                yield [*map(cells.get, own), *further, *map(cells.get, ["error", *added])]
                note["note_text"] = None

    write_sheet(path, rows(), numbers=types | ({"date": "date32"} if "date" in added else {}))


def _link_cells(mention: Record) -> Record:
    return {"concept_id": "|".join(mention.get("cuis", ())), "concept_name": mention.get("name")}
