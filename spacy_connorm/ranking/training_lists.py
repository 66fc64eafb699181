"""Lists to learn from. Training mentions are also names, so each list must not see its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from spacy.util import minibatch

from ..candidates import Annotation, CandidateList, Hidden, Query
from ..progress import progress
from .decision import Labelled
from .linker import Linker


def decision_lists(linker: Linker, documents: Sequence[Sequence[Annotation]]) -> list[Labelled]:
    """Each document's distinct mentions, as if that document had not been in the training data."""
    queries, golds = [], []
    for annotations in documents:
        own = Counter((key, a.answer) for a in annotations for key in a.texts())
        hidden = Hidden(counts=own)
        for mention, answer in dict.fromkeys(annotations):
            queries.append(linker.query(mention, hidden=hidden))
            # A concept that exists only through this document is not there without it.
            golds.append(answer if queries[-1].names_of(answer) or len(answer) > 1 else ())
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
        row = item.inject(gold, size)
        examples.append((replace(item, candidates=item.candidates[:size], features=[]), row))
    return examples


def _without_its_string(linker: Linker, annotation: Annotation) -> Query:
    """A list that can see its own mention teaches only string equality."""
    mention, gold = annotation
    keys = frozenset(annotation.texts())
    has_other_names = any(
        name.key not in keys and not linker.dictionary.is_annotation(name)
        for name in linker.dictionary.names_of(gold)
    )
    hidden = Hidden(training_keys=keys, keys=keys if has_other_names else frozenset())
    return linker.query(mention, hidden=hidden)
