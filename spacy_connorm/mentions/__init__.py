"""From spans to the mentions that are linked."""

from .gold import NIL, gold_ids
from .mention import Mention
from .spans import read_mentions, select_spans

__all__ = ["NIL", "Mention", "gold_ids", "read_mentions", "select_spans"]
