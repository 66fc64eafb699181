"""What a pipeline found in raw text, set against the gold: by document and by span."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

from spacy.tokens import Doc, Span

from ..linking.finding import is_present, read
from ..mentions import gold_ids, gold_spans, listed_concepts, pieces_of
from ..mentions.gold_facts import gold_facts
from ..terminology import Terminology
from ..terminology.conventions import conventions_of
from ..text.flags import ABSENT, PRESENT
from .outcome import current_ids

Offsets = tuple[int, int]


class Claim(NamedTuple):
    """One concept at some words. A coded record's have no pieces, and gold has no score."""

    cui: str
    pieces: tuple[Offsets, ...]
    score: float | None = None

    @property
    def extent(self) -> Offsets:
        return min(start for start, _ in self.pieces), max(end for _, end in self.pieces)


class Counts(NamedTuple):
    true: int
    false: int
    missed: int

    @classmethod
    def of(cls, found: set, gold: set) -> Self:
        return cls(len(found & gold), len(found - gold), len(gold - found))

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> Self:
        return cls(*map(sum, zip((0, 0, 0), *parts, strict=True)))

    def scores(self, prefix: str) -> dict[str, float]:
        """Precision, recall and F, under keys that end in _p, _r and _f."""
        true, false, missed = self
        return {
            f"{prefix}_p": true / max(1, true + false),
            f"{prefix}_r": true / max(1, true + missed),
            f"{prefix}_f": 2 * true / max(1, 2 * true + false + missed),
        }


@dataclass(frozen=True)
class JudgedText:
    """A gold document with what was found in it.

    `not_present` was found too, and set aside by its flags. `unspotted` are the concepts on either
    side that the terminology's conventions never look for, and `unannotated` the gold spans that
    have no ID.
    """

    doc: Doc
    gold: list[Claim]
    found: list[Claim]
    not_present: list[Claim]
    unspotted: frozenset[str]
    unannotated: frozenset[Offsets]

    @property
    def has_spans(self) -> bool:
        return listed_concepts(self.doc) is None

    def concepts(self) -> tuple[set[str], set[str]]:
        """The concepts that were found, and the gold ones."""
        found, gold = ({claim.cui for claim in side} for side in (self.found, self.gold))
        return found - self.unspotted, gold - self.unspotted

    def places(self) -> tuple[set[tuple[Offsets, str]], set[tuple[Offsets, str]]]:
        """The same with their outer offsets. A coded record has none."""
        if not self.has_spans:
            return set(), set()
        found = {(f.extent, f.cui) for f in self.found if f.extent not in self.unannotated}
        return found, {(claim.extent, claim.cui) for claim in self.gold}

    def by_document(self) -> Counts:
        return Counts.of(*self.concepts())

    def by_span(self) -> Counts:
        return Counts.of(*self.places())


class Judge:
    """With `present_only`, a mention that is flagged as not present counts as not found."""

    def __init__(self, terminology: Terminology, present_only: bool = True) -> None:
        self._terminology = terminology
        self._masks = [rules.unspotted(False) for rules in conventions_of(terminology)]
        self._present_only = present_only

    def __call__(self, doc: Doc, marked: Sequence[Span], spans: Iterable[Span]) -> JudgedText:
        """`marked` are the spans of the gold `doc`, and `spans` those that the pipeline linked."""
        if self._present_only:
            stated = gold_facts(doc)
            marked = [
                s for s in marked if stated[s.start_char, s.end_char].status in (None, PRESENT)
            ]
        found: list[Claim] = []
        not_present: list[Claim] = []
        for span in spans:
            side = not_present if self._present_only and _is_absent(span) else found
            side.extend(_claims(span))
        listed = listed_concepts(doc)
        annotated = [((), listed)] if listed else [(pieces_of(s), gold_ids(s)) for s in marked]
        gold = [
            Claim(cui, pieces)
            for pieces, ids in annotated
            for cui in sorted(current_ids(ids or (), self._terminology))
        ]
        unannotated = {(s.start_char, s.end_char) for s in marked if gold_ids(s) is None}
        unannotated -= {claim.extent for claim in gold if claim.pieces}
        unspotted = frozenset(filter(self._is_unspotted, {f.cui for f in gold + found}))
        return JudgedText(doc, gold, found, not_present, unspotted, frozenset(unannotated))

    def _is_unspotted(self, cui: str) -> bool:
        row = self._terminology.row(cui)
        return row is not None and any(mask[row] for mask in self._masks)


def _is_absent(span: Span) -> bool:
    """By our status, or by another component's flags."""
    flags = filter(Span.has_extension, (f"is_{flag}" for flag in ABSENT))
    return is_present(span) is False or any(map(span._.get, flags))


def _claims(span: Span) -> Iterator[Claim]:
    """A span that covers several findings knows the words of each."""
    if findings := read(span, "findings"):
        for finding in findings:
            pieces = tuple((start, end) for start, end in finding["pieces"])
            yield Claim(finding["cui"], pieces, finding["score"])
    else:
        for cui in span._.cuis or ():
            yield Claim(cui, ((span.start_char, span.end_char),), span._.cui_score)


def scored_spans(
    spans_key: str | None, labels: Collection[str] | None
) -> Callable[[Doc], list[Span]]:
    """Gets the spans of a gold or a predicted document, with the gold's overlapping ones."""
    return partial(gold_spans, spans_key=spans_key, labels=labels)


def raw_text_scores(texts: Sequence[JudgedText]) -> dict[str, float | None]:
    """Micro P, R and F by document, and by span unless there are only coded records."""
    by_span = Counts.total(text.by_span() for text in texts).scores("cui")
    by_document = Counts.total(text.by_document() for text in texts).scores("cui_doc")
    has_spans = any(text.has_spans for text in texts)
    return {**(by_span if has_spans else dict.fromkeys(by_span)), **by_document}
