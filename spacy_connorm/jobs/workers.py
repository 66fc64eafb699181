"""Linking batches of notes in several processes, in order and in flat memory."""

import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import parent_process
from typing import Any

from spacy.language import Language
from spacy.tokens.underscore import Underscore

from ..errors import ConnormError
from ..models.transformer import use_one_thread
from .linking import Describe, batches, link_batch
from .note import Note
from .records import Record

_BATCHES_PER_PROCESS = 3
_job: dict[str, Any] = {}


def link_notes(
    nlp: Language, notes: Iterable[Note], describe: Describe, processes: int = 1
) -> Iterator[Record]:
    """One record for each note."""
    if processes == 1:
        for batch in batches(notes):
            yield from link_batch(nlp, batch, describe)
        return
    arguments = nlp, describe, Underscore.get_state()
    pool = ProcessPoolExecutor(processes, initializer=_start, initargs=arguments)
    waiting: deque[Future] = deque()
    try:
        for batch in batches(notes):
            waiting.append(pool.submit(_link, batch))
            if len(waiting) >= _BATCHES_PER_PROCESS * processes:
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BrokenProcessPool:
        raise ConnormError(
            "A worker process died, perhaps for lack of memory. Try fewer --processes."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(nlp: Language, describe: Describe, extensions: Any) -> None:
    _job.update(nlp=nlp, describe=describe)
    Underscore.load_state(extensions)
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever after their parent is killed."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _link(batch: list[Note]) -> list[Record]:
    return link_batch(_job["nlp"], batch, _job["describe"])
