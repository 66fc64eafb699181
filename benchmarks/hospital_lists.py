"""A hospital's names of lab tests and drugs, linked untrained. Both are dev sets.

python benchmarks/hospital_lists.py labs DATA
python benchmarks/hospital_lists.py prescriptions DATA

DATA has mimic-mappings/ and open-terminologies/dron-rxnorm/.
"""

import csv
import gzip
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import spacy
import typer

app = typer.Typer()
COMMONEST = 200


def read(path, delimiter=","):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def normalizer(terminology, **config):
    config |= {"terminology": str(terminology)}
    return spacy.blank("en").add_pipe("concept_normalizer", config=config)


def report(name, golds, answers):
    """An answer is a set of IDs, and a label may have several right ones."""
    counts = Counter(
        "right"
        if answer in gold
        else "unlinked"
        if not answer
        else "with only some ingredients"
        if any(answer < own for own in gold)
        else "wrong"
        for gold, answer in zip(golds, answers, strict=True)
    )
    shares = (f"{n} {what} ({n / len(answers):.1%})" for what, n in counts.most_common())
    print(f"{name}: of {len(answers)}, {', '.join(shares)}")


@app.command()
def labs(data: Path):
    """The terminology is the file's own targets."""
    rows = [
        r for r in read(data / "mimic-mappings/d_labitems_to_loinc.csv") if r["omop_concept_code"]
    ]
    targets = {row["omop_concept_code"]: row["omop_concept_name"] for row in rows}
    rows = sorted(rows, key=lambda row: -int(row["labevents_row_count"] or 0))[:COMMONEST]
    with tempfile.TemporaryDirectory() as folder:
        with open(table := Path(folder, "targets.csv"), "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "name"), *targets.items()])
        loinc = normalizer(table)
        for columns in (["label", "fluid"], ["label", "fluid", "valueuom"]):
            links = loinc.normalize([", ".join(filter(None, map(r.get, columns))) for r in rows])
            golds = [[{row["omop_concept_code"]}] for row in rows]
            report(", ".join(columns), golds, [set(x.cuis) for x in links])


def write_rxnorm(dron, folder):
    """DrOn's ingredients and products in RxNorm's layout. Brands have no RxCUIs there."""
    atoms, relations, rxcuis = {}, set(), {}
    kinds = {"ingredient": "IN", "clinical_drug_form": "SCDF", "clinical_drug": "SCD"}
    tables = {
        kind: read(dron / f"{name}.tsv.gz", "\t")
        for name, kind in (kinds | {"branded_drug": "SBD"}).items()
    }
    for kind, rows in tables.items():
        for row in rows:
            rxcuis[row["curie"]] = row["rxcui"]
            atoms.setdefault(row["rxcui"], (kind, row["label"]))
    made_of = defaultdict(set)
    for row in read(dron / "clinical_drug_form_ingredient.tsv.gz", "\t"):
        made_of[row["clinical_drug_form"]].add(rxcuis[row["ingredient"]])
    for kind, column in (
        ("SCDF", "curie"),
        ("SCD", "clinical_drug_form"),
        ("SBD", "clinical_drug"),
    ):
        for row in tables[kind]:
            made_of[row["curie"]] = made_of[row[column]]
            relations |= {(row["rxcui"], "has_ingredient", i) for i in made_of[row["curie"]]}
    with open(folder / "RXNCONSO.RRF", "w", encoding="utf-8") as file:
        for cui, (kind, name) in atoms.items():
            file.write(f"{cui}|ENG||||||{cui}|{cui}|{cui}||RXNORM|{kind}|{cui}|{name}||N|4096|\n")
    with open(folder / "RXNREL.RRF", "w", encoding="utf-8") as file:
        for drug, relation, other in sorted(relations):
            file.write(f"{other}||CUI|RO|{drug}||CUI|{relation}|R||RXNORM|||||4096|\n")


def prescribed(data, rxnorm):
    """Each distinct label, with the ingredients of each product that it was mapped to."""
    golds = defaultdict(list)
    for row in read(data / "mimic-mappings/prescriptions_to_rxnorm.csv"):
        product = rxnorm.row(row["object_id"].removeprefix("rxnorm:"))
        if product is not None and len(rxnorm.concept_ingredients[product]):
            golds[row["subject_label"]].append(
                {rxnorm.ids[i] for i in rxnorm.ingredients_of(product)}
            )
    return golds


@app.command()
def prescriptions(data: Path):
    with tempfile.TemporaryDirectory() as folder:
        write_rxnorm(data / "open-terminologies/dron-rxnorm", Path(folder))
        rxnorm = normalizer(folder, ingredients=True)
        golds = prescribed(data, rxnorm.terminology)
    labels = list(golds)
    answers = [set(link.cuis) for link in rxnorm.normalize(labels)]
    report("DrOn's RxNorm", golds.values(), answers)
    clinical = normalizer("clinical", label_types={"DRUG": ["drug"]})
    links = clinical.normalize(labels, label="DRUG")
    answers = [{cui.removeprefix("RXNORM:") for cui in link.cuis} for link in links]
    report("clinical", golds.values(), answers)


if __name__ == "__main__":
    app()
