"""Where a candidate stands in its terminology, and among the others of its list."""

from collections.abc import Sequence

import numpy as np

from ...matching.candidates import CandidateList
from ...matching.candidates.batch import CandidateBatch
from ...models.encoder import COSINE_SCALE
from ...util.segments import locate, pairs

_MEASURES = ("names_lead", "children_lead", "children_share", "is_aside")


def add_standing(lists: Sequence[CandidateList]) -> None:
    """Counts are taken against their list's mean, so that a weight fits any terminology.

    A mention that resembles several children of one concept may well mean that concept.
    """
    batch = CandidateBatch(lists)
    terminology, sizes = batch.dictionary.terminology, np.bincount(batch.owners)
    is_concept = batch.codes < len(terminology)

    def lead(counts: np.ndarray) -> np.ndarray:
        logs = np.log1p(counts) * is_concept
        return (logs - (np.bincount(batch.owners, logs) / sizes)[batch.owners]) * is_concept

    nearness = np.exp(
        COSINE_SCALE / 2 * np.array([c.evidence.get("subword", 0) for c in batch.candidates])
    )
    shares = nearness / np.bincount(batch.owners, nearness)[batch.owners]
    child, parent = family(batch)
    is_aside = np.zeros(len(batch), bool)
    for conventions in batch.dictionary.conventions:
        is_aside |= conventions.unspotted(False).take(batch.codes, mode="clip") & is_concept
    columns = [
        lead(np.diff(batch.entries.offsets)),
        lead(terminology.child_counts.take(batch.codes, mode="clip")),
        np.bincount(parent, shares[child], len(batch)).clip(max=1),
        is_aside,
    ]
    for candidate, row in zip(batch.candidates, np.array(columns).T.tolist(), strict=True):
        candidate.evidence.update(zip(_MEASURES, row, strict=True))


def family(batch: CandidateBatch) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows of one list: a concept, and its parent or grandparent."""
    terminology = batch.dictionary.terminology
    rows = np.flatnonzero(batch.codes < len(terminology))
    parents = terminology.concept_parents.take(batch.codes[rows])
    grandparents = terminology.concept_parents.take(parents.values)
    below = rows[parents.owners()]
    below = np.append(below, below[grandparents.owners()])
    keys = pairs(batch.owners, batch.codes)
    order = np.argsort(keys)
    above = np.append(parents.values, grandparents.values)
    found = locate(keys[order], pairs(batch.owners[below], above))
    return below[found >= 0], order[found[found >= 0]]
