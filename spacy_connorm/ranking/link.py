from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..candidates import Answer, Candidate
from ..terminology import Terminology


@dataclass(frozen=True)
class Link:
    """The result for one mention.

    cuis (list[str]): Every linked ID. Empty for CUI-less.
    score (float): The probability that this decision, CUI-less included, is right.
    candidates (list[dict]): Best first, with `cui`, `name`, `score`, `matched` and `source`.
    source (str | None): The stage that proposed the best option, be it CUI-less or rejected.
    """

    cuis: list[str]
    score: float
    candidates: list[dict[str, Any]]
    source: str | None

    @property
    def cui(self) -> str | None:
        return self.cuis[0] if self.cuis else None


class Option(NamedTuple):
    """A candidate with its probability."""

    answer: Answer
    probability: float
    matched: str
    source: str
    order: Answer = ()

    @classmethod
    def of(cls, candidate: Candidate, probability: float) -> "Option":
        matched = candidate.names[0].text if candidate.names else ""
        fields = candidate.answer, probability, matched, candidate.source, candidate.order
        return tuple.__new__(cls, fields)


class Verdict(NamedTuple):
    """A decision's options, best first, and the probability that the mention has no concept.

    unlisted: The probability that no option is right, where the decision knows it.
    is_ambiguous: Whether the words around the mention could change this.
    is_whole: Whether the best option accounts for every word of the mention, and adds none.
    is_expanded: Whether it is on the senses of shorthand, not on the mention's own words.
    """

    options: Sequence[Option]
    cui_less: float
    unlisted: float = 0.0
    is_ambiguous: bool = False
    is_whole: bool = False
    is_expanded: bool = False

    def answer(self, threshold: float, always_link: bool = False) -> tuple[Answer, float]:
        """The best option, unless it is below the threshold or less likely than CUI-less."""
        options = [option for option in self.options if option.answer or not always_link]
        lowest = max(threshold, 0.0 if always_link or not self.unlisted else self.cui_less)
        if options and options[0].answer and options[0].probability >= lowest:
            return options[0].order or options[0].answer, options[0].probability
        return (), self.cui_less

    def probability_of(self, answer: Answer) -> float:
        if not answer:
            return self.cui_less
        return sum(option.probability for option in self.options if option.answer == answer)

    def is_right(self, gold: Answer, threshold: float) -> bool:
        return tuple(sorted(self.answer(threshold)[0])) == gold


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
