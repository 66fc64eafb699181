"""What the reader and a known wording settle, so that the slow searches run only in doubt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..context.reader import Reading
from ..index.dictionary import Dictionary
from ..terminology import NameKind
from ..terminology.presets import DRUG
from ..text import Text
from ..text.edited import Offsets
from ..text.words import Break, stems_of
from .linker import Linker
from .spots import Spot
from .usage import is_in_use, only_name

# The reader's notes have no labels for devices, such as a pacemaker, for code status or pregnancy.
_UNLABELLED_HEADS = (
    "CONNORM:medical-device",
    "MAXO:0009033",
    "CONNORM:code-status",
    "MESH:D011247",
)
# Chosen on dev data: how sure the reader must be of each token.
_SURE = 0.9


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


def settled_sentences(
    note: Text, reading: Reading, dictionary: Dictionary, unread: Unread
) -> list[Offsets]:
    """Those in which the reader is sure of each word, and each of its spans is a known wording."""
    doubts = [*_readers_doubts(note, reading, dictionary), *_unread_words(note, unread)]
    # A name may go on across a bare line break.
    wraps = np.flatnonzero(note.words.breaks == Break.LINE)
    doubts += note.words.starts[np.append(wraps - 1, wraps)].tolist()
    starts = [sentence.start for sentence in note.sentences]
    doubtful = set((np.searchsorted(starts, doubts, "right") - 1).tolist())
    return [own[:2] for number, own in enumerate(note.sentences) if number not in doubtful]


def by_its_name(spot: Spot, note: Text, linker: Linker) -> Spot:
    """A reader's span in a known wording is linked by its standard name, which needs no search."""
    rules, dictionary, key = note.rules, linker.dictionary, note.rules.fold(spot.words)
    # The table has a brand's ingredient, where a terminology may have the brand itself.
    name = None if spot.score or spot.type == DRUG else only_name(key, spot.type, rules)
    if name is None or not dictionary.equal_to(rules.fold(name)):
        return spot
    is_users = (
        any(own.kind >= NameKind.TRAINING for own in dictionary.equal_to(key))
        or tuple(rules.stems(key)) in linker.edited_names
        or any(map(note.shorthand.has_own_senses, [spot.words, *spot.words.split()]))
        or any(short in spot.words for short in note.abbreviations.long_forms)
    )
    return spot if is_users else spot._replace(words=name)


def _readers_doubts(note: Text, reading: Reading, dictionary: Dictionary) -> Iterator[int]:
    outside = reading.chances[:, 0]
    yield from reading.tokens.starts[(outside < _SURE) & (outside > 1 - _SURE)].tolist()
    for start, end in map(reading.offsets, reading.mentions.tolist()):
        key = note.rules.fold(note.plain[start:end])
        if not (is_in_use(key, note.rules) or dictionary.equal_to(key)):
            yield start


def _unread_words(note: Text, unread: Unread) -> Iterator[int]:
    stems, rules = note.words.stems, note.rules
    if not unread.stems.isdisjoint(stems):
        yield from note.words.starts[[stem in unread.stems for stem in stems]].tolist()
    for start, end, senses, is_defined in note.short_forms:
        is_new = is_defined or note.shorthand.has_own_senses(note.plain[start:end])
        if is_new or not unread.stems.isdisjoint(stems_of(" ".join(senses), rules)):
            yield start
