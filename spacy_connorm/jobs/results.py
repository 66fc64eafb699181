"""Records as JSON Lines, or as a table with a row for each mention."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any, TextIO

from ..errors import ConnormError
from ..io.sheets import write_sheet
from .records import COLUMN_TYPES, Record, attr_cells, context_cells

logger = logging.getLogger("spacy_connorm")

NOTE_COLUMNS = ["patient", "date", "source", "terminology"]
# The row of a note without mentions. Its flags are false, so that they still select rows.
_NO_MENTION: Record = {"attrs": {}} | {
    name: False for name, kind in COLUMN_TYPES.items() if kind == "bool"
}
_KINDS_SHOWN = 5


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


class Tally:
    """Counts the notes that pass, and those that failed."""

    def __init__(self) -> None:
        self.notes = self.mentions = 0
        self._failures: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def count(self, records: Iterable[Record]) -> Iterator[Record]:
        """A job in which every note fails has no result."""
        failed = 0
        for record in records:
            self.notes += 1
            self.mentions += len(record["mentions"])
            if record["error"]:
                failed += 1
                self._failures[_kind(record)] += 1
                self._firsts.setdefault(_kind(record), _failure(record))
            yield record
        if self.notes == failed > 0:
            self.check()

    def check(self) -> None:
        if not self._failures:
            return
        share = f"{self._failures.total():,} of {self.notes:,} notes failed. " * (self.notes > 1)
        kinds = (
            self._firsts[kind] + f" So did {count - 1:,} more." * (count > 1)
            for kind, count in self._failures.most_common(_KINDS_SHOWN)
        )
        raise ConnormError(share + "\n".join(kinds))


def reported(records: Iterable[Record]) -> Iterator[Record]:
    """Log the first failure of each kind as it comes."""
    kinds = set()
    for record in records:
        if record["error"] and _kind(record) not in kinds:
            kinds.add(_kind(record))
            logger.warning("%s", _failure(record))
        yield record


def _kind(record: Record) -> str:
    """A failure's cause without its file and its numbers."""
    return re.sub(r"\d+", "", record["error"].replace(record.get("source") or "\0", ""))


def _failure(record: Record) -> str:
    return f"Note {json.dumps(record['id'])} failed: {record['error']}"
