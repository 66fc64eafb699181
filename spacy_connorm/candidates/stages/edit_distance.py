from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spacy import registry

from ..query import Query
from ..records import Match, Proposal


class EditDistance:
    """Names within a few edits of the mention. Swapping two neighbouring letters is one edit.

    Only the names nearest by trigrams are compared: a scan of all names does not scale.
    """

    name = "edit_distance"

    def __init__(self, max_distance: int = 2) -> None:
        self.max_distance = max_distance

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        key = query.mention.key
        names = [name for name, _ in query.similar("trigrams")]
        close = process.extract(
            key,
            [name.key for name in names],
            scorer=OSA.distance,
            score_cutoff=min(self.max_distance, len(key) - 1),
            limit=None,
        )
        return Proposal([Match(names[row], {}) for _, _, row in close])


@registry.misc("spacy_connorm.EditDistance.v1")
def make_edit_distance(max_distance: int = 2) -> EditDistance:
    return EditDistance(max_distance)
