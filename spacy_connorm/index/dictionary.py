import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, Self

import numpy as np

from ..errors import ConnormError
from ..lang import LanguageRules, rules_named
from ..lang.lexicon import Wordings
from ..models.subword import SHIPPED
from ..terminology import NameKind, Terminology
from ..terminology.conventions import conventions_of
from ..util.storage import State, nest, section
from .building import indexes_of, indexes_state, restore_indexes
from .dense.subword import SubwordEncoder
from .lexical.combined import CombinedIndex
from .lexical.name_index import NameIndex
from .lexical.substitutes import Substitutes
from .lexical.words import WordTable
from .records import Answer, Name
from .word_matches import WordMatcher

logger = logging.getLogger("spacy_connorm")

_SAMPLED_NAMES = 200

_KINDS = list(NameKind)


class Dictionary:
    """Every searchable name: the terminology's, the training mentions and those added by hand.

    The terminology's index is built once and saved. The other names are few, and have an index
    of their own that is rebuilt after a change.
    """

    def __init__(
        self,
        terminology: Terminology,
        rules: LanguageRules,
        saved: tuple[NameIndex, Substitutes] | None = None,
    ) -> None:
        self.rules = rules
        self.terminology = terminology
        terminology.added_names = {}
        self.conventions = conventions_of(terminology)
        self._names_are_mentions = any(c.names_are_mentions for c in self.conventions)
        self.index, self.substitutes = saved or indexes_of(terminology, rules)
        # How often each key was annotated with each answer, and each concept under any key.
        self.counts: Counter[tuple[str, Answer]] = Counter()
        self.concept_counts: Counter[int] = Counter()
        # In how many documents each key was annotated with each answer.
        self.documents: Counter[tuple[str, Answer]] = Counter()
        # Names whose concepts this terminology lacks. They wake if a later one has them.
        self.dormant: list[dict[str, Any]] = []
        self.extra_names: list[Name] = []
        self._extra_by_key: dict[str, list[Name]] = defaultdict(list)
        self._extra_by_answer: dict[Answer, list[Name]] = defaultdict(list)
        self._combined: CombinedIndex | None = None
        self._wordings: Wordings | None = None
        self.match_words_with(SubwordEncoder(SHIPPED), by_meaning=True)
        logger.info(
            "Terminology: %s, version %s, %d concepts",
            terminology.name,
            terminology.version or "not stated",
            len(terminology),
        )

    @property
    def combined(self) -> CombinedIndex:
        if self._combined is None:
            names = self.extra_names
            self._combined = CombinedIndex(
                self.terminology, self.index, self.substitutes, names, self.rules
            )
        return self._combined

    @property
    def word_table(self) -> WordTable:
        return self.combined.word_table

    def match_words_with(self, encoder: SubwordEncoder, by_meaning: bool) -> None:
        self._matching = encoder, by_meaning
        self._matcher: WordMatcher | None = None

    @property
    def matcher(self) -> WordMatcher:
        if self._matcher is None or self._matcher.names is not self.combined:
            self._matcher = WordMatcher(self.combined, *self._matching)
        return self._matcher

    @property
    def wordings(self) -> Wordings:
        """The stems of everyday wordings that are no names, as "threw up", with their meanings."""
        if self._wordings is None:
            fold, stems = self.rules.fold, self.rules.stems
            pairs = ((fold(own), fold(meaning)) for own, meaning in self.rules.wordings("says"))
            self._wordings = Wordings(
                (stems(a), b.split()) for a, b in pairs if not self.equal_to(a)
            )
        return self._wordings

    @cached_property
    def is_in_capitals(self) -> bool:
        """Whether the terminology writes whole phrases so. Capitals then mark no acronym."""
        rows = range(0, len(self.terminology), len(self.terminology) // _SAMPLED_NAMES + 1)
        phrases = [name for name in map(self.terminology.preferred_name, rows) if " " in name]
        return 2 * sum(map(str.isupper, phrases)) > len(phrases)

    def answer_for(self, cuis: Iterable[str]) -> Answer | None:
        """None if any of the IDs is unknown."""
        rows = [self.terminology.row(cui) for cui in cuis]
        known = [row for row in rows if row is not None]
        return tuple(sorted(set(known))) if len(known) == len(rows) else None

    def add_names(self, cui: str, names: Sequence[str]) -> None:
        self._add_by_hand((self.terminology.require(cui),), names)

    def _add_by_hand(self, answer: Answer, names: Sequence[str]) -> None:
        keys = [self.rules.fold(name) for name in names]
        if not all(keys):
            raise ConnormError("A name has no letters or digits.")
        for text, key in zip(names, keys, strict=True):
            self._add(Name(" ".join(text.split()), key, answer, NameKind.ADDED))

    def add_mention(self, text: str, answer: Answer, count: int, documents: int = 1) -> None:
        if key := self.rules.fold(text):
            self._add(Name(text, key, answer, NameKind.TRAINING))
            self.counts[key, answer] += count
            self.documents[key, answer] += documents
            self.concept_counts.update(dict.fromkeys(answer, count))

    def _add(self, name: Name) -> None:
        name = name._replace(text=name.text.encode("utf-8", "replace").decode())
        twins = self._extra_by_key[name.key]
        identity = name.text.lower(), name.answer, name.kind
        if all((twin.text.lower(), twin.answer, twin.kind) != identity for twin in twins):
            name = name._replace(entry=len(self.index.keys) + len(self.extra_names))
            twins.append(name)
            self.extra_names.append(name)
            self._extra_by_answer[name.answer].append(name)
            self._combined = self._wordings = None
            if name.kind == NameKind.ADDED and len(name.answer) == 1:
                self.terminology.added_names.setdefault(name.answer[0], []).append(name.text)

    def is_annotation(self, name: Name) -> bool:
        """Whether the name is a training mention. Some terminologies are made of nothing else."""
        if self._names_are_mentions and name.kind != NameKind.ADDED:
            return (name.key, name.answer) in self.counts
        return name.kind == NameKind.TRAINING

    def is_no_mention(self, text: str) -> bool:
        """Whether these words were corrected to no concept."""
        names = self._extra_by_key.get(self.rules.fold(text), ()) if self.extra_names else ()
        return any(name.kind == NameKind.ADDED and not name.answer for name in names)

    def names_of(self, answer: Answer) -> list[Name]:
        rows = self.terminology.name_rows(answer[0]) if len(answer) == 1 else ()
        return [*map(self.name, rows), *self._extra_by_answer.get(answer, ())]

    def equal_to(self, key: str) -> list[Name]:
        return [*self._extra_by_key.get(key, ()), *map(self.name, self.index.equal_to(key))]

    def name(self, entry: int) -> Name:
        if entry >= len(self.index.keys):
            return self.extra_names[entry - len(self.index.keys)]
        terminology = self.terminology
        answer, kind = terminology.name_concepts.item(entry), terminology.name_kinds.item(entry)
        return Name(
            terminology.names[entry], self.index.keys[entry], (answer,), _KINDS[kind], entry
        )

    def names(self, entries: np.ndarray) -> list[Name]:
        """Many at once, at a third of the cost."""
        terminology, rows = self.terminology, entries[entries < len(self.index.keys)]
        texts = terminology.names.take(rows)
        fields = zip(
            texts,
            self.index.keys.take(rows, texts),
            zip(terminology.name_concepts[rows].tolist()),
            map(_KINDS.__getitem__, terminology.name_kinds[rows].tolist()),
            rows.tolist(),
            strict=True,
        )
        own: Any = map(tuple.__new__, repeat(Name), fields)
        if len(rows) == len(entries):
            return list(own)
        places = (entries - len(self.index.keys)).tolist()
        return [next(own) if place < 0 else self.extra_names[place] for place in places]

    def keys(self, entries: np.ndarray) -> list[str]:
        places = entries - len(self.index.keys)
        own = iter(self.index.keys.take(entries[places < 0]))
        return [next(own) if at < 0 else self.extra_names[at].key for at in places.tolist()]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_combined": None, "_matcher": None}

    def records(self) -> list[dict[str, Any]]:
        """The extra names by concept ID, to outlive this terminology. An added one has no count."""
        # Spellings of one key share a count, which goes with the first of them.
        counts, documents = dict(self.counts), dict(self.documents)
        records = list(self.dormant)
        for text, key, answer, kind, _ in self.extra_names:
            ids = [self.terminology.ids[row] for row in answer]
            count = None if kind == NameKind.ADDED else counts.pop((key, answer), 0)
            seen_in = None if kind == NameKind.ADDED else documents.pop((key, answer), 0)
            records.append({"text": text, "ids": ids, "count": count, "documents": seen_in})
        return records

    def add_records(self, records: Iterable[dict[str, Any]]) -> None:
        for record in records:
            answer = self.answer_for(record["ids"])
            if answer is None or not self._is_still_meant(record):
                self.dormant.append(record)
            elif record["count"] is None:
                self._add_by_hand(answer, [record["text"]])
            else:
                self.add_mention(record["text"], answer, record["count"], record["documents"])

    def keys_of(self, cui: str) -> list[str]:
        """The folded names that the terminology gives a concept."""
        return sorted(set(map(self.rules.fold, self.terminology.own_names(cui))))

    def _is_still_meant(self, record: dict[str, Any]) -> bool:
        """An ID that was gone may come back as another concept, which has none of its names."""
        former = record.get("former_names", {})
        return all(set(keys).intersection(self.keys_of(cui)) for cui, keys in former.items())

    def state(self) -> State:
        return {
            **nest("terminology", self.terminology.state()),
            **indexes_state(self.index, self.substitutes),
            "language": self.rules.name,
            "extra_names": json.dumps(self.records()).encode(),
        }

    @classmethod
    def restore(cls, state: State) -> Self:
        terminology = Terminology.restore(section("terminology", state))
        rules = rules_named(state["language"])
        dictionary = cls(terminology, rules, restore_indexes(state, terminology))
        dictionary.add_records(json.loads(state["extra_names"]))
        return dictionary
