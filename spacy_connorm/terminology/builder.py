from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from ..errors import ConnormError
from ..util.arrays import HashIndex, Ragged, StringBuffer, Strings, hash_strings, narrow
from .concept import NameKind
from .store import Terminology

MAX_NAME_LENGTH = 5000


class _Column:
    """Strings that belong to concepts, in any order of arrival."""

    def __init__(self) -> None:
        self._strings = StringBuffer()
        self._owners = array("i")
        self._tags = array("B")

    def add(self, owner: int, strings: Iterable[str], tag: int = 0) -> None:
        for string in strings:
            if string := " ".join(_without_nul(string).split()):
                self._strings.append(string)
                self._owners.append(owner)
                self._tags.append(tag)

    def owners(self) -> np.ndarray:
        return np.asarray(self._owners)

    def renumber(self, new_rows: np.ndarray) -> None:
        self._owners = array("i", new_rows[self.owners()].tobytes())

    def by_owner(self, owners: np.ndarray, count: int) -> Iterator[dict[str, int]]:
        """Each owner's distinct strings with their tags: lowest tag first, then as they came."""
        strings, tags = self._strings.finish(), self._tags
        order = np.argsort(tags, kind="stable").astype(np.int32)
        groups = Ragged.group(self.owners()[order], order, count)
        for owner in owners.tolist():
            distinct: dict[str, int] = {}
            for row in groups[owner].tolist():
                distinct.setdefault(strings[row], tags[row])
            yield distinct


class TerminologyBuilder:
    """Takes what readers find, piece by piece and in any order, and makes a `Terminology`."""

    def __init__(self, name: str) -> None:
        self.meta: dict[str, Any] = {"name": name, "version": None}
        self.skipped: Counter[str] = Counter()
        self._rows: dict[str, int] = {}
        self._redirects: dict[str, str] = {}
        self._earlier_redirects: dict[str, str] = {}
        self._earlier_claims: set[str] = set()
        self._not_added_again: set[str] = set()
        self._named_earlier = np.zeros(0, bool)
        self._names = _Column()
        self._types = _Column()
        self._xrefs = _Column()
        self._parents = _Column()
        self._ingredients = _Column()
        self._definitions = _Column()

    def add(
        self,
        cui: str,
        names: Iterable[str] = (),
        *,
        kind: NameKind = NameKind.SYNONYM,
        types: Iterable[str] = (),
        alt_ids: Iterable[str] = (),
        xrefs: Iterable[str] = (),
        parents: Iterable[str] = (),
        ingredients: Iterable[str] = (),
        definition: str = "",
    ) -> None:
        """Add to a concept. Its first name of the closest kind becomes the preferred one."""
        cui = _without_nul(cui).strip()
        if not cui or "|" in cui or cui == "NIL":
            raise ConnormError(
                f"{cui!r} cannot be a concept ID: an ID is not empty, not NIL and has no '|'."
            )
        names = list(names)
        if any(len(name) > MAX_NAME_LENGTH for name in names):
            raise ConnormError(f"A name of {cui} is longer than {MAX_NAME_LENGTH} characters.")
        if cui not in self._rows and cui in self._earlier_redirects:
            cui = self._earlier_redirects[cui]
        self._not_added_again.discard(cui)
        row = self._rows.setdefault(cui, len(self._rows))
        if row < len(self._named_earlier) and self._named_earlier[row]:
            kind = max(kind, NameKind.SYNONYM)
        self._names.add(row, names, kind)
        self._types.add(row, types)
        self._xrefs.add(row, xrefs)
        self._parents.add(row, parents)
        self._ingredients.add(row, ingredients)
        self._definitions.add(row, [definition])
        for alt_id in alt_ids:
            self.redirect(alt_id, cui)

    def redirect(self, old: str, new: str) -> None:
        """Let an alternative or retired ID lead to another. The first claim on an ID holds."""
        if old := _without_nul(old).strip():
            self._redirects.setdefault(old, _without_nul(new).strip())

    def retire(self, old: str, successors: Collection[str], reason: str) -> None:
        """Redirect an ID that has one successor. Any other is counted under `reason`."""
        if len(successors) == 1:
            self.redirect(old, *successors)
        else:
            self.skipped[reason] += 1

    def follow(self, conventions: str, **settings: Any) -> None:
        """Name conventions of `terminology.conventions`, beside those of the other sources."""
        self.meta["conventions"] = {**self.meta.get("conventions", {}), conventions: settings}

    def mark_chronic(self, cuis: Iterable[str]) -> None:
        """Mark conditions that last, beside those of the other sources."""
        if marked := list(dict.fromkeys(chain(self.meta.get("chronic", ()), cuis))):
            self.meta["chronic"] = marked

    def start_source(self) -> None:
        """The sources so far keep their preferred names, and their retired IDs mean successors."""
        self._merge_retired()
        self._named_earlier = np.bincount(self._names.owners()) > 0
        self._not_added_again = set(self._rows)
        self._earlier_redirects = self.current_ids()

    def current_ids(self) -> dict[str, str]:
        """Where each alternative or retired ID leads so far."""
        ids = self.ids()
        return {old: ids[row] for old, row in self._resolved_redirects(self._rows).items()}

    def __contains__(self, cui: str) -> bool:
        return cui in self._rows

    def ids(self) -> list[str]:
        return list(self._rows)

    def ids_of_this_source(self) -> list[str]:
        return [cui for cui in self._rows if cui not in self._not_added_again]

    def build(self) -> Terminology:
        self._merge_retired()
        total = len(self._rows)
        is_named = np.bincount(self._names.owners(), minlength=total) > 0
        kept = np.flatnonzero(is_named)
        skipped = self.skipped + Counter({"IDs without a name": total - len(kept)})
        if not len(kept):
            reasons = "".join(f" Skipped: {count:,} {reason}." for reason, count in skipped.items())
            raise ConnormError(
                f"{self.meta['name']} holds no concepts. A terminology needs at least one ID "
                f"with a name.{reasons}"
            )
        named = (cui for cui, row in self._rows.items() if is_named[row])
        rows = {cui: row for row, cui in enumerate(named)}
        redirects = self._resolved_redirects(rows)

        names, kinds, name_offsets = _flatten(self._names.by_owner(kept, total))
        kinds[kinds == NameKind.PREFERRED] = NameKind.SYNONYM
        kinds[name_offsets[:-1]] = NameKind.PREFERRED
        xrefs, _, xref_offsets = _flatten(self._xrefs.by_owner(kept, total))
        type_codes: dict[str, int] = {}
        types = _ragged(
            [type_codes.setdefault(name, len(type_codes)) for name in group]
            for group in self._types.by_owner(kept, total)
        )

        def related(column: _Column, what: str) -> Iterator[dict[int | None, None]]:
            for group in column.by_owner(kept, total):
                found = [rows.get(cui, redirects.get(cui)) for cui in group]
                skipped[f"links to {what} that the source lacks"] += found.count(None)
                yield dict.fromkeys(found)

        parents = _ragged(related(self._parents, "parents"))
        ingredients = _ragged(related(self._ingredients, "ingredients"))
        definitions = (next(iter(group), "") for group in self._definitions.by_owner(kept, total))
        return Terminology(
            meta={**self.meta, "skipped": dict(+skipped)},
            ids=Strings.of(rows),
            id_index=HashIndex.build(hash_strings(chain(rows, redirects))),
            alt_ids=Strings.of(redirects),
            alt_id_concepts=np.fromiter(redirects.values(), np.int32),
            names=names,
            name_kinds=kinds,
            name_concepts=Ragged(kinds, name_offsets).owners(),
            name_offsets=name_offsets,
            type_names=list(type_codes),
            concept_types=types,
            xrefs=xrefs,
            xref_offsets=xref_offsets,
            concept_parents=parents,
            concept_ingredients=ingredients,
            definitions=Strings.of(definitions),
        )

    def _merge_retired(self) -> None:
        """Join earlier sources' concepts that the last source retires to their successors."""
        retired = self._not_added_again.intersection(self._redirects) - self._earlier_claims
        self._earlier_claims = set(self._redirects)
        if not retired:
            return
        rows = {cui: row for row, cui in enumerate(c for c in self._rows if c not in retired)}
        successors = self._resolved_redirects(rows)
        for cui in sorted(retired - set(successors)):
            rows[cui] = len(rows)
        new_rows = np.array([rows[c] if c in rows else successors[c] for c in self._rows], np.int32)
        for column in (
            *(self._names, self._types, self._xrefs),
            *(self._parents, self._ingredients, self._definitions),
        ):
            column.renumber(new_rows)
        self._rows = rows

    def _resolved_redirects(self, rows: dict[str, int]) -> dict[str, int]:
        """Follow chains of replacements to their end, visiting each ID once."""
        ends: dict[str, int | None] = {}
        for cui in self._redirects:
            trail = []
            while cui not in rows and cui not in ends and cui in self._redirects:
                trail.append(cui)
                ends[cui] = None
                cui = self._redirects[cui]
            ends |= dict.fromkeys(trail, rows.get(cui, ends.get(cui)))
        return {cui: row for cui, row in ends.items() if row is not None}


def _without_nul(string: str) -> str:
    return string.replace("\0", " ")


def _flatten(groups: Iterable[dict[str, int]]) -> tuple[Strings, np.ndarray, np.ndarray]:
    strings, tags, offsets = StringBuffer(), array("B"), array("q", [0])
    for group in groups:
        for string in group:
            strings.append(string)
        tags.extend(group.values())
        offsets.append(len(tags))
    return strings.finish(), np.asarray(tags), narrow(np.asarray(offsets))


def _ragged(groups: Iterable[Iterable[int | None]]) -> Ragged:
    values, offsets = array("i"), array("q", [0])
    for group in groups:
        values.extend(value for value in group if value is not None)
        offsets.append(len(values))
    return Ragged(np.asarray(values), narrow(np.asarray(offsets)))
