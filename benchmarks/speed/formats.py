"""Memory and time for each format of notes and of output, and the latency of `connorm serve`.

python benchmarks/speed/formats.py scale
python benchmarks/speed/formats.py latency PIPELINE NOTE.txt

`scale` measures the files' share alone. Its notes are short, and a stub that hands back fixed
mentions stands in for the pipeline. It runs on Linux and macOS.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import requests
import typer

from spacy_connorm import load_terminology
from spacy_connorm.cli.writing import Format, Writer
from spacy_connorm.jobs.inputs import Notes
from spacy_connorm.jobs.records import CONTEXT_COLUMNS
from spacy_connorm.jobs.results import NOTE_COLUMNS

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import containers  # noqa: E402

app = typer.Typer()
SIZES = (2_000, 20_000)
TEXT = "Has gout. Takes warfarin 5 mg daily.\nHbA1c was 9.1%.\n" * 5
TERMS = "id,name,types,xrefs\nHP:1,Gout,problem,SNOMED:1\nHP:2,Warfarin,drug,\nHP:3,HbA1c,test,\n"
VOCABULARY = (
    "concept_id,vocabulary_id,concept_code,standard_concept,invalid_reason\n7,SNOMED,1,S,\n"
)


def write_notes(path, count):
    """One file where the format holds many notes, and otherwise a folder."""
    one = containers.WRITERS[path.name](TEXT)
    if path.suffix not in (".ndjson", ".json", ".hl7"):
        path.mkdir()
        for number in range(count):
            (path / f"{number}{path.suffix}").write_bytes(one)
        return
    with path.open("wb") as file:
        if path.suffix == ".json":
            one = json.dumps({"resource": containers.document_reference(TEXT)}).encode()
            file.write(b'{"resourceType": "Bundle", "entry": [{}')
        file.writelines((b"," * (path.suffix == ".json") + one + b"\n") for _ in range(count))
        file.write(b"]}" * (path.suffix == ".json"))


def stub_records(count):
    attributes = {"value": {"text": "9", "number": 9.0}, "dose": {"text": "5 mg", "number": 5.0}}
    mention = dict.fromkeys(CONTEXT_COLUMNS, False) | {"status": "present", "is_present": True}
    mention |= {"text": "gout", "start": 4, "end": 8, "score": 0.9, "status_score": 0.9, "cues": []}
    mention |= {"name": "Gout", "sentence": "Has gout.", "section": None, "attributes": attributes}
    for number in range(count):
        mentions = [mention | {"cuis": [f"HP:{own}"], "attrs": {}} for own in (1, 2, 3)]
        yield {"id": number, "mentions": mentions, "error": None, "date": "2024-03-05"}


def measured(folder, name, count):
    """In a process of its own: the processor's milliseconds for a note, and the peak in MB."""
    start = time.process_time()
    if name in containers.WRITERS:
        assert sum(not note.error for note in Notes([str(folder / name)])) == count
    else:
        format = {"fhir/": Format.fhir, "note_nlp.csv": Format.omop}.get(name)
        vocabulary = folder / "CONCEPT.csv" if format == Format.omop else None
        writer = Writer(f"{folder}/{name}", format, omop_vocabulary=vocabulary)
        terminology = load_terminology(folder / "terms.csv")
        writer.prepared(terminology, CONTEXT_COLUMNS + NOTE_COLUMNS, False)(stub_records(count))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1000 * (time.process_time() - start) / count, peak / (
        2**20 if sys.platform == "darwin" else 2**10
    )


@app.command()
def scale(names: list[str] = typer.Argument(None)):  # noqa: B008
    """NAMES are such as n.hl7 or fhir/. By default all are measured."""
    for name in names or [*containers.WRITERS, "fhir/", "note_nlp.csv", "links.parquet"]:
        figures = []
        for count in SIZES:
            with tempfile.TemporaryDirectory() as own, get_context("fork").Pool(1) as pool:
                (folder := Path(own)).joinpath("terms.csv").write_text(TERMS)
                folder.joinpath("CONCEPT.csv").write_text(VOCABULARY)
                if name in containers.WRITERS:
                    write_notes(folder / name, count)
                figures.append(
                    "{:6.2f} ms {:5.0f} MB".format(*pool.apply(measured, (folder, name, count)))
                )
        print(f"{name:<15}", *figures, sep="   ", flush=True)


@app.command()
def latency(pipeline: str, note: Path, calls: int = 80):
    command = [sys.executable, "-m", "spacy_connorm", "serve", "-p", pipeline, "--port", "0"]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    os.environ["NO_PROXY"] = "127.0.0.1"
    try:
        addresses = (re.search(r"http://\S+", line) for line in server.stderr)
        address, text = next(filter(None, addresses))[0], note.read_text("utf-8")

        def ask(_):
            start = time.perf_counter()
            requests.post(
                f"{address}/notes", json={"notes": [{"text": text}]}, timeout=60
            ).raise_for_status()
            return 1000 * (time.perf_counter() - start)

        print(f"{len(text.split())} words. The first call: {ask(0):.0f} ms")
        for clients in (1, 8):
            with ThreadPoolExecutor(clients) as pool:
                cuts = statistics.quantiles(pool.map(ask, range(calls)), n=20)
            print(f"{clients} at once: median {cuts[9]:.0f} ms, 95th percentile {cuts[18]:.0f} ms")
    finally:
        server.terminate()


if __name__ == "__main__":
    app()
