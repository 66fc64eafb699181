"""Telling an acronym's capitals from those of a whole text."""

import re

from ..lang import LanguageRules

_CAPITAL_WORD = re.compile(r"\b[A-Z]{2,}\b")
_REACH = 30
_LONGEST_ACRONYM = 6


def in_capitals(text: str, start: int, end: int, rules: LanguageRules) -> bool:
    """Whether real words around are in capitals too, so that case tells nothing."""
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    line = before.rpartition("\n")[2] + text[start:end] + after.partition("\n")[0]
    if not line.isupper():
        return False
    others = _CAPITAL_WORD.findall(f"{before} {after}") or _CAPITAL_WORD.findall(line)[1:]
    return any(len(word) > _LONGEST_ACRONYM or rules.is_ordinary_word(word) for word in others)
