from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..matching.candidates import Query
from ..ranking.features.document import DocumentEvidence
from ..ranking.verdict import Verdict
from ..terminology import Terminology


@dataclass(frozen=True)
class Link:
    """The result for one mention.

    cuis (list[str]): Every linked ID. Empty for CUI-less.
    score (float): The probability that this decision, CUI-less included, is right.
    candidates (list[dict]): Best first, with `cui`, `name`, `score`, `matched` and `source`.
    source (str | None): The stage that proposed the best option, be it CUI-less or rejected.
    findings (list[dict] | None): For a span of the finder, each ID's `cui`, `score` and `pieces`.
    """

    cuis: list[str]
    score: float
    candidates: list[dict[str, Any]]
    source: str | None
    findings: list[dict[str, Any]] | None = None

    @property
    def cui(self) -> str | None:
        return self.cuis[0] if self.cuis else None


class Trace(NamedTuple):
    """What the passes made of one mention.

    query: The mention, with the words around it only if it needed them.
    literal_query, literal: The query and the verdict for its words as they stand.
    read: The verdict on its other readings, if it has any.
    verdict: Those two together, and in the end with the `document`'s evidence.
    is_revised: Whether the table of usage or the ranker has changed that since.
    """

    query: Query
    literal_query: Query
    literal: Verdict
    read: Verdict | None
    verdict: Verdict
    document: DocumentEvidence | None = None
    is_revised: bool = False


def to_links(
    verdicts: Sequence[Verdict], threshold: float, always_link: bool, terminology: Terminology
) -> list[Link]:
    """Equal mentions share a verdict, which is spelled out once. Each link gets its own lists."""
    distinct = {id(verdict): verdict for verdict in verdicts}
    rows = list({row for v in distinct.values() for option in v.options for row in option.answer})
    concepts = np.array(rows, int)
    ids = dict(zip(rows, terminology.ids.take(concepts), strict=True))
    names = dict(zip(rows, terminology.names.take(terminology.name_offsets[concepts]), strict=True))

    def spell_out(verdict: Verdict) -> tuple[list[str], float, list[dict[str, Any]], str | None]:
        answer, score = verdict.answer(threshold, always_link)
        candidates: dict[int, dict[str, Any]] = {}
        for concepts, probability, matched, source, order in verdict.options:
            for row in order or concepts:
                if row not in candidates:
                    candidates[row] = {
                        "cui": ids[row],
                        "name": names[row],
                        "score": round(probability * 1e4) / 1e4,
                        "matched": matched,
                        "source": source,
                    }
        first = verdict.options[0].source if verdict.options else None
        return [ids[row] for row in answer], round(score, 4), list(candidates.values()), first

    spelled = {key: spell_out(verdict) for key, verdict in distinct.items()}
    return [
        Link(cuis.copy(), score, list(map(dict.copy, candidates)), source)
        for cuis, score, candidates, source in map(spelled.__getitem__, map(id, verdicts))
    ]
