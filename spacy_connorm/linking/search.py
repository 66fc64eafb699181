"""The path from notes to their linked findings. Prediction and the choice's fit both take it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from ..context.reader import Reader
from ..index.view import Hidden
from ..matching.spotting.types import clinical_conventions, clinical_type
from ..ranking.softmax import Table
from ..text import Text
from ..text.edited import Offsets
from .cache import Cache
from .choice import (
    Entrant,
    choice_features,
    choose,
    closed_offsets,
    is_wrapped,
    vouched_for,
    with_readers_spans,
)
from .coded_spots import coded_spots
from .linker import Linker
from .mentions import MentionMaker
from .passes import run
from .result import Link
from .settling import Unread, by_its_name, unread_of, words_in_doubt
from .spots import Spot, find_spots, finders_share, weighed

_LOWEST_BAR = 0.05
# The finder's spots from this score on take part in the choice.
_LOWEST_ENTRANT = 0.4
_LIKELIEST = 0.5


class Linked(NamedTuple):
    """A spot with its link, and its concept's clinical type.

    link: None for the dictionary method, which leaves the linking to the normalizer.
    is_unlinked: Whether the reader takes it for a mention, and no concept fits.
    """

    spot: Spot
    link: Link | None
    type: str
    is_unlinked: bool = False


@dataclass
class NoteSearch:
    """One spotter's search, with its normalizer's parts and settings.

    threshold: The normalizer's. One under the usual bar lets more findings through.
    own_concepts: The IDs that the user added, of which the reader can know nothing.
    """

    linker: Linker
    mentions: MentionMaker
    reader: Reader | None
    types: frozenset[str] | None
    threshold: float | None
    own_concepts: frozenset[str]

    @property
    def has_choice(self) -> bool:
        """Whether the reader's spans count. It knows only the four clinical types."""
        return bool(self.reader and clinical_conventions(self.linker.dictionary))

    def literal(
        self, notes: Sequence[Text], taken: Sequence[Sequence[Offsets]]
    ) -> list[list[Linked]]:
        spots = find_spots(self.linker, notes, taken, self.types, None)
        return [[Linked(spot, None, spot.type) for spot in own] for own in spots]

    def __call__(
        self, notes: Sequence[Text], taken: Sequence[Sequence[Offsets]]
    ) -> list[list[Linked]]:
        """Each note's findings. `taken` has the offsets of its earlier entities."""
        if self.has_choice:
            return [
                list(self._chosen(note, *own))
                for note, own in zip(notes, self.entrants(notes, taken), strict=True)
            ]
        spots = self._spots(notes, taken)
        if is_coded := self.linker.note_coder is not None:
            spots = coded_spots(self.linker, self.reader, notes, taken, spots)
        return [
            [
                self._linked(note, own, finders_share(*own))
                for own in entrants
                if own.link.cuis or not is_coded
            ]
            for note, entrants in zip(notes, self._with_links(notes, spots, ()), strict=True)
        ]

    def _spots(self, notes: Sequence[Text], taken: Sequence[Sequence[Offsets]]) -> list[list[Spot]]:
        """Until a user trains the finder, the reader vouches for drugs, tests and procedures."""
        model = self.linker.finder.model
        bar = self._bar(model.bar)
        if self.reader is None or len(model.tallies) or self.linker.note_coder:
            return find_spots(self.linker, notes, taken, self.types, bar)
        found = find_spots(self.linker, notes, taken, self.types, _LOWEST_BAR)
        return [
            [spot for spot in vouched_for(spots, reading, note) if spot.score >= bar]
            for spots, reading, note in zip(found, self.reader.read(notes), notes, strict=True)
        ]

    def entrants(
        self,
        notes: Sequence[Text],
        taken: Sequence[Sequence[Offsets]],
        hidden: Sequence[Hidden] = (),
    ) -> Iterator[tuple[list[Entrant], Table]]:
        """Each note's entrants for the choice, with their features.

        hidden: For training, what each note must not see of the dictionary.
        """
        assert self.reader
        readings, joined = self.reader.read(notes), []
        dictionary = self.linker.dictionary
        searched = [
            words_in_doubt(note, reading, dictionary, self._unread)
            for note, reading in zip(notes, readings, strict=True)
        ]
        spots = find_spots(self.linker, notes, taken, self.types, _LOWEST_ENTRANT, hidden, searched)
        for number, (note, reading) in enumerate(zip(notes, readings, strict=True)):
            closed = closed_offsets(note, taken[number])
            own = with_readers_spans(spots[number], reading, note, closed, self.types)
            own = [spot for spot in own if not dictionary.is_no_mention(spot.words)]
            joined.append([by_its_name(spot, note, self.linker) for spot in own])
        links = self._with_links(notes, joined, hidden)
        for note, reading, linked, mask in zip(notes, readings, links, searched, strict=True):
            entrants = [own for own in linked if not self._is_unspotted(own.link)]
            yield entrants, choice_features(entrants, reading, note, mask, dictionary.terminology)

    def _chosen(self, note: Text, entrants: list[Entrant], rows: Table) -> Iterator[Linked]:
        if not entrants:
            return
        model = self.linker.finder.choice
        scores, unread = model.scores(rows), self._unread.concepts
        for row, (spot, link) in enumerate(entrants):
            is_unread = link.cui in unread or is_wrapped(spot, note)
            if spot.score == 1 or (spot.score and is_unread):
                scores[row] = spot.score * link.score
        chosen, unlinked = choose(entrants, scores, rows, self._bar(model.bar))
        for row in sorted(chosen + unlinked):
            spot, link = entrants[row]
            if row in unlinked:
                yield Linked(spot, link, spot.type, is_unlinked=True)
            else:
                yield self._linked(note, entrants[row], scores[row] / link.score)

    @property
    def _unread(self) -> Unread:
        return unread_of(self.linker.dictionary, self.own_concepts)

    def _is_unspotted(self, link: Link) -> bool:
        wanted = self.linker.finder.wanted(self.linker.dictionary, self.types)
        return not all(wanted[self.linker.dictionary.terminology.require(cui)] for cui in link.cuis)

    def _bar(self, usual: float) -> float:
        return min(usual, max(_LOWEST_BAR, self.threshold or 1))

    def _with_links(
        self, notes: Sequence[Text], spots: Sequence[list[Spot]], hidden: Sequence[Hidden]
    ) -> list[list[Entrant]]:
        """The normalizer applies its threshold later, to the whole score."""
        linker = self.linker
        documents = [
            self.mentions.at(note, [spot.place for spot in own])
            for note, own in zip(notes, spots, strict=True)
        ]
        traces = chain(*run(linker, documents, Cache() if hidden else linker.cache, hidden))
        has_limit = linker.finder.least_score if self.threshold is None else self.threshold
        threshold = _LIKELIEST if has_limit else self.threshold
        links = iter(linker.to_links([trace.verdict for trace in traces], threshold))
        return [list(map(Entrant, own, islice(links, len(own)))) for own in spots]

    def _linked(self, note: Text, entrant: Entrant, scale: float) -> Linked:
        (spot, link), dictionary = entrant, self.linker.dictionary
        kind = spot.type
        if link.cui:
            kind = clinical_type(dictionary, dictionary.terminology.require(link.cui))
        return Linked(spot, weighed(spot, link, scale, note, dictionary.terminology), kind)
