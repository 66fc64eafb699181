"""The untrained default on invented note sentences, whose HPO links are model-labelled.

Run from the repository's root: python benchmarks/notes.py test
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal

import srsly
import typer

from spacy_connorm.corpora import AnnotatedText, GoldSpan, to_docs
from spacy_connorm.evaluation import report
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

PRECISION = 0.95


def annotated(row):
    start = row["text"].index(row["mention"])
    span = GoldSpan(((start, start + len(row["mention"])),), "", tuple(row["ids"]))
    return AnnotatedText("", row["text"], [span])


def run(nlp, split):
    """For each sentence: its row, its outcome, and whether raw text gives the same IDs there."""
    rows = list(srsly.read_jsonl(Path(__file__).with_name("notes") / f"{split}.jsonl"))
    docs = to_docs(nlp, map(annotated, rows), Counter())
    for row, doc, [outcome] in zip(rows, docs, find_normalizer(nlp).outcomes(docs), strict=True):
        [gold] = doc.ents
        spotted = {
            cui
            for ent in nlp(doc.text).ents
            if ent.start_char < gold.end_char and gold.start_char < ent.end_char
            for cui in ent._.cuis
        }
        yield row, outcome, spotted == outcome.gold


def threshold_for_precision(outcomes):
    """The lowest score from which on the answers, None included, are that often right."""
    scores = sorted({outcome.score for outcome in outcomes})
    return next((s for s in scores if accepted(outcomes, s)[1] >= PRECISION), 1.0)


def accepted(outcomes, threshold):
    rights = [outcome.is_right for outcome in outcomes if outcome.score >= threshold]
    return len(rights) / len(outcomes), sum(rights) / max(1, len(rights))


def main(split: Literal["dev", "test"]):
    nlp = new_pipeline({"terminology": "hpo"})
    results = list(run(nlp, split))
    by_kind = defaultdict(list)
    for row, outcome, end_to_end in results:
        by_kind[row["kind"]].append((outcome.is_right, end_to_end))
    by_kind = dict(sorted(by_kind.items())) | {"all": [p for g in by_kind.values() for p in g]}
    print("| Kind | Mentions | Gold spans | Raw text |\n|---|---|---|---|")
    for kind, pairs in by_kind.items():
        shares = (f"{100 * sum(column) / len(pairs):.1f}" for column in zip(*pairs, strict=True))
        print(f"| {kind} | {len(pairs)} | {' | '.join(shares)} |")
    outcomes = [outcome for _, outcome, _ in results]
    figures = report([[outcome] for outcome in outcomes])
    low, high = figures["interval"]
    print(f"\n95% interval {low:.1%} to {high:.1%}.")
    print(f"Calibration error {figures['calibration_error']:.3f}.")
    threshold = threshold_for_precision([outcome for _, outcome, _ in run(nlp, "dev")])
    share, precision = accepted(outcomes, threshold)
    print(
        f"At dev's threshold of {threshold:.2f}, {share:.1%} are accepted, {precision:.1%} rightly."
    )
    share, _ = accepted(outcomes, threshold_for_precision(outcomes))
    print(f"At this split's own threshold, {share:.1%} are accepted.")


if __name__ == "__main__":
    typer.run(main)
