"""The stages' matches for a batch of mentions, merged into each mention's best candidates."""

from collections.abc import Sequence

import numpy as np

from ...index.dictionary import Dictionary
from ...util.segments import first_of_each, is_first, pairs, ranks, slices
from .records import Candidate, Matches


class Pool:
    """What the stages have found so far for each mention of a batch."""

    def __init__(self, dictionary: Dictionary, size: int) -> None:
        self._dictionary = dictionary
        self._stages: list[tuple[str, Matches, np.ndarray]] = []
        self.heard: list[tuple[str, Matches]] = []
        self._lowest, self._highest = np.full(size, np.iinfo(int).max), np.full(size, -1)
        # Whether a mention's last proposal was decisive.
        self.closed = np.zeros(size, bool)

    @property
    def has_candidates(self) -> np.ndarray:
        return self._highest >= 0

    @property
    def settled(self) -> np.ndarray:
        return self.closed & (self._lowest == self._highest)

    def add(self, source: str, matches: Matches, asked: np.ndarray) -> None:
        """`asked` are the mentions that the stage was given, which its matches count from."""
        self.closed[asked] = False
        self.heard.append((source, matches))
        if not len(matches.entries):
            return
        matches = matches._replace(queries=asked[matches.queries])
        codes = self._dictionary.combined.codes(matches.entries)
        self.closed[matches.queries[matches.decisive]] = True
        np.minimum.at(self._lowest, matches.queries, codes)
        np.maximum.at(self._highest, matches.queries, codes)
        self._stages.append((source, matches, codes))

    def best(self, counts: np.ndarray, after: np.ndarray | None = None) -> list[list[Candidate]]:
        """That many candidates for each mention, from a place on.

        Stages score on different scales, so the order goes by the ranks that they gave.
        """
        if not self._stages:
            return [[] for _ in self.closed]
        sources, found, codes = zip(*self._stages, strict=True)
        queries, entries, decisive, codes = (
            np.concatenate(parts) for parts in (*zip(*(m[:3] for m in found), strict=True), codes)
        )
        stages = np.arange(len(found)).repeat([len(matches.entries) for matches in found])

        order = np.argsort(pairs(queries, codes), kind="stable")
        starts = is_first(queries[order]) | is_first(codes[order])
        # For each match, its candidate's number, and whether it is the stage's first for that.
        numbers, leads = np.empty(len(order), int), np.empty(len(order), bool)
        numbers[order], leads[order] = starts.cumsum() - 1, starts | is_first(stages[order])
        places = ranks(pairs(stages[leads], queries[leads]))
        votes = np.bincount(numbers[leads], decisive[leads] + 1 / (2 + places))
        firsts = order[starts]
        chosen = np.lexsort((firsts, -votes, queries[firsts]))
        owners = queries[firsts[chosen]]
        places = ranks(owners) - (0 if after is None else after[owners])
        chosen = chosen[(places >= 0) & (places < counts[owners])]
        rows = np.full(len(firsts), -1)
        rows[chosen] = np.arange(len(chosen))
        rows, firsts = rows[numbers], firsts[chosen]

        # The matches of candidates that were cut go to the last place.
        kinds = np.zeros(len(chosen) + 1, int)
        np.maximum.at(
            kinds, rows, np.concatenate([np.full(len(m.entries), m.kinds) for m in found])
        )

        candidates = list(
            map(
                Candidate,
                self._dictionary.combined.answers(codes[firsts]),
                map(sources.__getitem__, stages[firsts].tolist()),
                self._names(rows, entries, leads),
                _evidence(rows, found, len(chosen)),
                kinds.tolist(),
            )
        )
        return [candidates[own] for own in slices(queries[firsts], len(self.closed))]

    def _names(self, rows: np.ndarray, entries: np.ndarray, leads: np.ndarray) -> list[list]:
        """For each candidate, each stage's best name."""
        kept = np.flatnonzero(leads & (rows >= 0))
        kept = kept[np.argsort(rows[kept], kind="stable")]
        kept = kept[first_of_each(pairs(rows[kept], entries[kept]))]
        names = self._dictionary.names(entries[kept])
        return [names[own] for own in slices(rows[kept], 0)]


def _evidence(rows: np.ndarray, found: Sequence[Matches], count: int) -> list[dict[str, float]]:
    """Each measure's highest value for each candidate."""
    columns: dict[str, np.ndarray] = {}
    stage_rows = np.split(rows, np.cumsum([len(matches.entries) for matches in found])[:-1])
    for matches, owners in zip(found, stage_rows, strict=True):
        for measure, values in matches.evidence.items():
            column = columns.setdefault(measure, np.full(count + 1, np.nan))
            np.fmax.at(column, owners, values.astype(float))
    evidence: list[dict[str, float]] = [{} for _ in range(count)]
    for measure, column in columns.items():
        present = np.flatnonzero(~np.isnan(column[:-1]))
        for row, value in zip(present.tolist(), column[present].tolist(), strict=True):
            evidence[row][measure] = value
    return evidence
