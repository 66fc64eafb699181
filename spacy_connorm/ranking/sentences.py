"""The ranker's form for raw text: it reads the sentence, with a proposed mention marked in it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..index.dictionary import Dictionary
from ..matching.spotting.contenders import Contenders
from ..models.transformer import Segments
from ..util.segments import highest
from .cross_encoder import PairList, Ranker
from .softmax import Table

# In nats from the bar. The ranker hardly ever makes up more.
_CLOSE_CALL = 2.5
_WORDS_AROUND = 7
_LIST_SIZE = 4


class Seen(NamedTuple):
    """A contender as the ranker reads it, and its concept's types."""

    pair: Segments
    types: frozenset[int]


def close_calls(logits: np.ndarray, bar: float) -> np.ndarray:
    """The rows whose score is near enough to the bar for the ranker to matter."""
    return np.flatnonzero(abs(logits - np.log(bar / (1 - bar))) < _CLOSE_CALL)


def read_sentences(
    ranker: Ranker,
    contenders: Contenders,
    dictionary: Dictionary,
    rows: np.ndarray,
    logits: np.ndarray,
) -> Table:
    """For these rows: the finder's score, the ranker's, and its lead over "none" and the rivals."""
    scores = np.zeros(len(contenders))
    scores[rows] = ranker.score([_seen(contenders, row, dictionary).pair for row in rows.tolist()])
    overlaps = contenders.overlaps
    rivals = highest(
        overlaps.rows,
        scores[overlaps.others] * (overlaps.excludes & ~overlaps.is_same),
        len(scores),
    )
    columns = {"finder": logits, "ranker": scores, "rival": rivals, "bias": np.ones(len(scores))}
    return Table.of_columns({name: values[rows] for name, values in columns.items()})


def sentence_list(
    contenders: Contenders, rows: Sequence[int], labels: np.ndarray, dictionary: Dictionary
) -> PairList:
    """Rivals for some words, best first, and then "none". A label is 1 where one is right."""
    right = [row for row in rows if labels[row] == 1][:1]
    listed = [*right, *(row for row in rows if labels[row] == 0)][:_LIST_SIZE]
    seen = [_seen(contenders, row, dictionary) for row in listed]
    types = [*(own.types for own in seen), frozenset[int]()]
    return PairList([own.pair for own in seen], types, 0 if right else len(seen))


def _seen(contenders: Contenders, row: int, dictionary: Dictionary) -> Seen:
    item, terminology = contenders.items[row], dictionary.terminology
    names = dict.fromkeys([*map(terminology.preferred_name, item.name.answer), item.name.text])
    types = frozenset(t for c in item.name.answer for t in terminology.concept_types[c].tolist())
    return Seen((contenders.marked(row, _WORDS_AROUND), tuple(names)), types)
