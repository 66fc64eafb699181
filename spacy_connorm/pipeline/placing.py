"""Giving findings their spans: tokens are split for them, and entities cannot overlap."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..linking.search import Linked
from ..linking.spots import Spot
from ..text import Text
from ..text.edited import Offsets

_BY_TOKEN = ("TAG", "POS", "MORPH", "LEMMA", "DEP")
# spaCy walks the whole Doc for each split, so a long one gets only this many splits times tokens.
_SPLITTING_BUDGET = 50_000_000


FlagsOf = Callable[[Sequence[Linked]], Sequence[Hashable]]


class Cover(NamedTuple):
    """The offsets of a span, and its findings."""

    start: int
    end: int
    findings: list[Linked]


def apart(findings: Iterable[Linked]) -> list[Cover]:
    """A span for each finding."""
    return [Cover(finding.spot.start, finding.spot.end, [finding]) for finding in findings]


def as_written(spans: Iterable[Cover], note: Text) -> list[Cover]:
    """The same with the offsets of the Doc."""
    return [Cover(*note.to_written(start, end), findings) for start, end, findings in spans]


def covers(findings: Sequence[Linked], flags_of: FlagsOf, note: Text) -> list[Cover]:
    """One span for findings that overlap, if they have the same flags."""
    groups = list(_overlapping(apart(findings)))
    joined = [finding for group in groups if len(group.findings) > 1 for finding in group.findings]
    flags = iter(flags_of(joined) if joined else ())
    found = []
    for group in groups:
        own = [next(flags) for _ in group.findings] if len(group.findings) > 1 else []
        found += _parted(group.findings, own, note) if len(set(own)) > 1 else [group]
    return found


def _extent(cover: Cover) -> tuple[int, int]:
    return cover.start, cover.end


def _overlapping(spans: Iterable[Cover]) -> Iterator[Cover]:
    current = None
    for span in sorted(spans, key=_extent):
        if current and span.start < current.end:
            current.findings.extend(span.findings)
            current = current._replace(end=max(current.end, span.end))
        else:
            yield from [current] if current else ()
            current = span._replace(findings=list(span.findings))
    yield from [current] if current else ()


def _parted(findings: Sequence[Linked], flags: Sequence[Hashable], note: Text) -> list[Cover]:
    """The shortest keep their spans. A longer one shrinks until it is clear of other flags."""
    placed: dict[Hashable, list[Cover]] = defaultdict(list)
    for finding, own in sorted(
        zip(findings, flags, strict=True), key=lambda p: p[0].spot.end - p[0].spot.start
    ):
        others = [span for key, spans in placed.items() if key != own for span in spans]
        for start, end in _ever_smaller(finding.spot, note):
            if all(end <= other.start or other.end <= start for other in others):
                placed[own].append(Cover(start, end, [finding]))
                break
    return sorted((span for own in placed.values() for span in _overlapping(own)), key=_extent)


def _ever_smaller(spot: Spot, note: Text) -> Iterator[Offsets]:
    """A spot's extent, its pieces, and then each run of their words, the longest first."""
    pieces = [piece for piece in spot.pieces[::-1] if piece[0] >= spot.start]
    yield from [(spot.start, spot.end), *pieces]
    words = note.words
    runs = [
        (words.starts.item(first), words.ends.item(last))
        for low, high in zip(*words.between(pieces), strict=True)
        for first, last in combinations_with_replacement(range(low, high), 2)
    ]
    yield from sorted(runs, key=lambda run: run[0] - run[1])


def on_tokens(doc: Doc, spans: Sequence[Cover], may_overlap: bool) -> list[Cover]:
    """The same with token numbers for offsets. Spans of the same tokens become one."""
    if not spans:
        return []
    starts = doc.to_array("IDX").tolist()
    placed: dict[tuple[int, int], list[Linked]] = defaultdict(list)
    for start, end, findings in spans:
        placed[bisect_right(starts, start) - 1, bisect_left(starts, end)] += findings
    found = [Cover(*extent, findings) for extent, findings in placed.items()]
    return found if may_overlap else list(_overlapping(found))


def split_tokens(doc: Doc, spans: Sequence[Cover]) -> None:
    """Split where an edge lies inside a token, unless earlier work rests on the tokens."""
    if not (edges := sorted({edge for span in spans for edge in span[:2]})):
        return
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(int).T
    tokens = starts.searchsorted(edges, "right") - 1
    cuts: dict[int, list[int]] = defaultdict(list)
    for token, cut in zip(tokens.tolist(), (edges - starts[tokens]).tolist(), strict=True):
        if 0 < cut < lengths[token] and not doc[token].ent_type:
            cuts[token].append(cut)
    if not cuts or len(cuts) * len(doc) > _SPLITTING_BUDGET:
        return
    if any(doc.spans.values()) or doc.tensor.size or any(map(doc.has_annotation, _BY_TOKEN)):
        return
    kept = doc.to_array(["SENT_START", "ENT_IOB"])
    with doc.retokenize() as retokenizer:
        for token, own in cuts.items():
            orths = [doc[token].text[a:b] for a, b in pairwise([0, *own, lengths[token]])]
            retokenizer.split(doc[token], orths, [(doc[token], part) for part in range(len(orths))])
    # Splitting resets the sentence boundaries.
    now = doc.to_array("IDX").astype(int)
    origins = starts.searchsorted(now, "right") - 1
    restored = kept[origins]
    is_new = (now != starts[origins]) & kept[1:, 0].any()
    restored[is_new, 0] = np.array(-1).astype(np.uint64)
    restored[(now != starts[origins]) & ~is_new, 0] = 0
    doc.from_array(["SENT_START", "ENT_IOB"], restored)
