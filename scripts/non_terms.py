"""Strings that name no concept. Without them, the ranker takes every lone string for a term."""

import random
import re

from labelled_notes import HELD_OUT_SHARE, LABELS

from spacy_connorm.io.files import read_lines
from spacy_connorm.training.documents import is_held_out

_FRAGMENTS_OF_A_NOTE, _LONGEST = 2, 4
_PHRASE = re.compile(r"[A-Za-z]+(?: [A-Za-z]+)*")


def written_non_terms(split):
    """The model-written strings of "train" or "held-out"."""
    _, *lines = read_lines(LABELS / f"non-terms/{split}.tsv")
    return [line.split("\t")[0] for line in lines]


def unlabelled_fragments(notes):
    """Runs of words that lie outside every mention, and that no note has as one."""
    chance = random.Random(0)
    mentions = {note.text[own.start : own.end].lower() for note in notes for own in note.labels}
    for note in notes:
        if is_held_out(note.text, HELD_OUT_SHARE):
            continue
        phrases = _PHRASE.findall(_without_mentions(note))
        for phrase in chance.sample(phrases, min(_FRAGMENTS_OF_A_NOTE, len(phrases))):
            words = phrase.split()
            size = chance.randint(1, min(_LONGEST, len(words)))
            first = chance.randint(0, len(words) - size)
            if (text := " ".join(words[first : first + size])).lower() not in mentions:
                yield text


def _without_mentions(note):
    letters = list(note.text)
    for start, end, *_ in note.labels:
        letters[start:end] = "|" * (end - start)
    return "".join(letters)
