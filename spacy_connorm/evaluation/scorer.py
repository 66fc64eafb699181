from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from spacy import registry
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..terminology import Terminology
from .outcome import Outcome
from .raw_text import Judge, raw_text_scores
from .spread import share


def accuracy_scores(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """Strict accuracy, any-gold accuracy and candidate recall, all on the gold spans."""
    return {
        "cui_acc": share(outcome.is_right for outcome in outcomes),
        "cui_any_acc": share(outcome.hits_any_gold for outcome in outcomes),
        "cui_recall": share(o.gold.issubset(o.candidates) for o in outcomes if o.gold),
    }


def score_links(
    examples: Iterable[Example],
    *,
    outcomes: Sequence[Outcome],
    get_spans: Callable[[Doc], list[Span]],
    terminology: Terminology,
    present_only: bool = True,
) -> dict[str, Any]:
    """Accuracy on the gold spans, and precision, recall and F end to end."""
    judge = Judge(terminology, present_only)
    texts = [judge(x.reference, get_spans(x.reference), get_spans(x.predicted)) for x in examples]
    return accuracy_scores(outcomes) | raw_text_scores(texts)


@registry.scorers("spacy_connorm.LinkScorer.v1")
def make_link_scorer(present_only: bool = True) -> Callable[..., dict[str, Any]]:
    """Turn `present_only` off for a corpus whose gold includes denied mentions."""
    return partial(score_links, present_only=present_only)
