"""Lists to learn from. Training mentions are also names, so each list must not see its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spacy.util import minibatch

from ..candidates import Answer, Candidate, CandidateList, Hidden, Query
from ..mentions import Mention
from ..progress import progress
from ..terminology import NameKind
from .decision import Labelled
from .linker import Linker


class Annotation(NamedTuple):
    mention: Mention
    answer: Answer

    def texts(self) -> dict[str, str]:
        """The names that it adds to the dictionary, by key: as written and as expanded."""
        mention = self.mention
        return {mention.written_key: mention.written, mention.key: mention.text}


def decision_lists(linker: Linker, documents: Sequence[Sequence[Annotation]]) -> list[Labelled]:
    """Each document's distinct mentions, as if that document had not been in the training data."""
    queries, golds = [], []
    for annotations in documents:
        own = Counter((key, a.answer) for a in annotations for key in a.texts())
        hidden = Hidden(counts=own)
        for mention, answer in dict.fromkeys(annotations):
            queries.append(linker.query(mention, hidden=hidden))
            golds.append(answer)
    batches = progress(list(minibatch(queries, 128)), "Making lists", "batches")
    lists = [item for batch in batches for item in linker.generate(batch)]
    return [Labelled(item, gold) for item, gold in zip(lists, golds, strict=True)]


def ranker_lists(
    linker: Linker, annotations: Sequence[Annotation], size: int
) -> list[tuple[CandidateList, int]]:
    """For each annotation, a list that holds the gold, and the gold's row in it."""
    lists = linker.generate([_without_its_string(linker, a) for a in annotations])
    examples = []
    for item, (_, gold) in zip(lists, annotations, strict=True):
        linker.decision.shortlist(item)
        found = next((c for c in item.candidates if c.answer == gold), Candidate(gold, "gold"))
        rivals = [c for c in item.candidates if c.answer != gold][: size - 1]
        examples.append((replace(item, candidates=[found, *rivals], features=[]), 0))
    return examples


def _without_its_string(linker: Linker, annotation: Annotation) -> Query:
    """A list that can see its own mention teaches only string equality."""
    mention, gold = annotation
    keys = frozenset(annotation.texts())
    has_other_names = any(
        name.key not in keys and name.kind != NameKind.TRAINING
        for name in linker.dictionary.names_of(gold)
    )
    hidden = Hidden(training_keys=keys, keys=keys if has_other_names else frozenset())
    return linker.query(mention, hidden=hidden)
