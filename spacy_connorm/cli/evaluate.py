import json
from pathlib import Path
from typing import Annotated

import typer

from ..corpora import read_docs
from ..evaluation import accuracy_scores
from ..files import replacing
from ..pipeline.whole import find_normalizer, load_pipeline
from .options import Threshold

_TITLES = {
    "cui_acc": "Strict accuracy",
    "cui_any_acc": "Any-gold accuracy",
    "cui_recall": "Candidate recall",
}


def evaluate(
    pipeline: Annotated[str, typer.Argument(help="A pipeline's folder or package name.")],
    corpus: Annotated[Path, typer.Argument(help="A .spacy file with gold IDs.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save as JSON.")] = None,
    threshold: Threshold = None,
    use_labels: Annotated[
        bool, typer.Option("--use-labels", help="Let label_types see the gold entity labels.")
    ] = False,
) -> None:
    """Score a pipeline's links on the gold spans of a corpus."""
    nlp = load_pipeline(pipeline)
    normalizer = find_normalizer(nlp)
    if threshold is not None:
        normalizer.threshold = threshold
    by_document = normalizer.outcomes(read_docs(corpus, nlp.vocab), use_labels=use_labels)
    outcomes = [outcome for group in by_document for outcome in group]
    scores = accuracy_scores(outcomes)
    unknown = sum(not outcome.gold_is_known for outcome in outcomes)
    typer.echo(f"{'Mentions':<20}{len(outcomes):>7,}")
    for key, title in _TITLES.items():
        if (score := scores[key]) is not None:
            typer.echo(f"{title:<20}{100 * score:>7.2f}")
    if unknown:
        typer.echo(
            f"{unknown:,} mentions have a gold ID that the terminology lacks: counted wrong."
        )
    if output:
        with replacing(output) as draft:
            report = {"mentions": len(outcomes), "unknown_gold": unknown, **scores}
            draft.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
