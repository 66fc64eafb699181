"""Fitting the finder on annotated texts, and on those that only list their concepts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..index.records import Answer
from ..index.view import NOTHING_HIDDEN, Hidden, View
from ..linking.finder import FinderModel, contend, keys_of
from ..linking.linker import Linker
from ..matching.spotting.contenders import Contenders, Pieces, best_set
from ..matching.spotting.evidence import Evidence
from ..matching.spotting.passages import in_steps
from ..matching.spotting.surroundings import Columns
from ..ranking.network import Schedule, chance, fit_network
from ..ranking.softmax import Table
from ..ranking.tallies import Tallies
from ..text import Text

UNKNOWN = -1
_BARS = np.arange(0.2, 0.71, 0.05).round(2).tolist()
# A proposal with the right concept must share this much of its words with the mention.
_LEAST_SHARED = 0.3

Records = dict[int, dict[int, bool]]


class Marked(NamedTuple):
    """An annotated mention. With no answer, nothing is learned from its words."""

    pieces: Pieces
    answer: Answer | None


class RawText(NamedTuple):
    """A text with all its mentions, or else with a list of all its concepts."""

    note: Text
    mentions: Sequence[Marked]
    listed: frozenset[int] | None = None
    hidden: Hidden = NOTHING_HIDDEN

    @property
    def concepts(self) -> frozenset[int]:
        return self.listed or frozenset(row for _, answer in self.mentions for row in answer or ())


@dataclass
class Step:
    """The proposals for some texts. A label is 1 if right, 0 if wrong, and -1 if unknown.

    texts: The number of each proposal's text.
    """

    evidence: Evidence
    texts: np.ndarray
    labels: np.ndarray


class Round(NamedTuple):
    """A step's contenders under some model, with their texts' numbers and labels."""

    contenders: Contenders
    columns: Columns
    texts: np.ndarray
    labels: np.ndarray


class FinderData:
    """The finder's proposals for some annotated texts, each labelled right or wrong."""

    def __init__(
        self, linker: Linker, texts: Sequence[RawText], types: frozenset[str] | None = None
    ) -> None:
        self.linker, self.texts = linker, texts
        self.steps: list[Step] = []
        dictionary = linker.dictionary
        for passages in in_steps([text.note for text in texts]):
            numbers = [passage.number for passage in passages]
            views = [View(dictionary, None, texts[number].hidden) for number in numbers]
            if evidence := linker.finder.propose(passages, dictionary, types, views):
                owners = evidence.words.owners[evidence.firsts]
                labels = np.zeros(len(owners), int)
                for own, number in enumerate(numbers):
                    rows = np.flatnonzero(owners == own)
                    labels[rows] = _labels(evidence, rows, texts[number], own)
                self.steps.append(Step(evidence, np.array(numbers)[owners], labels))

    def rounds(self, model: FinderModel) -> list[Round]:
        """Each step's contenders, under a model that has tallied none of these texts."""
        rounds = []
        for step in self.steps:
            contenders, columns = contend(step.evidence, model.alone)
            rows = contenders.rows
            rounds.append(Round(contenders, columns, step.texts[rows], step.labels[rows]))
        return self.with_tallies(rounds, model.tallies, {}) if len(model.tallies) else rounds

    def records(self, rounds: Sequence[Round]) -> Records:
        """For each text, whether each of its wordings and concepts was ever right in it."""
        records: Records = defaultdict(dict)
        for own in rounds:
            keys = keys_of(own.contenders, self.linker.dictionary).tolist()
            for text, row, label in zip(own.texts.tolist(), keys, own.labels.tolist(), strict=True):
                for key in row if label != UNKNOWN else ():
                    records[text][key] = records[text].get(key, False) or label == 1
        return records

    def with_tallies(
        self, rounds: Sequence[Round], tallies: Tallies, records: Records
    ) -> list[Round]:
        """The rounds with the tallies' columns. A text does not see its own `records` in them."""
        added = {None: (0, 0), False: (1, 0), True: (0, 1)}
        result = []
        for own in rounds:
            keys = keys_of(own.contenders, self.linker.dictionary)
            pairs = zip(own.texts.tolist(), keys.tolist(), strict=True)
            mine = [added[records.get(text, {}).get(key)] for text, row in pairs for key in row]
            columns = tallies.columns(keys, np.array(mine, int).reshape(-1, 3, 2))
            result.append(own._replace(columns=own.columns | columns))
        return result

    def errors(
        self, rounds: Sequence[Round], logits: Sequence[np.ndarray], bar: float
    ) -> np.ndarray:
        """For each text, how many concepts are rightly found, wrongly found, and missed."""
        found, excused = defaultdict[int, set[int]](set), defaultdict[int, set[int]](set)
        for own, scores in zip(rounds, logits, strict=True):
            chances = chance(scores)
            for row in best_set(own.contenders.overlaps, chances, bar):
                answer = own.contenders.items[row].name.answer
                (excused if own.labels[row] == UNKNOWN else found)[own.texts[row]].update(answer)
        counts = []
        for number, text in enumerate(self.texts):
            gold = text.concepts
            right = gold & (found[number] | excused[number])
            counts.append((len(right), len(found[number] - gold), len(gold - right)))
        return np.array(counts)


def fit_finder(
    data: FinderData,
    used: np.ndarray,
    schedule: Schedule,
    start: FinderModel | None = None,
    with_tallies: bool = False,
) -> tuple[FinderModel, list[Round]]:
    """Fit both networks on the texts of a mask. The rounds are those of all texts."""
    own = [(step.evidence.columns, step.labels, step.texts) for step in data.steps]
    alone = fit_network(*_known(own, used), schedule, start.alone if start else None)
    model = FinderModel(
        data.linker.finder.model.ailments, alone, alone, start.bar if start else 0.5
    )
    rounds = data.rounds(model)
    if with_tallies:
        records = {text: record for text, record in data.records(rounds).items() if used[text]}
        model = replace(model, tallies=Tallies.of(records.values()))
        rounds = data.with_tallies(rounds, model.tallies, records)
    rows = _known([(r.columns, r.labels, r.texts) for r in rounds], used)
    together = fit_network(*rows, schedule, start.together if start else None)
    return replace(model, together=together), rounds


def logits_of(model: FinderModel, rounds: Sequence[Round]) -> list[np.ndarray]:
    """The model's score for each contender of each round."""
    return [model.together.logits(Table.of_columns(own.columns)) for own in rounds]


def f_score(errors: np.ndarray) -> float:
    """The F of counts as `FinderData.errors` gives them."""
    right, wrong, missed = errors.sum(axis=0)
    return 2 * right / max(1, 2 * right + wrong + missed)


def best_bar(
    data: FinderData, rounds: Sequence[Round], logits: Sequence[np.ndarray], used: np.ndarray
) -> float:
    """By the F of each bar and its neighbours, since one alone is noisy."""
    scores = np.pad([f_score(data.errors(rounds, logits, bar)[used]) for bar in _BARS], 1, "edge")
    return _BARS[np.convolve(scores, [1, 1, 1], "valid").argmax()]


def _known(
    parts: Sequence[tuple[Columns, np.ndarray, np.ndarray]], used: np.ndarray
) -> tuple[Table, np.ndarray]:
    tables = [Table.of_columns(columns) for columns, _, _ in parts]
    labels, texts = (np.concatenate([part[at] for part in parts]) for at in (1, 2))
    kept = (labels != UNKNOWN) & used[texts]
    return Table(tables[0].names, np.vstack([table.values for table in tables])[kept]), labels[kept]


def _labels(evidence: Evidence, rows: np.ndarray, text: RawText, passage: int) -> np.ndarray:
    """Of the proposals with a mention's concept, the one that fits its words best is right."""
    answers = [evidence.facts[row].name.answer for row in rows.tolist()]
    if text.listed is not None:
        return _listed_labels(evidence, rows, answers, text.listed)
    words, labels = evidence.words, np.zeros(len(rows), int)
    used: dict[int, list[int]] = defaultdict(list)
    for place, row in enumerate(rows.tolist()):
        for position in evidence.used[row].tolist():
            used[position].append(place)
    sizes = evidence.used.lengths(rows)
    for pieces, answer in text.mentions:
        positions = {at for a, b in pieces for at in words.between(passage, a, b)}
        shared = Counter(place for at in positions for place in used.get(at, ()))
        fits = {place: 2 * n / (len(positions) + sizes[place]) for place, n in shared.items()}
        if answer is None:
            labels[[place for place in fits if labels[place] == 0]] = UNKNOWN
        for wanted in _alternatives(answer):
            if same := [place for place in fits if answers[place] == wanted]:
                labels[[place for place in same if labels[place] == 0]] = UNKNOWN
                best = max(same, key=lambda p: (fits[p], evidence.columns["cover"][rows[p]]))  # noqa: B023
                labels[best] = 1 if fits[best] >= _LEAST_SHARED else labels[best]
    return labels


def _alternatives(answer: Answer | None) -> Iterator[Answer]:
    """A composite may be found whole, or concept by concept."""
    if answer:
        yield from dict.fromkeys([answer, *zip(answer)])


def _listed_labels(
    evidence: Evidence, rows: np.ndarray, answers: Sequence[Answer], listed: frozenset[int]
) -> np.ndarray:
    """Each listed concept is taken to be meant by its best covered proposal."""
    labels = np.array([UNKNOWN if own and listed.issuperset(own) else 0 for own in answers], int)
    merits = (
        evidence.columns["cover"] + evidence.columns["literal"] - evidence.columns["gap_weight"] / 4
    )[rows]
    order = [place for place in np.argsort(merits, kind="stable").tolist() if labels[place]]
    labels[list({answers[place]: place for place in order}.values())] = 1
    return labels
