from collections.abc import Sequence

from spacy import registry

from ...mentions.medications import FORMS, SALTS, strengths
from ...terminology.folding import content_stems
from ..query import Query
from ..records import Match, Name, Proposal

_RELEASE = frozenset(["extended", "delayed"])
# What a product's full name has and an order leaves out.
_IMPLIED = SALTS | FORMS | _RELEASE | {"release", "hr", "oral", "ml"}
_UNITS = frozenset(["mg", "mcg", "g", "gm", "gram", "unit", "unt", "iu", "meq", "%"])


class Products:
    """The one drug product with the mention's ingredients, strength, salt, release and form."""

    name = "product"

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        mention = query.mention
        if not (ours := strengths(mention.text)):
            return Proposal([])
        words = _words(mention.key)
        names = [
            name
            for name, _ in query.similar("tokens")
            if strengths(name.text) == ours and _is_the_product(words, name)
        ]
        # A salt or a release form that the order does not state counts only for want of a plainer.
        plainer = [name for name in names if not (_words(name.key) - words) & _RELEASE]
        names = plainer or names
        if len({name.answer for name in names}) != 1:
            return Proposal([])
        return Proposal([Match(name, {"product": 1.0}) for name in names], decisive=True)


def _words(key: str) -> frozenset[str]:
    return frozenset(word for word in content_stems(key) if not word[0].isdigit()) - _UNITS


def _is_the_product(words: frozenset[str], name: Name) -> bool:
    theirs = _words(name.key)
    # Metoprolol succinate is always extended release. Plain diltiazem is not.
    may_add = _IMPLIED if words & SALTS else _IMPLIED - _RELEASE
    return words <= theirs and theirs - words <= may_add


@registry.misc("spacy_connorm.Products.v1")
def make_products() -> Products:
    return Products()
