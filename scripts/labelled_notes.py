"""The model-labelled notes of labels/, joined with their texts. labels/README.md has the form."""

import hashlib
import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import srsly

from spacy_connorm import ConnormError
from spacy_connorm.lang import ENGLISH

LABELS = Path(__file__).parent.parent / "labels"
# Each file of texts under DATA, and what its IDs lack of a label's source and ID.
TEXTS = {
    "labelled-notes/train.jsonl.gz": "",
    "labelled-notes/dev.jsonl.gz": "",
    "labelled-notes/unlabelled.jsonl.gz": "",
    "notes/aci-bench.jsonl.gz": "aci-",
    "more-text/case-reports.jsonl.gz": "codiesp-",
    "more-text/vignettes.jsonl.gz": "medec-",
}
# Of the training notes, by a hash of their text. Only the choice of spans is fitted on them.
HELD_OUT_SHARE = 0.08
TYPES = {"P": "problem", "D": "drug", "R": "procedure", "T": "test"}
STATUSES = {"+": "present", "n": "negated", "r": "resolved", "u": "uncertain"}
STATUSES |= {"y": "hypothetical", "a": "allergy", "f": "family", "p": "planned", "s": "stopped"}
INLINE = re.compile(r"⟦(?P<mention>[^⟧]*)⟧|\{(?P<words>[^|}]*)\|(?P<key>\w+)(?P<owners>[<>\d]*)\}")


class Label(NamedTuple):
    """A labelled mention. `name` is its standard name, and `attributes` are offsets."""

    start: int
    end: int
    type: str
    status: str
    is_historical: bool
    name: str
    attributes: dict


class Note(NamedTuple):
    """An invented text's ID starts with its kind, such as "stopped"."""

    id: str
    text: str
    labels: list[Label]


@cache
def texts_in(data):
    found = {
        prefix + row["id"]: row["text"]
        for name, prefix in TEXTS.items()
        if (data / name).is_file()
        for row in srsly.read_gzip_jsonl(data / name)
    }
    if not found:
        raise ConnormError(f"{data} has none of the notes' texts. See labels/README.md.")
    return found


def real_notes(data, split):
    """The notes of "train" or "dev" whose texts are in the folder `data`."""
    texts, notes, missing = texts_in(Path(data)), [], 0
    for path in sorted(LABELS.glob(f"notes/{split}*.jsonl")):
        for row in srsly.read_jsonl(path):
            key = f"{row['source']}-{row['id']}"
            if key not in texts:
                missing += 1
            elif hashlib.sha256(texts[key].encode()).hexdigest() != row["sha256"]:
                raise ConnormError(f"The text of {key} is not the one that was labelled.")
            else:
                labels = [Label(*[*mention, {}][:7]) for mention in row["mentions"]]
                notes.append(Note(key, texts[key], labels))
    if missing:
        print(f"{missing} labelled notes are left out: {data} lacks their texts.", file=sys.stderr)
    return notes


def invented_notes():
    return [note for path in sorted(LABELS.glob("written/*.txt")) for note in written_notes(path)]


def written_notes(path):
    """The invented texts of a file with inline labels."""
    _, *parts = re.split(r"(?m)^=== (.*)\n", path.read_text("utf-8"))
    return [
        _with_inline_labels(f"{kind.strip()}-{path.stem}-{number}", marked.rstrip("\n"))
        for number, (kind, marked) in enumerate(zip(parts[::2], parts[1::2], strict=True))
    ]


def _with_inline_labels(key, marked):
    text, position, labels, attributes = "", 0, [], []
    for match in INLINE.finditer(marked):
        text += marked[position : match.start()]
        position = match.end()
        words, *fields = (match["mention"] or match["words"]).split("|")
        extent = len(text), len(text + words)
        text += words
        if match["key"]:
            attributes.append((match["key"], extent, len(labels), match["owners"] or "<"))
        else:
            kind, status, name = [*fields, "="][:3]
            name = words.lower() if name in ("=", "") else name
            labels.append(Label(*extent, TYPES[kind], STATUSES[status[0]], "h" in status, name, {}))
    for name, extent, before, owners in attributes:
        for direction, steps in re.findall(r"([<>])(\d?)", owners):
            at = before - int(steps or 1) if direction == "<" else before + int(steps or 1) - 1
            labels[at].attributes.setdefault(name, extent)
    return Note(key, text + marked[position:], labels)


class StandardNames:
    """The concepts that a label's name means, apart from case, plural and word order."""

    def __init__(self, terminology):
        self._ids = defaultdict(dict)
        for concept in terminology.values():
            parts = terminology.ingredients_of(terminology.row(concept.id))
            ids = frozenset(terminology.ids[row] for row in parts) or frozenset([concept.id])
            for name in concept.names:
                self._ids[_bag(name)][ids] = concept.types

    def answers(self, name, kind=None):
        """Each set of IDs that is right, and none where the terminology lacks the name.

        kind: Keep only the concepts of this type.
        """
        if whole := self._named(name, kind):
            return whole
        parts = [self._named(part, kind) for part in name.split(" + ")]
        return [frozenset().union(*(part[0] for part in parts))] if all(parts) else []

    def _named(self, name, kind):
        found = self._ids.get(_bag(name), {})
        return [ids for ids, types in found.items() if kind is None or kind in types]


def _bag(name):
    return tuple(sorted(ENGLISH.content_stems(ENGLISH.fold(name))))
