"""From the spotter's linked findings to the links on the spans."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc, Span

from ..linking.finding import register_extensions, write
from ..linking.result import Link
from ..mentions import NIL

# Not registered: only the normalizer reads it.
_HANDED_OVER = "connorm_found"


def hand_over(span: Span, links: Sequence[Link], normalizer: str) -> None:
    """Leave the normalizer the link of each finding in a span. It holds what a Doc can save."""
    stored: dict[Any, Any] = span.doc.user_data
    rows = [list(vars(link).values()) for link in links]
    stored[_key(span)] = [normalizer, span.label_, span.start_char, rows]


def handed_over(span: Span, normalizer: str) -> list[Link]:
    """None for a span that is someone else's, or that has moved to other offsets."""
    stored: dict[Any, Any] = span.doc.user_data
    *meant, rows = stored.get(_key(span), [()])
    is_ours = meant == [normalizer, span.label_, span.start_char]
    return [Link(*row) for row in rows] if is_ours else []


def _key(span: Span) -> tuple:
    return "._.", _HANDED_OVER, span.start_char, span.end_char


def write_links(
    doc: Doc, spans: Sequence[Span], links: Sequence[Link], spans_key: str | None
) -> None:
    # A process that unpickled the pipeline has not run its factory.
    register_extensions()
    kb_ids = {}
    for span, link in zip(spans, links, strict=True):
        write(
            span,
            cui=link.cui,
            cuis=link.cuis,
            score=link.score,
            candidates=link.candidates,
            findings=link.findings,
        )
        kb_ids[span.start, span.end, span.label] = link.cui or NIL
    # Spans are copies: setting `kb_id_` on one does not reach the document.
    if spans_key is None:
        for (start, end, _), kb_id in kb_ids.items():
            for token in doc[start:end]:
                token.ent_kb_id_ = kb_id
    elif kb_ids:
        group = doc.spans[spans_key]
        for row, span in enumerate(list(group)):
            if (span.start, span.end, span.label) in kb_ids:
                span.kb_id_ = kb_ids[span.start, span.end, span.label]
                group[row] = span
