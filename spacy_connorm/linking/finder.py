"""The finder: it proposes widely, scores each proposal among its rivals, and keeps the best set."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..index.dense.subword import SubwordEncoder
from ..index.dictionary import Dictionary
from ..index.view import View
from ..matching.spotting.contenders import Contenders, Winner, best_set, straddles_a_list
from ..matching.spotting.evidence import Evidence
from ..matching.spotting.filters import wanted_concepts
from ..matching.spotting.names import NameCache
from ..matching.spotting.passages import Passage
from ..matching.spotting.proposals import Proposer
from ..matching.spotting.surroundings import Columns
from ..matching.spotting.words import WordBatch
from ..models.subword import SHIPPED, unit_length
from ..ranking.choice_model import ChoiceModel
from ..ranking.network import Network, chance
from ..ranking.softmax import Table
from ..ranking.tallies import Tallies, tally_keys
from ..ranking.weights import FINDER
from ..terminology import NameKind
from ..util.storage import State, nest, section

# A proposal that is less likely than this by itself is no rival to anything.
_LOWEST_CHANCE = 0.02
_NETWORKS = ("ailments", "alone", "together")


class Search(NamedTuple):
    """What the finder prepares for a dictionary."""

    proposer: Proposer
    names: NameCache


@dataclass(frozen=True)
class FinderModel:
    """What the finder has learned.

    ailments: Tells from a phrase's vector whether it says that something is wrong.
    alone: Scores a proposal by itself.
    together: Scores it again, among its rivals.
    bar: The lowest score of a mention.
    """

    ailments: Network
    alone: Network
    together: Network
    bar: float
    tallies: Tallies = field(default_factory=Tallies.of)

    def ails(self, vectors: np.ndarray) -> np.ndarray:
        return chance(self.ailments.logits(Table.of_vectors(unit_length(vectors))))

    def state(self) -> State:
        return {"weights": json.dumps(self.weights()).encode()} | nest(
            "tallies", self.tallies.state()
        )

    def weights(self) -> dict[str, Any]:
        networks = {key: getattr(self, key).state() for key in _NETWORKS}
        return networks | {"bar": self.bar}

    @staticmethod
    def read(data: bytes) -> "FinderModel":
        fields = json.loads(data)
        networks: dict[str, Any] = {key: Network(**fields[key]) for key in _NETWORKS}
        return FinderModel(bar=fields["bar"], **networks)


class Finder:
    """Finds the words of raw text that stand for a name.

    Its weights were fitted with the shipped vectors, so it keeps those whatever is tuned.
    """

    def __init__(self, by_meaning: bool) -> None:
        self.by_meaning = by_meaning
        self.encoder = SubwordEncoder(SHIPPED)
        # Whether a spotter uses it. Otherwise there is nothing to save.
        self.is_used = False
        # Under this, a calibration has made a found mention's link None.
        self.least_score = 0.0
        # Set by training. Otherwise the shipped one is used, and nothing is saved.
        self.own_choice: ChoiceModel | None = None
        self._search: Search | None = None
        self._wanted: dict[frozenset[str] | None, np.ndarray] = {}

    @cached_property
    def model(self) -> FinderModel:
        return FinderModel.read(FINDER.read_bytes())

    @property
    def choice(self) -> ChoiceModel:
        return self.own_choice or ChoiceModel.shipped()

    def choose(self, evidence: Evidence, bar: float) -> list[Winner]:
        """The best consistent set of the proposals that score at least `bar`."""
        model, dictionary = self.model, evidence.names.dictionary
        contenders, columns = contend(evidence, model.alone)
        if len(model.tallies):
            columns |= model.tallies.columns(keys_of(contenders, dictionary))
        logits = model.together.logits(Table.of_columns(columns))
        scores, items = _with_added_names(contenders, chance(logits)), contenders.items
        return [
            Winner(items[row], scores.item(row), [(items[r], scores.item(r)) for r in rivals])
            for row, rivals in best_set(contenders.overlaps, scores, bar).items()
        ]

    def propose(
        self,
        passages: Sequence[Passage],
        dictionary: Dictionary,
        types: frozenset[str] | None,
        views: Sequence[View] = (),
    ) -> Evidence | None:
        """None where nothing is proposed."""
        proposer, names = self.prepared(dictionary)
        words = WordBatch(passages, dictionary.combined, dictionary.wordings)
        proposals = proposer(words, self.wanted(dictionary, types), views) if len(words) else None
        ails = self.model.ails
        return proposals and Evidence(words, proposals, proposer.matcher, names, ails, views)

    def wanted(self, dictionary: Dictionary, types: frozenset[str] | None) -> np.ndarray:
        """A mask of the answers' codes that are looked for."""
        self.prepared(dictionary)
        if types not in self._wanted:
            mask, combined = wanted_concepts(dictionary, types), dictionary.combined
            others = combined.answers(np.arange(len(mask), combined.code_count))
            self._wanted[types] = np.append(
                mask, np.array([mask[list(a)].all() for a in others], bool)
            )
        return self._wanted[types]

    def prepared(self, dictionary: Dictionary) -> Search:
        """Made anew when the dictionary has changed."""
        if self._search is None or self._search.proposer.matcher is not dictionary.matcher:
            self._search = Search(Proposer(dictionary.matcher), NameCache(dictionary))
            self._wanted = {}
        return self._search

    def forget_wordings(self) -> None:
        if len(self.model.tallies):
            self.model = replace(self.model, tallies=Tallies.of())

    def state(self, saved: SubwordEncoder | None) -> State:
        """The vectors are left out if they are those of the encoder that is `saved` anyway."""
        state: State = {"least_score": self.least_score}
        if self.own_choice:
            state["choice"] = self.own_choice.to_bytes()
        if self.is_used:
            state |= self.model.state()
            if not (saved and saved.table is self.encoder.table):
                state |= nest("vectors", self.encoder.state())
        return state

    def restore(self, state: State, saved: SubwordEncoder | None) -> None:
        self._search = None
        self.least_score, self.is_used = state["least_score"], "weights" in state
        self.own_choice = ChoiceModel.read(state["choice"]) if "choice" in state else None
        if self.is_used:
            tallies = Tallies.restore(section("tallies", state))
            self.model = replace(FinderModel.read(state["weights"]), tallies=tallies)
            if vectors := section("vectors", state):
                self.encoder.restore(vectors)
            elif saved:
                self.encoder.use_table(saved.table)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_search": None}


def contend(evidence: Evidence, alone: Network) -> tuple[Contenders, Columns]:
    """The proposals that have a chance, with their own features and those from their rivals."""
    chances = chance(alone.logits(Table.of_columns(evidence.columns)))
    is_kept = (chances >= _LOWEST_CHANCE) | evidence.is_literal
    is_kept &= ~straddles_a_list(evidence, chances)
    contenders = Contenders(evidence, np.flatnonzero(is_kept))
    own = {name: values[contenders.rows] for name, values in evidence.columns.items()}
    own |= evidence.on_concepts(contenders.rows)
    return contenders, own | contenders.rivalry(chances[contenders.rows])


def keys_of(contenders: Contenders, dictionary: Dictionary) -> np.ndarray:
    ids = dictionary.terminology.ids
    concepts = ["|".join(ids[row] for row in item.name.answer) for item in contenders.items]
    return tally_keys(contenders.wordings(), concepts)


def _with_added_names(contenders: Contenders, scores: np.ndarray) -> np.ndarray:
    """Where the text spells a name that the user gave, the user has the last word."""
    items, overlaps = contenders.items, contenders.overlaps
    is_literal = np.array([item.is_literal for item in items], bool)
    is_added = np.array([item.name.kind == NameKind.ADDED for item in items], bool)
    is_added[is_added] = [*map(contenders.spells_its_name, np.flatnonzero(is_added).tolist())]
    has_concept = np.array([bool(item.name.answer) for item in items], bool)
    # A longer name around it is another matter.
    is_added[overlaps.rows[overlaps.is_inside & ~overlaps.holds & is_literal[overlaps.others]]] = (
        False
    )
    scores[overlaps.rows[overlaps.is_inside & is_added[overlaps.others]]] = 0
    scores[is_added] = 1
    return scores * has_concept
