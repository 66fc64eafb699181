"""Count how the labelled training notes word each concept, for the shipped lang/en/usage.tsv.

python scripts/count_usage.py DATA

The table holds names and no IDs, so it need not be made again when a terminology changes.
"""

import re
from collections import Counter
from pathlib import Path

import typer
from labelled_notes import HELD_OUT_SHARE, invented_notes, real_notes

from spacy_connorm.lang import ENGLISH
from spacy_connorm.linking.usage import COLUMNS, TABLE
from spacy_connorm.training.documents import is_held_out

MOST_WORDS = 4
TRANSLATED = "codiesp-"
# A wording that is negated this often may be a denial itself, as "afebrile" is.
DENYING = 0.6
COORDINATED = re.compile(r"\s*(?:,|/|and\b|or\b)[^.;\n]{0,60}", re.IGNORECASE)


def words_of(text):
    return frozenset(ENGLISH.content_stems(ENGLISH.fold(text)))


def is_first_half(label, text):
    """The "neck" of "neck and back pain" is no wording of neck pain."""
    own, name = words_of(text[label.start : label.end]), words_of(label.name)
    rest = COORDINATED.match(text, label.end)
    return bool(rest and (name - own) & words_of(rest[0]) and (own <= name or len(own) == 1))


def counted(notes):
    """In how many notes each wording has each type and name, and in how many it is negated."""
    uses, negated, spellings = Counter(), Counter(), {}
    for note in notes:
        statuses = {}
        for label in note.labels:
            key = ENGLISH.fold(note.text[label.start : label.end])
            if 0 < len(key.split()) <= MOST_WORDS and not is_first_half(label, note.text):
                wording = spellings.setdefault(tuple(ENGLISH.stems(key)), key)
                name = spellings.setdefault(words_of(label.name), " ".join(label.name.split()))
                statuses.setdefault((wording, label.type, name), label.status)
        uses.update(list(statuses))
        negated.update(use for use, status in statuses.items() if status == "negated")
    return uses, negated


def shares_a_word(wording, _, name):
    return bool(words_of(wording) & words_of(name))


def main(data: Path):
    notes = [
        note
        for note in [*real_notes(data, "train"), *invented_notes()]
        if not is_held_out(note.text, HELD_OUT_SHARE)
    ]
    uses, negated = counted(notes)
    # Machine translation garbles words, and the labels give what was meant.
    native, _ = counted(note for note in notes if not note.id.startswith(TRANSLATED))
    uses = {use: count for use, count in uses.items() if use in native or shares_a_word(*use)}
    lines = ["\t".join(COLUMNS)]
    for (wording, kind, name), count in sorted(uses.items()):
        denies = negated[wording, kind, name] >= DENYING * count
        needs_note = denies or words_of(wording) < words_of(name)
        lines.append(f"{wording}\t{kind}\t{name}\t{count}\t{int(needs_note)}")
    path = Path(__file__).parent.parent / "spacy_connorm/lang/en" / TABLE
    path.write_text("\n".join(lines) + "\n", "utf-8", newline="")
    print(f"{len(uses)} rows from {len(notes)} notes")


if __name__ == "__main__":
    typer.run(main)
