"""The clinical terminology, untrained, on the English dev cases of E3C.

python benchmarks/clinical.py DATA/e3c-en/dev.jsonl
"""

from pathlib import Path

import srsly
import typer

from spacy_connorm.pipeline.loading import new_pipeline


def overlaps(span, others):
    return any(start < span[1] and span[0] < end for start, end, *_ in others)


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


if __name__ == "__main__":
    typer.run(problems)
