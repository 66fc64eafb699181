"""What an annotated document says: its mentions and their IDs, or only a list of concepts."""

from collections.abc import Collection, Iterable

from spacy.tokens import Doc, Span

from .spans import piece_spans, select_spans

NIL = "NIL"
OVERLAPS_KEY = "sc"

# `doc.cats` is the only place on a whole document that spaCy's corpus reader keeps.
_IS_LISTED = "connorm.listed"
_CONCEPT = "connorm.concept."


def gold_ids(span: Span) -> tuple[str, ...] | None:
    """The IDs in `kb_id`: none for CUI-less, and None where the span is not annotated."""
    ids = [cui.strip() for cui in span.kb_id_.split("|") if cui.strip()]
    return tuple(dict.fromkeys(cui for cui in ids if cui != NIL)) if ids else None


def gold_spans(doc: Doc, spans_key: str | None, labels: Collection[str] | None) -> list[Span]:
    """The annotated spans. Without a key, they include those that overlap `doc.ents`."""
    if spans_key is None and _has_overlaps(doc):
        spans_key = OVERLAPS_KEY
    return select_spans(doc, spans_key, labels)


def _has_overlaps(doc: Doc) -> bool:
    """Whether the group "sc" is the entities and the mentions that they displaced."""
    group = doc.spans.get(OVERLAPS_KEY, ())
    members = {(span.start, span.end, span.label, span.kb_id) for span in group}
    return (
        bool(members)
        and all((ent.start, ent.end, ent.label, ent.kb_id) in members for ent in doc.ents)
        and all(any(token.ent_type for token in span) for span in group)
    )


def pieces_of(span: Span) -> tuple[tuple[int, int], ...]:
    """The character offsets of a gold mention's pieces, in order. Most mentions have one."""
    return tuple((piece.start_char, piece.end_char) for piece in piece_spans(span))


def list_concepts(doc: Doc, ids: Iterable[str]) -> None:
    """Make it a coded record: a document that has these concepts, and no marked mentions."""
    others = {name: value for name, value in doc.cats.items() if not name.startswith(_CONCEPT)}
    doc.cats = others | {_IS_LISTED: 1.0} | {_CONCEPT + cui: 1.0 for cui in ids}


def listed_concepts(doc: Doc) -> tuple[str, ...] | None:
    """The IDs of a coded record, which may be none. For any other document it is None."""
    if _IS_LISTED not in doc.cats:
        return None
    return tuple(name.removeprefix(_CONCEPT) for name in doc.cats if name.startswith(_CONCEPT))
