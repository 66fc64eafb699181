"""Making the mentions that a linker takes from places in a note."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..context.tables import ContextTables
from ..mentions import Mention, Place, read_mention
from ..text import Text
from ..text.abbreviations import Abbreviations
from .coding import settings_of
from .linker import Linker


class MentionMaker(NamedTuple):
    """Gives each mention as much of its note as the linker reads."""

    linker: Linker
    tables: ContextTables
    expands_abbreviations: bool

    def at(
        self, text: Text, places: Sequence[Place], long_forms: Mapping[str, str] = {}
    ) -> list[Mention]:
        """`long_forms` are the abbreviations that another component has found in these places."""
        extents, abbreviations = [place.extent for place in places], Abbreviations({})
        if self.expands_abbreviations:
            abbreviations = Abbreviations.defined_in(
                text.plain, extents, long_forms or text.known_long_forms
            )
        context = self.linker.context_size
        mentions = [read_mention(text, place, abbreviations, context) for place in places]
        if mentions and self.linker.note_coder:
            return settings_of(text, mentions, extents, self.tables.assessor)
        return mentions
