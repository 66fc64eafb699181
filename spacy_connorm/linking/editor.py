"""Changing a linker's terminology without retraining it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from ..errors import ConnormError
from ..terminology import Terminology
from ..terminology.edits import Edits, check_new_concept
from ..util.storage import State
from .linker import Linker

logger = logging.getLogger("spacy_connorm")

Record = dict[str, Any]


class Editor:
    """Each change rebuilds the terminology, and takes effect whole or not at all.

    The caller holds the linker's `changing` for the whole of a change.
    """

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.edits = Edits()

    def _fold(self, text: str) -> str:
        return self.linker.rules.fold(text)

    def add_concept(self, cui: str, concept: dict[str, list[str]]) -> None:
        edits, terminology = deepcopy(self.edits), self.linker.dictionary.terminology
        check_new_concept(cui, concept["names"], self._fold)
        if cui in terminology:
            raise ConnormError(f"{cui} exists already. add_names gives it more names.")
        edits.added_concepts[cui] = concept | {"parents": [*map(self._current, concept["parents"])]}
        edits.removed_names.pop(cui, None)
        self._rebuild(edits.apply(terminology, self._fold), edits)

    def remove_concepts(self, cuis: list[str]) -> None:
        edits, terminology = deepcopy(self.edits), self.linker.dictionary.terminology
        removed = list(dict.fromkeys(map(self._current, cuis)))
        own = [cui for cui in removed if cui in edits.added_concepts]
        edits.removed_concepts += [cui for cui in removed if cui not in own]
        # One that the user added is simply gone, and its ID is free in a later release.
        for cui in own:
            edits.forget(cui)
        now = replace(edits, removed_concepts=edits.removed_concepts + own)
        self._rebuild(
            now.apply(terminology, self._fold),
            edits,
            lambda record: set(own).isdisjoint(record["ids"]),
        )

    def remove_names(self, cui: str, names: list[str]) -> None:
        edits, dictionary, cui = deepcopy(self.edits), self.linker.dictionary, self._current(cui)
        keys = set(map(self._fold, names))
        if not keys <= {
            name.key for name in dictionary.names_of(dictionary.answer_for([cui]) or ())
        }:
            raise ConnormError(f"One of these is not a name of {cui}.")
        own = set(map(self._fold, dictionary.terminology.own_names(cui)))
        if keys >= own:
            raise ConnormError(f"{cui} would be left without a name. Use remove_concepts.")
        # Edits are saved, and an added name or a training mention may be a patient's words.
        if removed := keys & own:
            edits.removed_names[cui] = sorted(removed.union(edits.removed_names.get(cui, ())))
        self._rebuild(
            edits.apply(dictionary.terminology, self._fold),
            edits,
            lambda record: record["ids"] != [cui] or self._fold(record["text"]) not in keys,
        )

    def correct(self, corrections: Mapping[str, list[str]], learn: bool) -> None:
        """A correction takes the place of whatever was added or learned for its string."""
        if not all(keys := set(map(self._fold, corrections))):
            raise ConnormError("A corrected mention has no letters or digits.")
        new = {
            self._fold(t): {"text": t, "ids": [*map(self._current, c)]}
            for t, c in corrections.items()
        }
        counts = [None, 1] if learn else [None]
        self._rebuild(
            self.linker.dictionary.terminology,
            self.edits,
            lambda record: self._fold(record["text"]) not in keys,
            [record | {"count": n, "documents": n} for record in new.values() for n in counts],
        )

    def forget_mentions(self) -> None:
        terminology = self.linker.dictionary.terminology
        self._rebuild(terminology, self.edits, lambda record: record["count"] is None)

    def move_to(self, terminology: Terminology) -> None:
        self.edits.check_fit(terminology, self._fold)
        self._rebuild(self.edits.apply(terminology, self._fold), self.edits)
        if dormant := self.linker.dictionary.dormant:
            logger.warning(
                "%d added names and training mentions belong to concepts that %s lacks, such as "
                "%s. They stay in the pipeline, unused.",
                len(dormant),
                terminology.name,
                "|".join(dormant[0]["ids"]),
            )

    def _current(self, cui: str) -> str:
        terminology = self.linker.dictionary.terminology
        return terminology.ids[terminology.require(cui)]

    def _rebuild(
        self,
        terminology: Terminology,
        edits: Edits,
        keep: Callable[[Record], bool] = lambda record: True,
        new: Sequence[Record] = (),
    ) -> None:
        """`terminology` has the edits already. Records are added names and training mentions."""
        dictionary = self.linker.dictionary
        records = list(filter(keep, dictionary.records()))
        for record in (record for record in records if "former_names" not in record):
            if gone := [
                cui
                for cui in record["ids"]
                if cui not in terminology and cui in dictionary.terminology
            ]:
                record["former_names"] = {cui: dictionary.keys_of(cui) for cui in gone}
        self.linker.change_terminology(terminology, [*records, *new])
        self._keep(edits)

    def _keep(self, edits: Edits) -> None:
        self.edits = edits
        removed = self.linker.shorthand.unwanted = frozenset(chain(*edits.removed_names.values()))
        added = (self._fold(name) for own in edits.added_concepts.values() for name in own["names"])
        stems = map(self.linker.rules.stems, chain(removed, added))
        self.linker.edited_names = frozenset(map(tuple, stems))

    def state(self) -> State:
        return {"edits": asdict(self.edits)}

    def restore(self, state: State) -> None:
        self._keep(Edits(**state["edits"]))
