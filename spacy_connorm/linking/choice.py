"""Choosing between the finder's spots and the reader's spans, in a terminology with clinical types.

The finder knows split and reordered names, and the reader knows what clinicians call a mention.
Both are linked, and a small network scores each by all of that.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..context.reader import NoteReading
from ..ranking.softmax import Features, Table
from ..terminology import Terminology
from ..terminology.presets import CLINICAL_TYPES, PROBLEM
from ..text import Text
from ..text.edited import Offsets
from .result import Link
from .spots import Spot

_SUREST = 0.9999
# A span of the reader is shown as unlinked if it is this likely to be a mention.
_SURE_ENOUGH = 0.7
# Of its spans on the dev notes.
_READERS_PRECISION = 0.95


class Entrant(NamedTuple):
    """A spot with its link, before the choice. A span that only the reader has scores 0."""

    spot: Spot
    link: Link


def closed_offsets(note: Text, taken: Sequence[Offsets]) -> np.ndarray:
    """A mask of the characters that hold no new mention: headings, and earlier entities."""
    closed = np.zeros(len(note.plain), bool)
    for start, end in (*note.titles, *taken):
        closed[start:end] = True
    return closed


def with_readers_spans(
    spots: Sequence[Spot],
    reading: NoteReading,
    note: Text,
    closed: np.ndarray,
    types: frozenset[str] | None,
) -> list[Spot]:
    """The finder's spots, and the reader's spans that are none of those. `closed` masks offsets."""
    known = {(spot.start, spot.end, spot.words, spot.type) for spot in spots}
    joined = list(spots)
    for spot in filter(partial(is_wrapped, note=note), spots):
        closed[spot.start : spot.end] = True
    for span in reading.mentions.tolist():
        (start, end), kind = reading.offsets(span), CLINICAL_TYPES[span[2]]
        words = note.plain[start:end]
        is_new = (start, end, words, kind) not in known and any(map(str.isalpha, words))
        if is_new and not closed[start:end].any() and kind in (types or CLINICAL_TYPES):
            joined.append(Spot(start, end, ((start, end),), words, 0.0, (), kind))
    return sorted(joined)


def vouched_for(spots: Sequence[Spot], reading: NoteReading, note: Text) -> Iterator[Spot]:
    """A spelled name is as sure as the reader is that it is a mention, unless it is a problem.

    The shipped finder has learned only from problems, and doubts whatever else it meets.
    """
    sureness = {
        reading.offsets((first, end)): 1 - reading.chances[first:end, 0].max().item()
        for first, end, kind in reading.mentions.tolist()
        if CLINICAL_TYPES[kind] != PROBLEM
    }
    for spot in spots:
        is_spelled = spot.words == note.plain[spot.start : spot.end]
        score = _READERS_PRECISION * sureness.get(spot[:2], 0.0) * is_spelled
        yield spot._replace(score=max(spot.score, round(score, 4)))


def is_wrapped(spot: Spot, note: Text) -> bool:
    """Whether a name goes on across a line break, at which the reader's spans end."""
    return spot.score >= _SURE_ENOUGH and "\n" in note.plain[spot.start : spot.end]


def choice_features(
    entrants: Sequence[Entrant],
    reading: NoteReading,
    note: Text,
    searched: np.ndarray,
    terminology: Terminology,
) -> Table:
    """A row for each entrant: what the finder, the reader, the linker and its rivals say.

    searched: A mask of the words that the finder was asked about.
    """
    if not entrants:
        return Table((), np.zeros((0, 0), np.float32))
    rivalries: list[Features] = [{} for _ in entrants]
    for row, other in overlapping(entrants):
        _add_rival(rivalries[row], entrants[row], entrants[other], terminology)
    spots, rivals = [own.spot for own in entrants], Table.of(rivalries)
    firsts, _ = note.words.between([spot[:2] for spot in spots])
    return Table.of_columns(
        _by_themselves(entrants, note)
        | dict(zip(rivals.names, rivals.values.T, strict=True))
        | _by_the_reader(spots, reading)
        | {"settled": ~np.append(searched, False)[firsts]}
    )


def _by_themselves(entrants: Sequence[Entrant], note: Text) -> dict[str, Any]:
    spots, links = zip(*entrants, strict=True)
    written = [note.plain[spot.start : spot.end] for spot in spots]
    found, linked = np.array([(spot.score, link.score) for spot, link in entrants]).T
    concepts = np.array([len(link.cuis) for link in links])
    kinds = np.array([(f"is_{spot.type}", f"source_{link.source}") for spot, link in entrants])
    return {kind: (kinds == kind).any(axis=1) for kind in sorted(set(kinds.ravel().tolist()))} | {
        "by_finder": found > 0,
        "finder": _log_odds(found) * (found > 0),
        "as_written": [spot.words == text for spot, text in zip(spots, written, strict=True)],
        "in_pieces": [len(spot.pieces) > 1 for spot in spots],
        "link": _log_odds(linked) * (concepts > 0),
        "runner_up": list(map(_runner_up, links)),
        "several_concepts": concepts > 1,
        "words": np.log1p([text.count(" ") for text in written]),
        "short": [len(text) <= 4 for text in written],
        "everyday": list(map(note.rules.is_ordinary_word, written)),
    }


def _runner_up(link: Link) -> float:
    others = link.candidates[len(link.cuis) :]
    return others[0]["score"] if others else 0.0


def _add_rival(row: Features, own: Entrant, rival: Entrant, terminology: Terminology) -> None:
    ours, theirs = own.link.cui, rival.link.cui
    if ours is None or theirs is None:
        relation = "unlinked"
    elif ours == theirs:
        relation = "same"
    elif terminology.is_a(theirs, ours):
        relation = "narrower"
    else:
        relation = "broader" if terminology.is_a(ours, theirs) else "other"
    lead = (rival.spot.end - rival.spot.start) - (own.spot.end - own.spot.start)
    size = "longer" if lead > 0 else "shorter" if lead < 0 else "equal"
    strength = rival.link.score * (rival.spot.score or 1.0)
    for name in (f"rival_{relation}", f"rival_{relation}_{size}"):
        row[name] = max(row.get(name, 0.0), 2 * strength)
    if size == "shorter" and relation == "other":
        row["other_concepts_inside"] = row.get("other_concepts_inside", 0.0) + 2 * strength


def _by_the_reader(spots: Sequence[Spot], reading: NoteReading) -> dict[str, np.ndarray]:
    chances = np.vstack([reading.chances, np.eye(1, reading.chances.shape[1])])
    firsts, ends = reading.tokens.between([spot[:2] for spot in spots]).T
    totals = np.vstack([np.zeros_like(chances[:1], float), chances.cumsum(axis=0, dtype=float)])
    means = (totals[ends] - totals[firsts]) / (ends - firsts)[:, None]
    by_type = np.column_stack([means[:, 1::2] + means[:, 2::2], np.zeros(len(spots))])
    kinds = [
        CLINICAL_TYPES.index(spot.type) if spot.type in CLINICAL_TYPES else -1 for spot in spots
    ]
    begins, goes_on = chances[:, 1::2].sum(axis=1), chances[:, 2::2].sum(axis=1)
    begun = np.append(0, begins.cumsum(dtype=float))
    return {
        "is_mention": _log_odds(1 - means[:, 0]),
        "is_its_type": _log_odds(by_type[np.arange(len(spots)), kinds]),
        "first_inside": 1 - chances[firsts, 0],
        "last_inside": 1 - chances[ends - 1, 0],
        "begun_before": 2 * goes_on[firsts],
        "goes_on_after": 2 * goes_on[ends],
        "begins_again": (begun[ends] - begun[firsts + 1]).clip(max=2),
    }


def _log_odds(chances: "np.ndarray | float") -> "np.ndarray":
    clipped = np.clip(chances, 1 - _SUREST, _SUREST)
    return np.log(clipped / (1 - clipped)) / 3


def overlapping(entrants: Sequence[Entrant]) -> Iterator[tuple[int, int]]:
    """Every ordered pair of entrants whose spans overlap. They are sorted by their starts."""
    for row, own in enumerate(entrants):
        for other in range(row + 1, len(entrants)):
            if entrants[other].spot.start >= own.spot.end:
                break
            yield from ((row, other), (other, row))


def choose(
    entrants: Sequence[Entrant], scores: np.ndarray, rows: Table, bar: float
) -> tuple[list[int], list[int]]:
    """The best linked entrants that go together, and the reader's spans that those leave over.

    The finder's spots go together, even where they share words.
    """
    rivals: list[list[int]] = [[] for _ in entrants]
    pairs = list(overlapping(entrants))
    for row, other in pairs:
        ours, theirs = entrants[row], entrants[other]
        is_alike = ours.link.cui == theirs.link.cui or not (ours.spot.score and theirs.spot.score)
        rivals[row] += [other] * is_alike
    chosen: set[int] = set()
    for row in np.argsort(-scores, kind="stable").tolist():
        if entrants[row].link.cuis and scores[row] >= bar and chosen.isdisjoint(rivals[row]):
            chosen.add(row)
    taken = chosen | {other for row, other in pairs if row in chosen}
    likely = rows.values[:, rows.names.index("is_mention")] >= _log_odds(_SURE_ENOUGH)
    unlinked = []
    for row in np.argsort([own.spot.score for own in entrants], kind="stable").tolist():
        if likely[row] and row not in taken and len(entrants[row].spot.pieces) == 1:
            unlinked.append(row)
            taken.update(rivals[row])
    return sorted(chosen), sorted(unlinked)
