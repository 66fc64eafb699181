"""The clinical terminology on raw text, untrained. Both are dev sets.

python benchmarks/clinical.py problems DATA/e3c-en/dev.jsonl
python benchmarks/clinical.py notes DATA/notes/aci-bench.jsonl.gz

clinical_notes.jsonl is model-labelled. For 20 notes of ACI-Bench it has each mention's offsets,
type and right IDs. The labels were made by judging the pipeline's output and adding what it had
missed. A missed mention has no IDs, so any link that was not judged right counts as wrong.
"""

from collections import Counter
from pathlib import Path

import srsly
import typer

from spacy_connorm.pipeline.loading import new_pipeline
from spacy_connorm.terminology.presets import CLINICAL_TYPES

app = typer.Typer()
LABELS = Path(__file__).with_name("clinical_notes.jsonl")


def overlaps(span, others):
    return any(start < span[1] and span[0] < end for start, end, *_ in others)


@app.command()
def problems(cases: Path, terminology: str = "clinical"):
    """How many of E3C's disorder mentions a linked problem overlaps."""
    nlp = new_pipeline({"terminology": terminology})
    rows = list(srsly.read_jsonl(cases))
    found, stray = [], []
    for row, doc in zip(rows, nlp.pipe(row["text"] for row in rows), strict=True):
        gold = [(entity["start"], entity["end"]) for entity in row["entities"]]
        linked = (ent for ent in doc.ents if ent._.cui and ent.label_ in ("problem", "CONCEPT"))
        ours = [(ent.start_char, ent.end_char) for ent in linked]
        found += [overlaps(span, ours) for span in gold]
        stray += [not overlaps(span, gold) for span in ours]
    print(f"A problem overlaps {sum(found) / len(found):.1%} of the {len(found)} mentions.")
    print(f"Of the {len(stray)} problems, {sum(stray) / len(stray):.1%} overlap none.")


@app.command()
def notes(aci_bench: Path):
    """Precision and recall for each type."""
    nlp = new_pipeline({"terminology": "clinical"})
    texts = {row["id"]: row["text"] for row in srsly.read_gzip_jsonl(aci_bench)}
    linked, right, labelled, found = Counter(), Counter(), Counter(), Counter()
    for row in srsly.read_jsonl(LABELS):
        met = set()
        for ent in (ent for ent in nlp(texts[row["id"]]).ents if ent._.cui):
            fitting = {
                (start, end, kind)
                for start, end, kind, cuis in row["mentions"]
                if overlaps((start, end), [(ent.start_char, ent.end_char)])
                and set(ent._.cuis) <= set(cuis)
            }
            linked[ent.label_] += 1
            right[ent.label_] += bool(fitting)
            met |= fitting
        labelled.update(kind for _, _, kind, _ in row["mentions"])
        found.update(kind for *_, kind in met)
    for kind in CLINICAL_TYPES:
        precision, recall = right[kind] / linked[kind], found[kind] / labelled[kind]
        print(f"{kind}: {labelled[kind]} mentions, precision {precision:.1%}, recall {recall:.1%}")


if __name__ == "__main__":
    app()
