"""Whole notes: several processes, one long note, and a million mentions. Needs Linux."""

import json
import os
import random
import subprocess
import sys
import time
from multiprocessing import active_children
from pathlib import Path
from statistics import median

import spacy
import srsly
import typer
from scale import documents, gigabytes

from spacy_connorm.jobs.note import Note
from spacy_connorm.jobs.records import mention_records
from spacy_connorm.jobs.workers import link_notes
from spacy_connorm.pipeline.loading import find_normalizer

app = typer.Typer()


def private_gigabytes(process):
    lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Private_Dirty")) / 1e6


@app.command(hidden=True)
def once(pipeline: Path, notes: Path, copies: int, how: str, processes: int):
    paths = sorted(notes.glob("*.jsonl.gz"))
    texts = [row["text"] for path in paths for row in srsly.read_gzip_jsonl(path)] * copies
    nlp, private = spacy.load(pipeline), 0.0
    find_normalizer(nlp).warm_up()
    if how == "nlp.pipe":
        results = nlp.pipe(texts, n_process=processes, batch_size=50)
    else:
        results = link_notes(nlp, map(Note, range(len(texts)), texts), mention_records, processes)
    start = time.perf_counter()
    for number, _ in enumerate(results):
        if number == len(texts) * 4 // 5:
            private = max(map(private_gigabytes, active_children()), default=0)
    rate = sum(len(text.split()) for text in texts) / (time.perf_counter() - start)
    print(json.dumps([rate, private]))


@app.command()
def processes(pipeline: Path, notes: Path, copies: int = 5, repeats: int = 3):
    """By the clock, with one thread a process. The notes are read `copies` times, as a long job."""
    print("| Through | One process, words/s | Two | Ratio | A worker's own memory, GB |")
    for how in ("nlp.pipe", "connorm link"):
        runs = {"1": [], "2": []}
        for count in [*runs] * repeats:
            command = [sys.executable, __file__, "once", pipeline, notes, str(copies), how, count]
            environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            runs[count].append(json.loads(subprocess.check_output(command, env=environment)))
        one, two = (median(rate for rate, _ in found) for found in runs.values())
        private = median(private for _, private in runs["2"])
        print(f"| {how} | {one:,.0f} | {two:,.0f} | {two / one:.2f} | {private:.2f} |", flush=True)


@app.command()
def length(pipeline: Path):
    """One note of prose, and one of nothing but mentions, each whole and a quarter of it."""
    docs, nlp = list(documents("bc5cdr")), spacy.load(pipeline)
    listed = "; ".join([span.text for doc in docs for span in doc.ents if len(span) < 3] * 8)
    print("| Note | Characters | Mentions | Seconds |")
    for title, text in {"Prose": " ".join(doc.text for doc in docs), "A list": listed}.items():
        for size in (250_000, 1_000_000):
            find_normalizer(nlp).linker.revision += 1
            start = time.perf_counter()
            mentions = len(nlp(text[:size]).ents)
            print(f"| {title} | {size:,} | {mentions:,} | {time.perf_counter() - start:.1f} |")


@app.command()
def memory(pipeline: Path):
    """A million mentions, of which one in eight has never been seen."""
    known = [span.text for doc in documents("bc5cdr") for span in doc.ents]
    normalizer, rng = find_normalizer(spacy.load(pipeline)), random.Random(0)
    print("| Mentions | Resident, GB |")
    for thousand in range(1, 1001):
        texts = rng.choices(known, k=1000)
        new = [f"{''.join(rng.choices('abcdeilmnorst', k=8))} {text}" for text in texts[:125]]
        normalizer.normalize(new + texts[125:])
        if thousand % 200 == 0:
            print(f"| {1000 * thousand:,} | {gigabytes('VmRSS'):.2f} |", flush=True)


if __name__ == "__main__":
    app()
