"""From spans to the mentions that are linked."""

from .gold import NIL, gold_ids, gold_spans, list_concepts, listed_concepts, pieces_of
from .mention import Mention
from .spans import Place, read_mention, select_spans

__all__ = [
    "NIL",
    "Mention",
    "Place",
    "gold_ids",
    "gold_spans",
    "list_concepts",
    "listed_concepts",
    "pieces_of",
    "read_mention",
    "select_spans",
]
