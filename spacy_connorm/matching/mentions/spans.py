from collections.abc import Collection, Sequence

from spacy.tokens import Doc, Span

from ...lang import ENGLISH, LanguageRules
from ...text.abbreviations import Abbreviations
from ...text.placeholders import blank_placeholders, in_capitals
from .mention import Mention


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


def read_mentions(
    doc: Doc,
    spans: Sequence[Span],
    *,
    expand: bool = True,
    context: int = 0,
    rules: LanguageRules = ENGLISH,
) -> list[Mention]:
    """One mention for each span, with `context` tokens on each side. Gold IDs are not looked at."""
    if not spans:
        return []
    text = doc.text
    abbreviations = Abbreviations.defined_in(doc, text, spans) if expand else Abbreviations({})
    mentions, text = [], blank_placeholders(text)
    for span in spans:
        pieces = piece_spans(span)
        written = " ".join(w for p in pieces for w in text[p.start_char : p.end_char].split())
        around = doc[max(0, span.start - context) : span.end + context]
        mentions.append(
            Mention(
                written,
                abbreviations.expand(written),
                span.label_,
                text[around.start_char : span.start_char].strip(),
                text[span.end_char : around.end_char].strip(),
                in_capitals(text, span.start_char, span.end_char, rules),
                rules,
            )
        )
    return mentions
