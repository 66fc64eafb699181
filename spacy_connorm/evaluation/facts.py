"""A note's facts against its labels: found, concept, status and attributes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from ..context import Assessor, Target
from ..linking.finding import UNLINKED_KEY, Finding, own_extent
from ..mentions import gold_ids
from ..mentions.gold_facts import gold_facts
from ..terminology.kinds import is_finding
from ..text import Text
from ..text.flags import PRESENT
from .raw_text import Counts, Offsets
from .report import calibration_error
from .spread import share


class Fact(NamedTuple):
    """What is said of one mention, by a label or by the pipeline.

    answers: The pipeline's one set of IDs, or each set that a label allows. A label has none
        where its concept cannot be judged.
    """

    start: int
    end: int
    type: str
    status: str | None
    answers: Collection[frozenset[str]] = ()
    attributes: Mapping[str, Sequence[int]] = {}
    score: float | None = None
    status_score: float | None = None


class Pair(NamedTuple):
    """A label and the fact that was found at its words. Either may be missing."""

    gold: Fact | None
    found: Fact | None


def facts_of(doc: Doc, spans: Iterable[Span]) -> list[Fact]:
    """A fact for each finding of the spans, and for each unlinked mention.

    The ingredients of one brand are one fact.
    """
    facts = []
    for whole in map(Finding.of, [*spans, *doc.spans.get(UNLINKED_KEY, ())]):
        cuis: Sequence[str | None] = whole.cuis or (None,)
        alone: list[dict[str, Any]] = [
            {"cui": cui, "pieces": [[whole.start, whole.end]]} for cui in cuis
        ]
        by_words: dict[Offsets, list[dict[str, Any]]] = defaultdict(list)
        for own in whole.findings or alone:
            by_words[own_extent(own["pieces"], whole.start)].append(own)
        for extent, findings in by_words.items():
            answers = [frozenset(own["cui"] for own in findings)] * bool(whole.cuis)
            found = findings[0].get("attributes", whole.attributes) or {}
            attributes = {key: (own["start"], own["end"]) for key, own in found.items()}
            scores = findings[0].get("score", whole.score), whole.status_score
            facts.append(Fact(*extent, whole.label, whole.status, answers, attributes, *scores))
    return facts


def gold_facts_of(doc: Doc, spans: Iterable[Span]) -> list[Fact]:
    """The facts that the annotated spans of a Doc state."""
    facts, annotated = [], gold_facts(doc)
    for span in spans:
        status, _, attributes = annotated[extent := (span.start_char, span.end_char)]
        answers = [frozenset(ids)] if (ids := gold_ids(span)) else []
        facts.append(Fact(*extent, span.label_, status, answers, attributes))
    return facts


def read_at(golds: Sequence[Fact], text: Text, assessor: Assessor) -> list[Fact]:
    """The same mentions with the statuses and attributes that they get when they are given."""
    extents = [text.from_written(gold.start, gold.end) for gold in golds]
    targets = [
        Target(*extent, is_finding=partial(is_finding, [gold.type]))
        for extent, gold in zip(extents, golds, strict=True)
    ]
    found = zip(assessor.assess(text, targets), assessor.attributes(text, extents), strict=True)
    return [
        gold._replace(
            status=own.status,
            status_score=own.score,
            attributes={key: text.to_written(*extent) for key, extent in attributes.items()},
        )
        for gold, (own, attributes) in zip(golds, found, strict=True)
    ]


def paired(golds: Sequence[Fact], found: Sequence[Fact]) -> list[Pair]:
    """One to one, and those that overlap most first."""
    overlaps = [
        (-_overlap(gold[:2], fact[:2]), not has_concept(gold, fact), row, column)
        for row, gold in enumerate(golds)
        for column, fact in enumerate(found)
        if gold.start < fact.end and fact.start < gold.end
    ]
    left, right, pairs = dict(enumerate(golds)), dict(enumerate(found)), []
    for _, _, row, column in sorted(overlaps):
        if row in left and column in right:
            pairs.append(Pair(left.pop(row), right.pop(column)))
    return pairs + [Pair(g, None) for g in left.values()] + [Pair(None, f) for f in right.values()]


def has_concept(gold: Fact, found: Fact) -> bool:
    """True also where the label's concept cannot be judged."""
    return not gold.answers or any(answer in gold.answers for answer in found.answers)


def is_all_right(gold: Fact, found: Fact) -> bool:
    return (gold.type, gold.status) == (found.type, found.status) and has_concept(gold, found)


def fact_scores(pairs: Sequence[Pair]) -> dict[str, float | None]:
    """The figures of docs/benchmarks.md for whole notes. One that has no cases is None."""
    both = [(gold, found) for gold, found in pairs if gold and found]
    golds, founds = (sum(pair[side] is not None for pair in pairs) for side in (0, 1))
    right = sum(is_all_right(*pair) for pair in both)
    sure = [(f.status_score, g.status == f.status) for g, f in both if g.status and f.status_score]
    return {
        **Counts(len(both), founds - len(both), golds - len(both)).scores("found"),
        "judged": share(bool(gold.answers) for gold, _ in pairs if gold),
        "concept": share(has_concept(gold, found) for gold, found in both if gold.answers),
        "status": share(gold.status == found.status for gold, found in both if gold.status),
        "absent_as_present": share(
            f.status == PRESENT for g, f in both if g.status not in (PRESENT, None)
        ),
        "all_right": 2 * right / max(1, golds + founds),
        "status_calibration": calibration_error(*zip(*sure, strict=True)) if sure else None,
        **attribute_scores(pairs),
    }


def attribute_scores(pairs: Iterable[Pair]) -> dict[str, float]:
    """F for each key and for all. An attribute is right on the right mention, if it overlaps."""
    right, total = Counter[str](), Counter[str]()
    for pair in pairs:
        gold, found = (fact.attributes if fact else {} for fact in pair)
        total.update([*gold, *found])
        right.update(key for key in gold if key in found and _overlap(gold[key], found[key]) > 0)
    scores = {f"{key}_f": 2 * right[key] / count for key, count in sorted(total.items())}
    return scores | {"attributes_f": 2 * right.total() / total.total()} if total else {}


def _overlap(first: Sequence[int], second: Sequence[int]) -> float:
    shared = min(first[1], second[1]) - max(first[0], second[0])
    return shared / (max(first[1], second[1]) - min(first[0], second[0]))
