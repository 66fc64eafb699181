"""Short texts in which nothing but the name could suggest a status.

In notes, penicillin is mostly an allergen and breast cancer a relative's. These texts teach the
reader that the name alone says neither.
"""

import random
import re
from collections import defaultdict

from labelled_notes import Label, Note

COUNT = 5_000
LISTS = ["{}", "{}", "{}.", "{}, {}", "{}; {}; {}", "{}\n{}\n{}", "{} and {}"]
FRAMES = {
    "problem": [
        *LISTS,
        *(f"{who} {verb} {{}}." for who in ("He", "She") for verb in ("has", "had", "developed")),
        "She has {} and {}.",
        "He has {} and {}.",
        "She was diagnosed with {}.",
        "He was treated for {}.",
        "Has {}.",
    ],
    "drug": [*LISTS, "She takes {}.", "He is on {}.", "He was given {} and {}."],
    "procedure": [*LISTS, "She had {}.", "He underwent {}."],
    "test": LISTS,
}
# A word that denies, such as "afebrile", does say a status.
SKIPPED = ("negated", "resolved")
_RARE_STATUS_WEIGHT = 8


def neutral_notes(notes):
    """The names are those of the notes' labels, and mostly of those that were not present."""
    names, chance = defaultdict(list), random.Random(0)
    for note in notes:
        for label in note.labels:
            written = note.text[label.start : label.end]
            name = written if label.type == "drug" else label.name
            if label.status not in SKIPPED and re.fullmatch(r"[\w' -]+", name):
                is_rare = label.status in ("family", "allergy")
                names[label.type] += [(name, label.name)] * (_RARE_STATUS_WEIGHT if is_rare else 1)
    kinds = chance.choices(list(FRAMES), (5, 3, 1, 1), k=COUNT)
    return [
        _filled(f"neutral-{number}", kind, names[kind], chance) for number, kind in enumerate(kinds)
    ]


def _filled(key, kind, names, chance):
    text, *gaps = chance.choice(FRAMES[kind]).split("{}")
    labels = []
    for gap in gaps:
        written, name = chance.choice(names)
        if not text and chance.random() < 0.5:
            written = written[0].upper() + written[1:]
        labels.append(Label(len(text), len(text + written), kind, "present", False, name, {}))
        text += written + gap
    return Note(key, text, labels)
