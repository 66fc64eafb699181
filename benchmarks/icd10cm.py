"""Exact billable codes for the terms of icd10cm-conditions, and how well their scores hold.

python benchmarks/icd10cm.py DATA [--no-extra-names]

The coder's weights were fitted on the conditions, so each fifth of them is linked with weights
that are fitted on the rest.
"""

import sys
import zlib
from pathlib import Path

import typer

from spacy_connorm.coding.icd10cm import terms
from spacy_connorm.evaluation.report import calibration_error

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from fit_icd10cm import (  # noqa: E402
    choices_to_learn,
    coding_normalizer,
    fitted,
    read_terms,
    terms_without_code,
)

FOLDS = 5


def report(name, rows, links):
    pairs = [(links[term], codes.split("|")) for term, codes in rows]
    given = [(link, codes) for link, codes in pairs if link.cui]
    rights = [link.cui in codes for link, codes in given]
    near = sum(link.cui[:3] in {code[:3] for code in codes} for link, codes in given)
    first = sum(own["cui"] in codes for link, codes in pairs for own in link.candidates[:1])
    error = calibration_error([link.score for link, _ in given], rights)
    print(
        f"{name}: {sum(rights)} of {len(rows)} right ({sum(rights) / len(rows):.1%}), and "
        f"{first / len(rows):.1%} by the first candidate. Of {len(given)} answers, "
        f"{sum(rights) / len(given):.1%} are right and {near / len(given):.1%} in the right "
        f"category. Their calibration error is {error:.3f}."
    )


def linked(normalizer, rows):
    texts = [term for term, _ in rows]
    return dict(zip(texts, normalizer.normalize(texts), strict=True))


def cross_validated(normalizer, rows):
    choices, links = choices_to_learn(normalizer, rows + terms_without_code()), {}
    for fold in range(FOLDS):
        held_out = dict(rows[fold::FOLDS])
        with normalizer.linker.changing():
            terms.WEIGHTS = fitted(own for term, own in choices.items() if term not in held_out)
        links |= linked(normalizer, held_out.items())
    return links


def main(data: Path, extra_names: bool = True):
    terminology = "icd10cm" if extra_names else {"path": "icd10cm", "extra_names": False}
    normalizer = coding_normalizer(terminology)
    problems = read_terms(data / "icd10cm-conditions/problem_list.csv", ",")
    report("Problem list", problems, linked(normalizer, problems))
    conditions = read_terms(data / "icd10cm-conditions/dev.tsv")
    links = cross_validated(normalizer, conditions)
    report("Conditions", conditions, links)
    # The errors of the other terms were read while the rules were written.
    unread = [row for row in conditions if zlib.crc32(row[0].encode()) % 2]
    report("Conditions, the unread part", unread, links)


if __name__ == "__main__":
    typer.run(main)
