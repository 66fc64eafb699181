from collections.abc import Sequence
from itertools import chain

import numpy as np
from spacy import registry

from ....index.lexical.combined import CombinedIndex
from ....index.lexical.substitutes import bag_hashes
from ....index.records import Name
from ....index.view import visible
from ....lang import LanguageRules
from ....lang.folding import is_code
from ....util.arrays import Ragged, hash_strings
from ....util.segments import offsets_of, owners_of, ranges, ranks
from ..query import Query
from ..records import Matches, MatchKind

_MAX_WORDS = 8
_SUBSTITUTES_PER_WORD = 8


@registry.misc("spacy_connorm.Rewording.v1")
class Rewording:
    """Names that are the mention's words in any order, with up to two swapped for substitutes.

    Decisive where only one concept has those very words.
    """

    name = "rewording"

    def __call__(self, queries: Sequence[Query]) -> Matches:
        dictionary = queries[0].dictionary
        texts = [dictionary.rules.content_stems(query.mention.key) for query in queries]
        owners, bags, strengths = _rewordings(texts, dictionary.combined)
        rows, entries = dictionary.combined.with_bags(bags)
        order = np.lexsort((-strengths[rows], owners[rows]))
        order = order[visible(queries, owners[rows[order]], entries[order])]
        rows, entries = rows[order], entries[order]
        owners, is_reordered = owners[rows], rows < len(queries)

        is_sure = np.zeros(len(queries), bool)
        for owner in np.unique(owners[is_reordered]).tolist():
            names = map(dictionary.name, entries[is_reordered & (owners == owner)].tolist())
            is_sure[owner] = _is_beyond_doubt(texts[owner], list(names), dictionary.rules)
        decisive = is_sure[owners]
        reworded = np.where(decisive, np.nan, strengths[rows])
        evidence = {"reworded": reworded, "reordered": is_reordered}
        matches = Matches(owners, entries, decisive, evidence, MatchKind.REWORDED)
        return matches.select(is_reordered | ~decisive)


def _rewordings(
    texts: Sequence[Sequence[str]], combined: CombinedIndex
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each one's text, bag and strength. The texts themselves come first."""
    words, lengths = list(chain(*texts)), np.fromiter(map(len, texts), int)
    hashes, text_of = hash_strings(words), owners_of(texts)
    places, others, strengths = combined.substitutes(words)
    kept = (ranks(places) < _SUBSTITUTES_PER_WORD) & (lengths[text_of[places]] <= _MAX_WORDS)
    places, strengths = places[kept], strengths[kept]
    changes, owners = others[kept] - hashes[places], text_of[places]
    # A swap is paired with each swap of a later word of its text.
    later = places.searchsorted(places, "right")
    counts = owners.searchsorted(owners, "right") - later
    first, second = np.arange(len(places)).repeat(counts), ranges(later, counts)
    bags = bag_hashes(Ragged(hashes, offsets_of(lengths)))
    swapped = bags[owners] + changes
    return (
        np.concatenate([np.arange(len(texts)), owners, owners[first]]),
        np.concatenate([bags, swapped, swapped[first] + changes[second]]),
        np.concatenate([np.ones(len(texts)), strengths, strengths[first] * strengths[second]]),
    )


def _is_beyond_doubt(words: Sequence[str], names: Sequence[Name], rules: LanguageRules) -> bool:
    """Order does matter in "left to right shunt" and "type 1 with stage 2"."""
    if rules.lexicon["ordering"].intersection(words) or sum(map(is_code, words)) > 1:
        return False
    return len({name.answer for name in names}) == 1 and not all(n.kind.is_loose for n in names)
