"""From annotated files to Docs with gold IDs in `kb_id`."""

from .docs import read_docs, to_docs, write_docs
from .formats import read_corpus
from .records import AnnotatedText, GoldSpan

__all__ = ["AnnotatedText", "GoldSpan", "read_corpus", "read_docs", "to_docs", "write_docs"]
