"""Records as JSON Lines, or as a table with a row for each mention."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

from ..errors import ConnormError
from ..io.sheets import write_sheet
from .records import COLUMN_TYPES, Record, attr_cells, context_cells

logger = logging.getLogger("spacy_connorm")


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
            note = record | {"note": record["id"]}
            note |= {key: str(note[key]) for key in ("note", "patient") if key in note}
            for mention in [{"attrs": {}}] if record["error"] else record["mentions"]:
                cells = note | mention | context_cells(mention) | _link_cells(mention)
                further = map(attr_cells(mention).get, attrs)
                yield [*map(cells.get, own), *further, *map(cells.get, ["error", *added])]

    write_sheet(path, rows(), numbers=types)


def _link_cells(mention: Record) -> Record:
    return {"concept_id": "|".join(mention.get("cuis", ())), "concept_name": mention.get("name")}


class Tally:
    """Counts the notes that pass, and those that failed."""

    def __init__(self) -> None:
        self.notes = self.mentions = self.failed = 0
        self._first_failure = ""

    def count(self, records: Iterable[Record]) -> Iterator[Record]:
        """A job in which every note fails has no result."""
        for record in records:
            self.notes += 1
            self.mentions += len(record["mentions"])
            if record["error"]:
                self.failed += 1
                self._first_failure = self._first_failure or _failure(record)
            yield record
        if self.notes == self.failed > 0:
            self.check()

    def check(self) -> None:
        if self.failed:
            share = f"{self.failed:,} of {self.notes:,} notes failed. " * (self.notes > 1)
            raise ConnormError(f"{share}{self._first_failure}")


def reported(records: Iterable[Record]) -> Iterator[Record]:
    """Log each failure as it comes."""
    for record in records:
        if record["error"]:
            logger.warning("%s", _failure(record))
        yield record


def _failure(record: Record) -> str:
    return f"Note {json.dumps(record['id'])} failed: {record['error']}"
