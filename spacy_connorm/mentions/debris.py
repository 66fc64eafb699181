"""What de-identification and old note systems leave in a text."""

import re

# Not a single underscore, which joins words.
_PLACEHOLDER = re.compile(
    r"\[\*\*.{0,100}?\*\*\]|_{2,}|\*{3,}|\[(?:REDACTED|NAME|DATE)\]", re.DOTALL
)
_CAPITAL_WORD = re.compile(r"\b[A-Z]{2,}\b")
_REACH = 30
_WORDS_IN_CAPITALS = 3


def blank_placeholders(text: str) -> str:
    """Spaces take their place, so offsets stay as they are."""
    return _PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)


def in_capitals(text: str, start: int, end: int) -> bool:
    """Whether the words around are all capitals too, so that case tells nothing."""
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    around = before + text[start:end] + text[end : end + _REACH].partition("\n")[0]
    return around.isupper() and len(_CAPITAL_WORD.findall(around)) >= _WORDS_IN_CAPITALS
