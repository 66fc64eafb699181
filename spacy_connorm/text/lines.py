"""The lines that a writer meant: hard wraps are undone, and lost line breaks come back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .edited import Edit
from .sections import Headings

BULLET = re.compile(r"[-•·▪◦*+☐☑☒✓]|\(?\d{1,2}[.)]\s|\(?[a-z][.)]\s|#|\[.?\]|\([-+]\)|o\s")
LABEL = re.compile(r"[^\W\d][\w/&' -]{0,30}:(?!\d)")
_ONE_WORD_LABEL = re.compile(r"\w+:(?!\d)")
_FIRST_WORD, LAST_WORD = re.compile(r"[^\W_]+"), re.compile(r"(?<![\w./])[\w./]+$")
_STOP = re.compile(r"[.!?](?:\s|$)")
LONGEST_WORD = 14
# A line of this length was more likely wrapped than ended.
_WRAPPED, _FULL_LINE = 40, 60
_PAGE_WIDTHS = range(50, 133)
_HAS_COMMAS_FOR_BREAKS = re.compile(r"[A-Z]{3}: ?,|\w\w\.,(?:[A-Z][A-Za-z]|\d\.\s)")
_COMMA_FOR_BREAK = re.compile(
    r"(?P<after_colon>(?<=:) ?,(?= ))|(?<=[.:]) ?,+(?=\S)"
    r"|(?<=\D),+(?=[A-Z\d•*-])|,(?=[A-Z]|\d\d?\.\s)"
)


class Layout(NamedTuple):
    """The tables by which a text is cut into lines, sections and sentences.

    abbreviations: The words whose full stop ends no sentence.
    dangling, joining: The words that cannot end a line, and those that cannot start one.
    """

    headings: Headings
    abbreviations: frozenset[str] = frozenset()
    dangling: frozenset[str] = frozenset()
    joining: frozenset[str] = frozenset()


def commas_as_breaks(text: str) -> Iterator[Edit]:
    """Some exports have a comma for each line break, as in "MEDICATIONS:,1. Zoloft.,PLAN"."""
    if "\n" not in text.strip() and _HAS_COMMAS_FOR_BREAKS.search(text):
        for match in _COMMA_FOR_BREAK.finditer(text):
            yield Edit(*match.span(), "" if match["after_colon"] else "\n")


def unwrapped(text: str, layout: Layout) -> Iterator[Edit]:
    """Take out each line break that is only where the page ended."""
    lines = text.split("\n")
    pairs = [(line.rstrip(), after.strip()) for line, after in zip(lines, lines[1:], strict=False)]
    runs_on = [bool(line and after) and _runs_on(line, after, layout) for line, after in pairs]
    width, position = _page_width(pairs, runs_on), 0
    for number, (line, after) in enumerate(pairs):
        start, position = position + len(line), position + len(lines[number]) + 1
        if not (line and after) or BULLET.match(after):
            continue
        if _is_full(line, after, width):
            is_wrap = not (LABEL if line[-1] == "." else _ONE_WORD_LABEL).match(after)
            is_wrap = is_wrap or runs_on[number] and line[-1] != "."
        else:
            is_wrap = runs_on[number] and not LABEL.match(after)
        if is_wrap and not any(map(layout.headings.is_heading, (line, after))):
            indent = len(lines[number + 1]) - len(lines[number + 1].lstrip())
            yield Edit(start, position + indent, "" if _ends_in_a_hyphen(line) else " ")


def _page_width(pairs: list[tuple[str, str]], runs_on: list[bool]) -> int | None:
    """The width at which the text was wrapped, if its words show that it was."""
    lengths = sorted(len(line) for line, _ in pairs if line)
    width = lengths[len(lengths) * 19 // 20] if lengths else 0
    signs = sum(_is_full(*pair, width) for pair, is_so in zip(pairs, runs_on, strict=True) if is_so)
    return width if width in _PAGE_WIDTHS and signs > 1 else None


def _is_full(line: str, after: str, width: int | None) -> bool:
    """Whether the next line's first word had no room on this one."""
    return width is not None and len(line) + 1 + len(after.split(maxsplit=1)[0]) > width


def _ends_in_a_hyphen(line: str) -> bool:
    return line[-1] == "-" and line[-2:-1].isalnum()


def _runs_on(line: str, after: str, layout: Layout) -> bool:
    """Whether the words on the two sides of a line break belong to one sentence."""
    line = line.lstrip()
    if line[-1] in ".!?:":
        return False
    if line[-1] in ",/(" or (_ends_in_a_hyphen(line) and after[0].isupper() == line.isupper()):
        return True
    last, first = LAST_WORD.search(line[-LONGEST_WORD:]), _FIRST_WORD.match(after)
    if last and line[1 : -len(last[0])].rstrip(" ").endswith((":", "-", "?", "\t")):
        # A form's "Fever: no" is whole, unless a sentence in lower case finishes it.
        is_finished = after[0].islower() and bool(_STOP.search(after)) and line[0].isupper()
        return is_finished or (last[0].lower() in layout.dangling and _is_stopped(after))
    if last and last[0].lower() in layout.dangling:
        return True
    if first is None:
        return False
    if first[0].lower() in layout.joining:
        return True
    is_phrase = line[0].isupper() and line.count(" ") > 1
    if first[0].islower():
        # The items of a list start alike.
        return len(line) >= _WRAPPED or is_phrase
    if first[0].istitle():
        return False
    return len(line) >= _FULL_LINE or (is_phrase and line.isupper() and _is_stopped(after))


def _is_stopped(line: str) -> bool:
    """Whether the line ends a sentence that may have begun before it."""
    return bool(_STOP.search(line)) and not line[:2].istitle()
