"""Fit the weights that turn the evidence for an ICD-10-CM code into its probability.

python scripts/fit_icd10cm.py DATA

It learns from DATA/icd10cm-conditions, and from names of drugs and tests, which have no code.
benchmarks/icd10cm.py cross-validates it.
"""

import csv
import json
from pathlib import Path

import spacy
import typer

from spacy_connorm import load_terminology
from spacy_connorm.coding.icd10cm import terms
from spacy_connorm.ranking import softmax

# The fit is pulled towards these. The conditions seldom show what speaks against a code.
PRIOR = {
    "coder": -1.5,
    "whole": 2.5,
    "first": 1.5,
    "doubt": -1.5,
    "only_a_remark_left": 2.0,
    "linker": -3.0,
    "linker_probability": 4.0,
    "contradicted": -5.0,
    "another_subject": -5.0,
    "not_billable": -3.0,
}
STRENGTH = 1.0
WITHOUT_CODE = 150


def coding_normalizer(terminology="icd10cm"):
    config = {"terminology": terminology, "transformers": False}
    return spacy.blank("en").add_pipe("concept_normalizer", config=config)


def read_terms(path, delimiter="\t"):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))[1:]


def terms_without_code():
    clinical = load_terminology("clinical")
    rows = clinical.type_mask(frozenset(["drug", "test"])).nonzero()[0]
    return [(clinical.preferred_name(row), None) for row in rows[:: len(rows) // WITHOUT_CODE]]


def choices_to_learn(normalizer, rows):
    """For each term the evidence on its choices and the right one, unless a rule settles it."""
    rated, rate = {}, terms.rated_choices

    def recording(coder, text, linked):
        rated[text] = rate(coder, text, linked)
        return rated[text]

    terms.rated_choices = recording
    try:
        normalizer.normalize([term for term, _ in rows])
    finally:
        terms.rated_choices = rate
    choices, ids = {}, normalizer.terminology.ids
    for term, code in rows:
        if own := rated.get(term):
            firsts = [ids[item.choice.answer[0]] for item in own]
            gold = firsts.index(code) if code in firsts else len(own)
            choices[term] = softmax.Question(terms.evidence_table(own), gold)
    return choices


def fitted(choices):
    return softmax.fit(list(choices), PRIOR, [STRENGTH])


def main(data: Path):
    rows = read_terms(data / "icd10cm-conditions/dev.tsv") + terms_without_code()
    weights = fitted(choices_to_learn(coding_normalizer(), rows).values())
    terms.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    typer.run(main)
