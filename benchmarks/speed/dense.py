"""The approximate search by meaning against a scan of all names: recall and time."""

import time
from pathlib import Path

import numpy as np
import spacy
import typer
from scale import documents

from spacy_connorm.matching.candidates.stages.dense import Subword
from spacy_connorm.pipeline.loading import find_normalizer

NEAREST = 40


def main(pipeline: Path):
    """PIPELINE is one of `connorm build`, with over 200,000 names."""
    linker = find_normalizer(spacy.load(pipeline)).linker
    index = linker.generator.find(Subword).index(linker.dictionary)
    texts = dict.fromkeys(span.text for doc in documents("bc5cdr") for span in doc.ents)
    texts |= dict.fromkeys(span.text for doc in documents("ncbi") for span in doc.ents)
    inexact = [text for text in texts if not linker.dictionary.equal_to(text.lower())]
    queries = index.encoder.vectors(inexact[:: len(inexact) // 1000])
    assert index.approximate.load() is not None

    start = time.perf_counter()
    exact, _ = index.vectors.nearest(queries, NEAREST)
    middle = time.perf_counter()
    found, _ = index.approximate.nearest(index.vectors, queries, NEAREST, None)
    scan, search = (1000 * t / len(queries) for t in (middle - start, time.perf_counter() - middle))
    print(f"{len(index.vectors):,} vectors, {len(queries):,} mentions")
    print(f"A mention takes {scan:.2f} ms by scan and {search:.2f} ms by the index")
    for top in (1, 10, NEAREST):
        recall = np.mean([np.isin(a[:top], b) for a, b in zip(exact, found, strict=True)])
        print(f"Recall of the nearest {top}: {100 * recall:.1f}")


if __name__ == "__main__":
    typer.run(main)
