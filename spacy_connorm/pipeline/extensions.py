from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc, Span

from ..linking.result import Link
from ..linking.spots import Finding
from ..matching.mentions import NIL

_EXTENSIONS = ("cui", "cuis", "cui_score", "cui_candidates", "findings")
# Not registered: only the normalizer reads it.
_PROPOSED = "connorm_proposed"


def register_extensions() -> None:
    """Another package may have registered `cui` first. EDS-NLP does."""
    for name in _EXTENSIONS:
        if not Span.has_extension(name):
            Span.set_extension(name, default=None)


def write_findings(span: Span, findings: Sequence[Finding], normalizer: str) -> None:
    """Leave word for the normalizer of what the spotter found in a span."""
    stored: dict[Any, Any] = span.doc.user_data
    stored[_key(span)] = [normalizer, span.label_, list(map(tuple, findings))]


def read_findings(span: Span, normalizer: str) -> list[Finding]:
    """None for a span that is someone else's, or that has moved to other offsets."""
    stored: dict[Any, Any] = span.doc.user_data
    meant, label, rows = stored.get(_key(span), (None, None, ()))
    findings = (
        [Finding(*row) for row in rows] if (meant, label) == (normalizer, span.label_) else []
    )
    return [f for f in findings if f.start < span.end_char and span.start_char < f.end]


def _key(span: Span) -> tuple:
    return "._.", _PROPOSED, span.start_char, span.end_char


def write_links(
    doc: Doc, spans: Sequence[Span], links: Sequence[Link], spans_key: str | None
) -> None:
    # A process that unpickled the pipeline has not run its factory.
    register_extensions()
    kb_ids = {}
    for span, link in zip(spans, links, strict=True):
        extensions, values = (
            span._,
            (link.cui, link.cuis, link.score, link.candidates, link.findings),
        )
        for name, value in zip(_EXTENSIONS, values, strict=True):
            extensions.set(name, value)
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
