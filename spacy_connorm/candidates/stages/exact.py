import math
from collections.abc import Sequence

from spacy import registry

from ...errors import ConnormError
from ...terminology import NameKind
from ..query import Query
from ..records import Match, Name, Proposal

_GROUPS = {
    NameKind.PREFERRED: "preferred",
    NameKind.SYNONYM: "synonyms",
    NameKind.NARROW: "synonyms",
    NameKind.RELATED: "synonyms",
    NameKind.BROAD: "synonyms",
    NameKind.TRAINING: "training",
    NameKind.ADDED: "added",
}
_LOOSE = (NameKind.NARROW, NameKind.RELATED, NameKind.BROAD)


class ExactMatch:
    """Names with the mention's key.

    names (list[str]): Which names: "added", "cui_less" (training mentions without a concept),
        "training", "preferred", "synonyms".
    """

    def __init__(self, names: Sequence[str]) -> None:
        choices = sorted({"cui_less", *_GROUPS.values()})
        if not names or not set(names) <= set(choices):
            raise ConnormError(f"names must be a list from {choices}, not {names!r}.")
        self.groups = frozenset(names)
        self.name = "exact" if self.groups >= {"preferred", "synonyms"} else names[-1]

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        mention = query.mention
        if names := self._find(query, mention.key):
            total = sum(query.count(n.key, n.answer) for n in names if n.kind == NameKind.TRAINING)
            names.sort(key=lambda name: (-query.count(name.key, name.answer), name.kind))
            matches = [Match(name, _evidence(query, name, total)) for name in names]
            return Proposal(matches, decisive=any(name.kind not in _LOOSE for name in names))
        return Proposal([])

    def _find(self, query: Query, key: str) -> list[Name]:
        return [
            name
            for name in query.equal_to(key)
            if (_GROUPS[name.kind] if name.answer else "cui_less") in self.groups
        ]


def _evidence(query: Query, name: Name, total_count: int) -> dict[str, float]:
    evidence = {
        "exact": 1.0,
        "exact_loose" if name.kind in _LOOSE else f"exact_{_GROUPS[name.kind]}": 1.0,
    }
    if name.kind == NameKind.TRAINING:
        count = query.count(name.key, name.answer)
        evidence["log_string_share"] = math.log(count / total_count)
        evidence["log_string_count"] = math.log(count)
    elif not name.text[1:].islower() and name.text == query.mention.text:
        evidence["same_capitals"] = 1.0
    return evidence


@registry.misc("spacy_connorm.ExactMatch.v1")
def make_exact_match(names: list[str]) -> ExactMatch:
    return ExactMatch(names)
