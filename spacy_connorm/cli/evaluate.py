from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc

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
from ..jobs.linking import finds_mentions
from ..mentions import gold_ids, gold_spans, listed_concepts
from ..mentions.gold_facts import has_gold_facts
from ..pages import write_evaluation_page
from ..pipeline import ConceptNormalizer
from ..pipeline.loading import find_normalizer, has_assertion
from ..pipeline.shared import tables_of
from ..util.progress import progress
from .figures import print_figures
from .options import Backend, ChosenPipeline, Pipeline, Threshold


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
        reads_raw_text = finds_mentions(nlp) and not inject_gold
        outcomes = []
        has_facts = any(map(has_gold_facts, docs))
        has_ids = any(gold_ids(s) is not None for d in docs for s in gold_spans(d, gold_key, None))
        if has_facts and not has_ids:
            if not has_assertion(nlp):
                raise ConnormError(
                    f"{corpus} has statuses and no IDs, and {name} has no concept_assertion, "
                    "so there is nothing to score."
                )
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
        judge = Judge(normalizer.terminology, not all_mentions) if reads_raw_text else None
        reads_facts = has_facts and has_assertion(nlp)
        if judge or (reads_facts and finds_mentions(nlp)):
            texts, facts = _read_texts(nlp, docs, gold_key, judge, reads_facts)
        else:
            texts, facts = [], _read_given(nlp, docs, gold_key) if reads_facts else []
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
    print_figures(figures)


def _read_texts(
    nlp: Language, docs: list[Doc], gold_key: str | None, judge: Judge | None, has_facts: bool
) -> tuple[list[JudgedText], list[Pair]]:
    """What the pipeline finds in the raw text, set against the gold links and the gold facts."""
    normalizer, texts, facts = find_normalizer(nlp), [], []
    found = nlp.pipe(doc.text for doc in progress(docs, "Reading raw text", "documents"))
    for doc, own in zip(docs, found, strict=True):
        spans = normalizer.spans(own)
        if judge:
            texts.append(judge(doc, gold_spans(doc, gold_key, normalizer.linked_labels), spans))
        if has_facts:
            golds = gold_facts_of(doc, gold_spans(doc, gold_key, None))
            facts += paired(golds, facts_of(own, spans))
    return texts, facts


def _read_given(nlp: Language, docs: list[Doc], gold_key: str | None) -> list[Pair]:
    """The annotated mentions, each with what the pipeline reads there."""
    normalizer, pairs = find_normalizer(nlp), list[Pair]()
    for doc in docs:
        golds = gold_facts_of(doc, gold_spans(doc, gold_key, None))
        pairs += map(Pair, golds, read_at(golds, normalizer.text(doc), tables_of(nlp).assessor))
    return pairs
