"""Sentences, lines and list items, found without a model."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .sections import Section

_BREAK = re.compile(
    r"[.!?\r\n](?:(?<=[\r\n])|(?=[\s\"”')\]]|(?<=[a-z]{3}\.)[A-Z][a-z])[\"”')\]]*)\s*"
)
_BULLET = re.compile(r"[-•·▪◦*+☐☑☒✓]|\(?\d{1,2}[.)]\s|\(?[a-z][.)]\s|#|\[.?\]|\([-+]\)|o\s")
_LABEL = re.compile(r"[^\W\d][\w/&' -]{0,30}:(?!\d)")
_LEAD_END = re.compile(r":[ \t]*[\r\n]")
_WORD = re.compile(r"[^\W_]+")
_LAST_WORD = re.compile(r"(?<![\w./])[\w./]+$")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n|\r[ \t]*\r")
_LONGEST_WORD, _LONGEST_LEAD = 14, 200
# A line of this length was more likely wrapped than ended.
_WRAPPED, _FULL_LINE = 40, 60


class Sentence(NamedTuple):
    """`lead` is the place of the line that introduces its list, such as "Denies:"."""

    start: int
    end: int
    lead: tuple[int, int] | None = None


class Splitter:
    def __init__(
        self, abbreviations: Collection[str], dangling: Collection[str], joining: Collection[str]
    ) -> None:
        """dangling, joining: The words that cannot end a line, and those that cannot start one."""
        self._abbreviations = abbreviations
        self._endings = {word[-2:] for word in abbreviations}
        self._dangling = dangling
        self._joining = joining

    def around(
        self, text: str, sections: Sequence[Section], offsets: Sequence[int]
    ) -> Iterator[Sentence]:
        """The sentence at each of the offsets, which rise. None crosses a section's edge."""
        edges = sorted({0, len(text), *(edge for s in sections for edge in (s.start, s.end))})
        bodies = {section.start: section.body for section in sections}
        leads = [match.start() for match in _LEAD_END.finditer(text)]
        sentence, stretch = Sentence(0, 0), iter(list[Sentence]())
        for offset in offsets:
            if offset >= sentence.end:
                at = bisect_right(edges, offset)
                first = edges[at - 1]
                body = bodies.get(first, first)
                # The lines before are passed over, unless one of them leads into a list.
                has_lead = bisect_right(leads, body + 1) < bisect_right(leads, offset)
                since = max(body, sentence.end)
                start = (not has_lead and self._line_start(text, since, offset)) or first
                if start >= sentence.end:
                    stretch = self._split(text, start, bodies.get(start, start), edges[at])
                sentence = next(found for found in stretch if found.end > offset)
            yield sentence

    def _line_start(self, text: str, start: int, offset: int) -> int:
        """Of the last line up to the offset that follows a full stop, or else 0."""
        stop = text.rfind(".\n", start, offset)
        found = _BREAK.match(text, stop) if stop >= 0 else None
        if found is None or found.end() > offset or self._is_false_stop(text, *found.span(), True):
            return 0
        return found.end()

    def _split(self, text: str, start: int, body: int, end: int) -> Iterator[Sentence]:
        line_start, lead, next_lead, has_bullets = start, None, None, False
        for match in _BREAK.finditer(text, body, end):
            at, after = match.span()
            gap = match[0]
            is_new_line = "\n" in gap or "\r" in gap
            is_stop = gap[0] in ".!?" and not self._is_false_stop(text, at, after, is_new_line)
            if is_new_line and is_stop and not next_lead:
                line_start = after
            elif is_new_line:
                line, line_start = text[line_start:at].strip(), after
                is_bullet = bool(_BULLET.match(text, after))
                is_gap = len(gap) > 1 and bool(_BLANK_LINE.search(gap))
                is_apart = is_bullet or is_gap or bool(_LABEL.match(text, after))
                if line.endswith(":") and at > body + 1 and (is_bullet or not is_apart):
                    next_lead = max(start, at - _LONGEST_LEAD), at
                    has_bullets = is_bullet
                elif not is_bullet if has_bullets else is_apart:
                    next_lead = None
                is_stop = is_stop or is_apart or not self._is_wrap(line, text, after, at <= body)
                if next_lead and not is_stop and has_bullets != is_bullet:
                    next_lead = lead
            elif is_stop and not has_bullets:
                next_lead = None
            if is_stop and not (not is_new_line and _BULLET.fullmatch(text, start, after)):
                yield Sentence(start, after, lead)
                start, lead = after, next_lead
        if start < end:
            yield Sentence(start, end, lead)

    def _is_false_stop(self, text: str, at: int, after: int, is_new_line: bool) -> bool:
        if text[at] == "?":
            # What follows may be the question's answer, or the doubted diagnosis.
            return not is_new_line
        # Most stops follow a whole word.
        ending = text[at - 2 : at]
        if ending.isalpha() and ending.lower() not in self._endings:
            return False
        word = _LAST_WORD.search(text[max(0, at - _LONGEST_WORD) : at])
        if word is None or text[at] != ".":
            return False
        if word[0].lower().replace(".", " ") in self._abbreviations:
            return True
        is_initial = word[0][-1].isalpha() and (len(word[0]) == 1 or word[0][-2] == ".")
        return is_initial and text[after : after + 1].islower()

    def _is_wrap(self, line: str, text: str, after: int, is_heading: bool) -> bool:
        """Whether a line break is only where the page ended."""
        if line.endswith(":"):
            return True
        if is_heading or not line:
            return False
        last = _LAST_WORD.search(line[-_LONGEST_WORD:])
        if line[-1] in ",/(" or (line[-1] == "-" and line[-2:-1].isalpha()):
            return True
        # A form's "Fever: no" is whole.
        is_answer = last and line[1 : -len(last[0])].rstrip(" ").endswith((":", "-", "?", "\t"))
        if last and last[0].lower() in self._dangling and not is_answer:
            return True
        first = _WORD.match(text, after)
        if first is None or is_answer:
            return False
        if first[0].lower() in self._joining:
            return True
        if first[0].islower():
            # The items of a list start alike.
            return len(line) >= _WRAPPED or (line[0].isupper() and line.count(" ") > 1)
        return len(line) >= _FULL_LINE and not first[0].istitle()
