"""The review sheet: the links and statuses most worth a person's time."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from spacy.tokens import Doc, Span

from ..lang import ENGLISH
from ..linking.finding import read
from ..mentions import NIL
from ..pipeline import ConceptNormalizer
from ..terminology.presets import DRUG, PROBLEM
from ..text.flags import (
    ALLERGY,
    FAMILY,
    HISTORICAL,
    HYPOTHETICAL,
    NEGATED,
    PLANNED,
    PRESENT,
    RESOLVED,
    STOPPED,
    UNCERTAIN,
)
from .records import Record, mention_records, status_words, type_of, with_unlinked

LETTERS = ("A", "B", "C", "D", "E")
# Between the IDs and the name in a cell. With a name beside it, no spreadsheet rounds an ID.
PARTING = " || "
# Whoever fills in the sheet has seldom seen the command or its manual.
_HOW_TO = "Under correction write: ok / a letter / an ID / no mention / a status"
_HEADER = [
    "mention",
    "count",
    "example",
    "linked",
    "score",
    "correction",
    *LETTERS,
    "status",
    _HOW_TO,
]
_CONTEXT_TOKENS, _SENTENCE_TOKENS = 8, 40
_OTHER_BRACKETS = str.maketrans("[]", "()")
_DOUBTFUL_STATUS = 0.8
# What a wrong link costs where the patient lacks the thing, and what a gap that shows costs.
_IF_ABSENT, _IF_UNLINKED = 0.5, 0.4
_OFFERED = {
    PROBLEM: (PRESENT, NEGATED, UNCERTAIN, HYPOTHETICAL, RESOLVED, FAMILY),
    DRUG: (PRESENT, STOPPED, PLANNED, ALLERGY, HYPOTHETICAL, NEGATED),
}
_OFFERED_ELSE = (PRESENT, PLANNED, NEGATED, HYPOTHETICAL, FAMILY, UNCERTAIN)


def with_examples(doc: Doc, normalizer: ConceptNormalizer) -> list[Record]:
    """Records whose text is all that the link rests on, as a correction's must be.

    The document's abbreviations are expanded, and a label that gave the body part comes first.
    """
    spans, records = with_unlinked(doc, normalizer.spans(doc)), mention_records(doc, normalizer)
    text = doc.text
    for span, mention, record in zip(spans, normalizer.mentions(doc, spans), records, strict=True):
        words = ": ".join(filter(None, [_label(span, text), mention.text]))
        record.update(
            text=words, example=_example(span), label=type_of(record, normalizer.terminology)
        )
    return records


def _example(span: Span) -> str:
    """It has what a status rests on: the sentence's start, and the section."""
    doc, (sentence_start, _) = span.doc, read(span, "sentence_offsets") or (span.start_char, 0)
    first = max(0, span.start - _CONTEXT_TOKENS)
    while first > max(0, span.start - _SENTENCE_TOKENS) and doc[first].idx > sentence_start:
        first -= 1
    parts = doc[first : span.start], span, doc[span.end : span.end + _CONTEXT_TOKENS]
    before, own, after = (part.text.translate(_OTHER_BRACKETS) for part in parts)
    if (section := read(span, "section")) and ":" not in before:
        before = f"{section.replace('_', ' ').upper()}: {before}"
    return " ".join(f"{before} [{own}] {after}".split())


def _label(span: Span, text: str) -> str:
    pieces = {tuple(piece) for finding in span._.findings or () for piece in finding["pieces"]}
    return " ".join(text[start:end] for start, end in sorted(pieces) if end <= span.start_char)


@dataclass(slots=True)
class _Doubt:
    """A distinct string's link, or one of its statuses, with its least certain use."""

    cost: float = 0
    count: int = 0
    score: float = 1
    cells: tuple[str, ...] = ()

    @property
    def urgency(self) -> float:
        """Frequency counts for less than doubt, or sure and common words would come first."""
        return self.cost / self.count * (1 + math.log2(self.count))


def review_rows(mentions: Iterable[Record], limit: int) -> Iterator[list[Any]]:
    """The header, and then the doubts, the most urgent first."""
    doubts: dict[tuple[str, str], _Doubt] = {}
    for mention in mentions:
        key = ENGLISH.fold(mention["text"])
        for status, score, weight in _questions(mention) if key else ():
            doubt = doubts.setdefault((key, status), _Doubt())
            doubt.cost += weight * (1 - score)
            doubt.count += 1
            if score < doubt.score:
                choices = _status_cells(mention) if status else _link_cells(mention)
                shown = mention["text"], mention.get("example", ""), *choices
                doubt.score, doubt.cells = score, (*shown, ", ".join(status_words(mention)))
    yield _HEADER
    for doubt in heapq.nlargest(limit, doubts.values(), key=lambda doubt: doubt.urgency):
        if doubt.cells:
            text, example, linked, *rest = doubt.cells
            yield [text, doubt.count, example, linked, round(doubt.score, 2), "", *rest, ""]


def _questions(mention: Record) -> Iterator[tuple[str, float, float]]:
    """The link, and the status if that is doubtful, each with its score and what an error costs."""
    weight = 1 if mention.get("is_present", True) else _IF_ABSENT
    yield "", mention["score"], weight * (1 if mention["score"] else _IF_UNLINKED)
    if (score := mention.get("status_score") or 1) < _DOUBTFUL_STATUS:
        yield mention["status"], score, 1


def _link_cells(mention: Record) -> list[str]:
    linked = f"{'|'.join(mention['cuis'])}{PARTING}{mention['name']}" if mention["cuis"] else NIL
    candidates = [
        f"{c['cui']}{PARTING}{c['name']} ({c['score']:.2f})" for c in mention["candidates"]
    ]
    return [linked, *(candidates + [""] * len(LETTERS))[: len(LETTERS)]]


def _status_cells(mention: Record) -> list[str]:
    """Statuses stand where the IDs do, so that "ok" and the letters work as in any row."""
    own = mention["status"] + f"|{HISTORICAL}" * mention["is_historical"]
    others = [s for s in _OFFERED.get(mention["label"], _OFFERED_ELSE) if s != mention["status"]]
    return [f"{own}{PARTING}Is this the status?", *others[: len(LETTERS)]]
