from collections.abc import Sequence
from itertools import combinations

from spacy import registry

from ...terminology.arrays import hash_string
from ...terminology.folding import content_stems, is_code
from ..query import Query
from ..records import Match, Name, Proposal
from ..substitutes import HASH_RANGE, bag_hash

_MAX_WORDS = 8
_SUBSTITUTES_PER_WORD = 8
_ORDERING_WORDS = frozenset(["to", "from", "with", "without", "after", "than", "non", "not"])


class Rewording:
    """Names that are the mention's words in any order, with up to two swapped for substitutes.

    Decisive where only one concept has those very words.
    """

    name = "rewording"

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        words = content_stems(query.mention.key)
        bag = bag_hash(words)
        swaps = [
            (position, other - hash_string(word), strength)
            for position, word in enumerate(words if len(words) <= _MAX_WORDS else ())
            for other, strength in [*query.dictionary.substitutes(word).items()][
                :_SUBSTITUTES_PER_WORD
            ]
        ]
        changes = [(0, 1.0), *((change, strength) for _, change, strength in swaps)]
        changes += [(a[1] + b[1], a[2] * b[2]) for a, b in combinations(swaps, 2) if a[0] != b[0]]
        changes.sort(key=lambda change: -change[1])
        found = query.dictionary.with_bags([(bag + change) % HASH_RANGE for change, _ in changes])
        found = [(row, name) for row, name in found if query.sees(name)]
        reordered = [name for row, name in found if row == 0]
        if _is_beyond_doubt(words, reordered):
            return Proposal([Match(name, {"reordered": 1.0}) for name in reordered], decisive=True)
        return Proposal(
            [
                Match(name, {"reworded": changes[row][1], "reordered": row == 0})
                for row, name in found
            ]
        )


def _is_beyond_doubt(words: Sequence[str], names: Sequence[Name]) -> bool:
    """Order does matter in "left to right shunt" and "type 1 with stage 2"."""
    if _ORDERING_WORDS.intersection(words) or sum(map(is_code, words)) > 1:
        return False
    return len({name.answer for name in names}) == 1 and not all(n.kind.is_loose for n in names)


@registry.misc("spacy_connorm.Rewording.v1")
def make_rewording() -> Rewording:
    return Rewording()
