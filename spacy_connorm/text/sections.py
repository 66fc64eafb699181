"""A note's sections, from its headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import ConnormError
from .flags import read_kind
from .phrase_tables import Row, check_braces, expand, read_rows

# The kind of a label that stays within its section, such as "Mother:".
_PART = "part"
# The kind of a phrase that only looks like a heading.
_NONE = "none"
_TITLES = [
    ["heading", "header", "title", "literal"],
    ["section", "kind", "category"],
    ["flag"],
]
_LINE_END = re.compile("\n")
_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"\((?:e?s)\)")
_LEAD = re.compile(r"[ \t\ufeff\xa0]*(?:([-•·▪◦o*][ \t]+|[-•·])|\d{1,2}[.)][ \t]+)?[#*=_\[<\- \t]*")
_TRAIL = "#*=_]>- \t\xa0"
_DASH = re.compile(r" ?[-–—]+ |[-–—]{2}|\t")
_CAPITALS = re.compile(r"(?:[A-Z&/]{2,} +)+(?=[A-Z]?[a-z]|\d)")
# Saves a closer look at most lines of prose.
_MAY_BE_HEADED = re.compile(r"[\W\d]{0,8}(?:[A-Z&/]{2,} |[\w &/]{3,45}(?:[-–—] |[-–—]{2}|\t))")
_PLAIN_LABEL = re.compile(r"[^\W\d_][^\W\d_]*(?:[ /&,'-]+[^\W\d_]+){0,5}")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_STOP = re.compile(r"[.;!?|]\s|\s\s|:")
_LONGEST, _MAX_WORDS = 70, 8
# A shorter word, such as "PE" or "COPD", may well be an item of a list.
_SHORTEST_ALONE, _SHORTEST_UNKNOWN = 3, 7


class Section(NamedTuple):
    """Its heading runs from `start` to `body`. `flag` is what it says of the mentions in it."""

    kind: str
    flag: str
    start: int
    body: int
    end: int


@dataclass(slots=True)
class _Label:
    """Text set like a heading. `kind` is empty where the table lacks it."""

    kind: str
    flag: str
    start: int
    end: int
    is_alone: bool
    is_item: bool = False
    is_capitals: bool = False


class Headings:
    """A later table's row for a heading replaces an earlier one's."""

    def __init__(self, tables: Sequence[Sequence[Row]]) -> None:
        self._known = {
            _key(heading): (kind, flag)
            for table in tables
            for pattern, kind, flag in table
            for heading in expand(pattern, {})
        }

    def sections(self, text: str) -> list[Section]:
        """In order, and without overlap. Text may lie outside them all."""
        found: list[Section] = []
        # A list's item may have a heading of its own, after which the `outer` section goes on.
        current = outer = None
        for label in self._labels(text) if self._known else ():
            while current and (label.kind or _ends(current, label, text)):
                found.append(_section(current, label.start, text))
                current = _resumed(outer, found[-1].end) if current.is_item else None
            if label.kind:
                current = label
            if not label.is_item:
                outer = current
        while current:
            found.append(_section(current, len(text), text))
            current = _resumed(outer, found[-1].end) if current.is_item else None
        return [section for section in found if section.end > section.start]

    def is_heading(self, line: str) -> bool:
        """Whether the line is nothing but a heading of the tables."""
        return len(line) < _LONGEST and line[-1] != "." and _key(line) in self._known

    def _labels(self, text: str) -> Iterator[_Label]:
        start = 0
        for whole in text.splitlines(keepends=True):
            line = whole.rstrip()
            is_short = 0 < len(line) < _LONGEST and line[-1] != "."
            if is_short or ":" in line or (line and _MAY_BE_HEADED.match(line)):
                for label in self._labels_of_line(line):
                    if label.kind not in (_PART, _NONE):
                        label.start += start
                        label.end += start
                        yield label
            start += len(whole)

    def _labels_of_line(self, line: str) -> Iterator[_Label]:
        lead = _LEAD.match(line)
        assert lead
        start, is_item = lead.end(), bool(lead[1])
        first = self._opening(line, start, is_item)
        if first and not first.kind and line[first.end - 1] == ":":
            # "Notable family history:" is a heading, and "Seasonal Allergies:" is a problem.
            inner = self._before_colon(line, start, first.end - 1)
            if inner and inner.kind and " " in line[inner.start : inner.end]:
                first = replace(inner, is_item=is_item)
        if first:
            yield first
        position = first.end if first else start
        while (colon := line.find(":", position)) >= 0:
            if label := self._before_colon(line, max(position, colon - _LONGEST), colon):
                yield label
            position = colon + 1

    def _opening(self, line: str, start: int, is_item: bool) -> _Label | None:
        """The label that a line starts with, before a colon, a dash or nothing."""
        head = line[start : start + _LONGEST]
        title, colon, _ = head.partition(":")
        is_whole = not colon and len(line.rstrip(_TRAIL)) < start + _LONGEST
        if colon or (is_whole and not is_item):
            end = start + len(title) + len(colon)
            title = title.rstrip(_TRAIL)
            is_alone = not line[end:].strip(_TRAIL)
            kind, flag = self._known.get(_key(title), ("", ""))
            is_titled = colon or (len(title) >= _SHORTEST_ALONE and title[-1] not in ".,;?")
            if is_titled and (kind or _PLAIN_LABEL.fullmatch(title) and (colon or title.isupper())):
                return _Label(kind, flag, start, end, is_alone, is_item, title.isupper())
        if is_item:
            return None
        dash, capitals = _DASH.search(head), _CAPITALS.match(head)
        for end in (dash.start() if dash else 0, len(capitals[0].rstrip()) if capitals else 0):
            if end >= _SHORTEST_ALONE and (known := self._known.get(_key(head[:end]))):
                return _Label(*known, start, start + end, False, False, head[:end].isupper())
        return None

    def _before_colon(self, line: str, start: int, colon: int) -> _Label | None:
        """A label in the middle of a line, as in notes that have lost their line breaks."""
        stops = [stop.end() for stop in _STOP.finditer(line, max(0, start - 1), colon)]
        after_stop = stops[-1] if stops else -1
        words = list(_WORD.finditer(line, max(start, after_stop), colon))[-_MAX_WORDS:]
        is_alone = len(line) - colon < _LONGEST and not line[colon + 1 :].strip(_TRAIL)
        for word in words:
            title = line[word.start() : colon]
            opens = word is words[0] and after_stop >= 0
            known = self._known.get(_key(title))
            if known and (opens or " " in title or (title[0].isupper() and len(title) > 2)):
                return _Label(*known, word.start(), colon + 1, is_alone, False, title.isupper())
        if words and after_stop >= 0 and (title := line[words[0].start() : colon]).isupper():
            return _Label("", "", words[0].start(), colon + 1, is_alone, False, True)
        return None


def _ends(current: _Label, label: _Label, text: str) -> bool:
    """Whether a label that the table lacks is a heading too, and not an item of the section."""
    if current.is_item or (current.flag and not current.is_alone):
        return True
    if label.is_item:
        return False
    is_long = label.end - label.start >= _SHORTEST_UNKNOWN
    after_gap = _BLANK_LINE.search(text, max(current.end + 1, label.start - 8), label.start)
    has_colon = text[label.end - 1] == ":"
    is_set_alike = label.is_alone and label.is_capitals >= current.is_capitals
    if not is_long:
        return False
    if current.flag:
        # Too long a reach would take the patient's own findings away.
        return (has_colon and label.is_capitals) or bool(after_gap and (is_set_alike or has_colon))
    return bool(after_gap) and is_set_alike and label.is_capitals and not has_colon


def _section(label: _Label, limit: int, text: str) -> Section:
    """A heading with text on its line flags no more than its paragraph, or in a list its line."""
    end = limit
    if not label.is_alone and (label.flag or label.is_item):
        gap = (_LINE_END if label.is_item else _BLANK_LINE).search(text, label.end, limit)
        end = gap.start() if gap else limit
    return Section(label.kind, label.flag, label.start, label.end, end)


def _resumed(outer: _Label | None, position: int) -> _Label | None:
    """With no heading of its own."""
    return outer and replace(outer, start=position, end=position)


@lru_cache(maxsize=2_000)
def _key(heading: str) -> str:
    return "".join(_WORD.findall(_PLURAL.sub("", heading.lower())))


def read_headings(path: Path) -> list[Row]:
    return read_rows(path, _TITLES, _checked)


def _checked(row: Row) -> Row:
    heading, kind, flag = row
    if not _key(heading) or not kind:
        raise ConnormError("the row needs a heading and a section.")
    check_braces(heading)
    return [heading, "_".join(kind.lower().split()), flag and read_kind(flag)]
