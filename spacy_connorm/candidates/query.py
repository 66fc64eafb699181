from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rapidfuzz import fuzz

from ..mentions import Mention
from ..terminology.folding import content_stems, fold, stems
from .dictionary import Dictionary
from .name_index import Field
from .records import Answer, Name
from .substitutes import bag_hash

_SIMILAR_NAMES = 80


@dataclass(frozen=True)
class Hidden:
    """What a training list must not see, so that it is as hard as a new mention's.

    counts: Annotations to leave out, by key and answer.
    training_keys: Keys whose training entries are all left out.
    keys: Keys that are left out wherever they come from.
    concepts: Concepts that are left out.
    """

    counts: Mapping[tuple[str, Answer], int] = field(default_factory=dict)
    training_keys: frozenset[str] = frozenset()
    keys: frozenset[str] = frozenset()
    concepts: frozenset[int] = frozenset()

    @cached_property
    def concept_counts(self) -> Counter[int]:
        totals: Counter[int] = Counter()
        for (_, answer), count in self.counts.items():
            totals.update(dict.fromkeys(answer, count))
        return totals


NOTHING_HIDDEN = Hidden()


class Query:
    """A mention, and the dictionary as far as that mention may see it."""

    def __init__(
        self,
        mention: Mention,
        dictionary: Dictionary,
        types: frozenset[str] | None = None,
        hidden: Hidden = NOTHING_HIDDEN,
    ) -> None:
        self.mention = mention
        self.dictionary = dictionary
        self.hidden = hidden
        self.types = types
        self.concepts = None if types is None else dictionary.terminology.type_mask(types)
        self._similar: dict[Field, list[tuple[Name, float]]] = {}

    def about(self, text: str) -> "Query":
        """The same view of the dictionary, for another wording or a part of the mention."""
        return Query(Mention.of(text, self.mention.label), self.dictionary, self.types, self.hidden)

    def equal_to(self, key: str) -> list[Name]:
        return list(filter(self.sees, self.dictionary.equal_to(key)))

    def named(self, text: str) -> list[Name]:
        """The names that have these words, in any order."""
        found = self.dictionary.with_bags([bag_hash(content_stems(fold(text)))])
        return [name for _, name in found if self.sees(name)]

    def similar(self, field: Field) -> list[tuple[Name, float]]:
        if field not in self._similar:
            key = self.mention.key
            found = self.dictionary.similar_to(key, field, _SIMILAR_NAMES, self.concepts)
            self._similar[field] = [pair for pair in found if self.sees(pair[0])]
        return self._similar[field]

    def contained(self) -> Iterator[tuple[int, int, Name]]:
        found = self.dictionary.found_in(stems(self.mention.key))
        return (occurrence for occurrence in found if self.sees(occurrence[2]))

    def names_of(self, answer: Answer) -> list[Name]:
        return list(filter(self.sees, self.dictionary.names_of(answer)))

    def nearest_first(self, answer: Answer) -> list[Name]:
        """The answer's names, by how close their spelling is to the mention's."""
        key = self.mention.key
        return sorted(self.names_of(answer), key=lambda name: -fuzz.token_sort_ratio(key, name.key))

    def count(self, key: str, answer: Answer) -> int:
        """How often the key was annotated with the answer."""
        if key in self.hidden.training_keys:
            return 0
        return self.dictionary.counts[key, answer] - self.hidden.counts.get((key, answer), 0)

    def documents(self, key: str, answer: Answer) -> int:
        """In how many documents it was. Hidden counts are taken as one document's."""
        if self.count(key, answer) <= 0:
            return 0
        return max(
            1, self.dictionary.documents[key, answer] - ((key, answer) in self.hidden.counts)
        )

    def concept_count(self, concept: int) -> int:
        return max(0, self.dictionary.concept_counts[concept] - self.hidden.concept_counts[concept])

    def allows(self, answer: Answer) -> bool:
        if self.concepts is not None and not all(self.concepts[row] for row in answer):
            return False
        return self.hidden.concepts.isdisjoint(answer)

    def sees(self, name: Name) -> bool:
        if self.dictionary.is_annotation(name) and self.count(name.key, name.answer) <= 0:
            return False
        return name.key not in self.hidden.keys and self.allows(name.answer)

    def forget_searches(self) -> None:
        self._similar.clear()
