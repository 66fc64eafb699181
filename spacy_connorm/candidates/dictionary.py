import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, Self

import numpy as np

from ..errors import ConnormError
from ..progress import progress
from ..storage import State, nest, section
from ..terminology import NameKind, Terminology
from ..terminology.arrays import Strings, hash_string, hash_strings
from ..terminology.folding import fold, is_code
from .name_index import Field, NameIndex, content_words, features_of, hashed_stems
from .records import Answer, Name
from .substitutes import Substitutes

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
        if index is None:
            keys = Strings.of(map(fold, progress(terminology.names, "Indexing", "names")))
            index = NameIndex.build(keys, terminology.name_concepts)
        self.index = index
        # How often each key was annotated with each answer, and each concept under any key.
        self.counts: Counter[tuple[str, Answer]] = Counter()
        self.concept_counts: Counter[int] = Counter()
        # In how many documents each key was annotated with each answer.
        self.documents: Counter[tuple[str, Answer]] = Counter()
        # Names whose concepts this terminology lacks. They wake if a later one has them.
        self.dormant: list[dict[str, Any]] = []
        self._decoded: dict[int, Name] = {}
        self.extra_names: list[Name] = []
        self._extra_by_key: dict[str, list[Name]] = defaultdict(list)
        self._extra_by_answer: dict[Answer, list[Name]] = defaultdict(list)
        self._extra_index: NameIndex | None = None
        self._extra_substitutes: Substitutes | None = None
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
        answer = (self.terminology.require(cui),)
        keys = [fold(name) for name in names]
        if not all(keys):
            raise ConnormError(f"A name for {cui} has no letters or digits.")
        for text, key in zip(names, keys, strict=True):
            self._add(Name(" ".join(text.split()), key, answer, NameKind.ADDED))

    def add_mention(self, text: str, answer: Answer, count: int, documents: int = 1) -> None:
        if key := fold(text):
            self._add(Name(text, key, answer, NameKind.TRAINING))
            self.counts[key, answer] += count
            self.documents[key, answer] += documents
            self.concept_counts.update(dict.fromkeys(answer, count))

    def _add(self, name: Name) -> None:
        twins = self._extra_by_key[name.key]
        identity = name.text.lower(), name.answer, name.kind
        if all((twin.text.lower(), twin.answer, twin.kind) != identity for twin in twins):
            twins.append(name)
            self.extra_names.append(name)
            self._extra_by_answer[name.answer].append(name)
            self._extra_index = self._extra_substitutes = None
            if name.kind == NameKind.ADDED:
                self.terminology.added_names.setdefault(name.answer[0], []).append(name.text)

    def is_annotation(self, name: Name) -> bool:
        """Whether the name is a training mention. Some terminologies are made of nothing else."""
        if self.terminology.meta.get("made_of_mentions") and name.kind != NameKind.ADDED:
            return (name.key, name.answer) in self.counts
        return name.kind == NameKind.TRAINING

    def names_of(self, answer: Answer) -> list[Name]:
        rows = self.terminology.name_rows(answer[0]) if len(answer) == 1 else ()
        return [*map(self.name, rows), *self._extra_by_answer.get(answer, ())]

    def equal_to(self, key: str) -> list[Name]:
        return [*self._extra_by_key.get(key, ()), *map(self.name, self.index.equal_to(key))]

    def similar_to(
        self, key: str, field: Field, limit: int, concepts: np.ndarray | None = None
    ) -> list[tuple[Name, float]]:
        """Names by cosine, best first. `concepts` is a mask of the concepts to search."""
        features = features_of(key, field)
        postings = getattr(self.index, field)
        extra = getattr(self._indexed_extra(), field) if self.extra_names else None
        found: list[tuple[Name, float]] = []
        if extra:
            norm = float(np.linalg.norm(extra.weigh(features, postings)))
            rows, scores = extra.search(features, norm, limit)
            found += zip((self.extra_names[row] for row in rows), scores.tolist(), strict=True)
        norm = float(np.linalg.norm(postings.weigh(features, extra)))
        owners = self.terminology.name_concepts
        allowed = None if concepts is None else lambda rows: concepts[owners[rows]]
        rows, scores = postings.search(features, norm, limit, allowed)
        found += zip(map(self.name, rows.tolist()), scores.tolist(), strict=True)
        return sorted(found, key=lambda pair: -pair[1])

    def found_in(self, words: Sequence[str]) -> Iterator[tuple[int, int, Name]]:
        """Names that occur in a sequence of stems, with their first word and their end."""
        if self.extra_names:
            for start, end, rows in self._indexed_extra().found_in(words):
                yield from ((start, end, self.extra_names[row]) for row in rows)
        for start, end, rows in self.index.found_in(words):
            yield from ((start, end, self.name(row)) for row in rows)

    def with_bags(self, bags: Sequence[int]) -> list[tuple[int, Name]]:
        """Names by the sum of their content words' hashes, each with the position of that sum."""
        hashes = np.array(bags, np.uint64)
        found = [(at, self.name(row)) for at, row in self.index.bags.find_each(hashes)]
        if self.extra_names:
            extra = self._indexed_extra().bags.find_each(hashes)
            found = [*((at, self.extra_names[row]) for at, row in extra), *found]
        return sorted(found, key=lambda pair: pair[0])

    def substitutes(self, word: str) -> dict[int, float]:
        """The hashes of the stems that can stand for this one, strongest first."""
        if is_code(word):
            return {}
        found = self.index.substitutes.of(hash_string(word))
        if self.extra_names:
            for other, strength in self._learned_substitutes().of(hash_string(word)).items():
                found[other] = max(strength, found.get(other, 0.0))
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))

    def _learned_substitutes(self) -> Substitutes:
        if self._extra_substitutes is None:
            answers = [answer for answer in self._extra_by_answer if len(answer) == 1]
            names = [name for answer in answers for name in self.names_of(answer)]
            words = content_words(hashed_stems(name.key for name in names))
            concepts = np.array([name.answer[0] for name in names], int)
            self._extra_substitutes = Substitutes.learn(words, concepts)
        return self._extra_substitutes

    def known_words(self, words: Sequence[str], to_stem: Callable[[str], str] = str) -> list[str]:
        """Those of the stems, or of the words once stemmed, that some name has."""
        features = hash_strings(map(to_stem, words)).astype(np.uint32)
        known = self.index.tokens.knows(features)
        if self.extra_names:
            known |= self._indexed_extra().tokens.knows(features)
        return list(dict.fromkeys(compress(words, known)))

    def word_weights(self, words: Sequence[str]) -> list[float]:
        """The inverse frequency of each stem among the terminology's names."""
        return self.index.tokens.weigh(hash_strings(words).astype(np.uint32)).tolist()

    def name(self, row: int) -> Name:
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
            keys = Strings.of(name.key for name in self.extra_names)
            self._extra_index = NameIndex.build(keys, np.arange(len(keys)), like=self.index)
        return self._extra_index

    def records(self) -> list[dict[str, Any]]:
        """The extra names by concept ID, to outlive this terminology. An added one has no count."""
        # Spellings of one key share a count, which goes with the first of them.
        counts, documents = dict(self.counts), dict(self.documents)
        return self.dormant + [
            {
                "text": name.text,
                "ids": [self.terminology.ids[row] for row in name.answer],
                "count": None
                if name.kind == NameKind.ADDED
                else counts.pop((name.key, name.answer), 0),
                "documents": None
                if name.kind == NameKind.ADDED
                else documents.pop((name.key, name.answer), 0),
            }
            for name in self.extra_names
        ]

    def add_records(self, records: Iterable[dict[str, Any]]) -> None:
        for record in records:
            answer = self.answer_for(record["ids"])
            if answer is None:
                self.dormant.append(record)
            elif record["count"] is None:
                self.add_names(record["ids"][0], [record["text"]])
            else:
                self.add_mention(record["text"], answer, record["count"], record["documents"])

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
