from rapidfuzz import fuzz

from ...index.dictionary import Dictionary
from ...index.records import Answer, Name
from ...index.view import NOTHING_HIDDEN, Hidden, View
from ...mentions import Mention


class Query(View):
    """A mention with its view of the dictionary. Two that are equal get the same candidates."""

    def __init__(
        self,
        mention: Mention,
        dictionary: Dictionary,
        types: frozenset[str] | None = None,
        hidden: Hidden = NOTHING_HIDDEN,
    ) -> None:
        super().__init__(dictionary, types, hidden)
        self.mention = mention
        self._hash = hash((mention, hidden))
        # By hand, as `cached_property` takes a lock in Python 3.11.
        self._stems: list[str] | None = None
        self._own_names: list[Name] | None = None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and (self.hidden, self.mention) == (
            other.hidden,
            other.mention,
        )

    def of(self, mention: Mention) -> "Query":
        """The same view, for a mention with the same label."""
        query = Query(mention, self.dictionary, self.types, self.hidden)
        if mention.text == self.mention.text:
            query._stems, query._own_names = self._stems, self._own_names
        return query

    def about(self, text: str) -> "Query":
        """The same view, for a variant or a part of the mention."""
        return self.of(self.mention.reworded(text))

    @property
    def stems(self) -> list[str]:
        if self._stems is None:
            self._stems = self.rules.stems(self.mention.key)
        return self._stems

    @property
    def own_names(self) -> list[Name]:
        """The names that have the mention's key."""
        if self._own_names is None:
            self._own_names = self.equal_to(self.mention.key)
        return self._own_names

    def named(self, text: str) -> list[Name]:
        """The names that have the text's words, in any order."""
        is_own = text == self.mention.text
        return self.with_words_of(self.mention.key if is_own else self.rules.fold(text))

    def nearest_first(self, answer: Answer) -> list[Name]:
        """The answer's names, by how close their spelling is to the mention's."""
        key = self.mention.key
        return sorted(self.names_of(answer), key=lambda name: -fuzz.token_sort_ratio(key, name.key))
