"""Fitting the decision on what the passes make of annotated documents."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain

from ..index.records import Answer
from ..linking.cache import Cache
from ..linking.linker import Linker
from ..linking.passes import rank, run
from ..linking.result import Trace
from ..matching.candidates import Annotation
from ..ranking.decision import Labelled
from ..ranking.evidence_decision import MIN_LISTS_TO_WEIGH
from .close_calls import Example, examples_of, weigh_ranker
from .documents import GoldDocument
from .lists import Lesson, disagreement, lists_without_gold

# The decision has few weights, so a sample fits it as well as a whole corpus would.
_MAX_LISTS = 6000
_MAX_RANKED_LISTS = 400
_MAX_DOCUMENTS = 50_000


def replay(
    linker: Linker, lessons: Sequence[Lesson], cache: Cache, is_final: bool = False
) -> list[tuple[Trace, Answer]]:
    """Each mention's trace under the present weights, and its gold."""
    traces = run(
        linker, [x.mentions for x in lessons], cache, [x.hidden for x in lessons], is_final
    )
    return list(zip(chain(*traces), chain(*(x.golds for x in lessons)), strict=True))


def labelled_lists(linker: Linker, lessons: Sequence[Lesson], cache: Cache) -> list[Labelled]:
    """The candidates for each mention's own words, with its gold."""
    traces = replay(linker, lessons, cache)
    return [Labelled(cache.lists.results[trace.literal_query], gold) for trace, gold in traces]


def fit_decision(linker: Linker, lessons: Sequence[Lesson], cache: Cache) -> None:
    """Fit each part of the decision on what the parts before it give."""
    decision, examples = linker.decision, labelled_lists(linker, lessons, cache)
    decision.fit(examples + lists_without_gold(linker, examples))
    if decision.weighs_readings:
        traces = replay(linker, lessons, cache)
        decision.fit_readings([(t.literal, t.read, gold) for t, gold in traces if t.read])
    if decision.reads_document:
        traces = replay(linker, [lesson for lesson in lessons if len(lesson.golds) > 1], cache)
        decision.fit_document([(t.document, gold) for t, gold in traces if t.document])


class Outdated(IntEnum):
    """How much of the decision's fit a change has made stale."""

    NOTHING = 0
    RANKER = 1
    EVERYTHING = 2


class DecisionFit:
    """Keeps a sample of the training documents, and the decision up to date with it."""

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.outdated = Outdated.NOTHING
        self._sample: dict[int, tuple[bool, list[Annotation]]] = {}
        self._held_out: list[Labelled] | None = None
        self._close_calls: list[Example] = []
        # Set by a run that must leave the shipped weights as they are.
        self.is_frozen = False

    def observe(self, documents: Sequence[GoldDocument]) -> None:
        dictionary, share = self.linker.dictionary, self.linker.decision.held_out_share
        for document in documents:
            fingerprint = document.fingerprint()
            if fingerprint not in self._sample and (found := document.annotations(dictionary)):
                self._sample[fingerprint] = document.is_held_out(share), found
                self.outdate(Outdated.EVERYTHING)
        if len(self._sample) > 2 * _MAX_DOCUMENTS:
            self._sample = dict(sorted(self._sample.items())[:_MAX_DOCUMENTS])

    def not_held_out(self) -> list[Annotation]:
        return [a for is_held_out, own in self._sample.values() if not is_held_out for a in own]

    @property
    def document_count(self) -> int:
        return len(self._sample)

    @property
    def can_weigh_ranker(self) -> bool:
        return len(self._close_calls) >= MIN_LISTS_TO_WEIGH

    def lessons(self) -> list[Lesson]:
        """Those of the documents that are not held out."""
        sample = (own for _, (is_held_out, own) in sorted(self._sample.items()) if not is_held_out)
        return [Lesson.of(self.linker, annotations) for annotations in sample]

    def outdate(self, part: Outdated) -> None:
        self.outdated = max(self.outdated, part)

    def refit(self) -> None:
        linker = self.linker
        if self.is_frozen or not (self.outdated and linker.decision.learns):
            return
        with linker.changing():
            if self.outdated == Outdated.EVERYTHING or self._held_out is None:
                self._held_out = self._fit_weights()
            if linker.ranks_mentions:
                close = [e for e in self._held_out if linker.decision.contenders(e.candidates) > 1]
                rank(linker, [example.candidates for example in close[:_MAX_RANKED_LISTS]])
                linker.decision.fit_ranker(close[:_MAX_RANKED_LISTS])
            weigh_ranker(linker, self._close_calls)
            self.outdated = Outdated.NOTHING

    def _fit_weights(self) -> list[Labelled]:
        """Returns the lists of the held-out documents."""
        linker, sieve = self.linker, self.linker.generator
        if sieve.max_disagreement < 1:
            sample = [annotations for _, annotations in self._sample.values()]
            sieve.doubts_mentions = disagreement(linker, sample) > sieve.max_disagreement
        # A document can be hidden from the dictionary, but not from a trained model.
        only_held_out = sieve.trainable or any(
            encoder.knows_mentions for encoder in linker.encoders
        )
        held_out: list[Lesson] = []
        rest: list[Lesson] = []
        size = 0
        for _, (is_held_out, annotations) in sorted(self._sample.items()):
            if size < _MAX_LISTS and (is_held_out or not only_held_out):
                (held_out if is_held_out else rest).append(lesson := Lesson.of(linker, annotations))
                size += len(lesson.golds)
        cache = Cache(keeps_evidence=True)
        fit_decision(linker, held_out + rest, cache)
        if linker.ranker and linker.ranker.reads_sentences:
            self._close_calls = examples_of(linker, held_out)
            return []
        return labelled_lists(linker, held_out, cache) if linker.ranker else []

    def forget(self) -> None:
        """The sample holds concept rows, which mean nothing in another terminology."""
        self._sample, self._held_out, self.outdated = {}, None, Outdated.NOTHING
        self._close_calls = []
