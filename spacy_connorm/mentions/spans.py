"""From a Doc's spans, or the words that the finder chose, to mentions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..text import Text
from ..text.abbreviations import Abbreviations
from ..text.capitals import in_capitals
from ..text.edited import Offsets
from .mention import Mention

_CHARACTERS_PER_WORD = 15


class Place(NamedTuple):
    """Where a mention stands in a Text. `words` stand in for those that are written there.

    is_found: Whether the spotter has chosen it. Its label is then the type that it was taken for.
    """

    pieces: Sequence[Offsets]
    label: str = ""
    words: str = ""
    is_found: bool = False

    @classmethod
    def of(cls, span: Span, text: Text) -> "Place":
        pieces = [text.from_written(own.start_char, own.end_char) for own in piece_spans(span)]
        return cls(pieces, span.label_)

    @property
    def extent(self) -> Offsets:
        return self.pieces[0][0], max(end for _, end in self.pieces)


def select_spans(doc: Doc, spans_key: str | None, labels: Collection[str] | None) -> list[Span]:
    spans = doc.ents if spans_key is None else doc.spans.get(spans_key, ())
    return [span for span in spans if labels is None or span.label_ in labels]


def piece_spans(span: Span) -> list[Span]:
    """A discontinuous mention's `id` names the group with its pieces. Any other is one piece."""
    pieces = span.doc.spans.get(span.id_) if span.id_ else None
    # An entity ruler's pattern ID may happen to name a group that is something else.
    if not pieces or min(piece.start for piece in pieces) != span.start:
        return [span]
    return sorted(pieces, key=lambda piece: piece.start)


def read_mention(text: Text, place: Place, abbreviations: Abbreviations, context: int) -> Mention:
    """The mention at a place, with `context` words of its sentence on each side."""
    (start, end), plain = place.extent, text.plain
    own = " ".join(word for first, last in place.pieces for word in plain[first:last].split())
    written = " ".join(place.words.split()) or own
    expanded = abbreviations.expand(own) if written == own else written
    before, after = _context(text, start, end, context) if context else ("", "")
    is_shouted = in_capitals(plain, start, end, text.rules)
    fields = written, expanded, place.label, before, after, is_shouted, text.rules
    headings = text.headings_at(start) if before or after else ()
    types = _as_types(place.label) if place.is_found else None
    return Mention(*fields, types=types, headings=headings, is_found=place.is_found)


@cache
def _as_types(label: str) -> frozenset[str] | None:
    return frozenset([label]) if label else None


def with_nesting(mentions: Sequence[Mention], places: Sequence[Place]) -> list[Mention]:
    """The mentions, with those marked that lie inside a longer one."""
    nested, reach = set(), -1
    for start, end in sorted({place.extent for place in places}, key=lambda e: (e[0], -e[1])):
        if end <= reach:
            nested.add((start, end))
        reach = max(reach, end)
    pairs = zip(mentions, places, strict=True)
    return [replace(own, is_nested=True) if at.extent in nested else own for own, at in pairs]


def _context(text: Text, start: int, end: int, words: int) -> tuple[str, str]:
    """A mention that is a whole sentence or line gets the words of its neighbours."""
    reach = words * _CHARACTERS_PER_WORD
    before, after = text.around(start, end, reach)
    if not any(map(str.isalnum, before + after)):
        before, after = text.plain[max(0, start - reach) : start], text.plain[end : end + reach]
    return " ".join(before.split()[-words:]), " ".join(after.split()[:words]).rstrip(".!?")
