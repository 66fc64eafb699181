"""The spots of a terminology whose codes rest on the words as they are written."""

import re
from collections.abc import Sequence

from ..context.reader import Reader
from ..text import Text
from ..text.edited import Offsets
from .choice import closed_offsets, with_readers_spans
from .coding import is_codable
from .linker import Linker
from .spots import Spot

# A drug has a code where it is taken for good, or where the patient is allergic to it.
_TYPES_WITH_CODES = frozenset(["problem", "drug"])
# Hand-set: the chance that a span of the reader is a mention.
_OF_A_READERS_SPAN = 0.9
_REST_OF_A_WORD = re.compile(r"(?:[a-z]\b)?")


def coded_spots(
    linker: Linker,
    reader: Reader | None,
    notes: Sequence[Text],
    taken: Sequence[Sequence[Offsets]],
    spots: Sequence[Sequence[Spot]],
) -> list[list[Spot]]:
    """The finder's spots and the reader's spans. Of those that overlap, the longest with a code."""
    readings, results = reader.read(notes) if reader else (), []
    for number, note in enumerate(notes):
        closed = closed_offsets(note, taken[number])
        written = (_as_written(spot, note) for spot in spots[number])
        found = [spot for spot in written if is_codable(linker, spot.words)]
        if readings:
            spans = with_readers_spans((), readings[number], note, closed, _TYPES_WITH_CODES)
            spans = [_as_written(own, note) for own in spans if _may_have_a_code(linker, own)]
            found += [span._replace(score=_OF_A_READERS_SPAN, type="") for span in spans]
        found = [
            spot for spot in found if spot.words.split()[-1] not in linker.rules.function_words
        ]
        kept = []
        for spot in sorted(found, key=lambda own: _precedence(linker, own)):
            is_free = not closed[spot.start : spot.end].any()
            if is_free and not linker.dictionary.is_no_mention(spot.words):
                kept.append(spot)
                closed[spot.start : spot.end] = True
        results.append(sorted(kept))
    return results


def _may_have_a_code(linker: Linker, span: Spot) -> bool:
    """A drug or an everyday word is never linked by a likeness."""
    is_telling = span.type == "problem" and not linker.rules.is_ordinary_word(span.words)
    return is_telling or is_codable(linker, span.words)


def _as_written(spot: Spot, note: Text) -> Spot:
    """Never a name that is only like its words, nor the "CKD 3" of "CKD 3a"."""
    end = spot.end + len(_REST_OF_A_WORD.findall(note.plain[spot.end : spot.end + 3])[0])
    pieces = (*spot.pieces[:-1], (spot.pieces[-1][0], end))
    words = " ".join(note.plain[first:last] for first, last in pieces)
    return spot._replace(end=end, pieces=pieces, words=words, rivals=())


def _precedence(linker: Linker, spot: Spot) -> tuple[bool, bool, int]:
    return not is_codable(linker, spot.words), len(spot.pieces) > 1, spot.start - spot.end
