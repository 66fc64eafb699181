"""The plain spotter: runs of words that are a name, chosen by rules."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, count, pairwise, product
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ...index.dictionary import Dictionary
from ...index.records import Answer, Name
from ...lang import LanguageRules
from ...terminology import NameKind
from ...text.placeholders import blank_placeholders, in_capitals
from ...text.shorthand import Found, Shorthand
from ...util.arrays import hash_strings
from .extents import end_of_order, with_bracket
from .filters import (
    is_conspicuous,
    is_part_of_something_else,
    reads_as,
    stands_for,
    wanted_concepts,
)
from .variants import Stem, variants_of

_MAX_REORDERED_WORDS = 3
_PARTS_TWO_THINGS = re.compile(r",|\.\s")
_INVERTED = re.compile(r"[^,.\n]+, ?[^,.\n]+")
_STARTS_AN_ITEM = re.compile(r"(?:^|[\n.:;#*•)-])[ \t]*$")
_ENDS_AN_ITEM = re.compile(r"[ \t]*(?:$|[\r\n.:;(-])")
# spaCy leaves the dash of "Asthma- stable" and the stop of "hepatitis A." on the word.
_REST_OF_TOKEN = re.compile(r"[+\-. ]*")
# And it makes one token of "CKD-3" and "HTN+DM".
_REST_OF_SHORTHAND = re.compile(r"-\d[a-z]?\.?|(?:\+[A-Z]{2,})+\.?")
_MIN_SHARE_TO_ASK = 0.8
_REACH_OF_A_CHANGE = 10
_WORDS_PER_STEP = 10_000
# No name has this word.
_GAP = Stem("|", 0, 0)


class _Reading(NamedTuple):
    """A text's `written` words and then its changed stretches, at `start` in a search."""

    number: int
    text: str
    words: list[Stem]
    written: int
    start: int


class _Occurrence(NamedTuple):
    """A run of words that is a name, and whether just as they are written."""

    words: Sequence[Stem]
    name: Name
    is_literal: bool


def spot_names(
    docs: Sequence[Doc],
    texts: Sequence[str],
    dictionary: Dictionary,
    shorthand: Shorthand,
    types: frozenset[str] | None,
    sure_answers: Callable[[list[str]], list[Answer]],
) -> list[list[Span]]:
    """For each document, the runs of whole tokens that read as a name. They may overlap.

    texts: The documents', which spaCy would put together anew each time.
    sure_answers: What abbreviations link to beyond doubt, for those whose sense is no exact name.
    """
    texts, rules = list(map(blank_placeholders, texts)), dictionary.rules
    abbreviations = [list(shorthand.find(t, partial(in_capitals, t, rules=rules))) for t in texts]
    mask = wanted_concepts(dictionary, types)
    spots: list[list[Span]] = [[] for _ in docs]
    named = set()

    def is_wanted(answer: Answer) -> bool:
        return bool(answer) and mask[answer[0]]

    for number, (words, name, is_literal) in _occurrences(texts, dictionary, abbreviations):
        if name.kind == NameKind.BROAD or not is_wanted(name.answer):
            continue
        doc, text = docs[number], texts[number]
        start, end = words[0].start, with_bracket(text, words[0].start, words[-1].end)
        if not (span := _whole_tokens(doc, text, start, end)):
            continue
        named.add((number, start))
        if is_literal:
            is_found = reads_as(span, text, start, end, name, dictionary)
        else:
            is_found = stands_for(span, text[start:end], words, name, dictionary)
        if is_found and not is_part_of_something_else(text, start, end, shorthand):
            further = end_of_order(text, end, name, dictionary)
            spots[number].append(_whole_tokens(doc, text, start, further) or span)
    unnamed = [
        (number, start, end)
        for number, text in enumerate(texts)
        for start, end, senses in abbreviations[number]
        if (number, start) not in named
        and max(senses.values()) >= _MIN_SHARE_TO_ASK
        and is_conspicuous(text[start:end])
        and not is_part_of_something_else(text, start, end, shorthand)
    ]
    answers = sure_answers([texts[number][start:end] for number, start, end in unnamed])
    for (number, start, end), answer in zip(unnamed, answers, strict=True):
        if is_wanted(answer) and (span := _whole_tokens(docs[number], texts[number], start, end)):
            spots[number].append(span)
    return spots


def _occurrences(
    texts: Sequence[str], dictionary: Dictionary, shorthand: Sequence[Sequence[Found]]
) -> Iterator[tuple[int, _Occurrence]]:
    """Each with its text's number. Many texts go into one search, which has a fixed cost."""
    readings: list[_Reading] = []
    size = 0
    for number, (text, found) in enumerate(zip(texts, shorthand, strict=True)):
        literal, *others = variants_of(text, dictionary.word_table, found)
        words = [*literal, _GAP, *chain.from_iterable(map(_around_changes, others))]
        readings.append(_Reading(number, text, words, len(literal), size))
        size += len(words)
        if size >= _WORDS_PER_STEP or number == len(texts) - 1:
            yield from _search(readings, dictionary)
            readings, size = [], 0


def _search(
    readings: Sequence[_Reading], dictionary: Dictionary
) -> Iterator[tuple[int, _Occurrence]]:
    words = [word for reading in readings for word in reading.words]
    stems, starts = [word.text for word in words], [reading.start for reading in readings]
    in_order = ((*found, True) for found in dictionary.combined.found_in(stems))
    reordered = ((*found, False) for found in _reordered(readings, words, stems, dictionary))
    for first, last, entry, is_in_order in chain(in_order, reordered):
        number, text, _, written, start = readings[bisect_right(starts, first) - 1]
        run = words[first:last]
        is_changed = any(word.share for word in run)
        if first - start > written and not is_changed:
            continue
        if _cuts_shorthand(words, first) or _cuts_shorthand(words, last):
            continue
        if not (is_changed and is_in_order and _has_break(text, run)):
            yield number, _Occurrence(run, dictionary.name(entry), is_in_order and not is_changed)


def _around_changes(words: Sequence[Stem]) -> list[Stem]:
    """The stretches that can hold a name which the text as it is written does not."""
    kept: list[Stem] = []
    end = 0
    for at in compress(count(), map(attrgetter("share"), words)):
        start = max(end, at - _REACH_OF_A_CHANGE)
        kept += [_GAP] if kept and start > end else []
        kept += words[start : (end := at + _REACH_OF_A_CHANGE + 1)]
    return [*kept, _GAP] if kept else []


def _reordered(
    readings: Sequence[_Reading], words: Sequence[Stem], stems: list[str], dictionary: Dictionary
) -> Iterator[tuple[int, int, int]]:
    """Runs such as "fracture of the hip", a list's item "failure, renal", and one abbreviation."""
    function_words = dictionary.rules.function_words
    runs = [
        (start + first, start + last, joint, text)
        for _, text, own, _, start in readings
        for first, last, joint in _reorderable(text, own, dictionary.rules)
    ]
    hashes = hash_strings(stems)
    hashes[np.fromiter(map(function_words.__contains__, stems), bool)] = 0
    sums = np.append(np.uint64(0), hashes.cumsum())
    firsts, lasts = (np.fromiter(map(itemgetter(edge), runs), int) for edge in (0, 1))
    rows, entries = dictionary.combined.with_bags(sums[lasts] - sums[firsts])
    for row, entry in zip(rows.tolist(), entries.tolist(), strict=True):
        first, last, joint, text = runs[row]
        run = words[first:last]
        if joint and not function_words.isdisjoint([run[0].text, run[-1].text]):
            continue
        if (
            _is_item(text, run[0].start, run[-1].end)
            if joint == ","
            else not (joint and _has_break(text, run))
        ):
            yield first, last, entry


def _has_break(text: str, words: Sequence[Stem]) -> bool:
    gaps = (text[first.end : second.start] for first, second in pairwise(words))
    return any(map(_PARTS_TWO_THINGS.search, gaps))


def _cuts_shorthand(words: Sequence[Stem], edge: int) -> bool:
    return (
        0 < edge < len(words) and bool(words[edge].share) and words[edge - 1][1:] == words[edge][1:]
    )


def _reorderable(
    text: str, words: Sequence[Stem], rules: LanguageRules
) -> Iterator[tuple[int, int, str]]:
    """The runs worth looking up, each with the comma or word that joins its halves, if any."""
    changed = compress(count(), map(attrgetter("share"), words))
    inside = {at for at in changed if _cuts_shorthand(words, at)}
    for first in sorted(at - 1 for at in inside if at - 1 not in inside):
        last = next(at for at in count(first + 1) if at not in inside)
        yield first, last, ""
        # "CKD stage 4" for "stage 4 chronic kidney disease"
        if last + 1 < len(words) and words[last + 1].text.isdigit():
            yield first, last + 2, ""
    for middle, (before, word) in enumerate(pairwise(words), 1):
        has_comma = before is not _GAP and "," in text[before.end : word.start]
        if has_comma or word.text in rules.inverting_words:
            firsts = range(max(0, middle - _MAX_REORDERED_WORDS), middle)
            lasts = range(middle + 1, min(len(words), middle + _MAX_REORDERED_WORDS + 2) + 1)
            yield from product(firsts, lasts, ["," if has_comma else word.text])


def _is_item(text: str, start: int, end: int) -> bool:
    """Elsewhere a comma more likely parts two things, as in "denies pain, abdominal distension"."""
    return bool(
        _ENDS_AN_ITEM.match(text, end)
        and _INVERTED.fullmatch(text, start, end)
        and _STARTS_AN_ITEM.search(text, max(0, start - 10), start)
    )


def _whole_tokens(doc: Doc, text: str, start: int, end: int) -> Span | None:
    span = doc.char_span(start, end, alignment_mode="expand")
    if not span or not _REST_OF_TOKEN.fullmatch(text, span.start_char, start):
        return None
    rest = text[end : span.end_char]
    is_shorthand = text[start:end].isupper() and _REST_OF_SHORTHAND.fullmatch(rest)
    return span if is_shorthand or _REST_OF_TOKEN.fullmatch(rest) else None
