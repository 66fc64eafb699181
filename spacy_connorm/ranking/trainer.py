import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ..candidates import CandidateList
from ..mentions import Mention
from ..storage import State
from ..terminology.arrays import hash_string
from .decision import Labelled
from .linker import Linker
from .training_lists import Annotation, decision_lists, ranker_lists

logger = logging.getLogger("spacy_connorm")

# The decision has few weights, so a sample fits it as well as a whole corpus would.
_MAX_DECISION_LISTS = 6000
_MAX_RANKED_LISTS = 400
_CACHED_LISTS = 20_000


class GoldDocument(NamedTuple):
    text: str
    mentions: Sequence[Mention]
    ids: Sequence[tuple[str, ...]]

    def fingerprint(self) -> int:
        return hash_string(repr((self.text, [m.written for m in self.mentions], self.ids)))


class Trainer:
    """Teaches a linker: names from every document, the ranker from most, the decision last."""

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self._learned: set[int] = set()
        self._sample: dict[int, tuple[bool, list[Annotation]]] = {}
        self._held_out_lists: list[Labelled] = []
        self._lists: LRUCache[Annotation, tuple[CandidateList, int]] = LRUCache(_CACHED_LISTS)
        self._names_changed = self._ranker_changed = False
        self._reported_unknown = False

    def learn_names(self, documents: Iterable[GoldDocument]) -> int:
        """Add the mentions of documents not seen before to the dictionary. Returns how many."""
        added = 0
        dictionary = self.linker.dictionary
        unknown: Counter[str] = Counter()
        new: set[int] = set()
        for document in documents:
            fingerprint = document.fingerprint()
            if fingerprint in self._learned:
                continue
            new.add(fingerprint)
            unknown.update(
                c for ids in document.ids for c in ids if c not in dictionary.terminology
            )
            for annotation in self._annotations(document):
                added += 1
                for text in annotation.texts().values():
                    dictionary.add_mention(text, annotation.answer)
        self._learned |= new
        self._report_unknown(unknown)
        if added:
            self._lists.clear()
            self.linker.clear_cache()
        return added

    def observe(self, documents: Sequence[GoldDocument]) -> None:
        """Learn names from the documents, and keep them to fit the decision on."""
        self.learn_names(documents)
        for document in documents:
            fingerprint = document.fingerprint()
            if fingerprint not in self._sample and (annotations := self._annotations(document)):
                self._sample[fingerprint] = self._is_held_out(document), annotations
                self._names_changed = True
        if len(self._sample) > 2 * _MAX_DECISION_LISTS:
            self._sample = dict(sorted(self._sample.items())[:_MAX_DECISION_LISTS])

    def update(self, documents: Sequence[GoldDocument]) -> float:
        """Backpropagate the ranker's loss on the documents that are not held out."""
        self.observe(documents)
        ranker = self.linker.ranker
        if ranker is None:
            return 0.0
        counts = self.linker.dictionary.counts
        # A string that is annotated a hundred times is still one list to learn.
        chosen = [
            annotation
            for document in documents
            if not self._is_held_out(document)
            for annotation in self._annotations(document)
            if annotation.answer
            and random.random() * counts[annotation.mention.key, annotation.answer] < 1
        ]
        new = [annotation for annotation in dict.fromkeys(chosen) if annotation not in self._lists]
        self._lists.update(zip(new, ranker_lists(self.linker, new, ranker.list_size), strict=True))
        examples = [self._lists[a] for a in chosen if a in self._lists]
        examples = [(item, gold) for item, gold in examples if _can_teach(item, gold)]
        if not examples:
            return 0.0
        self._ranker_changed = True
        return ranker.update([item for item, _ in examples], [gold for _, gold in examples])

    def refit(self) -> None:
        """Bring the decision up to date with whatever has been learned since the last call."""
        linker = self.linker
        if self._names_changed:
            held_out, rest = self._sampled_documents()
            self._held_out_lists = decision_lists(linker, held_out)
            linker.decision.fit(self._held_out_lists + decision_lists(linker, rest))
        if (self._names_changed or self._ranker_changed) and linker.ranker:
            in_doubt = [e for e in self._held_out_lists if len(e.candidates.candidates) > 1]
            if linker.ranker.is_trained:
                linker.rank([example.candidates for example in in_doubt[:_MAX_RANKED_LISTS]])
                linker.decision.fit_ranker(in_doubt[:_MAX_RANKED_LISTS])
        if self._names_changed or self._ranker_changed:
            linker.clear_cache()
        self._names_changed = self._ranker_changed = False

    def _sampled_documents(self) -> tuple[list[list[Annotation]], list[list[Annotation]]]:
        held_out: list[list[Annotation]] = []
        rest: list[list[Annotation]] = []
        size = 0
        for _, (is_held_out, annotations) in sorted(self._sample.items()):
            (held_out if is_held_out else rest).append(annotations)
            size += len(set(annotations))
            if size >= _MAX_DECISION_LISTS:
                break
        return held_out, rest

    def _is_held_out(self, document: GoldDocument) -> bool:
        return hash_string(document.text) % 1000 < 1000 * self.linker.decision.held_out_share

    def _annotations(self, document: GoldDocument) -> list[Annotation]:
        answers = map(self.linker.dictionary.answer_for, document.ids)
        return [
            Annotation(mention, answer)
            for mention, answer in zip(document.mentions, answers, strict=True)
            if answer is not None and mention.key
        ]

    def _report_unknown(self, unknown: Counter[str]) -> None:
        if unknown and not self._reported_unknown:
            self._reported_unknown = True
            logger.warning(
                "%d gold IDs (%d distinct, such as %s) are not in the terminology %s. Their "
                "mentions are left out of training.",
                unknown.total(),
                len(unknown),
                ", ".join(cui for cui, _ in unknown.most_common(3)),
                self.linker.dictionary.terminology.name,
            )

    def state(self) -> State:
        return {"learned_documents": np.array(sorted(self._learned), np.uint64)}

    def restore(self, state: State) -> None:
        self._learned = set(state["learned_documents"].tolist())


def _can_teach(item: CandidateList, gold: int) -> bool:
    """A composite whose only name is hidden leaves the ranker nothing to read."""
    return len(item.candidates) > 1 and bool(item.query.names_of(item.candidates[gold].answer))
