from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..context.pairs import ATTRIBUTES
from ..corpora import read_docs
from ..errors import ConnormError
from ..evaluation import (
    Judge,
    JudgedText,
    Outcome,
    compare,
    compare_raw_text,
    raw_text_report,
    report,
)
from ..evaluation.facts import Pair, fact_scores, facts_of, gold_facts_of, paired, read_at
from ..io.outputs import check_output_files, write_json
from ..mentions import gold_ids, gold_spans, listed_concepts
from ..mentions.gold_facts import has_gold_facts
from ..pages import write_evaluation_page
from ..pipeline import ConceptNormalizer
from ..pipeline.assertion import ConceptAssertion
from ..pipeline.loading import find_normalizer, has_assertion
from ..pipeline.shared import tables_of
from ..util.progress import progress
from .options import Backend, ChosenPipeline, Pipeline, Threshold
from .tables import percent, print_table

_TITLES = {
    "cui_acc": "Strict accuracy",
    "cui_any_acc": "Any-gold accuracy",
    "cui_recall": "Candidate recall",
    "link_precision": "Precision of links",
}


@dataclass
class _Run:
    """A pipeline's results on the gold spans and on raw text. One of the two may be empty."""

    normalizer: ConceptNormalizer
    docs: list[Doc]
    outcomes: list[list[Outcome]]
    texts: list[JudgedText]
    facts: list[Pair]


def evaluate(
    pipeline: Pipeline,
    corpus: Annotated[Path, typer.Argument(help="A .spacy file with gold IDs.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save as JSON.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write a page of plots and errors.")] = None,
    against: Annotated[
        str | None, typer.Option("--compare", help="Test the difference from this pipeline.")
    ] = None,
    threshold: Threshold = None,
    backend: Backend = None,
    spans_key: Annotated[
        str | None, typer.Option(help="The span group with the gold.", show_default="as trained")
    ] = None,
    use_labels: Annotated[
        bool, typer.Option("--use-labels", help="Let label_types see the gold entity labels.")
    ] = False,
    inject_gold: Annotated[
        bool, typer.Option("--inject-gold", help="Give the ranker the gold: an upper bound.")
    ] = False,
    all_mentions: Annotated[
        bool, typer.Option("--all-mentions", help="In raw text, count those not present too.")
    ] = False,
) -> None:
    """Score a pipeline's links on the gold spans of a corpus, and what it finds in the raw text."""

    check_output_files([output, html], [pipeline, corpus, against], pipeline)

    def run(name: str) -> _Run:
        nlp = ChosenPipeline(name, threshold=threshold, backend=backend).load()
        normalizer, docs = find_normalizer(nlp), read_docs(corpus, nlp.vocab)
        own_key, gold_key = normalizer.spans_key, spans_key or normalizer.spans_key
        reads_raw_text = _finds_mentions(nlp) and not inject_gold
        outcomes = []
        has_facts = any(map(has_gold_facts, docs))
        has_ids = any(gold_ids(s) is not None for d in docs for s in gold_spans(d, gold_key, None))
        if has_facts and not has_ids:
            reads_raw_text = False
        elif not docs or any(listed_concepts(doc) is None for doc in docs):
            normalizer.spans_key = gold_key
            outcomes = normalizer.outcomes(docs, use_labels=use_labels, inject_gold=inject_gold)
        elif not reads_raw_text:
            raise ConnormError(
                f"{corpus} holds coded records, which mark no mentions. Scoring them takes a "
                "pipeline with a spotter or an NER, and no --inject-gold."
            )
        # An NER writes where it always does, wherever the gold is.
        normalizer.spans_key = own_key
        texts = _read_raw_text(nlp, docs, gold_key, not all_mentions) if reads_raw_text else []
        facts = _read_facts(nlp, docs, gold_key) if has_facts else []
        normalizer.spans_key = gold_key
        return _Run(normalizer, docs, outcomes, texts, facts)

    ours = run(pipeline)
    theirs = run(against) if against else None
    terminology = ours.normalizer.terminology
    figures = report(ours.outcomes) if ours.outcomes else {}
    figures["upper_bound"] = inject_gold
    if theirs and ours.outcomes:
        figures["comparison"] = {"with": against, **compare(ours.outcomes, theirs.outcomes)}
    if ours.texts:
        raw = raw_text_report(ours.texts, terminology) | {"all_mentions": all_mentions}
        if theirs and theirs.texts:
            raw["comparison"] = {"with": against, **compare_raw_text(ours.texts, theirs.texts)}
        figures["raw_text"] = raw
    if ours.facts:
        figures["facts"] = fact_scores(ours.facts)
    if output:
        write_json(output, figures)
    if html:
        spans = (s for d in ours.docs for s in ours.normalizer.spans(d) if gold_ids(s) is not None)
        judged = list(zip(spans, chain.from_iterable(ours.outcomes), strict=True))
        title = f"{Path(pipeline).name} on {corpus.name}"
        write_evaluation_page(html, title, figures, judged, terminology, ours.texts)
    if ours.outcomes:
        _print_links(figures)
    if ours.outcomes and ours.texts:
        typer.echo()
    if ours.texts:
        _print_raw_text(figures["raw_text"])
    if ours.facts:
        typer.echo()
        _print_facts(figures["facts"])


def _finds_mentions(nlp: Language) -> bool:
    return any(not isinstance(c, ConceptNormalizer | ConceptAssertion) for _, c in nlp.pipeline)


def _read_raw_text(
    nlp: Language, docs: list[Doc], gold_key: str | None, present_only: bool
) -> list[JudgedText]:
    normalizer = find_normalizer(nlp)
    judge, labels = Judge(normalizer.terminology, present_only), normalizer.linked_labels
    found = nlp.pipe(doc.text for doc in progress(docs, "Reading raw text", "documents"))
    return [
        judge(doc, gold_spans(doc, gold_key, labels), normalizer.spans(own))
        for doc, own in zip(docs, found, strict=True)
    ]


def _read_facts(nlp: Language, docs: list[Doc], gold_key: str | None) -> list[Pair]:
    """The annotated mentions, each with what the pipeline finds there or else reads there."""
    if not has_assertion(nlp):
        return []
    normalizer, pairs = find_normalizer(nlp), []
    golds = [gold_facts_of(doc, gold_spans(doc, gold_key, None)) for doc in docs]
    if _finds_mentions(nlp):
        for own, doc in zip(golds, nlp.pipe(doc.text for doc in docs), strict=True):
            pairs += paired(own, facts_of(doc, normalizer.spans(doc)))
    else:
        for own, doc in zip(golds, docs, strict=True):
            pairs += map(Pair, own, read_at(own, normalizer.text(doc), tables_of(nlp).assessor))
    return pairs


def _print_facts(scores: dict[str, float | None]) -> None:
    titles = {"found_f": "Found, F", "status": "Status", "absent_as_present": "Absent as present"}
    titles |= {f"{key}_f": f"{key.capitalize()}, F" for key in ("attributes", *ATTRIBUTES)}
    rows = [
        [title, percent(score)]
        for key, title in titles.items()
        if (score := scores.get(key)) is not None
    ]
    if (error := scores["status_calibration"]) is not None:
        rows.append(["Calibration error of the status", f"{error:.3f}"])
    print_table(["Status and attributes", "Score"], rows)


def _print_raw_text(figures: dict[str, Any]) -> None:
    rows = [
        [title, *(percent(figures[f"{prefix}_{key}"]) for key in "prf")]
        + [f"{count:,}" for count in figures[counts].values()]
        for title, prefix, counts in (
            ("By document", "cui_doc", "by_document"),
            ("By span", "cui", "by_span"),
        )
        if figures[counts]
    ]
    print_table(["Raw text", "Precision", "Recall", "F", "True", "False", "Missed"], rows)
    typer.echo()
    if figures["interval"]:
        low, high = map(percent, figures["interval"])
        typer.echo(
            f"95% interval of F by document: {low} to {high}, over {figures['documents']:,} "
            "documents."
        )
    if unknown := figures["unknown_gold"]:
        typer.echo(f"Gold concepts that the terminology lacks, all missed: {unknown:,}.")
    if unspotted := figures["unspotted_gold"]:
        typer.echo(
            f"Gold concepts of a kind that is not looked for, left out by document: {unspotted:,}."
        )
    _print_comparison(figures, " of F by document")


def _print_comparison(figures: dict[str, Any], of_what: str = "") -> None:
    if comparison := figures.get("comparison"):
        typer.echo(
            f"\nAgainst {comparison['with']}: {100 * comparison['difference']:+.2f} points"
            f"{of_what}, p = {comparison['p_value']:.4f} (paired permutation test over documents)"
        )


def _print_links(figures: dict[str, Any]) -> None:
    if figures["upper_bound"]:
        typer.echo("UPPER BOUND: the gold was injected among the candidates.\n")
    typer.echo(f"{'Mentions':<20}{figures['mentions']:>7,}")
    for key, title in _TITLES.items():
        if figures[key] is not None:
            typer.echo(f"{title:<20}{percent(figures[key]):>7}")
    if figures["interval"]:
        low, high = map(percent, figures["interval"])
        typer.echo(f"{'95% interval':<20}{low:>7} to {high}, of strict accuracy over documents")
    typer.echo(f"{'Calibration error':<20}{figures['calibration_error']:>7.3f}")
    if unknown := figures["unknown_gold"]:
        typer.echo(f"{unknown:,} mentions have a gold ID that the terminology lacks: all wrong.")

    unseen = {"Mentions": figures["unseen_mentions"], "Concepts": figures["unseen_concepts"]}
    typer.echo()
    print_table(
        ["Unseen in training", "Count", "Accuracy"],
        (
            [title, f"{part['mentions']:,}", percent(part["cui_acc"])]
            for title, part in unseen.items()
            if part["mentions"]
        ),
    )

    titles = {"All mentions": figures["all"], "Without CUI-less": figures["with_concept"]}
    settings = {title: scores for title, scores in titles.items() if scores}
    rows = [["Accuracy", *(percent(scores["accuracy"]) for scores in settings.values())]]
    for average in ("micro", "macro", "weighted"):
        cells = (" / ".join(map(percent, s[average].values())) for s in settings.values())
        rows.append([f"{average.capitalize()} P / R / F", *cells])
    typer.echo()
    print_table(["Over the gold classes", *settings], rows)
    typer.echo()
    print_table(
        ["Stage", "Share", "Accuracy"],
        ([name, *map(percent, stage.values())] for name, stage in figures["stages"].items()),
    )
    _print_comparison(figures)
