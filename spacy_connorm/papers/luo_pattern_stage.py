"""Luo's second stage: rewrite the mention by learned patterns until it is a known name."""

import json
from collections.abc import Sequence

from spacy import registry

from ..errors import ConnormError
from ..index.dictionary import Dictionary
from ..matching.candidates.query import Query
from ..matching.candidates.records import Match, Proposal
from ..util.storage import State
from .luo_patterns import Pattern, PatternSet, learn_patterns


@registry.misc("spacy_connorm.EditPatterns.v1")
class EditPatterns:
    """Settles a mention whose most reliable rewriting is the name of one concept.

    The patterns are learned from the dictionary on first use, and saved.

    min_score (float): Keep a pattern if same / (same + other + 1) is at least this, where these
        count how often it turns a name into one of the same concept and of another.
    min_concepts (int): Try only the patterns seen in this many concepts.
    """

    name = "edit_patterns"

    def __init__(self, min_score: float = 0.7, min_concepts: int = 3) -> None:
        if not 0 < min_score <= 1:
            raise ConnormError(f"min_score must be above 0 and at most 1, not {min_score}.")
        self.min_score = min_score
        self.min_concepts = min_concepts
        self._pattern_set: PatternSet | None = None

    def pattern_set(self, dictionary: Dictionary) -> PatternSet:
        if self._pattern_set is None:
            concepts = [
                sorted({name.text.lower() for name in dictionary.names_of((row,))})
                for row in range(len(dictionary.terminology))
            ]
            self._pattern_set = PatternSet(
                learn_patterns(concepts, self.min_score, self.min_concepts)
            )
        return self._pattern_set

    def __call__(self, queries: Sequence[Query]) -> list[Proposal]:
        return [self._propose(query) for query in queries]

    def _propose(self, query: Query) -> Proposal:
        pattern_set = self.pattern_set(query.dictionary)
        scores: dict[str, float] = {}
        for row, text in pattern_set.rewrite(query.mention.text.lower()):
            scores[text] = max(scores.get(text, 0.0), pattern_set.patterns[row].score)
        matches = [
            Match(name, {"edit_pattern": score})
            for text, score in scores.items()
            for name in query.equal_to(query.rules.fold(text))
            if name.answer and name.text.lower() == text
        ]
        best = max((match.evidence["edit_pattern"] for match in matches), default=0)
        return Proposal([m for m in matches if m.evidence["edit_pattern"] == best], decisive=True)

    def state(self, dictionary: Dictionary) -> State:
        return {"patterns": json.dumps(self.pattern_set(dictionary).patterns).encode()}

    def restore(self, state: State, dictionary: Dictionary) -> None:
        self._pattern_set = PatternSet(
            [Pattern(*fields) for fields in json.loads(state["patterns"])]
        )
