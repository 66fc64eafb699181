"""The whole path from mentions to links, free of spaCy's pipeline."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from cachetools import LRUCache

from ..candidates import Answer, CandidateList, Dictionary, Encoder, Query, Sieve
from ..errors import ConnormError
from ..mentions import Mention
from ..progress import progress
from ..storage import State, nest, section
from ..terminology import Terminology
from .cross_encoder import Ranker
from .decision import Decision
from .link import Link, Verdict

_CACHED_MENTIONS = 20_000
_MENTIONS_PER_BATCH = 256


class Linker:
    def __init__(
        self,
        load_terminology: Callable[[], Terminology],
        *,
        generator: Sieve,
        encoder: Encoder | None,
        ranker: Ranker | None,
        decision: Decision,
        label_types: Mapping[str, Sequence[str]],
    ) -> None:
        self._load_terminology = load_terminology
        self.generator = generator
        self.encoder = encoder
        self.ranker = ranker
        self.decision = decision
        self.label_types = {label: frozenset(types) for label, types in label_types.items()}
        # The caches and the models' train and eval modes are shared between threads.
        self.lock = threading.RLock()
        self._dictionary: Dictionary | None = None
        self._verdicts: LRUCache[Mention, Verdict] = LRUCache(_CACHED_MENTIONS)
        decision.start(has_encoder=encoder is not None)

    @property
    def dictionary(self) -> Dictionary:
        with self.lock:
            if self._dictionary is None:
                self._dictionary = Dictionary(self._checked(self._load_terminology()))
            return self._dictionary

    def change_terminology(
        self, terminology: Terminology, records: Iterable[dict[str, Any]]
    ) -> None:
        """Keep the models, and give them another dictionary with these extra names."""
        dictionary = Dictionary(self._checked(terminology))
        dictionary.add_records(records)
        for stage in self.generator.trainable:
            if state := stage.state(self.dictionary):
                stage.restore(state, dictionary)
        self._dictionary = dictionary
        self.clear_cache()

    def _checked(self, terminology: Terminology) -> Terminology:
        for types in self.label_types.values():
            terminology.check_types(types)
        return terminology

    def link(self, mentions: Sequence[Mention], threshold: float | None) -> list[Link]:
        with self.lock:
            verdicts = {m: self._verdicts[m] for m in mentions if m in self._verdicts}
            new = [mention for mention in dict.fromkeys(mentions) if mention not in verdicts]
            for mention, verdict in zip(new, self._decide(new), strict=True):
                verdicts[mention] = self._verdicts[mention] = verdict
        return [self._to_link(verdicts[mention], threshold) for mention in mentions]

    def link_with_gold(
        self, mentions: Sequence[Mention], golds: Sequence[Answer | None], threshold: float | None
    ) -> list[Link]:
        """An upper bound, not a result: what the ranker would do if no gold were ever missed."""
        if not (self.ranker and self.ranker.is_trained):
            raise ConnormError("Injecting the gold measures a ranker, and this pipeline has none.")
        pairs = list(zip(mentions, golds, strict=True))
        distinct = list(dict.fromkeys(pairs))
        with self.lock:
            decided = self._decide([m for m, _ in distinct], [gold for _, gold in distinct])
            verdicts = dict(zip(distinct, decided, strict=True))
        return [self._to_link(verdicts[pair], threshold) for pair in pairs]

    def _decide(
        self, mentions: Sequence[Mention], injected: Sequence[Answer | None] = ()
    ) -> Iterator[Verdict]:
        for start in progress(range(0, len(mentions), _MENTIONS_PER_BATCH), "Linking", "batches"):
            batch = slice(start, start + _MENTIONS_PER_BATCH)
            lists = self.generate([self.query(mention) for mention in mentions[batch]])
            if self.ranker and self.ranker.is_trained and self.decision.uses_ranker:
                self.rank(lists, injected[batch])
            yield from map(self.decision.decide, lists)

    def _to_link(self, verdict: Verdict, threshold: float | None) -> Link:
        limit = self.decision.threshold if threshold is None else threshold
        return verdict.link(limit, threshold == 0, self.dictionary.terminology)

    def query(self, mention: Mention, **options: Any) -> Query:
        return Query(mention, self.dictionary, self.label_types.get(mention.label), **options)

    def generate(self, queries: Sequence[Query]) -> list[CandidateList]:
        lists = self.generator(queries)
        if self.encoder:
            self.encoder.rescore(lists)
        return lists

    def rank(self, lists: Sequence[CandidateList], injected: Sequence[Answer | None] = ()) -> None:
        assert self.ranker is not None
        for item in lists:
            self.decision.shortlist(item)
        for item, gold in zip(lists, injected, strict=False):
            if gold:
                item.inject(gold, self.ranker.list_size)
        self.ranker.rank(lists)

    def clear_cache(self) -> None:
        """To be called after any change to the names or the weights."""
        self._verdicts.clear()

    def state(self) -> State:
        state = self.dictionary.state()
        state |= nest("decision", self.decision.state())
        state |= nest("stages", self.generator.state(self.dictionary))
        if self.encoder:
            state["encoder"] = self.encoder.to_bytes()
        if self.ranker and self.ranker.is_trained:
            state["ranker"] = self.ranker.model.to_bytes()
        return state

    def restore(self, state: State) -> None:
        if self.encoder is None and "encoder" in state:
            raise ConnormError(
                "This pipeline's weights were fitted with its encoder, so it cannot be loaded "
                "without one. Build or train another with encoder set to null."
            )
        self._dictionary = Dictionary.restore(state)
        self.generator.restore(section("stages", state), self._dictionary)
        self.decision.restore(section("decision", state))
        if self.encoder and "encoder" in state:
            self.encoder.from_bytes(state["encoder"])
        elif self.encoder:
            self.decision.start(has_encoder=True)
        if self.ranker:
            self.ranker.is_trained = "ranker" in state
            if self.ranker.is_trained:
                self.ranker.model.from_bytes(state["ranker"])
        self.clear_cache()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())
