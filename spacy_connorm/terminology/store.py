from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import ConnormError
from ..util.arrays import Arrays, HashIndex, Ragged, Strings, hash_string, hash_strings
from ..util.options import the_nearest
from .concept import Concept
from .semantic_types import SEMANTIC_TYPES, type_key


class Terminology(Arrays, Mapping[str, Concept]):
    """A read-only mapping from IDs to concepts, held in flat arrays.

    Inside the package a concept is its row number, and a name is its row in `names`.
    """

    meta: dict[str, Any]
    ids: Strings
    id_index: HashIndex
    alt_ids: Strings
    alt_id_concepts: np.ndarray
    names: Strings
    name_kinds: np.ndarray
    name_concepts: np.ndarray
    name_offsets: np.ndarray
    type_names: list[str]
    concept_types: Ragged
    xrefs: Strings
    xref_offsets: np.ndarray
    concept_parents: Ragged
    concept_ingredients: Ragged
    definitions: Strings

    def __post_init__(self) -> None:
        self._type_masks: dict[frozenset[str], np.ndarray] = {}
        # Each of these holds at most an item for each concept or ID.
        self._rows: dict[str, int] = {}
        self._above: dict[int, tuple[int, ...]] = {}
        self._just_above: dict[int, list[int]] = {}
        # Shown with their concepts. The dictionary searches and saves them.
        self.added_names: dict[int, list[str]] = {}
        # The name and key under which a built-in terminology is cached, and so is its index.
        self.cache_key: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        return self.meta["name"]

    @property
    def version(self) -> str | None:
        return self.meta["version"]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __contains__(self, cui: object) -> bool:
        return isinstance(cui, str) and self.row(cui) is not None

    def __getitem__(self, cui: str) -> Concept:
        row = self._known_row(cui)
        concept = self.concept(row)
        concept.names.extend(n for n in self.added_names.get(row, ()) if n not in concept.names)
        return concept

    def own_names(self, cui: str) -> list[str]:
        """A concept's names without the added ones."""
        return [self.names[name] for name in self.name_rows(self._known_row(cui))]

    def types_of(self, concept: int) -> list[str]:
        return [self.type_names[code] for code in self.concept_types[concept].tolist()]

    def _known_row(self, cui: str) -> int:
        row = self.row(cui)
        if row is None:
            raise KeyError(cui)
        return row

    def __reduce__(self) -> tuple:
        return *super().__reduce__(), {"added_names": self.added_names}

    def concept(self, row: int) -> Concept:
        names = [self.names[name] for name in self.name_rows(row)]
        return Concept(
            id=self.ids[row],
            name=names[0],
            names=names,
            types=self.types_of(row),
            xrefs=self.xrefs_of(row),
            parents=[self.ids[parent] for parent in self.concept_parents[row]],
            definition=self.definitions[row],
        )

    def xrefs_of(self, row: int) -> list[str]:
        return [self.xrefs[i] for i in range(*self.xref_offsets[row : row + 2].tolist())]

    def with_xref(self, code: str) -> list[int]:
        """The concepts with this xref, which may lack its prefix."""
        found = self._xref_index.get(hash_string(code.rpartition(":")[2]))
        found = [at for at in found if f":{self.xrefs[at]}".endswith(f":{code}")]
        return sorted(set((self.xref_offsets.searchsorted(found, "right") - 1).tolist()))

    @cached_property
    def _xref_index(self) -> HashIndex:
        return HashIndex.build(hash_strings(xref.rpartition(":")[2] for xref in self.xrefs))

    def resolve(self, cui: str) -> str | None:
        """The current ID for a current, alternative or retired one."""
        row = self.row(cui)
        return None if row is None else self.ids[row]

    def ancestors(self, cui: str) -> list[str]:
        """The IDs of everything above a concept, nearest first."""
        return [self.ids[ancestor] for ancestor in self.above(self._known_row(cui))]

    def descendants(self, cui: str) -> list[str]:
        """The IDs of everything under a concept, nearest first."""
        concept = self._known_row(cui)
        return [self.ids[row] for row in self.below(concept)[1:]]

    def is_a(self, cui: str, ancestor: str) -> bool:
        """Whether a concept is the other one, or stands anywhere under it."""
        concept = self._known_row(cui)
        return self._known_row(ancestor) in (concept, *self.above(concept))

    def is_chronic(self, cui: str) -> bool:
        """Whether a condition lasts, so that one in the past history is still there.

        Only `clinical` and ICD-10-CM mark any. `clinical` marks no cancer, infarction or stroke.
        """
        return self.ids[self._known_row(cui)] in self._chronic_ids

    @cached_property
    def _chronic_ids(self) -> frozenset[str]:
        return frozenset(self.meta.get("chronic", ()))

    def above(self, concept: int) -> tuple[int, ...]:
        """Its ancestors, the nearest first."""
        if concept not in self._above:
            self._above[concept] = tuple(self.above_through(concept, lambda row: True))
        return self._above[concept]

    def above_through(self, concept: int, is_passed: Callable[[int], bool]) -> list[int]:
        """Its parents, and the same again for each that is passed."""
        return _reach(concept, self.concept_parents, is_passed)[1:]

    def below(self, concept: int) -> list[int]:
        """The concept and everything under it."""
        return _reach(concept, self.concept_children, lambda row: True)

    def ingredients_of(self, concept: int) -> list[int]:
        """What a drug is made of in the end, through brands, components and salts; or itself."""
        edges = self.concept_ingredients
        reached = _reach(concept, edges, lambda row: True)
        return [row for row in reached if not len(edges[row])] or [concept]

    def just_above(self, concept: int) -> list[int]:
        """Parents and grandparents."""
        if concept not in self._just_above:
            parents = self.concept_parents[concept].tolist()
            self._just_above[concept] = parents + [
                row for parent in parents for row in self.concept_parents[parent].tolist()
            ]
        return self._just_above[concept]

    @cached_property
    def concept_children(self) -> Ragged:
        parents = self.concept_parents
        return Ragged.group(parents.values, parents.owners(), len(self))

    @cached_property
    def child_counts(self) -> np.ndarray:
        return np.bincount(self.concept_parents.values, minlength=len(self))

    def row(self, cui: str) -> int | None:
        if cui not in self._rows and (found := self._look_up(cui)) is not None:
            self._rows[cui] = found
        return self._rows.get(cui)

    def _look_up(self, cui: str) -> int | None:
        # The index lists the current IDs and then the alternative ones, so a current ID wins.
        for entry in self.id_index.get(hash_string(cui)):
            if entry < len(self):
                if self.ids[entry] == cui:
                    return entry
            elif self.alt_ids[entry - len(self)] == cui:
                return self.alt_id_concepts.item(entry - len(self))
        return None

    def require(self, cui: str) -> int:
        """The row of an ID that a user gave."""
        row = self.row(cui)
        if row is None:
            raise ConnormError(f"{self.name} has no concept {cui!r}.")
        return row

    def name_rows(self, concept: int) -> range:
        return range(self.name_offsets.item(concept), self.name_offsets.item(concept + 1))

    def preferred_name(self, concept: int) -> str:
        return self.names[self.name_offsets.item(concept)]

    def type_codes(self, name: str) -> list[int]:
        """A type as the terminology spells it, or else in any case, or a TUI by its name."""
        if name in self.type_names:
            return [self.type_names.index(name)]
        return [at for at, own in enumerate(self.type_names) if type_key(own) == type_key(name)]

    def check_types(self, types: Iterable[str]) -> None:
        if unknown := sorted(name for name in types if not self.type_codes(name)):
            known = [SEMANTIC_TYPES.get(name, name) for name in self.type_names]
            advice = the_nearest(unknown[0], known + self.type_names)
            listed = "; ".join(sorted(self.type_names)[:40]) or "none"
            raise ConnormError(
                f"{self.name} has no type {unknown[0]!r}.{advice} Its types: {listed}."
            )

    def type_mask(self, types: frozenset[str]) -> np.ndarray:
        """For each concept, whether it has any of these types."""
        if types not in self._type_masks:
            self.check_types(types)
            codes = [code for name in types for code in self.type_codes(name)]
            mask = np.zeros(len(self), bool)
            mask[self.concept_types.owners()[np.isin(self.concept_types.values, codes)]] = True
            self._type_masks[types] = mask
        return self._type_masks[types]


def _reach(start: int, edges: Ragged, through: Callable[[int], bool]) -> list[int]:
    """Breadth first, from `start` on. UMLS has cycles, so each concept is visited once."""
    reached, seen = [start], {start}
    for row in reached:
        if row == start or through(row):
            new = [other for other in edges[row].tolist() if other not in seen]
            reached += new
            seen.update(new)
    return reached
