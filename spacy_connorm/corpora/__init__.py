"""From annotated files to Docs with gold IDs in `kb_id`."""

from .docs import read_docs, to_doc, write_docs
from .pubtator import read_pubtator
from .records import AnnotatedText, GoldSpan

__all__ = ["AnnotatedText", "GoldSpan", "read_docs", "read_pubtator", "to_doc", "write_docs"]
