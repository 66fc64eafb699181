"""Learning edit patterns, such as -ic to -ia at a word's end, from names of one concept.

The method is Kate's, as Luo, Sun & Rumshisky 2019 use it. A space stands for any word edge.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import ahocorasick
from rapidfuzz.distance import Levenshtein

from ..util.progress import progress

_MAX_EDIT = 10
_MAX_CONTEXT = 2
_MIN_SOURCE = 3
# Pairs grow with the square of a concept's names, and scoring with the names.
_NAMES_PER_CONCEPT = 30
_SCORED_NAMES = 100_000

Edit = tuple[str, str, str, str]


class Pattern(NamedTuple):
    """`old` becomes `new` between `left` and `right`. The counts are of where that led."""

    left: str
    old: str
    new: str
    right: str
    same: int = 0
    other: int = 0

    @property
    def score(self) -> float:
        return self.same / (self.same + self.other + 1)


class PatternSet:
    """Applies many patterns at once."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self.patterns = list(patterns)
        by_source = defaultdict(list)
        for row, (left, old, new, right, _, _) in enumerate(patterns):
            by_source[left + old + right].append((row, len(old + right), len(right), new))
        self._automaton = ahocorasick.Automaton()
        for source, edits in by_source.items():
            self._automaton.add_word(source, edits)
        self._automaton.make_automaton()

    def rewrite(self, text: str) -> Iterator[tuple[int, str]]:
        """Each result of one edit, with its pattern's row."""
        padded = f" {text} "
        for last, edits in self._automaton.iter(padded) if self.patterns else ():
            for row, to_start, to_end, new in edits:
                before, after = padded[: last + 1 - to_start], padded[last + 1 - to_end :]
                yield row, (before + new + after).strip()


def learn_patterns(
    concepts: Sequence[Sequence[str]], min_score: float, min_concepts: int
) -> list[Pattern]:
    """The reliable patterns, best first, from each concept's distinct lower-case names."""
    rng = random.Random(0)
    seen: Counter[Edit] = Counter()
    owners: dict[str, set[int]] = defaultdict(set)
    for concept, names in enumerate(progress(concepts, "Aligning names", "concepts")):
        some = rng.sample(names, min(len(names), _NAMES_PER_CONCEPT))
        seen.update({edit for pair in permutations(some, 2) for edit in _generalisations(*pair)})
        for name in names:
            owners[name].add(concept)
    tried = PatternSet([Pattern(*edit) for edit in sorted(seen) if seen[edit] >= min_concepts])

    same: Counter[int] = Counter()
    other: Counter[int] = Counter()
    scored = rng.sample(list(owners), min(len(owners), _SCORED_NAMES))
    for name in progress(scored, "Scoring patterns", "names"):
        for row, result in tried.rewrite(name):
            if result in owners and result != name:
                (other if owners[result].isdisjoint(owners[name]) else same)[row] += 1

    counted = (p._replace(same=same[row], other=other[row]) for row, p in enumerate(tried.patterns))
    reliable = {pattern[:4]: pattern for pattern in counted if pattern.score >= min_score}
    kept = [p for p in reliable.values() if not _is_redundant(p, reliable)]
    return sorted(kept, key=lambda pattern: -pattern.score)


def _generalisations(source: str, target: str) -> Iterator[Edit]:
    """All that changes between two names, with each amount of the context around it."""
    if Levenshtein.distance(source, target, score_cutoff=_MAX_EDIT) > _MAX_EDIT:
        return
    source, target = f" {source} ", f" {target} "
    changes = [block for block in Levenshtein.opcodes(source, target) if block.tag != "equal"]
    start, end = changes[0].src_start, changes[-1].src_end
    old, new = source[start:end], target[changes[0].dest_start : changes[-1].dest_end]
    if max(len(old), len(new)) <= _MAX_EDIT:
        for before, after in product(range(_MAX_CONTEXT + 1), repeat=2):
            left, right = source[max(0, start - before) : start], source[end : end + after]
            if len(left + old + right) >= _MIN_SOURCE:
                yield left, old, new, right


def _is_redundant(pattern: Pattern, reliable: dict[Edit, Pattern]) -> bool:
    """Whether the same edit is as reliable with less context."""
    left, old, new, right = edit = pattern[:4]
    wider = [
        (left[cut:], old, new, right[:keep])
        for cut, keep in product(range(len(left) + 1), range(len(right) + 1))
    ]
    return any(w != edit and w in reliable and reliable[w].score >= pattern.score for w in wider)
