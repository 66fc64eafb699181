"""How links, and what is found in raw text, compare with the gold."""

from .outcome import Outcome
from .raw_report import compare_raw_text, raw_text_report
from .raw_text import Counts, Judge, JudgedText, raw_text_scores, scored_spans
from .report import compare, report
from .scorer import accuracy_scores, make_link_scorer
from .spread import spread

__all__ = [
    "Counts",
    "Judge",
    "JudgedText",
    "Outcome",
    "accuracy_scores",
    "compare",
    "compare_raw_text",
    "make_link_scorer",
    "raw_text_report",
    "raw_text_scores",
    "report",
    "scored_spans",
    "spread",
]
