"""What the sieve asks of a stage."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from spacy.vocab import Vocab
from thinc.api import Model

from ....index.dictionary import Dictionary
from ....util.storage import State
from ..query import Query
from ..records import Annotation, Matches, Proposal


# spaCy 3.7 checks the arguments of a registered function with isinstance.
@runtime_checkable
class Stage(Protocol):
    """Proposes candidates for a batch of mentions. `name` appears as their `source`.

    It gives a proposal for each mention or, which is faster with many matches, arrays for all.
    A stage that sets `is_costly` to true makes the others search more widely. One that sets
    `skips_found` is not asked about the spotter's mentions.
    """

    name: str

    def __call__(self, queries: Sequence[Query]) -> Sequence[Proposal] | Matches: ...


@runtime_checkable
class SavedStage(Stage, Protocol):
    """A stage with something to save: arrays, bytes or JSON values, under its `name`."""

    def state(self, dictionary: Dictionary) -> State: ...

    def restore(self, state: State, dictionary: Dictionary) -> None: ...


@runtime_checkable
class TrainableStage(SavedStage, Protocol):
    """A stage that `spacy train` trains. It reads `context_size` tokens around a mention."""

    model: Model
    context_size: int

    def initialize(
        self, dictionary: Dictionary, annotations: Sequence[Annotation], vocab: Vocab
    ) -> None: ...

    def update(self, dictionary: Dictionary, annotations: Sequence[Annotation]) -> float:
        """Backpropagate the mean loss, and return the sum."""
