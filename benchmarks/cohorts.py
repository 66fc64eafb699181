"""Ten cohort questions, asked of the model-labelled dev notes. Run from the repository's root.

python benchmarks/cohorts.py DATA

The right answers come from the labels' standard names, statuses and values. The members of a class
are listed here, model-written, so that they do not rest on the hierarchy that is being tested.
"""

import json
import re
import shlex
import sys
import tempfile
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import srsly
import typer

from spacy_connorm.cli import app

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from labelled_notes import real_notes  # noqa: E402

OPIOID = "opioid|opiate|narcotic|morphine|morphone|codone|codeine|fentanyl|tramadol|methadone"
OPIOID += "|meperidine|propoxyphene|buprenorphine|tapentadol|nalbuphine|butorphanol"
ANTIBIOTIC = "antibiotic|cillin|^cef|cephal(?:exin|osporin)|mycin|micin|floxacin|cycline|penem"
ANTIBIOTIC += "|sulfa|metronidazole|nitrofurantoin|linezolid|bacitracin|mupirocin|quinolone"
BETA_BLOCKER = "olol|carvedilol|labetalol|sotalol|beta.blocker"
CANCER = "cancer|carcinoma|sarcoma|melanoma|lymphoma|leukemia|myeloma|malignan|blastoma|metasta"
HYPERTENSION = "^(?:essential |benign |arterial |uncontrolled |malignant )*hypertension"


def has(kind, names, status="present", value=None):
    """A test of a note. `value` tests the first number of a label's value."""

    def fits(note, label):
        if (label.type, label.status) != (kind, status) or not re.search(names, label.name):
            return False
        written = note.text[slice(*label.attributes.get("value", (0, 0)))]
        number = re.search(r"\d*\.?\d+", written.replace(",", ""))
        return not value or bool(number and value(float(number[0])))

    return lambda note: any(fits(note, label) for label in note.labels)


hypertension, beta_blocker = has("problem", HYPERTENSION), has("drug", BETA_BLOCKER)
high_pressure = has("test", "^(?:systolic )?blood pressure", value=lambda mmhg: mmhg >= 130)
# A count is written in thousands, or in full.
many_leukocytes = has("test", "^white blood cell count", value=lambda n: 10 < n < 400 or n > 10_000)
QUESTIONS = {
    "--concept opioid": has("drug", OPIOID),
    "--concept antibiotic": has("drug", ANTIBIOTIC),
    "--concept cancer": has("problem", CANCER),
    "--concept 'heart rate > 80'": has("test", "^heart rate|^pulse$", value=lambda rate: rate > 80),
    "--concept 'hemoglobin < 12'": has(
        "test", "^hemoglobin$", value=lambda g: g < 12 or 25 < g < 120
    ),
    "--concept 'WBC above 10'": many_leukocytes,
    "--concept cancer --status family": has("problem", CANCER, "family"),
    "--concept fever --status negated": has("problem", "^fevers?$", "negated"),
    "--concept hypertension --concept 'beta blocker' --all": (
        lambda note: hypertension(note) and beta_blocker(note)
    ),
    "--concept 'blood pressure >= 130' --exclude hypertension": (
        lambda note: high_pressure(note) and not hypertension(note)
    ),
}


def connorm(*arguments):
    with redirect_stderr(StringIO()):
        app([*map(str, arguments)], standalone_mode=False)


def main(data: Path):
    notes, rows = real_notes(data, "dev"), []
    with tempfile.TemporaryDirectory() as folder:
        given, links, members = (Path(folder, name) for name in ("n.jsonl", "l.parquet", "m.jsonl"))
        srsly.write_jsonl(given, ({"id": note.id, "text": note.text} for note in notes))
        connorm("link", given, "--output", links)
        for question, is_member in QUESTIONS.items():
            connorm("cohort", links, *shlex.split(question), "--output", members)
            found = {json.loads(line)["id"] for line in members.read_text().splitlines()}
            gold = {note.id for note in notes if is_member(note)}
            rows.append((question, len(found & gold), len(found - gold), len(gold - found)))
    rows.append(("All ten", *(sum(row[at] for row in rows) for at in (1, 2, 3))))
    print(f"\n{'Question':<58}True False Missed     F")
    for question, true, false, missed in rows:
        score = 200 * true / (2 * true + false + missed)
        print(f"{question:<58}{true:>4}{false:>6}{missed:>7}{score:>6.1f}")


if __name__ == "__main__":
    typer.run(main)
