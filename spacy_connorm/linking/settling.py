"""What the reader and a known wording settle, so that the slow searches run only in doubt."""

from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from ..context.reader import NoteReading
from ..index.dictionary import Dictionary
from ..mentions import Mention
from ..terminology.presets import DRUG
from ..text import Text
from ..text.edited import Offsets
from ..text.words import Break, stems_of
from ..util.segments import offsets_of, ranges
from .linker import Linker
from .spots import Spot
from .usage import is_in_use, is_the_users, only_name

# The reader's notes have no labels for devices, such as a pacemaker, for code status or pregnancy.
_UNLABELLED_HEADS = (
    "CONNORM:medical-device",
    "MAXO:0009033",
    "CONNORM:code-status",
    "MESH:D011247",
)
# Chosen on dev data: how sure the reader must be of a token, and how many words around a doubt
# are searched.
_SURE, _REACH = 0.6, 1


class Unread(NamedTuple):
    """What the reader cannot be expected to know, and the finder must look for.

    concepts: The IDs of what its notes have no labels for, and of what the user added.
    stems: The rarest word of each of their names, and of each added name and training mention.
    """

    concepts: frozenset[str]
    stems: frozenset[str]


def unread_of(dictionary: Dictionary, own_concepts: frozenset[str]) -> Unread:
    terminology, words = dictionary.terminology, dictionary.word_table
    if (Unread, own_concepts) not in words.memory:
        heads = [cui for cui in _UNLABELLED_HEADS if cui in terminology]
        concepts = own_concepts.union(heads, *map(terminology.descendants, heads))
        keys = [name.key for name in dictionary.extra_names]
        keys += [key for cui in concepts if cui in terminology for key in dictionary.keys_of(cui)]
        names = filter(None, map(dictionary.rules.stems, keys))
        rarest = (stems[words.weights[words.ids(stems)].argmax()] for stems in names)
        words.memory[Unread, own_concepts] = Unread(concepts, frozenset(rarest))
    return words.memory[Unread, own_concepts]


def words_in_doubt(
    note: Text, reading: NoteReading, dictionary: Dictionary, unread: Unread
) -> np.ndarray:
    """A mask of the words near any that the reader is unsure of, or marks in a new wording."""
    breaks = note.words.breaks
    doubts = [*_readers_doubts(note, reading, dictionary), *_unread_words(note, unread)]
    firsts, ends = note.words.between(doubts)
    firsts, ends = firsts[firsts < ends], ends[firsts < ends]
    # A name may go on across a bare line break.
    wraps = np.flatnonzero(breaks == Break.LINE)
    firsts, ends = np.append(firsts, wraps - 1), np.append(ends, wraps + 1)
    edges = np.concatenate([[0], np.flatnonzero(breaks >= Break.SENTENCE), [len(breaks)]])
    low = np.maximum(firsts - _REACH, edges[edges.searchsorted(firsts, "right") - 1])
    high = np.minimum(ends + _REACH, edges[edges.searchsorted(ends)])
    mask = np.bincount(ranges(low, high - low), minlength=len(breaks)) > 0

    # Half of a mention or of an abbreviation would be taken for another name.
    wholes = [*map(reading.offsets, reading.mentions.tolist()), *(s[:2] for s in note.short_forms)]
    firsts, ends = note.words.between(wholes)
    before = offsets_of(mask)
    is_touched = before[ends] > before[firsts]
    mask[ranges(firsts[is_touched], (ends - firsts)[is_touched])] = True
    return mask


def by_its_name(spot: Spot, note: Text, linker: Linker) -> Spot:
    """A reader's span in a known wording is linked by its standard name, which needs no search."""
    # The table has a brand's ingredient, where a terminology may have the brand itself.
    if spot.score or spot.type == DRUG:
        return spot
    if any(short in spot.words for short in note.abbreviations.long_forms):
        return spot
    return spot._replace(words=_standard_name(spot.words, spot.type, linker))


def _standard_name(words: str, kind: str, linker: Linker) -> str:
    rules, known = linker.rules, linker.cache.standard_names
    if (words, kind) not in known:
        query = linker.query(Mention.of(words, rules=rules))
        name = only_name(query.mention.key, kind, rules)
        is_usable = name and query.equal_to(rules.fold(name)) and not is_the_users(linker, query)
        known[words, kind] = name if name and is_usable else words
    return known[words, kind]


def _readers_doubts(note: Text, reading: NoteReading, dictionary: Dictionary) -> Iterator[Offsets]:
    outside = reading.chances[:, 0]
    for token in np.flatnonzero((outside < _SURE) & (outside > 1 - _SURE)).tolist():
        yield reading.offsets((token, token + 1))
    for start, end in map(reading.offsets, reading.mentions.tolist()):
        key = note.rules.fold(note.plain[start:end])
        if not (is_in_use(key, note.rules) or dictionary.equal_to(key)):
            yield start, end


def _unread_words(note: Text, unread: Unread) -> Iterator[Offsets]:
    (stems, starts, ends, _), rules = note.words, note.rules
    for at in compress(count(), map(unread.stems.__contains__, stems)):
        yield starts.item(at), ends.item(at)
    for start, end, senses, is_defined in note.short_forms:
        is_new = is_defined or note.shorthand.has_own_senses(note.plain[start:end])
        if is_new or not unread.stems.isdisjoint(stems_of(" ".join(senses), rules)):
            yield start, end
