"""The close calls of annotated documents, which teach the ranker and tell how far to trust it."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from spacy.util import minibatch

from ..index.records import Answer
from ..index.view import NOTHING_HIDDEN
from ..linking.cache import Cache
from ..linking.close_calls import close_calls
from ..linking.linker import Linker
from ..linking.passes import run
from ..ranking.evidence_decision import MIN_LISTS_TO_WEIGH
from ..ranking.shortlist import Shortlist
from ..terminology.presets import CLINICAL_TYPES
from ..util.chance import Comparison
from .lists import Lesson

logger = logging.getLogger("spacy_connorm")

Example = tuple[Shortlist, int]

_LESSONS_PER_STEP = 64
_MAX_LISTS = 40_000
_TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)
# Of the shipped ranker's documents, one in this many is also shown as terms that stand alone.
_BARE = 6


def examples_of(
    linker: Linker, lessons: Sequence[Lesson], is_counted: bool = False
) -> list[Example]:
    """The close calls, each with the row of its gold or else of "none of these".

    is_counted: Whether the table of usage was counted from these documents.
    """
    examples, cache = list[Example](), Cache()
    for some in minibatch(lessons, _LESSONS_PER_STEP):
        if len(examples) >= _MAX_LISTS:
            break
        documents, hidden = [own.mentions for own in some], [own.hidden for own in some]
        traces = list(chain(*run(linker, documents, cache, hidden, is_final=False)))
        golds = list(chain(*(own.golds for own in some)))
        counted = list(chain(*map(_own_answers, some))) if is_counted else []
        _, calls = close_calls(linker, list(chain(*documents)), traces, cache, counted=counted)
        for row, options, shortlist in calls:
            answers = [option.answer for option in options]
            if golds[row] in answers:
                examples.append((shortlist, answers.index(golds[row])))
            # Without its note, a term cannot be expected to reach a gold that the note supplied.
            elif shortlist.mention.context() or not (is_counted and golds[row]):
                examples.append((shortlist, len(answers)))
    return examples


def _own_answers(lesson: Lesson) -> list[set[Answer]]:
    keys = [tuple(mention.rules.stems(mention.key)) for mention in lesson.mentions]
    answers = defaultdict(set)
    for key, gold in zip(keys, lesson.golds, strict=True):
        answers[key].add(gold)
    return [answers[key] for key in keys]


def varied(linker: Linker, lessons: Sequence[Lesson], is_counted: bool) -> Iterator[Lesson]:
    """The documents as the ranker will meet others: found or given, and some with no concept."""
    terminology, share = linker.dictionary.terminology, linker.decision.min_cui_less_share
    has_types = set(CLINICAL_TYPES) >= set(terminology.type_names) != set()
    for number, lesson in enumerate(lessons):
        if not linker.dictionary.counts:
            # There is nothing to hide, so equal mentions are linked once.
            lesson = lesson._replace(hidden=NOTHING_HIDDEN)
        if is_counted and number % _BARE == 0:
            yield lesson._replace(mentions=[own.without_context() for own in lesson.mentions])
        if has_types and number % 2:
            typed = [
                replace(own, types=frozenset(terminology.types_of(gold[0]))) if gold else own
                for own, gold in zip(lesson.mentions, lesson.golds, strict=True)
            ]
            lesson = lesson._replace(mentions=typed)
        yield lesson
        if int(share * (number + 1)) > int(share * number):
            concepts = frozenset(chain(*lesson.golds))
            gone = concepts.union(*map(terminology.above, concepts))
            yield lesson._replace(hidden=replace(lesson.hidden, concepts=gone))


def weigh_ranker(linker: Linker, examples: Sequence[Example]) -> None:
    """On held-out close calls. Any but the shipped ranker must help by more than chance."""
    ranker = linker.ranker
    if not (ranker and linker.reads_close_calls and len(examples) >= MIN_LISTS_TO_WEIGH):
        return
    scores = ranker.score([shortlist for shortlist, _ in examples])

    def likelihoods(trust: float) -> np.ndarray:
        logits = (
            own.priors + trust * gains for (own, _), gains in zip(examples, scores, strict=True)
        )
        pairs = zip(logits, examples, strict=True)
        return np.array([own[gold] - np.logaddexp.reduce(own) for own, (_, gold) in pairs])

    best = max(_TRUSTS, key=lambda trust: likelihoods(trust).sum())
    is_proven = ranker.is_built_in or Comparison.of(likelihoods(0), likelihoods(best)).is_better
    ranker.trust = best * is_proven
    if ranker.is_trained and not ranker.trust:
        logger.warning("The ranker has not helped on held-out documents, so it is not used.")
