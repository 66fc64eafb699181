"""What the three components cost on real notes, as a multiple of spaCy's tokenizer.

    python benchmarks/speed/whole_notes.py DATA

It takes 300 notes of MTSamples from DATA, which labels/README.md describes. Each run is a new
process with one thread, so no word of the notes is in a cache, the tokenizer's included.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from time import process_time

import typer

from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from labelled_notes import texts_in  # noqa: E402

NOTES = 300
PIPELINES = {
    "Clinical": {},
    "HPO": {"terminology": "hpo"},
}


def read_notes(data):
    """Evenly spread over the sample numbers, and so over the specialties."""
    texts = [text for key, text in sorted(texts_in(data).items()) if key.startswith("mtsamples")]
    return texts[:: len(texts) // NOTES][:NOTES]


def ready_pipeline(title):
    nlp = new_pipeline(PIPELINES[title])
    find_normalizer(nlp).warm_up()
    nlp("No fever.")
    return nlp


def seconds_of_each(nlp, texts):
    start = process_time()
    docs = list(map(nlp.make_doc, texts))
    seconds = [process_time() - start]
    for _, component in nlp.pipeline:
        start = process_time()
        pipe = getattr(component, "pipe", None)
        docs = list(pipe(docs, batch_size=nlp.batch_size) if pipe else map(component, docs))
        seconds.append(process_time() - start)
    return sum(map(len, docs)), seconds


def main(data: Path, repeats: int = 3, once: str = typer.Option(None, hidden=True)):
    if once:
        print(json.dumps(seconds_of_each(ready_pipeline(once), read_notes(data))))
        return
    print("| Pipeline | Spotter | Normalizer | Assertion | All three | Tokens a second |")
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for title in PIPELINES:
        command = [sys.executable, __file__, data, "--once", title]
        runs = [
            json.loads(subprocess.check_output(command, env=environment)) for _ in range(repeats)
        ]
        ratios = [[s / own[0] for s in (*own[1:], sum(own[1:]))] for _, own in runs]
        cells = " | ".join(f"{median(column):.1f}" for column in zip(*ratios, strict=True))
        rate = median(tokens / sum(own) for tokens, own in runs)
        print(f"| {title} | {cells} | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
