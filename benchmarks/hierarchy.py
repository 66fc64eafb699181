"""What `clinical` knows of everyday notes and questions. Run from the repository's root.

python benchmarks/hierarchy.py heads [--half held-out]
python benchmarks/hierarchy.py labels DATA

DATA has the notes' texts, as labels/README.md describes.
"""

import csv
import sys
from pathlib import Path

import typer

from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from labelled_notes import LABELS, StandardNames, real_notes  # noqa: E402

app = typer.Typer()


def open_normalizer():
    types = {kind: [kind] for kind in ("problem", "drug")}
    config = {"terminology": "clinical", "label_types": types}
    return find_normalizer(new_pipeline(config))


def report(title, truths):
    print(f"{title:<32}{sum(truths):>5} of {len(truths):<5}{sum(truths) / len(truths):>7.1%}")


@app.command()
def heads(half: str = "dev", errors: bool = False):
    """The head and the member are each linked as a term. One that gets no link is no member."""
    normalizer = open_normalizer()
    terminology = normalizer.terminology
    with open(LABELS / f"hierarchy/{half}.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    answers = {True: [], False: []}
    for row in rows:
        head, member = normalizer.normalize([row["head"], row["member"]], label=row["kind"])
        is_under = any(terminology.is_a(own, cui) for own in member.cuis for cui in head.cuis)
        is_member = row["is_member"].lower() in ("1", "true", "yes")
        answers[is_member].append(is_under)
        if errors and is_under != is_member:
            linked = [terminology[cui].name for cui in (*head.cuis, *member.cuis)]
            print("Missed:" if is_member else "False:", row["head"], ">", row["member"], linked)
    report("Members found", answers[True])
    report("Near misses taken for members", answers[False])


@app.command()
def labels(data: Path):
    """The dev notes' labels. A drug's words are linked as a term, and a class counts as its own."""
    normalizer = open_normalizer()
    terminology, notes = normalizer.terminology, real_notes(data, "dev")
    names = StandardNames(terminology)
    listed = [(note.text, label) for note in notes for label in note.labels]
    report("Standard names that it has", [bool(names.answers(label.name)) for _, label in listed])

    def has_class(cui):
        above = [cui, *terminology.ancestors(cui)]
        return any(not own.startswith(("RXNORM:", "COMBINATION:")) for own in above)

    drugs = [text[label.start : label.end] for text, label in listed if label.type == "drug"]
    links = normalizer.normalize(drugs, label="drug")
    report("Drug mentions with a class", [any(map(has_class, link.cuis)) for link in links])
    linked = [link.cuis for link in links if link.cuis]
    report("The same, of those linked", [any(map(has_class, cuis)) for cuis in linked])


if __name__ == "__main__":
    app()
