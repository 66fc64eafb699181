"""Lines of text from the XML of C-CDA's narrative and of Word."""

import re
from collections.abc import Iterator
from typing import Any

_LINES = {"paragraph", "item", "caption", "list", "table", "p", "br", "cr"}
_ROWS, _CELLS = {"tr"}, {"td", "th", "tc"}
_CHARACTERS = {"tab": "\t", "noBreakHyphen": "-"}
# Word's formatting, its tracked deletions, and its second copy of a text box.
_UNREAD = {"pPr", "del", "moveFrom", "Fallback"}
_BREAKS = re.compile(r" ?\n[\n ]*")


def xml_text(element: Any, is_word: bool = False) -> str:
    """A paragraph, an item and a table's row are a line each. What was struck out is left out."""
    return _BREAKS.sub("\n", re.sub(" +", " ", "".join(_pieces(element, is_word)))).strip()


def _pieces(element: Any, is_word: bool) -> Iterator[str]:
    tag = _tag(element)
    if tag in _UNREAD or element.get("revised") == "delete" or (tag == "r" and _is_struck(element)):
        return
    if tag in _ROWS:
        cells = (xml_text(cell, is_word) for cell in _cells(element))
        yield "\n" + " | ".join(cell.replace("\n", "; ") for cell in cells) + "\n"
        return
    yield "\n" * (tag in _LINES) + "- " * (tag == "item") + _CHARACTERS.get(tag, "")
    # In Word only `t` holds the note's words.
    if tag == "t" or not is_word:
        yield re.sub(r"\s+", " ", element.text or "")
    for child in element:
        yield from _pieces(child, is_word)
        yield "" if is_word else re.sub(r"\s+", " ", child.tail or "")
    yield "\n" * (tag in _LINES)


def _cells(row: Any) -> Iterator[Any]:
    """Word may wrap a cell in a content control."""
    for child in row:
        yield from [child] if _tag(child) in _CELLS else _cells(child)


def _is_struck(run: Any) -> bool:
    marks = (mark for mark in run.iterfind("{*}rPr/*") if _tag(mark) in ("strike", "vanish"))
    return any({"0", "false", "off"}.isdisjoint(mark.attrib.values()) for mark in marks)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
