from collections.abc import Sequence

from spacy import registry

from ..query import Query
from ..records import Match, Proposal


class Contained:
    """Names that stand inside the mention, such as "anemia" in "mild chronic anemia".

    Where an abbreviation was expanded, names equal to the short form count too.
    """

    name = "contained"

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        mention = query.mention
        length = len(mention.key.split())
        longest_first = sorted(query.contained(), key=lambda found: found[0] - found[1])
        matches = [
            Match(name, {"contained": (end - start) / length, "contains_head": end == length})
            for start, end, name in longest_first
            if name.answer
        ]
        if mention.written_key != mention.key:
            short_forms = query.equal_to(mention.written_key)
            matches += [Match(name, {"short_form": 1.0}) for name in short_forms]
        return Proposal(matches)


@registry.misc("spacy_connorm.Contained.v1")
def make_contained() -> Contained:
    return Contained()
