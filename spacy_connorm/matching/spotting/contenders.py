"""The proposals that are worth a closer look, as rivals for the words that they share."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...index.records import Name
from ...text.words import Break
from ...util.arrays import Ragged, hash_strings
from ...util.segments import highest, locate, owners_of, pairs
from .evidence import Evidence
from .filters import is_ruled_out
from .surroundings import Columns, incidence
from .words import CLASSES, Origin

Pieces = tuple[tuple[int, int], ...]
_WHOLE = 0.999
_FAIR_CHANCE = 0.5
_TURNS = [CLASSES.index(name) for name in ("but", "not", "normal")]


class Contender(NamedTuple):
    """A proposal in the terms of its text.

    passage: Its text's number in the batch.
    pieces: The offsets of its words. `label` has those of the words that it takes from a label.
    is_literal: Whether the text spells out the name.
    core: Which piece is the first after any "but", "no" or "normal" between them.
    """

    passage: int
    name: Name
    pieces: Pieces
    label: Pieces
    is_literal: bool
    core: int


class Winner(NamedTuple):
    """A chosen contender, its probability, and those of its rivals for the same words."""

    contender: Contender
    score: float
    rivals: Sequence[tuple[Contender, float]]


class Overlaps(NamedTuple):
    """Every ordered pair of contenders with a word in common.

    share, their_share: How much of each one's words the other has.
    is_above, is_below: Whether the other's concept is more general, or more specific.
    """

    rows: np.ndarray
    others: np.ndarray
    share: np.ndarray
    their_share: np.ndarray
    is_same: np.ndarray
    is_above: np.ndarray
    is_below: np.ndarray

    @property
    def is_inside(self) -> np.ndarray:
        return self.share > _WHOLE

    @property
    def holds(self) -> np.ndarray:
        return self.their_share > _WHOLE

    @property
    def excludes(self) -> np.ndarray:
        """Two findings may share a word, but not all the words of one, nor a line of descent."""
        return self.is_inside | self.holds | self.is_same | self.is_above | self.is_below


class Contenders:
    """The `rows` of the evidence, less those whose writing shows that they mean something else."""

    def __init__(self, evidence: Evidence, rows: np.ndarray) -> None:
        self.evidence = evidence
        rows = rows[~evidence.misreads[rows] & ~self._borrows_an_aside()[rows]]
        described = self._describe(rows)
        kept = [not self._is_ruled_out(*job) for job in zip(rows.tolist(), described, strict=True)]
        self.rows = rows[np.array(kept, bool)]
        self.items = [
            contender for contender, is_kept in zip(described, kept, strict=True) if is_kept
        ]
        self.codes = evidence.proposals.codes[self.rows]
        self.used = evidence.used.take(self.rows)
        self.overlaps = self._overlaps()

    def __len__(self) -> int:
        return len(self.rows)

    def _borrows_an_aside(self) -> np.ndarray:
        """In "left ventricular (LV) hypertrophy", the long form is the mention's own."""
        words, used = self.evidence.words, self.evidence.used
        is_repeat = np.zeros(len(words), bool)
        is_repeat[[s.first for s in words.senses if s.origin == Origin.DEFINITION]] = True
        is_repeat &= words.classes == CLASSES.index("aside")
        return (used.sums(is_repeat[used.values] * 1) > 0) & (np.diff(used.offsets) > 1)

    def _describe(self, rows: np.ndarray) -> list[Contender]:
        evidence = self.evidence
        used = evidence.used.take(rows)
        pieces, cores = self._pieces(used)
        fields = zip(
            evidence.words.owners[evidence.firsts[rows]].tolist(),
            [evidence.facts[row].name for row in rows.tolist()],
            pieces,
            self._pieces(evidence.labels.take(rows))[0],
            evidence.is_literal[rows].tolist(),
            cores,
            strict=True,
        )
        return [Contender(*own) for own in fields]

    def _pieces(self, positions: Ragged) -> tuple[list[Pieces], list[int]]:
        """Runs of words, and each row's core. A run goes on after "of" or "of the"."""
        words, owners, at = self.evidence.words, positions.owners(), positions.values
        blocks = (self.evidence.weights > 0.01).cumsum()
        starts_a_piece = np.ones(len(at) + 1, bool)
        is_parted = (np.diff(at) > 1) & (
            (blocks[at[1:] - 1] > blocks[at[:-1]]) | (words.breaks[at[1:]] > Break.BRACKET)
        )
        starts_a_piece[1:-1] = is_parted | (np.diff(owners) != 0)
        found: list[Pieces] = [()] * len(positions)
        firsts, lasts = starts_a_piece[:-1], starts_a_piece[1:]
        turns = np.isin(words.classes, _TURNS).cumsum()
        has_turned = turns[at - 1] > turns[np.roll(at, 1)]
        runs = (a.tolist() for a in (owners[firsts], at[firsts], at[lasts], has_turned[firsts]))
        cores = [0] * len(positions)
        for owner, first, last, is_new in zip(*runs, strict=True):
            cores[owner] = len(found[owner]) if is_new else cores[owner]
            found[owner] += ((words.starts[first], words.ends[last]),)
        return found, cores

    def _is_ruled_out(self, row: int, contender: Contender) -> bool:
        evidence, answer = self.evidence, contender.name.answer
        return is_ruled_out(
            evidence.words.passages[contender.passage].note,
            contender.pieces,
            contender.name,
            is_acronym=evidence.facts[row].is_acronym,
            is_shorthand=bool(evidence.is_shorthand[row]),
            is_finding=not answer or evidence.names.is_finding(answer[0]),
        )

    def _overlaps(self) -> Overlaps:
        weights, used = self.evidence.weights.astype(float), self.used
        matrix = incidence(used, len(weights))
        shared = (matrix.multiply(weights[None]) @ matrix.T).tocoo()
        rows, others, common = (
            a[shared.row != shared.col] for a in (shared.row, shared.col, shared.data)
        )
        own, codes = used.sums(weights[used.values]), np.unique(self.codes)
        above = list(map(self.evidence.names.above, codes.tolist()))
        lineage = np.sort(pairs(codes[owners_of(above)], np.fromiter(chain(*above), int)))
        ours, theirs = self.codes[rows], self.codes[others]
        is_above, is_below = (
            locate(lineage, pairs(*p)) >= 0 for p in ((ours, theirs), (theirs, ours))
        )
        return Overlaps(
            rows,
            others,
            common / own[rows],
            common / own[others],
            ours == theirs,
            is_above,
            is_below,
        )

    def rivalry(self, chances: np.ndarray) -> Columns:
        """Features from each contender's probability by itself."""
        overlaps, count = self.overlaps, len(self)
        rows, others = overlaps.rows, overlaps.others
        keys = hash_strings(item.name.key for item in self.items)
        is_literal = (self.evidence.is_literal | self.evidence.is_complete)[self.rows][others]
        # The normalizer chooses among the concepts of one name.
        is_rival = ~overlaps.is_same & (keys[rows] != keys[others])
        inside, holds = overlaps.is_inside, overlaps.holds
        relations = {
            "same_words": inside & holds & is_rival,
            "longer": inside & ~holds & is_rival,
            "shorter": holds & ~inside & is_rival,
            "crossing": ~inside & ~holds & is_rival,
            "more_specific": overlaps.is_below,
            "more_general": overlaps.is_above,
            "same_concept": overlaps.is_same,
        }
        relations |= {
            f"literal_{k}": relations[k] & is_literal
            for k in ("same_words", "longer", "shorter", "crossing")
        }
        relations["longer_and_more_specific"] = relations["longer"] & overlaps.is_below
        relations["shorter_and_more_general"] = relations["shorter"] & overlaps.is_above
        columns = {
            f"rival_{k}": 2 * highest(rows, chances[others] * is_so, count)
            for k, is_so in relations.items()
        }
        excluded = overlaps.excludes & is_rival
        total = chances + np.bincount(rows, chances[others] * excluded, count)
        lead = chances - highest(rows, chances[others] * excluded, count)
        claimed = np.bincount(rows, chances[others] * overlaps.share * relations["crossing"], count)
        return columns | {
            "alone": np.log(chances / (1 - chances)) / 2,
            "share_among_rivals": 2 * chances / total,
            "lead": 2 * lead,
            "leads": lead > 0,
            "claimed_by_others": claimed.clip(max=2),
        }

    def spells_its_name(self, row: int) -> bool:
        """Also with its label before it, or with the text's own abbreviations expanded."""
        words, item = self.evidence.words, self.items[row]
        passage, pieces = words.passages[item.passage], item.pieces
        parts = *item.label, *pieces[: item.core], (pieces[item.core][0], pieces[-1][1])
        written = " ".join(passage.text[start:end] for start, end in parts)
        expanded = passage.note.abbreviations.expand(written)
        return item.is_literal or words.rules.fold(expanded) == item.name.key

    def wordings(self) -> Sequence[str]:
        """Each contender's stems, in an order that does not depend on the text's."""
        stems, labels = self.evidence.words.stems, self.evidence.labels.take(self.rows)
        own = ({stems[at] for at in (*self.used[row], *labels[row])} for row in range(len(self)))
        return [" ".join(sorted(words - self.evidence.words.rules.function_words)) for words in own]


def straddles_a_list(evidence: Evidence, chances: np.ndarray) -> np.ndarray:
    """A mask of the proposals that cross a comma, though each side is a likely name without them.

    In "flat nasal bridge, wide mouth", that is "Nasal bridge, wide".
    """
    used, clauses = evidence.used, evidence.words.clauses
    crosses = clauses[evidence.firsts] < clauses[evidence.lasts]
    owners = used.owners()
    is_item = (evidence.is_complete & ~crosses & (chances >= _FAIR_CHANCE))[owners]
    positions, items = used.values[is_item], owners[is_item]
    # For each word, how far the likely names that have it reach.
    firsts, lasts = np.full(len(clauses), len(clauses)), np.full(len(clauses), -1)
    np.minimum.at(firsts, positions, evidence.firsts[items])
    np.maximum.at(lasts, positions, evidence.lasts[items])
    is_taken = used.sums((lasts[used.values] < 0) * 1) == 0
    goes_on = (firsts[evidence.firsts] < evidence.firsts) | (lasts[evidence.lasts] > evidence.lasts)
    return crosses & is_taken & goes_on


def best_set(overlaps: Overlaps, scores: np.ndarray, bar: float) -> dict[int, list[int]]:
    """The best set that is consistent, each with the contenders that it excludes."""
    is_excluding = overlaps.excludes
    excluded = Ragged.group(overlaps.rows[is_excluding], overlaps.others[is_excluding], len(scores))
    rows = np.flatnonzero(scores >= bar)
    chosen, gone = dict[int, list[int]](), set[int]()
    for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
        if row not in gone:
            chosen[row] = excluded[row].tolist()
            gone.update(chosen[row])
    return chosen
