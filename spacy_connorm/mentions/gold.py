from spacy.tokens import Span

NIL = "NIL"


def gold_ids(span: Span) -> tuple[str, ...] | None:
    """The IDs in `kb_id`: none for CUI-less, and None where the span is not annotated."""
    ids = [cui.strip() for cui in span.kb_id_.split("|") if cui.strip()]
    return tuple(dict.fromkeys(cui for cui in ids if cui != NIL)) if ids else None
