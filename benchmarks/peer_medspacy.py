"""medspaCy with HPO's names as its rules, and ConText: its F on BC8, and its speed on notes.

    python -m venv peer && peer/bin/pip install . "medspacy>=1.3"
    peer/bin/python benchmarks/peer_medspacy.py DATA

DATA holds bc8-dysmorphology and notes. Sentences are PyRuSH's, as in `medspacy.load()`.
"""

from pathlib import Path
from statistics import median
from time import process_time

import spacy
import typer
from loguru import logger
from medspacy.ner import TargetRule
from raw_text import gold_docs, print_rows
from speed.whole_notes import read_notes

from spacy_connorm import load_terminology
from spacy_connorm.evaluation import Judge, raw_text_report
from spacy_connorm.linking.finding import register_extensions
from spacy_connorm.mentions import gold_spans

PHENOTYPIC_ABNORMALITY = "HP:0000118"


def build(hpo, sentences):
    nlp = spacy.blank("en")
    nlp.add_pipe(sentences)
    cuis = hpo.descendants(PHENOTYPIC_ABNORMALITY)
    rules = [TargetRule(name, cui) for cui in cuis for name in hpo[cui].names]
    nlp.add_pipe("medspacy_target_matcher").add(rules)
    nlp.add_pipe("medspacy_context")
    return nlp


def linked(doc):
    for span in doc.ents:
        span._.cuis, span._.cui_score = [span.label_], 1.0
    return doc.ents


def seconds(nlp, texts):
    started = process_time()
    for _ in nlp.pipe(texts):
        pass
    return process_time() - started


def main(data: Path, sentences: str = "medspacy_pyrush", repeats: int = 3):
    """With `--sentences sentencizer` it runs with spaCy's quicker splitter."""
    logger.remove()
    register_extensions()
    hpo = load_terminology("hpo")
    nlp = build(hpo, sentences)

    texts, runs = read_notes(data), []
    for _ in range(repeats):
        # Each run starts with an empty cache of words.
        nlp.tokenizer = spacy.blank("en", vocab=nlp.vocab).tokenizer
        runs.append((seconds(spacy.blank("en"), texts), seconds(nlp, texts)))
    tokens = sum(map(len, nlp.tokenizer.pipe(texts)))
    print(
        f"{len(texts)} notes: {tokens / median(whole for _, whole in runs):,.0f} tokens a second, "
        f"{median(whole / alone for alone, whole in runs):.1f} times the tokenizer's time"
    )

    docs, judge = gold_docs(data, "bc8", "test"), Judge(hpo)
    judged = [judge(doc, gold_spans(doc, None, None), linked(nlp(doc.text))) for doc in docs]
    print_rows("bc8 test", raw_text_report(judged, hpo), by_span=False)


if __name__ == "__main__":
    typer.run(main)
