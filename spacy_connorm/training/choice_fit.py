"""Fitting the choice between the finder's spots and the reader's spans on annotated notes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.util import minibatch

from ..index.records import Answer
from ..linking.choice import Entrant, choose
from ..linking.search import NoteSearch
from ..linking.spots import Spot
from ..ranking.choice_model import ChoiceModel
from ..ranking.network import Network, Schedule, fit_network
from ..ranking.softmax import Table
from .finder_fit import UNKNOWN, RawText

_NOTES_PER_STEP = 32


class Contest(NamedTuple):
    """A note's entrants and their features. A label is 1 if right, 0 if wrong, or UNKNOWN.

    facts: How many of the note's mentions or listed concepts could be found.
    """

    entrants: list[Entrant]
    rows: Table
    labels: np.ndarray
    facts: int

    def errors(self, model: ChoiceModel) -> tuple[int, int, int]:
        """How many are rightly found, wrongly found, and missed."""
        if not self.entrants:
            return 0, 0, self.facts
        chosen, _ = choose(self.entrants, model.scores(self.rows), self.rows, model.bar)
        right = min(self.facts, int((self.labels[chosen] == 1).sum()))
        return right, int((self.labels[chosen] == 0).sum()), self.facts - right


def contests(search: NoteSearch, texts: Sequence[RawText]) -> list[Contest]:
    found = []
    for some in minibatch(texts, _NOTES_PER_STEP):
        notes, hidden = [text.note for text in some], [text.hidden for text in some]
        entered = search.entrants(notes, [()] * len(notes), hidden)
        for text, (entrants, rows) in zip(some, entered, strict=True):
            labels = np.array([_label(own, text, search) for own in entrants], int)
            facts = len(text.listed or [answer for _, answer in text.mentions if answer])
            found.append(Contest(entrants, rows, labels, facts))
    return found


def fit_choice(used: Sequence[Contest], schedule: Schedule, start: Network | None) -> Network:
    known = [
        (dict(zip(own.rows.names, values, strict=True)), label)
        for own in used
        for values, label in zip(own.rows.values.tolist(), own.labels.tolist(), strict=True)
        if label != UNKNOWN
    ]
    # A feature that these notes lack keeps its weights.
    zeros = {name: 0.0 for name in (start.inputs if start else ()) if name != "bias"}
    rows = Table.of([zeros | row for row, _ in known])
    rows = Table(rows.names, rows.values.astype(np.float32))
    return fit_network(rows, np.array([label for _, label in known]), schedule, start)


def _label(entrant: Entrant, text: RawText, search: NoteSearch) -> int:
    linker, (spot, link) = search.linker, entrant
    if not (answer := linker.dictionary.answer_for(link.cuis)):
        return UNKNOWN
    if text.listed is not None:
        return int(text.listed.issuperset(answer))
    golds = [
        gold and linker.as_linked(gold)
        for pieces, gold in text.mentions
        if any(start < spot.end and spot.start < end for start, end in pieces)
    ]
    if _swallows_another(spot, answer, text):
        return 0
    return 1 if answer in golds else UNKNOWN if None in golds else 0


def _swallows_another(spot: Spot, answer: Answer, text: RawText) -> bool:
    """A reader's span over "CKD anemia" would lose one of the two, whichever it links to."""
    inside = {
        pieces
        for pieces, _ in text.mentions
        if spot.start <= pieces[0][0] and pieces[-1][1] <= spot.end
    }
    return not spot.score and len(inside) > len(answer)
