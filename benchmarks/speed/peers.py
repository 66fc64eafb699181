"""Speed against scispaCy and Gilda on MEDIC. docs/speed.md says how to set them up."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import Annotated

import spacy
import typer

from spacy_connorm import load_terminology
from spacy_connorm.corpora import read_docs
from spacy_connorm.models.encoder import DEFAULT_ENCODER
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

FOLDER = Path("metrics/speed")
WORKLOADS = {
    "cold": ["ncbi/test"],
    "stream": ["bc5cdr/train", "bc5cdr/dev", "bc5cdr/test"],
}
OURS = {
    "The default": {},
    "No ranker": {"model": None},
    "With MiniLM": {"encoder": {"name": DEFAULT_ENCODER}},
    "Dictionary alone": {"encoder": None},
}


def write_inputs():
    """Every system gets the same names. The peers get strings with abbreviations expanded."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "concepts.jsonl").open("w") as file:
        for concept in load_terminology("corpus/ncbi/terminology").values():
            record = {"concept_id": concept.id, "canonical_name": concept.name}
            record |= {"aliases": concept.names[1:], "types": concept.types}
            print(json.dumps(record), file=file)
    vocab = spacy.blank("en").vocab
    reading = find_normalizer(new_pipeline({"encoder": None}))
    for workload, splits in WORKLOADS.items():
        docs = (doc for split in splits for doc in read_docs(Path(f"corpus/{split}.spacy"), vocab))
        documents = [
            {
                "text": doc.text,
                "offsets": [(span.start_char, span.end_char) for span in doc.ents],
                "strings": [mention.text for mention in reading.mentions(doc, doc.ents)],
            }
            for doc in docs
        ]
        (FOLDER / f"{workload}.json").write_text(json.dumps(documents))


def run(python, job, system, *arguments):
    script = Path(__file__).with_name("systems.py")
    command = [python, script, job, system, FOLDER, *arguments]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(command, env=environment, text=True)
    return json.loads(output.splitlines()[-1])


def compare_builds(peers_python, repeats):
    kept = FOLDER / "scispacy_build.json"
    if not kept.exists():
        kept.write_text(json.dumps(run(peers_python, "build", "scispacy")))
    theirs = json.loads(kept.read_text())
    ours = median(run(sys.executable, "build", "connorm") for _ in range(repeats))
    print(f"Building: scispaCy {theirs:.0f} s, ours {ours:.1f} s: {theirs / ours:.0f}×")


def main(
    peers_python: Annotated[Path, typer.Argument(help="A Python with scispaCy and Gilda.")],
    repeats: int = 3,
):
    write_inputs()
    compare_builds(peers_python, repeats)
    systems = {
        "scispaCy's candidate generator": (peers_python, "scispacy", []),
        "Gilda": (peers_python, "gilda", []),
    }
    for number, (title, config) in enumerate(OURS.items()):
        pipeline = FOLDER / f"medic-{number}"
        new_pipeline(config | {"terminology": str(FOLDER / "concepts.jsonl")}).to_disk(pipeline)
        systems[title] = (sys.executable, "connorm", [pipeline])
    rates = {(title, workload): [] for title in systems for workload in WORKLOADS}
    # In turns, so that a slow spell of the machine hits all alike.
    for _ in range(repeats):
        for (title, workload), found in rates.items():
            python, system, arguments = systems[title]
            found.append(run(python, "link", system, workload, *arguments))
    print("| System | Cold, mentions/s | Ratio | Stream, mentions/s | Ratio |")
    for title in systems:
        pairs = [(rates[title, w], rates[next(iter(systems)), w]) for w in WORKLOADS]
        cells = [f"{median(a):,.0f} | {median(a) / median(b):.2f}" for a, b in pairs]
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
