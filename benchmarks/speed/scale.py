"""MeSH against MeSH grown tenfold: building, loading, linking, spotting and memory. Needs Linux.

Times are processor time.
"""

import csv
import gzip
import json
import random
import subprocess
import sys
import time
from itertools import chain, groupby, islice
from pathlib import Path
from statistics import median

import spacy
import typer
from spacy.util import minibatch

from spacy_connorm.corpora import read_docs
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

FOLDER = Path("metrics/speed")
LONG_STREAM = 100_000
app = typer.Typer()


def grow(mesh, path):
    """Nine more copies. In each, a concept's names gain a word, which one time in four is new."""
    with gzip.open(mesh, "rt", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    words = sorted({w for _, name, _ in rows for w in name.lower().split() if w.isalpha()})
    rng = random.Random(0)
    with path.open("w") as file:
        file.writelines("\t".join(row) + "\n" for row in [header, *rows])
        for cui, group in groupby(rows, lambda row: row[0]):
            names = list(group)
            for copy, word in enumerate(rng.sample(words, 9)):
                word = word[:5] + rng.choice(words)[-5:] if rng.random() < 0.25 else word
                pattern = rng.choice([f"{word} %s", f"%s {word}"])
                file.writelines(f"{cui}.{copy}\t{pattern % n}\t{types}\n" for _, n, types in names)


def gigabytes(field):
    lines = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(lines[field].split()[0]) * 1024 / 1e9


def documents(corpus):
    vocab = spacy.blank("en").vocab
    paths = (Path("corpus", corpus, f"{split}.spacy") for split in ("train", "dev", "test"))
    return chain.from_iterable(read_docs(path, vocab) for path in paths)


@app.command(hidden=True)
def build(table: str, pipeline: Path):
    start = time.process_time()
    new_pipeline({"terminology": table}).to_disk(pipeline)
    figures = {"Build, s": time.process_time() - start, "Build, peak GB": gigabytes("VmHWM")}
    size = sum(path.stat().st_size for path in pipeline.rglob("*")) / 1e9
    print(json.dumps(figures | {"On disk, GB": size}))


@app.command(hidden=True)
def link(pipeline: Path):
    inputs = json.loads((FOLDER / "scale.json").read_text())
    start = time.process_time()
    nlp = spacy.load(pipeline)
    normalizer = find_normalizer(nlp)
    normalizer.normalize(["a first mention"])
    figures = {"From spacy.load to the first link, s": time.process_time() - start}

    start = time.process_time()
    nlp("A first note.")
    figures["From there to the first note, s"] = time.process_time() - start

    start = time.process_time()
    words = sum(map(len, nlp.pipe(inputs["texts"])))
    figures["Raw text, tokens/s"] = words / (time.process_time() - start)
    figures["Resident after spotting, GB"] = gigabytes("VmRSS")

    start = time.process_time()
    normalizer.normalize(inputs["inexact"])
    figures["An inexact mention, ms"] = (
        1000 * (time.process_time() - start) / len(inputs["inexact"])
    )
    print(json.dumps(figures))


@app.command(hidden=True)
def stream(pipeline: Path):
    normalizer = find_normalizer(spacy.load(pipeline))
    for batch in minibatch(json.loads((FOLDER / "scale.json").read_text())["stream"], 1000):
        normalizer.normalize(batch)
    figures = {f"Resident after {LONG_STREAM:,} mentions, GB": gigabytes("VmRSS")}
    print(json.dumps(figures | {"Of that, not shared between processes": gigabytes("RssAnon")}))


def run(*arguments):
    command = [sys.executable, __file__, *arguments]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def write_inputs(large):
    abstracts = list(documents("bc5cdr"))
    distinct = list(dict.fromkeys(span.text for doc in abstracts[:500] for span in doc.ents))
    links = find_normalizer(spacy.load(large)).normalize(distinct[:1000])
    inexact = [t for t, link in zip(distinct, links, strict=False) if len(link.candidates) > 5]
    mentions = (span.text for doc in documents("medmentions") for span in doc.ents)
    inputs = {"texts": [doc.text for doc in abstracts[500:700]], "inexact": inexact}
    inputs["stream"] = list(islice(mentions, LONG_STREAM))
    (FOLDER / "scale.json").write_text(json.dumps(inputs))


@app.command()
def compare(mesh: Path, repeats: int = 3, long_stream: bool = True):
    FOLDER.mkdir(parents=True, exist_ok=True)
    # Plain text, as the larger one is.
    (FOLDER / "mesh.tsv").write_bytes(gzip.decompress(mesh.read_bytes()))
    grow(mesh, FOLDER / "mesh10.tsv")
    pipelines = [FOLDER / "mesh", FOLDER / "mesh10"]
    columns = [run("build", path.with_suffix(".tsv"), path) for path in pipelines]
    write_inputs(pipelines[1])
    turns = [[run("link", path) for path in pipelines] for _ in range(repeats)]
    for column, runs in zip(columns, zip(*turns, strict=True), strict=True):
        column |= {title: median(figures[title] for figures in runs) for title in runs[0]}
    print("| Measure | MeSH | Tenfold | Ratio |")
    for title, small in columns[0].items():
        large = columns[1][title]
        print(f"| {title} | {small:,.2f} | {large:,.2f} | {large / small:.2f} |", flush=True)
    for title, value in run("stream", pipelines[1]).items() if long_stream else ():
        print(f"| {title} | | {value:.2f} | |")


if __name__ == "__main__":
    app()
