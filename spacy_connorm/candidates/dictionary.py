import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from ..errors import ConnormError
from ..progress import progress
from ..storage import State, nest, section
from ..terminology import NameKind, Terminology
from ..terminology.arrays import Strings, hash_strings
from ..terminology.folding import fold
from .name_index import Field, NameIndex, features_of
from .records import Answer, Name

logger = logging.getLogger("spacy_connorm")

_KINDS = list(NameKind)
_DECODED_NAMES = 100_000


class Dictionary:
    """Every searchable name: the terminology's, the training mentions and those added by hand.

    The terminology's index is built once and saved. The other names are few, and have an index
    of their own that is rebuilt after a change.
    """

    def __init__(self, terminology: Terminology, index: NameIndex | None = None) -> None:
        self.terminology = terminology
        terminology.added_names = {}
        self.index = index or NameIndex.of_names(progress(terminology.names, "Indexing", "names"))
        # How often each key was annotated with each answer, and each concept under any key.
        self.counts: Counter[tuple[str, Answer]] = Counter()
        self.concept_counts: Counter[int] = Counter()
        # Names whose concepts this terminology lacks. They wake if a later one has them.
        self.dormant: list[dict[str, Any]] = []
        self._decoded: dict[int, Name] = {}
        self._extra: list[Name] = []
        self._extra_by_key: dict[str, list[Name]] = defaultdict(list)
        self._extra_by_answer: dict[Answer, list[Name]] = defaultdict(list)
        self._extra_index: NameIndex | None = None
        logger.info(
            "Terminology: %s, version %s, %d concepts",
            terminology.name,
            terminology.version or "not stated",
            len(terminology),
        )

    def answer_for(self, cuis: Iterable[str]) -> Answer | None:
        """None if any of the IDs is unknown."""
        rows = [self.terminology.row(cui) for cui in cuis]
        known = [row for row in rows if row is not None]
        return tuple(sorted(set(known))) if len(known) == len(rows) else None

    def add_names(self, cui: str, names: Sequence[str]) -> None:
        answer = self.answer_for([cui])
        if answer is None:
            raise ConnormError(f"{self.terminology.name} has no concept {cui!r}.")
        keys = [fold(name) for name in names]
        if not all(keys):
            raise ConnormError(f"A name for {cui} has no letters or digits.")
        for text, key in zip(names, keys, strict=True):
            self._add(Name(" ".join(text.split()), key, answer, NameKind.ADDED))

    def add_mention(self, text: str, answer: Answer, count: int = 1) -> None:
        if key := fold(text):
            self._add(Name(text, key, answer, NameKind.TRAINING))
            self.counts[key, answer] += count
            self.concept_counts.update(dict.fromkeys(answer, count))

    def _add(self, name: Name) -> None:
        twins = self._extra_by_key[name.key]
        identity = name.text.lower(), name.answer, name.kind
        if all((twin.text.lower(), twin.answer, twin.kind) != identity for twin in twins):
            twins.append(name)
            self._extra.append(name)
            self._extra_by_answer[name.answer].append(name)
            self._extra_index = None
            if name.kind == NameKind.ADDED:
                self.terminology.added_names.setdefault(name.answer[0], []).append(name.text)

    def is_annotation(self, name: Name) -> bool:
        """Whether the name is a training mention. Some terminologies are made of nothing else."""
        if self.terminology.meta.get("made_of_mentions") and name.kind != NameKind.ADDED:
            return (name.key, name.answer) in self.counts
        return name.kind == NameKind.TRAINING

    def names_of(self, answer: Answer) -> list[Name]:
        rows = self.terminology.name_rows(answer[0]) if len(answer) == 1 else ()
        return [*map(self._name, rows), *self._extra_by_answer.get(answer, ())]

    def equal_to(self, key: str) -> list[Name]:
        return [*self._extra_by_key.get(key, ()), *map(self._name, self.index.equal_to(key))]

    def similar_to(
        self, key: str, field: Field, limit: int, concepts: np.ndarray | None = None
    ) -> list[tuple[Name, float]]:
        """Names by cosine, best first. `concepts` is a mask of the concepts to search."""
        features = features_of(key, field)
        postings = getattr(self.index, field)
        extra = getattr(self._indexed_extra(), field) if self._extra else None
        found: list[tuple[Name, float]] = []
        if extra:
            norm = float(np.linalg.norm(extra.weigh(features, postings)))
            rows, scores = extra.search(features, norm, limit)
            found += zip((self._extra[row] for row in rows), scores.tolist(), strict=True)
        norm = float(np.linalg.norm(postings.weigh(features, extra)))
        owners = self.terminology.name_concepts
        allowed = None if concepts is None else lambda rows: concepts[owners[rows]]
        rows, scores = postings.search(features, norm, limit, allowed)
        found += zip(map(self._name, rows.tolist()), scores.tolist(), strict=True)
        return sorted(found, key=lambda pair: -pair[1])

    def found_in(self, words: Sequence[str]) -> Iterator[tuple[int, int, Name]]:
        """Names that occur in a sequence of stems, with their first word and their end."""
        if self._extra:
            for start, end, rows in self._indexed_extra().found_in(words):
                yield from ((start, end, self._extra[row]) for row in rows)
        for start, end, rows in self.index.found_in(words):
            yield from ((start, end, self._name(row)) for row in rows)

    def word_weights(self, words: Sequence[str]) -> list[float]:
        """The inverse frequency of each stem among the terminology's names."""
        return self.index.tokens.weigh(hash_strings(words).astype(np.uint32)).tolist()

    def _name(self, row: int) -> Name:
        name = self._decoded.get(row)
        if name is None:
            # Emptied when full: an LRU cache's bookkeeping would cost as much as it saves.
            if len(self._decoded) >= _DECODED_NAMES:
                self._decoded.clear()
            name = self._decoded[row] = Name(
                self.terminology.names[row],
                self.index.keys[row],
                (self.terminology.name_concepts.item(row),),
                _KINDS[self.terminology.name_kinds.item(row)],
            )
        return name

    def _indexed_extra(self) -> NameIndex:
        if self._extra_index is None:
            keys = Strings.of(name.key for name in self._extra)
            self._extra_index = NameIndex.of_keys(keys, like=self.index)
        return self._extra_index

    def records(self) -> list[dict[str, Any]]:
        """The extra names by concept ID, to outlive this terminology. An added one has no count."""
        # Spellings of one key share a count, which goes with the first of them.
        counts = dict(self.counts)
        return self.dormant + [
            {
                "text": name.text,
                "ids": [self.terminology.ids[row] for row in name.answer],
                "count": None
                if name.kind == NameKind.ADDED
                else counts.pop((name.key, name.answer), 0),
            }
            for name in self._extra
        ]

    def add_records(self, records: Iterable[dict[str, Any]]) -> None:
        for record in records:
            answer = self.answer_for(record["ids"])
            if answer is None:
                self.dormant.append(record)
            elif record["count"] is None:
                self.add_names(record["ids"][0], [record["text"]])
            else:
                self.add_mention(record["text"], answer, record["count"])

    def state(self) -> State:
        return {
            **nest("terminology", self.terminology.state()),
            **nest("index", self.index.state()),
            "extra_names": json.dumps(self.records()).encode(),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        terminology = Terminology.restore(section("terminology", state))
        dictionary = cls(terminology, NameIndex.restore(section("index", state)))
        dictionary.add_records(json.loads(state["extra_names"]))
        return dictionary
