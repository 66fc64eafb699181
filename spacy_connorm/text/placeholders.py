"""What de-identification and old note systems leave in a text."""

import re

from ..lang import LanguageRules

# Not a single underscore, which joins words.
_PLACEHOLDER = re.compile(
    r"\[\*\*.{0,100}?\*\*\]|_{2,}|\*{3,}|\[(?:REDACTED|NAME|DATE)\]", re.DOTALL
)
_MARKUP = re.compile(
    r"""(?P<block></?(?i:p|div|br|hr|t[dhr]|table|li|[uo]l|h[1-6])(?:\s[^<>]{0,200})?/?>
    | \\(?:pard?|line|cell|row|tab)\b)
    | </?(?i:[biua]|em|strong|span|font|su[bp])(?:\s[^<>]{0,200})?> | &(?:nbsp|\#160|\#x[aA]0);
    | (?<=&)amp; | \\(?:[biu]0?|ul(?:none)?|(?:fs?|cf)\d+)\b | (?<=\w)[\u200b\ufeff](?=\w)""",
    re.VERBOSE,
)
_SIGNS_OF_MARKUP = "<&\\\u200b\ufeff"
_SIGNS_OF_PLACEHOLDERS = ("[", "__", "***")
_CAPITAL_WORD = re.compile(r"\b[A-Z]{2,}\b")
_REACH = 30
_LONGEST_ACRONYM = 6


def blank_placeholders(text: str) -> str:
    """Spaces take their place, so offsets stay as they are."""
    if not any(map(text.__contains__, _SIGNS_OF_PLACEHOLDERS)):
        return text
    return _PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)


def blank_markup(text: str) -> str:
    """The same for HTML and RTF. What ends a cell or a paragraph leaves a bar."""
    if not any(map(text.__contains__, _SIGNS_OF_MARKUP)):
        return text
    return _MARKUP.sub(lambda match: ("|" if match["block"] else "").ljust(len(match[0])), text)


def in_capitals(text: str, start: int, end: int, rules: LanguageRules) -> bool:
    """Whether real words around are in capitals too, so that case tells nothing."""
    before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
    line = before.rpartition("\n")[2] + text[start:end] + after.partition("\n")[0]
    if not line.isupper():
        return False
    others = _CAPITAL_WORD.findall(f"{before} {after}") or _CAPITAL_WORD.findall(line)[1:]
    return any(len(word) > _LONGEST_ACRONYM or rules.is_ordinary_word(word) for word in others)
