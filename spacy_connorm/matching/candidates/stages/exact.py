import math
from collections.abc import Sequence

from spacy import registry

from ....errors import ConnormError
from ....index.records import Name
from ....terminology import NameKind
from ..query import Query
from ..records import Match, MatchKind, Proposal

_GROUPS = {
    NameKind.PREFERRED: "preferred",
    NameKind.SYNONYM: "synonyms",
    NameKind.NARROW: "synonyms",
    NameKind.RELATED: "synonyms",
    NameKind.BROAD: "synonyms",
    NameKind.TRAINING: "training",
    NameKind.ADDED: "added",
}
_GIVEN = (NameKind.TRAINING, NameKind.ADDED)
_LONGEST_ACRONYM = 5
_NOTHING = Proposal(())


@registry.misc("spacy_connorm.ExactMatch.v1")
class ExactMatch:
    """Names with the mention's key.

    names (list[str]): Which names: "added", "cui_less" (training mentions without a concept),
        "training", "preferred", "synonyms".
    folding (str): "full", or "lower" to ignore nothing but case.
    """

    def __init__(self, names: list[str], folding: str = "full") -> None:
        choices = sorted({"cui_less", *_GROUPS.values()})
        if not names or not set(names) <= set(choices):
            raise ConnormError(f"names must be a list from {choices}, not {names!r}.")
        if folding not in ("full", "lower"):
            raise ConnormError(f"folding must be 'full' or 'lower', not {folding!r}.")
        self.folding = folding
        self.groups = frozenset(names)
        self.name = "exact" if self.groups >= {"preferred", "synonyms"} else names[-1]

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) if query.own_names else _NOTHING for query in queries]

    def _propose(self, query: Query) -> Proposal:
        mention = query.mention
        names = [
            name
            for name in query.own_names
            if _group(name) in self.groups
            and (self.folding == "full" or name.text.lower() == mention.text.lower())
        ]
        if not names:
            return _NOTHING
        annotated = {name.answer for name in names if name.kind == NameKind.TRAINING}
        total = sum(query.count(mention.key, answer) for answer in annotated)
        documents = sum(query.documents(mention.key, answer) for answer in annotated)
        names.sort(key=lambda name: (-query.count(name.key, name.answer), name.kind))
        matches = [
            Match(name, _evidence(query, name, total, documents), _kind(name)) for name in names
        ]
        return Proposal(matches, decisive=any(not name.kind.is_loose for name in names))


def _kind(name: Name) -> MatchKind:
    if name.kind == NameKind.ADDED:
        return MatchKind.ADDED
    return MatchKind.LOOSE if name.kind.is_loose else MatchKind.EXACT


def _group(name: Name) -> str:
    return "cui_less" if name.kind == NameKind.TRAINING and not name.answer else _GROUPS[name.kind]


def _evidence(query: Query, name: Name, total_count: int, total_documents: int) -> dict[str, float]:
    evidence = {
        "exact": 1.0,
        "exact_loose" if name.kind.is_loose else f"exact_{_GROUPS[name.kind]}": 1.0,
    }
    if name.kind == NameKind.TRAINING:
        count = query.count(name.key, name.answer)
        evidence["log_string_share"] = math.log(count / total_count)
        evidence["log_string_count"] = math.log(count)
        documents = query.documents(name.key, name.answer)
        evidence["log_document_share"] = math.log(documents / total_documents)
        evidence["log_string_documents"] = math.log(documents)
        evidence["same_spelling"] = name.text == query.mention.text
    elif not name.text[1:].islower() and name.text == query.mention.text:
        evidence["same_capitals"] = 1.0
    # An annotation or a correction has already said what these very words mean.
    return evidence if name.kind in _GIVEN else evidence | _doubts(query, name)


def _doubts(query: Query, name: Name) -> dict[str, float]:
    """ "Cold" is an everyday word, and "aids" in small letters is hardly AIDS."""
    text, is_acronym = query.mention.text, name.text.isupper() and len(name.key) <= _LONGEST_ACRONYM
    is_acronym = is_acronym and not query.dictionary.is_in_capitals
    is_everyday = query.rules.is_ordinary_word(text)
    return {
        "everyday": is_everyday,
        "everyday_synonym": is_everyday and name.kind != NameKind.PREFERRED,
        "acronym": is_acronym,
        "lost_capitals": is_acronym and text.islower(),
    }
