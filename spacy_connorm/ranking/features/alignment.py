"""Which words of a mention and of a name find their meaning in the other, by subword vectors."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...index.dense.subword import SubwordEncoder
from ...matching.candidates import CandidateList
from ...models.subword import row_sums, unit_length
from ...util.arrays import numbered
from ...util.segments import best_of_each, owners_of, pairs, ranges, unpair

# A word whose best cosine is below this has no counterpart.
_UNMATCHED = 0.35
_NAMES = 3
_MEASURES = (
    *("aligned_mention", "aligned_name", "aligned_both", "weakest_mention_word"),
    *("weakest_name_word", "unaligned_name_words", "subword_high", "real_words"),
)


class AlignedWords:
    """Compares each mention with the best of a candidate's first names, after `AllNames`."""

    def __init__(self, encoder: SubwordEncoder) -> None:
        self.encoder = encoder

    def __call__(self, lists: Sequence[CandidateList]) -> None:
        # Rivals for one name all have the mention's words.
        rules, lists = lists[0].query.rules, [item for item in lists if not item.closed]
        named = [[c for c in item.candidates if c.names] for item in lists]
        if not (candidates := list(chain(*named))):
            return
        names = [candidate.names[:_NAMES] for candidate in candidates]
        rows = owners_of(names)
        owners = owners_of(named)[rows]
        keys = [item.query.mention.key for item in lists] + [name.key for name in chain(*names)]
        words, texts = numbered([rules.content_stems(key) or [key] for key in keys])
        vectors = self.encoder.word_vectors(words)
        weights, units = np.linalg.norm(vectors, axis=1), unit_length(vectors)
        wholes = unit_length(row_sums(vectors, texts))
        name_rows = np.arange(len(lists), len(keys))
        ours, theirs = texts.take(owners), texts.take(name_rows)

        # A cell for each word of a name with each word of its mention.
        counts = np.diff(ours.offsets)[theirs.owners()]
        our = ranges(ours.offsets[theirs.owners()], counts)
        their = np.arange(len(counts)).repeat(counts)
        cosines = _dots(units, ours.values[our], units, theirs.values[their])
        # One word may also say what several do, as "hepatomegaly" says "enlarged liver".
        our_best = _dots(units, ours.values, wholes, name_rows[ours.owners()])
        their_best = _dots(units, theirs.values, wholes, owners[theirs.owners()])
        np.maximum.at(our_best, our, cosines)
        np.maximum.at(their_best, their, cosines)

        covered, explained = (
            side.sums(best * weights[side.values]) / side.sums(weights[side.values])
            for side, best in ((ours, our_best), (theirs, their_best))
        )
        columns = [
            covered,
            explained,
            covered * explained,
            np.minimum.reduceat(our_best, ours.offsets[:-1]),
            np.minimum.reduceat(their_best, theirs.offsets[:-1]),
            np.log1p(theirs.sums((their_best < _UNMATCHED).astype(int))),
            _dots(wholes, owners, wholes, name_rows).clip(0) ** 4,
            ours.sums((self.encoder.table.own_rows(words) < 0)[ours.values] * 1) == 0,
        ]
        # A name that claims nothing beyond the mention says the most for its concept.
        best = best_of_each(rows, covered * explained**2, 1)
        for candidate, row in zip(candidates, np.array(columns).T[best].tolist(), strict=True):
            candidate.evidence.update(zip(_MEASURES, row, strict=True))


def _dots(left: np.ndarray, first: np.ndarray, right: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dot products of pairs of rows. Each distinct pair is worked out once."""
    paired, places = np.unique(pairs(first, second), return_inverse=True)
    steps = map(unpair, np.array_split(paired, len(paired) // 4096 + 1))
    return np.concatenate([np.einsum("ij,ij->i", left[a], right[b]) for a, b in steps])[places]
