"""The one analysis of a note, which every component reads."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

from .abbreviations import Abbreviations
from .capitals import in_capitals
from .edited import Edited
from .lines import Layout, commas_as_breaks, unwrapped
from .markup import HARD_BREAK, blank_placeholders, without_markup
from .sections import Section
from .sentences import Sentence, sentences
from .shorthand import ShortForm, Shorthand
from .words import Words, read_words

_LABEL_REACH, _LONGEST_LABEL = 300, 30
_AFTER_A_TITLE = ": \t\n"
# It is matched backwards, from the colon.
_LABEL_END = re.compile(r"(?:[^\W\d]|[ /&-])+")


class Text:
    """A note without its markup, placeholders and hard wraps, and what is found in that.

    All offsets are those of `plain`. `to_written` and `from_written` convert them from and to the
    Doc's. Each part is worked out when it is first asked for.

    known_long_forms: The abbreviations that another component has found in the note.
    """

    def __init__(
        self,
        written: str,
        layout: Layout,
        shorthand: Shorthand,
        known_long_forms: Mapping[str, str] = {},
    ) -> None:
        self.layout, self.shorthand, self.rules = layout, shorthand, shorthand.rules
        self.known_long_forms = known_long_forms
        tidied = Edited(written).edited(without_markup(written))
        tidied = tidied.edited(commas_as_breaks(tidied.text))
        tidied = tidied.edited(unwrapped(tidied.text, layout))
        self.plain = blank_placeholders(tidied.text).replace(HARD_BREAK, "\n")
        self.to_written, self.from_written = tidied.to_written, tidied.from_written
        # What a model has made of the text, by the model.
        self.readings: dict[Any, Any] = {}

    @cached_property
    def sections(self) -> list[Section]:
        return self.layout.headings.sections(self.plain)

    @cached_property
    def titles(self) -> list[tuple[int, int]]:
        """The headings' offsets. A text that is only "Allergies" heads nothing."""
        if len(self.sections) == 1 and not self.plain[self.sections[0].body :].strip():
            return []
        return [(s.start, s.body) for s in self.sections if s.body > s.start]

    @cached_property
    def sentences(self) -> list[Sentence]:
        return sentences(self.plain, self.sections, self.layout.abbreviations)

    @cached_property
    def words(self) -> Words:
        return read_words(self.plain, self.sentences, self.rules)

    @cached_property
    def abbreviations(self) -> Abbreviations:
        """Those that the note defines."""
        return Abbreviations.defined_in(self.plain, (), self.known_long_forms)

    @cached_property
    def short_forms(self) -> list[ShortForm]:
        """Each abbreviation in the note with its senses. A definition wins over the table."""
        listed = self.shorthand.find(self.plain, partial(in_capitals, self.plain, rules=self.rules))
        found = {short[:2]: short for short in listed}
        long_forms = self.abbreviations.long_forms
        for start, end, short in self.abbreviations.find(self.plain) if long_forms else ():
            found[start, end] = ShortForm(start, end, {long_forms[short]: 1.0}, is_defined=True)
        return list(found.values())

    def sentence_at(self, offset: int) -> Sentence:
        at = bisect_right(self.sentences, offset, key=attrgetter("start"))
        return self.sentences[at - 1] if at else Sentence(0, 0)

    def section_at(self, offset: int) -> Section | None:
        at = bisect_right(self.sections, offset, key=attrgetter("start"))
        return self.sections[at - 1] if at and offset < self.sections[at - 1].end else None

    def headings_at(self, offset: int) -> tuple[str, str]:
        """The section's title and the line's last label, such as "Breasts". Either may be ""."""
        section = self.section_at(offset)
        title = self.plain[section.start : section.body] if section else ""
        first = max(offset - _LABEL_REACH, section.body if section else 0)
        colon = self.plain.rfind(":", first, offset)
        # A label may stand on a line of its own, above its text.
        if colon < 0 or "\n" in self.plain[colon + 1 : offset].lstrip():
            return title.strip(_AFTER_A_TITLE), ""
        label = _LABEL_END.match(self.plain[max(first, colon - _LONGEST_LABEL) : colon][::-1])
        return title.strip(_AFTER_A_TITLE), label[0][::-1].strip() if label else ""

    def around(self, start: int, end: int, reach: int) -> tuple[str, str]:
        """The rest of the sentence on each side of some words, up to `reach` characters."""
        first, last = self.sentence_at(start).start, self.sentence_at(end - 1).end
        first, last = max(first, start - reach), min(last, end + reach)
        return self.plain[first:start], self.plain[end:last]
