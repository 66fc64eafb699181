"""Strict accuracy on the NCBI Disease test set, with MEDIC 2012, at the product's three levels.

Run from the repository's root: python benchmarks/ncbi.py --data assets
"""

import subprocess
import sys
import time
from pathlib import Path

import spacy
import typer
from spacy.training import Example

from spacy_connorm.corpora import read_docs
from spacy_connorm.evaluation import accuracy_scores
from spacy_connorm.pipeline.whole import find_normalizer, new_pipeline

CORPUS = Path("corpus/ncbi")


def show(title, nlp):
    by_document = find_normalizer(nlp).outcomes(docs("test", nlp), use_labels=False)
    scores = accuracy_scores([outcome for group in by_document for outcome in group])
    print(f"| {title} | {' | '.join(f'{100 * score:.1f}' for score in scores.values())} |")


def docs(split, nlp):
    return read_docs(CORPUS / f"{split}.spacy", nlp.vocab)


def main(data: Path = Path("assets")):
    start = time.monotonic()
    project = [sys.executable, "-m", "spacy", "project", "run", "train", "."]
    subprocess.run([*project, "--vars.corpus", "ncbi", "--vars.data", str(data)], check=True)
    print(f"\nThe train workflow took {(time.monotonic() - start) / 60:.1f} minutes.\n")

    print("| Pipeline | Strict | Any-gold | Candidate recall |\n|---|---|---|---|")
    terminology = {"terminology": str(CORPUS / "terminology")}
    show("Untrained, threshold 0", new_pipeline(terminology | {"threshold": 0}))
    nlp = new_pipeline(terminology | {"encoder": None, "model": None})
    nlp.initialize(lambda: [Example(doc, doc) for doc in docs("train", nlp)])
    show("Dictionary alone, training mentions", nlp)
    find_normalizer(nlp).add_mentions(docs("dev", nlp))
    show("Dictionary alone, training and dev mentions", nlp)
    show("Trained (model-best)", spacy.load("training/ncbi/model-best"))
    show("Trained, with dev mentions (model-final)", spacy.load("training/ncbi/model-final"))


if __name__ == "__main__":
    typer.run(main)
