"""Sentences, lines and list items, found without a model. Hard wraps are gone by now."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from .lines import BULLET, LABEL, LAST_WORD, LONGEST_WORD
from .sections import Section

_BREAK = re.compile(r"[.!?\n](?:(?<=\n)|(?=[\s\"”')\]]|(?<=[a-z]{3}\.)[A-Z][a-z])[\"”')\]]*)\s*")
_LONGEST_LEAD = 200


class Sentence(NamedTuple):
    """`lead` is the place of the line that introduces its list, such as "Denies:"."""

    start: int
    end: int
    lead: tuple[int, int] | None = None


def sentences(
    text: str, sections: Sequence[Section], abbreviations: Collection[str]
) -> list[Sentence]:
    """They cover the whole text. None crosses a section's edge."""
    edges = sorted({0, len(text), *(edge for s in sections for edge in (s.start, s.end))})
    bodies = {section.start: section.body for section in sections}
    return [
        sentence
        for start, end in pairwise(edges)
        for sentence in _split(text, start, bodies.get(start, start), end, abbreviations)
    ]


def _split(
    text: str, start: int, body: int, end: int, abbreviations: Collection[str]
) -> Iterator[Sentence]:
    lead, next_lead, has_bullets = None, None, False
    for match in _BREAK.finditer(text, body, end):
        at, after = match.span()
        if "\n" not in match[0]:
            is_item_number = BULLET.fullmatch(text, start, after)
            if is_item_number or _is_false_stop(text, at, after, abbreviations):
                continue
            next_lead = next_lead if has_bullets else None
        else:
            is_bullet = bool(BULLET.match(text, after))
            is_apart = is_bullet or match[0].count("\n") > 1 or bool(LABEL.match(text, after))
            has_colon = text[start:at].rstrip().endswith(":") and text[at] == "\n"
            if has_colon and at > body + 1 and (is_bullet or not is_apart):
                next_lead, has_bullets = (max(start, at - _LONGEST_LEAD), at), is_bullet
            elif not is_bullet if has_bullets else is_apart:
                next_lead = None
            # The line after a colon goes on with its sentence.
            if has_colon and not is_apart:
                continue
        yield Sentence(start, after, lead)
        start, lead = after, next_lead
    if start < end:
        yield Sentence(start, end, lead)


def _is_false_stop(text: str, at: int, after: int, abbreviations: Collection[str]) -> bool:
    """Of a stop within a line."""
    if text[at] != ".":
        # What follows a question mark may be its answer, or the doubted diagnosis.
        return text[at] == "?"
    if (word := LAST_WORD.search(text[max(0, at - LONGEST_WORD) : at])) is None:
        return False
    if word[0].lower().replace(".", " ") in abbreviations:
        return True
    is_initial = word[0][-1].isalpha() and (len(word[0]) == 1 or word[0][-2] == ".")
    following = text[after : after + 2]
    # In a text of capitals, the "P.O." of "10 MG P.O. DAILY" ends nothing.
    is_dotted = "." in word[0] and word[0].isupper() and following.isupper()
    return is_initial and (following[:1].islower() or is_dotted)
