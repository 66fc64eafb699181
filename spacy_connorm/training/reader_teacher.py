"""From annotated Docs to the reader's training, and from that to a pipeline's reader."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from spacy.tokens import Doc, Span
from thinc.api import Optimizer

from ..context.reader import network_sizes
from ..context.tables import ContextTables
from ..mentions.gold_facts import gold_facts, has_gold_facts
from ..models.reader import ReaderNetwork
from ..text import Text
from ..text.shorthand import Shorthand
from ..util.arrays import hash_string
from .documents import is_held_out
from .reader_lessons import AnnotatedMention, ReaderLesson, lesson_of
from .reader_training import ReaderTraining

GetSpans = Callable[[Doc], list[Span]]

# How often a note is shown with its line breaks lost.
_ON_ONE_LINE = 0.12


class ReaderTeacher:
    """Learns from the Docs that have statuses or attributes. Without any it does nothing."""

    def __init__(
        self, tables: ContextTables, from_scratch: bool = False, held_out_share: float = 0.2
    ) -> None:
        self._tables = tables
        self._from_scratch = from_scratch
        self._held_out_share = held_out_share
        self._lessons: dict[int, list[ReaderLesson]] = {}
        self._training: ReaderTraining | None = None

    def lessons(self, doc: Doc, get_spans: GetSpans) -> list[ReaderLesson]:
        """The Doc as it is and on one line, or nothing if it is held out."""
        if self._tables.reader is None:
            return []
        # Among annotated notes, one with no mention at all teaches that.
        if not has_gold_facts(doc) and (self._training is None or get_spans(doc)):
            return []
        text, facts = doc.text, gold_facts(doc)
        extents = [((span.start_char, span.end_char), span.label_) for span in get_spans(doc)]
        labelled = [AnnotatedMention(extent, label, facts[extent]) for extent, label in extents]
        key = hash_string(repr((text, labelled)))
        if key not in self._lessons and text.strip():
            held_out = is_held_out(text, self._held_out_share)
            versions = dict.fromkeys([text] if held_out else [text, text.replace("\n", " ")])
            lessons = [self._lesson(version, labelled) for version in versions]
            self._started().observe(lessons[0], held_out)
            self._lessons[key] = [] if held_out else lessons
        return self._lessons.get(key, [])

    def update(self, docs: Sequence[Doc], get_spans: GetSpans) -> float:
        versions = filter(None, (self.lessons(doc, get_spans) for doc in docs))
        lessons = [own[-1 if random.random() < _ON_ONE_LINE else 0] for own in versions]
        return self._started().update(lessons) if lessons else 0.0

    def step(self, optimizer: Optimizer) -> None:
        if self._training:
            self._training.step(optimizer)

    def settle(self) -> None:
        """Give the pipeline the best reader so far."""
        if self._training:
            self._tables.reader = self._training.reader()

    def _lesson(self, written: str, labelled: Sequence[AnnotatedMention]) -> ReaderLesson:
        tables = self._tables
        text = Text(written, tables.layout, Shorthand(None, tables.rules))
        return lesson_of(text, labelled, tables.cue_rules)

    def _started(self) -> ReaderTraining:
        if self._training is None:
            assert self._tables.reader
            start = self._tables.reader.network
            self._training = ReaderTraining(
                ReaderNetwork(network_sizes()).eval() if self._from_scratch else start
            )
        return self._training

    def __getstate__(self) -> dict[str, Any]:
        """A worker process only predicts."""
        return {**vars(self), "_lessons": {}, "_training": None}
