"""What the three components cost on real notes, as a multiple of spaCy's tokenizer.

    python benchmarks/speed/whole_notes.py components DATA
    python benchmarks/speed/whole_notes.py command DATA
    python benchmarks/speed/whole_notes.py memory DATA

It takes 300 notes of MTSamples from DATA, which labels/README.md describes. Each run is a new
process with one thread, so no word of the notes is in a cache, the tokenizer's included.
"""

import json
import os
import subprocess
import sys
from collections import deque
from importlib import import_module
from pathlib import Path
from statistics import median
from time import process_time

import typer

from spacy_connorm.jobs.note import Note
from spacy_connorm.jobs.records import mention_records
from spacy_connorm.jobs.workers import link_notes
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from labelled_notes import texts_in  # noqa: E402

NOTES = 300
PIPELINES = {
    "Clinical": {},
    "HPO": {"terminology": "hpo"},
    "ICD-10-CM": {"terminology": "icd10cm"},
}
app = typer.Typer()


def read_notes(data, count=NOTES):
    """Evenly spread over the sample numbers, and so over the specialties."""
    texts = [text for key, text in sorted(texts_in(data).items()) if key.startswith("mtsamples")]
    return texts[:: max(1, len(texts) // count)][:count]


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


def linked(nlp, texts, through):
    if through == "nlp.pipe":
        return nlp.pipe(texts)
    return link_notes(nlp, map(Note, range(len(texts)), texts), mention_records, 1)


@app.command(hidden=True)
def once(data: Path, title: str, through: str = ""):
    if through == "connorm link":
        # The command spares the cycle collector the libraries' objects, when it is imported.
        import_module("spacy_connorm.cli")
    nlp, texts = ready_pipeline(title), read_notes(data)
    if not through:
        print(json.dumps(seconds_of_each(nlp, texts)))
        return
    start = process_time()
    deque(linked(nlp, texts, through), maxlen=0)
    print(process_time() - start)


def in_a_new_process(*arguments):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "once", *arguments]
    return json.loads(subprocess.check_output(command, env=environment))


@app.command()
def components(data: Path, repeats: int = 3):
    print("| Pipeline | Spotter | Normalizer | Assertion | All three | Tokens a second |")
    for title in PIPELINES:
        runs = [in_a_new_process(data, title) for _ in range(repeats)]
        ratios = [[s / own[0] for s in (*own[1:], sum(own[1:]))] for _, own in runs]
        cells = " | ".join(f"{median(column):.1f}" for column in zip(*ratios, strict=True))
        rate = median(tokens / sum(own) for tokens, own in runs)
        print(f"| {title} | {cells} | {rate:,.0f} |", flush=True)


@app.command()
def command(data: Path, repeats: int = 5):
    """The path of `connorm link`, up to its records, against `nlp.pipe`. They take turns."""
    ratios = []
    for _ in range(repeats):
        ours, plain = (
            in_a_new_process(data, "Clinical", "--through", through)
            for through in ("connorm link", "nlp.pipe")
        )
        ratios.append(plain / ours)
    print(f"{median(ratios):.2f} of its speed, from {min(ratios):.2f} to {max(ratios):.2f}")


@app.command()
def memory(data: Path, count: int = 2_000):
    """After that many notes on the path of `connorm link`. It needs Linux."""
    nlp, texts = ready_pipeline("Clinical"), read_notes(data, count)
    deque(linked(nlp, texts, "connorm link"), maxlen=0)
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    resident, own = (int(status[key].split()[0]) * 1024 / 1e9 for key in ("VmRSS", "RssAnon"))
    print(f"After {len(texts):,} notes: {resident:.2f} GB resident, and {own:.2f} GB not shared")


if __name__ == "__main__":
    app()
