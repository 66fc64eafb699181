from collections.abc import Sequence
from itertools import chain

import numpy as np
from spacy import registry

from ....index.view import visible
from ....util.segments import owners_of
from ..query import Query
from ..records import Matches, MatchKind


@registry.misc("spacy_connorm.Contained.v1")
class Contained:
    """Names that stand inside the mention, such as "anemia" in "mild chronic anemia".

    Where an abbreviation was expanded, names equal to the short form count too.
    """

    name = "contained"

    def __call__(self, queries: Sequence[Query]) -> Matches:
        dictionary = queries[0].dictionary
        # One search for the batch. No name has the word that parts the mentions.
        words = [word for query in queries for word in (*query.stems, "|")]
        found = np.array(list(dictionary.combined.found_in(words)), int).reshape(-1, 3)
        starts, ends, entries = found.T
        lengths = np.array([len(query.stems) for query in queries])
        limits = (lengths + 1).cumsum()
        owners = limits.searchsorted(starts, "right")
        shares, is_last = (ends - starts) / lengths[owners], ends + 1 == limits[owners]
        is_named = list(map(bool, dictionary.combined.answers(dictionary.combined.codes(entries))))

        short_forms = [_short_forms(query) for query in queries]
        owners = np.append(owners, owners_of(short_forms))
        entries = np.append(entries, np.fromiter(chain(*short_forms), int))
        is_short = np.arange(len(entries)) >= len(shares)
        blank = np.full(len(entries) - len(shares), np.nan)
        matches = Matches.suggested(
            owners,
            entries,
            contained=np.append(shares, blank),
            contains_head=np.append(is_last, blank),
            short_form=np.where(is_short, 1.0, np.nan),
        )._replace(kinds=np.where(is_short, MatchKind.REWORDED, MatchKind.CONTAINED))
        order = np.lexsort((-matches.evidence["contained"], owners))
        order = order[np.append(is_named, np.ones(len(blank)))[order] > 0]
        return matches.select(order[visible(queries, owners[order], entries[order])])


def _short_forms(query: Query) -> list[int]:
    mention = query.mention
    is_expanded = mention.written_key != mention.key
    return [name.entry for name in query.equal_to(mention.written_key)] if is_expanded else []
