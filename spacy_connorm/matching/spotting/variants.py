"""A text's words as the spotter reads them: as written, and then in each other sense or form."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import compress, count, pairwise, repeat
from operator import attrgetter
from typing import NamedTuple

from ...index.lexical.spelling import corrections, known_nouns
from ...index.lexical.words import WordTable
from ...lang import LanguageRules
from ...text.shorthand import Found

_SENSES = 3
_LOWEST_SHARE = 0.05
_HYPHEN_AT_LINE_END = re.compile(r"-[ \t]*\r?\n[ \t]*")


class Stem(NamedTuple):
    """A stem and the text that it stands for. `share` is its sense's, and None as written."""

    text: str
    start: int
    end: int
    share: float | None = None
    was_adjective: bool = False


def variants_of(
    text: str, word_table: WordTable, shorthand: Sequence[Found]
) -> Iterator[list[Stem]]:
    stem, (folded, *edges) = word_table.rules.stem, word_table.rules.folding.columns(text)
    starts, ends = (offsets.tolist() for offsets in edges)
    fields = zip(map(stem, folded), starts, ends, repeat(None), repeat(False))
    # A named tuple's own constructor takes three times as long.
    literal = list(map(partial(tuple.__new__, Stem), fields))
    yield literal

    def changed(forms: Mapping[str, list[str]], rank: int, is_noun: bool) -> list[list[Stem]]:
        places = compress(count(), map(forms.__contains__, folded)) if forms else ()
        return [
            [Stem(stem(form), starts[at], ends[at], 1.0, is_noun)]
            for at in places
            for form in forms[folded[at]][rank : rank + 1]
        ]

    distinct = set(folded)
    repairs = changed(
        {w: found for w in distinct if (found := corrections(w, word_table))}, 0, False
    )
    repairs = [*_mended(text, literal, word_table), *repairs]
    for senses in _by_rank(shorthand, word_table.rules):
        if senses or repairs:
            yield _replaced(literal, [*senses, *repairs])

    nouns = {w: found for w in distinct if (found := known_nouns(w, word_table))}
    for rank in range(_SENSES):
        if changes := changed(nouns, rank, True):
            yield _replaced(literal, changes)


def _mended(text: str, literal: Sequence[Stem], word_table: WordTable) -> Iterator[list[Stem]]:
    for first, second in pairwise(literal) if _HYPHEN_AT_LINE_END.search(text) else ():
        if _HYPHEN_AT_LINE_END.fullmatch(text, first.end, second.start):
            halves = text[first.start : first.end] + text[second.start : second.end]
            joined = word_table.rules.stem(word_table.rules.fold(halves))
            if word_table.has(joined):
                yield [Stem(joined, first.start, second.end, 1.0)]


def _by_rank(shorthand: Sequence[Found], rules: LanguageRules) -> Iterator[list[list[Stem]]]:
    """Each abbreviation in its likeliest sense, then in its second, and so on."""
    found = [
        (start, end, [pair for pair in senses.items() if pair[1] >= _LOWEST_SHARE])
        for start, end, senses in shorthand
    ]
    for rank in range(min(_SENSES, max((len(senses) for *_, senses in found), default=1))):
        yield [
            [Stem(word, start, end, share) for word in rules.stems(rules.fold(sense))]
            for start, end, senses in found
            for sense, share in senses[rank : rank + 1] or senses[:1]
        ]


def _replaced(literal: list[Stem], changes: Sequence[list[Stem]]) -> list[Stem]:
    """Of changes that overlap, the first in the text and then the longest is made."""
    start = attrgetter("start")
    result, position = [], 0
    for change in sorted(filter(None, changes), key=lambda c: (c[0].start, -c[0].end)):
        first = bisect_left(literal, change[0].start, key=start)
        if first >= position:
            result += [*literal[position:first], *change]
            position = bisect_left(literal, change[0].end, key=start)
    return result + literal[position:]
