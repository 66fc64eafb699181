"""The component's processor time as a share of the tokenizer's, and its growth with length.

    python benchmarks/assertion/speed.py NOTES

NOTES holds aci-bench.jsonl.gz. The mentions are the spotter's, with HPO.
"""

import gzip
import json
import sys
from pathlib import Path
from statistics import median
from time import process_time

import spacy
from spacy.tokens import Doc

from spacy_connorm.pipeline.loading import new_pipeline

RUNS = 9


def seconds(function, items):
    started = process_time()
    for item in items:
        function(item)
    return process_time() - started


def main():
    with gzip.open(Path(sys.argv[1]) / "aci-bench.jsonl.gz", "rt", encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    earlier, texts = texts[::2], texts[1::2]
    nlp = new_pipeline({"terminology": "hpo", "encoder": None})
    docs, assertion = list(nlp.pipe(texts)), nlp.get_pipe("concept_assertion")
    tokens = sum(map(len, docs))
    print(f"{len(docs)} notes, {tokens:,} tokens, {sum(len(d.ents) for d in docs):,} mentions")
    runs = []
    for _ in range(RUNS):
        # The tokenizer remembers the words that it has read, so it is timed after other notes,
        # and again on the same notes, which is its best case.
        tokenizer = spacy.blank("en").tokenizer
        seconds(tokenizer, earlier)
        runs.append(
            [seconds(tokenizer, texts), seconds(tokenizer, texts), seconds(assertion, docs)]
        )
    print(f"Assertion: {tokens / median(run[2] for run in runs):,.0f} tokens a second")
    for column, title in enumerate(["new notes", "notes that it has read"]):
        share = median(run[2] / run[column] for run in runs)
        print(f"Share of the tokenizer's time on {title}: {share:.2f}")
    for count in (1, 10, 100):
        joined = Doc.from_docs(docs[:count])
        each = median(seconds(assertion, [joined]) for _ in range(RUNS)) / len(joined)
        print(f"One note of {len(joined):7,} tokens: {1e6 * each:.1f} µs a token")


if __name__ == "__main__":
    main()
