"""Precision, recall and F on raw text, with assertion. Run from the repository's root.

python benchmarks/raw_text.py assets bc8 --split test
python benchmarks/raw_text.py assets ncbi --pipeline training/ncbi/model-final --split test

It prints no errors, so that a test set can be scored and stay unread.
"""

import sys
from collections import Counter
from pathlib import Path
from typing import Literal

import srsly
import typer

from spacy_connorm import ConnormError
from spacy_connorm.corpora import AnnotatedText, read_corpus, to_docs
from spacy_connorm.corpora.splits import split_docs
from spacy_connorm.evaluation import Judge, raw_text_report
from spacy_connorm.mentions import gold_spans
from spacy_connorm.pipeline.loading import (
    blank_pipeline,
    find_normalizer,
    load_pipeline,
    new_pipeline,
    set_assertion,
)

BC8 = "bc8-dysmorphology/Clinical-Genetics-Physical-Exam-Data-{}.tsv"
FILES = {
    # The task's test set is not public, so its Dev file stands in. Dev comes out of Train.
    ("bc8", "dev"): BC8.format("Train"),
    ("bc8", "test"): BC8.format("Dev"),
    ("case-reports-hpo", "dev"): "case-reports-hpo/dev.jsonl",
    ("gsc-plus", "dev"): "gsc-plus/GSCplus_dev_gold.tsv",
    ("unsw-hpo", "dev"): "unsw-hpo/dev.jsonl.gz",
    ("ncbi", "dev"): "ncbi-disease/NCBIdevelopset_corpus.txt",
    ("ncbi", "test"): "ncbi-disease/NCBItestset_corpus.txt",
}
# Their gold marks every mention, also a denied one.
ALL_MENTIONS = ("gsc-plus", "ncbi")


def unsw_cases(path):
    for case in srsly.read_gzip_jsonl(path):
        ids = {cui for entity in case["entities"] for cui in entity["ids"]}
        yield AnnotatedText(case["id"], case["text"], [], tuple(sorted(ids)))


def gold_docs(data, name, split):
    if (name, split) not in FILES:
        raise ConnormError(f"{name} has no {split} set.")
    path = data / FILES[name, split]
    texts = unsw_cases(path) if name == "unsw-hpo" else read_corpus(path, Counter())
    docs = to_docs(blank_pipeline("en"), texts, Counter())
    if (name, split) == ("bc8", "dev"):
        # The documents that scripts/prepare_corpus.py holds out of training.
        return split_docs(docs, {"train": 4, "dev": 1}, seed=0)["dev"]
    return docs


def open_pipeline(path, encoder):
    if path is None:
        return new_pipeline({"terminology": "hpo"} | ({} if encoder else {"encoder": None}))
    if not encoder:
        raise ConnormError("A saved pipeline has its own encoder. Give it alone.")
    nlp = load_pipeline(path)
    if "concept_spotter" not in nlp.pipe_factories.values():
        nlp.add_pipe("concept_spotter", first=True)
    set_assertion(nlp, True)
    return nlp


def print_rows(title, figures, by_span):
    print("| Set | Documents | Scored | P / R / F | 95% interval of F |")
    interval = " to ".join(f"{100 * bound:.1f}" for bound in figures["interval"])
    rows = [("By document", "cui_doc", interval), *[("By span", "cui", "")] * by_span]
    for scored, prefix, bounds in rows:
        scores = " / ".join(f"{100 * figures[f'{prefix}_{key}']:.1f}" for key in "prf")
        print(f"| {title} | {figures['documents']:,} | {scored} | {scores} | {bounds} |")


def main(
    data: Path,
    name: Literal["bc8", "case-reports-hpo", "gsc-plus", "ncbi", "unsw-hpo"],
    pipeline: Path | None = None,
    encoder: bool = True,
    ranker: bool = True,
    method: Literal["finder", "dictionary"] | None = None,
    split: Literal["dev", "test"] = "dev",
):
    """Without --pipeline, the untrained one for HPO is scored."""
    if name == "ncbi" and pipeline is None:
        raise ConnormError("ncbi is linked to MEDIC. Name a pipeline for it with --pipeline.")
    docs = gold_docs(data, name, split)
    nlp = open_pipeline(pipeline, encoder)
    nlp.get_pipe("concept_spotter").method = method
    normalizer = find_normalizer(nlp)
    if not ranker:
        normalizer.linker.ranker = None
    judge = Judge(normalizer.terminology, present_only=name not in ALL_MENTIONS)
    texts = [
        judge(doc, gold_spans(doc, None, None), normalizer.spans(found))
        for doc, found in zip(docs, nlp.pipe(doc.text for doc in docs), strict=True)
    ]
    figures = raw_text_report(texts, normalizer.terminology)
    print_rows(f"{name} {split}", figures, by_span=name == "gsc-plus")


if __name__ == "__main__":
    try:
        typer.run(main)
    except ConnormError as error:
        sys.exit(f"Error: {error}")
