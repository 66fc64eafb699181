"""Counting and reporting the notes that failed."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..errors import ConnormError
from .records import Record

logger = logging.getLogger("spacy_connorm")

_KINDS_SHOWN = 5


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
