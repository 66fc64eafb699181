"""ICD-10-CM codes for the whole notes of coded-notes, against those that coders gave them.

python benchmarks/coded_notes.py DATA

CodiEsp's coders coded nearly every mention, by the release of 2018, so its categories are compared.
ACI's coded what the visit addressed, so there only the assessment's findings count.
"""

import gzip
import json
import time
from pathlib import Path

import spacy
import typer

PREFIX = "ICD10CM:"
ASSESSMENT = {"assessment", "assessment_and_plan"}


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    codes = [[c.removeprefix(PREFIX) for c in r["codes"] if c.startswith(PREFIX)] for r in records]
    return [record["text"] for record in records], codes


def present_codes(doc, sections=None):
    ents = (ent for ent in doc.ents if sections is None or ent._.section in sections)
    return {code for ent in ents if ent._.is_present for code in ent._.cuis}


def categories(codes):
    return {code[:3] for code in codes}


def report(name, found, golds):
    right = sum(len(own & gold) for own, gold in zip(found, golds, strict=True))
    given, wanted = sum(map(len, found)), sum(map(len, golds))
    print(
        f"{name}, {len(golds)} notes: P {right / given:.1%}, R {right / wanted:.1%}, "
        f"F {2 * right / (given + wanted):.1%}"
    )


def pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter")
    nlp.add_pipe("concept_normalizer", config={"terminology": "icd10cm"})
    nlp.add_pipe("concept_assertion")
    nlp("Asthma.")
    return nlp


def main(data: Path):
    nlp, started = pipeline(), time.process_time()
    reports, golds = read(data / "coded-notes/codiesp.jsonl.gz")
    found = [categories(present_codes(doc)) for doc in nlp.pipe(reports)]
    report("CodiEsp, categories", found, list(map(categories, golds)))
    visits, golds = read(data / "coded-notes/aci-icd10.jsonl.gz")
    found = [present_codes(doc, ASSESSMENT) for doc in nlp.pipe(visits)]
    report("ACI, exact codes", found, list(map(set, golds)))
    words = sum(len(text.split()) for text in reports + visits)
    print(f"{words / (time.process_time() - started):,.0f} words a second of processor time")


if __name__ == "__main__":
    typer.run(main)
