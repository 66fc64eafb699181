"""A job's finished notes on disk, so that a killed job goes on where it stopped."""

import hashlib
import json
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import ConnormError
from ..util.locking import locked
from ..util.permissions import private
from .note import Note
from .records import Record

logger = logging.getLogger("spacy_connorm")

LinkNotes = Callable[[Iterable[Note]], Iterable[Record]]


@contextmanager
def journaled(
    output: Path, identity: dict[str, Any], notes: Iterable[Note], link: LinkNotes
) -> Iterator[Iterator[Record]]:
    """Link what an earlier run has not, and give all the records. They go once they are used.

    The journal has the identity's digests, and then a line for each note: its digest and record.
    """
    path = output.with_name(f"{output.name}.partial")
    digests = {part: _digest(value).decode() for part, value in identity.items()}
    title = json.dumps(digests).encode() + b"\n"
    with locked(path, wait=False), open(path, "a+b", opener=private) as file:
        file.seek(0)
        if not title.startswith(found := file.readline()):
            raise _another_job(path, _differences(found, digests))
        if found != title:
            file.truncate(0)
            file.write(title)
            file.flush()
        try:
            _append(file, _skip_done(file, iter(notes), path), link)
            yield _records(file)
        except BaseException:
            if not _finished_from(file, len(title)):
                file.close()
                path.unlink()
            raise
        file.close()
        path.unlink()


def _differences(title: bytes, digests: dict[str, str]) -> list[str]:
    with suppress(ValueError, AttributeError):
        earlier = json.loads(title)
        return [part for part, digest in digests.items() if earlier.get(part) != digest]
    return []


def _another_job(path: Path, differences: list[str]) -> ConnormError:
    what = f" What differs: {', '.join(differences)}." if differences else ""
    return ConnormError(
        f"{path} is from a job with other inputs, options or another pipeline.{what} Finish that "
        "job, or delete the file to start anew."
    )


def _finished_from(file: BinaryIO, position: int) -> int:
    """How many notes were linked without an error."""
    file.seek(position)
    return sum(b'"error": null' in line and line.endswith(b"\n") for line in file)


def _skip_done(file: BinaryIO, notes: Iterator[Note], path: Path) -> Iterator[Note]:
    """The journal is cut at the first line that is torn, or that is for another note."""
    done, rest = 0, []
    for note in notes:
        end, line = file.tell(), file.readline()
        if not (line.startswith(_note_digest(note)) and line.endswith(b"\n")) or b"\0" in line:
            file.seek(end)
            rest.append(note)
            break
        done += 1
    end = file.tell()
    if outdated := _finished_from(file, end):
        if not done:
            raise _another_job(path, ["the notes"])
        logger.warning("The notes have changed, so %s are linked again.", f"{outdated:,}")
    file.truncate(end)
    if done:
        logger.info("Resuming after %s notes.", f"{done:,}")
    return chain(rest, notes)


def _append(file: BinaryIO, notes: Iterable[Note], link: LinkNotes) -> None:
    digests: deque[bytes] = deque()

    def noted() -> Iterator[Note]:
        for note in notes:
            digests.append(_note_digest(note))
            yield note

    for record in link(noted()):
        file.write(b"%s %s\n" % (digests.popleft(), json.dumps(record).encode()))
        file.flush()


def _records(file: BinaryIO) -> Iterator[Record]:
    file.seek(0)
    file.readline()
    for line in file:
        yield json.loads(line.partition(b" ")[2])


def _note_digest(note: Note) -> bytes:
    """The file's name is left out, since it changes with the working folder."""
    return _digest(note._replace(source=None))


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).hexdigest().encode()
