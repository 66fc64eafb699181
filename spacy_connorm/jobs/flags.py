"""What a mention's record says of whether the patient has it."""

import re
from typing import Any

from spacy.tokens import Span

from ..linking.finding import is_present, read
from ..text.flags import FLAGS

FLAG_COLUMNS = ["is_present", *(f"is_{flag}" for flag in FLAGS)]
COLUMNS = [*FLAG_COLUMNS, "section", "cues", "sentence"]

# On each side of the mention. A note with no punctuation must not be repeated for each mention.
_CONTEXT = 250
_BULLET = re.compile(r"[-•·▪◦*]\s+")


def assertion_fields(span: Span, text: str) -> dict[str, Any]:
    """Nothing where `concept_assertion` has not seen the span. `text` is the document's."""
    offsets = read(span, "sentence_offsets")
    if offsets is None:
        return {}
    extensions = span._
    return {
        "is_present": is_present(span),
        **{name: bool(extensions.get(name)) for name in FLAG_COLUMNS[1:]},
        "section": read(span, "section"),
        "cues": read(span, "cues"),
        "sentence": _sentence(text, offsets[0], offsets[1], span),
    }


def _sentence(text: str, start: int, end: int, span: Span) -> str:
    first, last = max(start, span.start_char - _CONTEXT), min(end, span.end_char + _CONTEXT)
    sentence = " ".join(text[first:last].split())
    bullet = _BULLET.match(sentence)
    return "…" * (first > start) + sentence[bullet.end() if bullet else 0 :] + "…" * (last < end)


def assertion_cells(mention: dict[str, Any]) -> dict[str, Any]:
    """The fields as a table's cells, which are empty where the mention lacks them."""
    cues = "; ".join(f"{c['kind']}: {' '.join(c['text'].split())}" for c in mention.get("cues", ()))
    cells = {name: mention.get(name) for name in COLUMNS} | {"cues": cues}
    return {name: "" if value is None else value for name, value in cells.items()}


def flags_of(mention: dict[str, Any]) -> list[str]:
    return [flag for flag in FLAGS if mention.get(f"is_{flag}")]


def status(mention: dict[str, Any]) -> str:
    """Such as "present" or "negated, family". It is empty where the mention was not assessed."""
    return ", ".join(["present"] * bool(mention.get("is_present")) + flags_of(mention))
