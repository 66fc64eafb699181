"""Lists as a hurried writer types them, "HTN CKD anemia", made from labelled notes."""

import re
from itertools import pairwise

from labelled_notes import HELD_OUT_SHARE, Note

from spacy_connorm.training.documents import is_held_out

# Two mentions without their comma too often read as one name.
_FEWEST_COMMAS = 2
_LINE = re.compile(r".+")
_SENTENCE_END = re.compile(r"(?<=[a-z]{4}\.) +(?=[A-Z])")


def run_on_lists(notes):
    """Sentences that list mentions, without the commas between those."""
    return [
        excerpt
        for note in notes
        if not is_held_out(note.text, HELD_OUT_SHARE)
        for start, end in _openings(note.text)
        if (excerpt := _without_commas(note, start, end))
    ]


def _openings(text):
    """Each line's first sentence. A later one may owe its statuses to the line's heading."""
    for line in _LINE.finditer(text):
        stop = _SENTENCE_END.search(text, *line.span())
        yield line.start(), stop.start() if stop else line.end()


def _without_commas(note, start, end):
    inside = (own for own in note.labels if start <= own.start and own.end <= end)
    labels = sorted(inside, key=lambda own: own.start)
    commas = [a.end for a, b in pairwise(labels) if note.text[a.end : b.start] == ", "]
    if len(commas) < _FEWEST_COMMAS:
        return None

    def moved(offset):
        return offset - start - sum(comma < offset for comma in commas)

    def moved_label(label):
        attributes = {
            key: (moved(first), moved(last))
            for key, (first, last) in label.attributes.items()
            if start <= first and last <= end
        }
        return label._replace(start=moved(label.start), end=moved(label.end), attributes=attributes)

    text = "".join(note.text[at] for at in range(start, end) if at not in commas)
    return Note(f"run-on-{note.id}-{start}", text, list(map(moved_label, labels)))
