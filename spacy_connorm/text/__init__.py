"""A note as every component reads it: its words, sentences, sections and abbreviations."""

from .lines import Layout
from .text import Text

__all__ = ["Layout", "Text"]
