"""Lists to learn from. Training mentions are also names, so each list must not see its own."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..index.records import Answer
from ..linking.linker import Linker
from ..linking.passes import generate, score
from ..matching.candidates import Annotation, CandidateList, Hidden, Query
from ..mentions import Mention
from ..ranking.decision import Labelled
from ..terminology import NameKind

_MIN_REPEATS = 100


class Lesson(NamedTuple):
    """A document's distinct mentions and their golds, and what it must not see of itself."""

    mentions: list[Mention]
    golds: list[Answer]
    hidden: Hidden

    @staticmethod
    def of(linker: Linker, annotations: Sequence[Annotation], is_learned: bool = True) -> "Lesson":
        hidden = without(annotations if is_learned else ())
        distinct = {(linker.bare(a.mention), a.answer): a for a in annotations}.values()
        golds = []
        for mention, answer in distinct:
            gold = linker.as_linked(answer)
            # A concept that exists only through this document is not there without it.
            exists = len(gold) > 1 or linker.query(mention, hidden).names_of(gold)
            golds.append(gold if exists else ())
        return Lesson([mention for mention, _ in distinct], golds, hidden)


def disagreement(linker: Linker, documents: Sequence[Sequence[Annotation]]) -> float:
    """The share of the repeated strings that have a concept which no other document gives them."""
    misses = []
    for annotations in documents:
        hidden = without(annotations)
        for mention, gold in annotations:
            query = linker.query(mention, hidden=hidden)
            given = {n.answer for n in query.equal_to(mention.key) if n.kind == NameKind.TRAINING}
            if given and gold and query.names_of(gold):
                misses.append(gold not in given)
    return sum(misses) / len(misses) if len(misses) >= _MIN_REPEATS else 0.0


def without(annotations: Sequence[Annotation]) -> Hidden:
    """What hides a document, as if it had not been in the training data."""
    return Hidden(counts=Counter((key, a.answer) for a in annotations for key in a.texts()))


def lists_without_gold(linker: Linker, examples: Sequence[Labelled]) -> list[Labelled]:
    """CUI-less examples for a corpus that has too few."""
    inexact = [example for example in examples if not example.candidates.is_exact]
    linked = [example for example in inexact if example.gold]
    wanted = round(linker.decision.min_cui_less_share * len(inexact)) - len(inexact) + len(linked)
    return without_concepts(linker, random.Random(0).sample(linked, max(0, wanted)))


def without_concepts(linker: Linker, examples: Sequence[Labelled]) -> list[Labelled]:
    """The mentions again, as CUI-less ones: their concepts and all above those are hidden."""
    terminology, queries = linker.dictionary.terminology, []
    for item, gold in examples:
        gone = frozenset(gold).union(*map(terminology.above, gold))
        hidden = replace(item.query.hidden, concepts=gone)
        queries.append(linker.query(item.query.mention, hidden=hidden))
    return [Labelled(item, ()) for item in generate_lists(linker, queries)]


def generate_lists(linker: Linker, queries: Sequence[Query]) -> list[CandidateList]:
    """Each query's candidates, with all their evidence."""
    lists = generate(linker, queries)
    score(linker, lists)
    return lists


def for_ranker(linker: Linker, annotation: Annotation) -> Annotation:
    """The ranker reads context only around an ambiguous string."""
    if linker.decision.reads_context and _is_ambiguous(linker, annotation):
        return annotation
    return annotation._replace(mention=linker.bare(annotation.mention))


def _is_ambiguous(linker: Linker, annotation: Annotation) -> bool:
    """Whether its string names the gold and a rival, even without this annotation."""
    mention, gold = annotation
    query = linker.query(mention, hidden=Hidden(counts={(mention.key, gold): 1}))
    answers = {name.answer for name in query.equal_to(mention.key)}
    return len(answers) > 1 and gold in answers


def ranker_lists(
    linker: Linker, annotations: Sequence[Annotation], size: int
) -> list[tuple[CandidateList, int]]:
    """For each annotation, a list that holds the gold, and the gold's row in it."""
    lists = generate_lists(linker, [_without_its_string(linker, a) for a in annotations])
    examples = []
    for item, (_, gold) in zip(lists, annotations, strict=True):
        linker.decision.shortlist(item)
        row = item.inject(gold, size)
        examples.append((replace(item, candidates=item.candidates[:size], features=None), row))
    return examples


def _without_its_string(linker: Linker, annotation: Annotation) -> Query:
    """A list that can see its own mention teaches only string equality."""
    mention, gold = annotation
    if _is_ambiguous(linker, annotation):
        # All its candidates share the string, and the ranker will have to choose among them.
        return linker.query(mention, Hidden())
    keys = frozenset(annotation.texts())
    has_other_names = any(
        name.key not in keys and not linker.dictionary.is_annotation(name)
        for name in linker.dictionary.names_of(gold)
    )
    hidden = Hidden(training_keys=keys, keys=keys if has_other_names else frozenset())
    return linker.query(mention, hidden=hidden)
