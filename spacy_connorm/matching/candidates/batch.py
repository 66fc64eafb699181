from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...index.view import NOTHING_HIDDEN, visible
from ...util.arrays import Ragged
from ...util.segments import owners_of
from .records import CandidateList


class CandidateBatch:
    """The candidates of several lists in one row. `owners` has each one's list."""

    def __init__(self, lists: Sequence[CandidateList]) -> None:
        self.lists = lists
        self.queries = [item.query for item in lists]
        self.dictionary = self.queries[0].dictionary
        self.candidates = [candidate for item in lists for candidate in item.candidates]
        self.owners = owners_of(item.candidates for item in lists)
        self.codes = self.dictionary.combined.codes_of([c.answer for c in self.candidates])

    def __len__(self) -> int:
        return len(self.candidates)

    @cached_property
    def entries(self) -> Ragged:
        """Each candidate's names that its mention may see. Of CUI-less, only those that matched."""
        is_named = np.array([bool(candidate.answer) for candidate in self.candidates], bool)
        entries = self.dictionary.combined.entries_of(self.codes[is_named])
        if not is_named.all():
            matched = [[name.entry for name in c.names] for c in self.candidates if not c.answer]
            values = np.array([entry for row in matched for entry in row], int)
            entries = entries.merged(
                Ragged.group(owners_of(matched), values, len(matched)), is_named
            )
        # A candidate is of its mention's types already.
        if all(query.hidden is NOTHING_HIDDEN for query in self.queries):
            return entries
        return entries.select(visible(self.queries, self.owners[entries.owners()], entries.values))

    @cached_property
    def evidence(self) -> dict[str, np.ndarray]:
        """Each measure for each candidate, with NaN where it has none."""
        records = [candidate.evidence for candidate in self.candidates]
        measures = sorted(set().union(*records))
        places = dict(zip(measures, range(len(measures)), strict=True))
        table = np.full((len(measures), len(records)), np.nan)
        columns = np.array([places[measure] for record in records for measure in record], int)
        table[columns, owners_of(records)] = [v for record in records for v in record.values()]
        return dict(zip(measures, table, strict=True))

    def has(self, measure: str) -> np.ndarray:
        return ~np.isnan(self.evidence.get(measure, np.full(len(self), np.nan)))
