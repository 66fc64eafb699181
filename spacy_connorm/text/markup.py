"""What HTML, RTF, HL7 and de-identification leave in a note."""

import html
import re
from collections.abc import Iterator

from .edited import Edit

# The end of a block or a row, which unlike a line break is never a wrap.
HARD_BREAK = "\u2028"

_ATTRIBUTES = r"(?:\s[^<>]{0,1000})?/?>"
_BLOCK = rf"""</?(?i:p|div|br|hr|t[dhr]|table|t(?:head|body|foot)|caption|li|[uod]l|d[dt]|h[1-6]
    |html|body|pre|section|article|blockquote){_ATTRIBUTES}
    | \\(?:pard?|line|cell|row|tab)\b\ ? | \\\.(?:br|sp\d?)\\"""
_INLINE = rf"""</?(?i:[biua]|em|strong|span|font|su[bp]|small|big|mark|code|label|o:p){_ATTRIBUTES}
    | \\(?:[biu]0?|ul(?:none)?|(?:fs?|cf)\d+)\b | (?<=\w)[\u00ad\ufeff](?=\w)"""
_MARKUP = re.compile(
    rf"""(?P<blocks>(?:{_BLOCK})(?:(?:\s|&nbsp;|{_INLINE}){{0,40}}(?:{_BLOCK}))*\s*)
    | (?P<inline>{_INLINE} | <(?i:(?P<unseen>style|script|head))\b[^<>]{{0,200}}>
        (?:[^<]|<(?!/?(?i:(?P=unseen))\b))*+</(?i:(?P=unseen))> | <!(?:--|(?i:doctype))[^<>]*>)
    | (?P<entity>&(?:\#\d{{1,7}}|\#[xX][0-9a-fA-F]{{1,6}}|[a-zA-Z]{{2,8}});)
    | (?P<space>(?<=\w)\u200b(?=\w)) | \r\n?""",
    re.VERBOSE,
)
_SIGNS_OF_MARKUP = "<&\\\r\u00ad\u200b\ufeff"
_ROW, _CELL = re.compile(r"(?i)</?tr\b|\\row"), re.compile(r"(?i)</?t[dh]\b|\\cell|\\tab")
_PARAGRAPH = re.compile(r"(?i)</?(?:p|h\d|table|section|blockquote)\b|</[uo]l|<hr")
_LINE_BREAK = re.compile(r"(?i)<br|\\par\b|\\line|\\\.")
# Not a single underscore, which joins words.
_PLACEHOLDER = re.compile(
    r"\[\*\*.{0,100}?\*\*\]|_{2,}|\*{3,}|\[(?:REDACTED|NAME|DATE)\]", re.DOTALL
)
_SIGNS_OF_PLACEHOLDERS = ("[", "__", "***")


def without_markup(text: str) -> Iterator[Edit]:
    """Blocks and rows become lines, entities their characters, and line ends a plain \\n."""
    for match in _MARKUP.finditer(text) if any(map(text.__contains__, _SIGNS_OF_MARKUP)) else ():
        if match["blocks"]:
            new = _between_blocks(match[0])
        elif match["entity"]:
            new = html.unescape(match[0]).replace("\xa0", " ")
        else:
            new = "" if match["inline"] else " " if match["space"] else "\n"
        yield Edit(*match.span(), new)


def _between_blocks(tags: str) -> str:
    if _ROW.search(tags):
        return HARD_BREAK
    if _CELL.search(tags):
        return " | "
    bullet, breaks = "- " * ("<li" in tags.lower()), len(_LINE_BREAK.findall(tags))
    if _PARAGRAPH.search(tags) or breaks > 1:
        return "\n\n" + bullet
    return ("\n" if breaks else HARD_BREAK) + bullet


def blank_placeholders(text: str) -> str:
    """Spaces take the place of such as [**Name**], so offsets stay as they are."""
    if not any(map(text.__contains__, _SIGNS_OF_PLACEHOLDERS)):
        return text
    return _PLACEHOLDER.sub(lambda match: " " * len(match[0]), text)
