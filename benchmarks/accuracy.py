"""The test figures of docs/benchmarks.md. Run from the repository's root.

python benchmarks/accuracy.py trained ncbi --data assets
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Literal

import spacy
import typer
from scipy import stats

from spacy_connorm.corpora import read_docs
from spacy_connorm.corpora.splits import given_folds
from spacy_connorm.evaluation import report
from spacy_connorm.jobs.experiments import run_experiment
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

HEADER = (
    "| Pipeline | Strict | 95% interval | Any-gold | Recall | Unseen mentions | Unseen concepts "
    "| Calibration error |"
)
UNTRAINED = {
    "Untrained": {},
    "No ranker": {"model": None},
    "Dictionary alone": {"encoder": None},
}
NO_MODEL = {"components.concept_normalizer.model": None, "training.max_steps": 1}


def python(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True)


def timed(title, *arguments):
    start = time.monotonic()
    python(*arguments)
    print(f"\n{title} took {(time.monotonic() - start) / 60:.1f} minutes.\n\n{HEADER}")


def print_row(title, figures):
    def percent(value):
        return "" if value is None else f"{100 * value:.1f}"

    cells = [percent(figures["cui_acc"]), " to ".join(map(percent, figures["interval"]))]
    cells += [percent(figures[key]) for key in ("cui_any_acc", "cui_recall")]
    cells += [percent(figures[key]["cui_acc"]) for key in ("unseen_mentions", "unseen_concepts")]
    print(f"| {title} | {' | '.join(cells)} | {figures['calibration_error']:.3f} |", flush=True)


def score(title, nlp, corpus, split):
    docs = read_docs(Path("corpus", corpus, f"{split}.spacy"), nlp.vocab)
    print_row(title, report(find_normalizer(nlp).outcomes(docs, use_labels=False)))


def trained(corpus, data, split):
    variables = ["--vars.corpus", corpus, "--vars.data", data]
    timed("The train workflow", "-m", "spacy", "project", "run", "train", ".", *variables)
    name = "model-final" if split == "test" else "model-best"
    score(name, spacy.load(Path("training", corpus, name)), corpus, split)


def encoder(corpus, data, split, config="cpu_encoder", overrides=None):
    """The workflow's first run, which leaves the ranker as it ships."""
    folder, output = Path("corpus", corpus), Path("training", f"{corpus}-{config}")
    python("scripts/prepare_corpus.py", corpus, data, folder)
    settings = {f"paths.{part}": folder / f"{part}.spacy" for part in ("train", "dev")}
    settings |= (overrides or {}) | {"paths.terminology": folder / "terminology"}
    options = [f"--{key}={'null' if value is None else value}" for key, value in settings.items()]
    timed("Training", "-m", "spacy", "train", f"configs/{config}.cfg", "--output", output, *options)
    nlp = spacy.load(output / "model-best")
    if split == "test":
        find_normalizer(nlp).add_mentions(read_docs(folder / "dev.spacy", nlp.vocab))
    score("No ranker trained", nlp, corpus, split)


def untuned(corpus, data, split):
    """The training mentions and the decision alone."""
    encoder(corpus, data, split, "cpu", NO_MODEL)


def untrained(corpus, data, split):
    """At the default threshold, and at 0, since these corpora have almost no CUI-less mentions."""
    python("scripts/prepare_corpus.py", corpus, data, f"corpus/{corpus}")
    print(HEADER)
    # Some of BC8's phrases overlap, so only its span group has them all.
    base = {
        "terminology": f"corpus/{corpus}/terminology",
        "spans_key": "sc" if corpus == "bc8" else None,
    }
    for title, config in UNTRAINED.items():
        nlp = new_pipeline(base | config)
        score(title, nlp, corpus, split)
        find_normalizer(nlp).threshold = 0
        score(f"{title}, threshold 0", nlp, corpus, split)


def synonyms(corpus, data, split):
    python("scripts/prepare_corpus.py", corpus, data, f"corpus/{corpus}")
    output = Path("training", f"{corpus}-synonyms")
    command = ["-m", "spacy_connorm", "build", f"corpus/{corpus}/terminology", output]
    timed("Building", *command, "--threshold", 0)
    score("Built", spacy.load(output), corpus, split)


def folds(corpus, data, split, config="cpu_encoder", overrides=None):
    """The mean over the folds, with Student's interval of it."""
    prepared, output = Path("corpus", f"{corpus}-folds"), Path("metrics", f"{corpus}-{config}")
    python("scripts/prepare_corpus.py", corpus, data, prepared, "--fold", "all")
    configs = [Path("configs", f"{config}.cfg")]
    runs = [
        run_experiment(configs, fold, output / fold.name, overrides or {}, add_dev=True)
        for fold in given_folds(prepared)
    ]
    print(f"\n{HEADER}")
    rows = [run[f"{config} + dev"] for run in runs]
    keys = ("cui_acc", "cui_any_acc", "cui_recall", "calibration_error")
    figures = {key: mean(row[key] for row in rows) for key in keys}
    error = stats.sem([row["cui_acc"] for row in rows])
    figures["interval"] = stats.t.interval(0.95, len(rows) - 1, figures["cui_acc"], error)
    for key in ("unseen_mentions", "unseen_concepts"):
        parts = [row[key] for row in rows if row[key]["mentions"]]
        right = sum(part["cui_acc"] * part["mentions"] for part in parts)
        figures[key] = {"cui_acc": right / sum(p["mentions"] for p in parts) if parts else None}
    print_row("With dev mentions", figures)


def untuned_folds(corpus, data, split):
    folds(corpus, data, split, "cpu", NO_MODEL)


def main(
    what: Literal[
        "trained", "encoder", "untuned", "untrained", "synonyms", "folds", "untuned_folds"
    ],
    corpus: str,
    data: Path = Path("assets"),
    split: Literal["dev", "test"] = "test",
):
    jobs = {
        job.__name__: job
        for job in (trained, encoder, untuned, untrained, synonyms, folds, untuned_folds)
    }
    jobs[what](corpus, data, split)


if __name__ == "__main__":
    typer.run(main)
