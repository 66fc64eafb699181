"""Fit the shipped choice between the finder's spots and the reader's spans.

python scripts/fit_choice.py corpus/notes/train.spacy

Run it after changing the reader, the finder, the linking or `clinical`. It takes only the notes
that were held out from the other models, which are too sure of the rest.
"""

from itertools import pairwise
from pathlib import Path

import typer
from labelled_notes import HELD_OUT_SHARE

from spacy_connorm.corpora import read_docs
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline
from spacy_connorm.ranking.choice_model import ChoiceModel
from spacy_connorm.ranking.network import Schedule
from spacy_connorm.ranking.weights import CHOICE
from spacy_connorm.training.choice_fit import contests, fit_choice
from spacy_connorm.training.finder_teacher import raw_text

SCHEDULE = Schedule(steps=1500, learn_rate=0.01, pull=15.0)
BAR = 0.4


def without_list_commas(text, nlp):
    """The note as a hurried writer types it, "HTN CKD anemia", or None if it has no such list."""
    extents = sorted((pieces[0][0], pieces[-1][1]) for pieces, _ in text.mentions)
    letters = list(plain := text.note.plain)
    for (_, end), (start, _) in pairwise(extents):
        if plain[end:start] == ", ":
            letters[end] = " "
    note = find_normalizer(nlp).text(nlp.make_doc("".join(letters)))
    is_usable = note.plain != plain and len(note.plain) == len(plain)
    return text._replace(note=note) if is_usable else None


def main(corpus: Path):
    nlp = new_pipeline({})
    normalizer, spotter = find_normalizer(nlp), nlp.get_pipe("concept_spotter")
    docs = read_docs(corpus, nlp.vocab)
    texts = [
        raw_text(spotter.annotated(doc, normalizer), gold, normalizer.linker.dictionary)
        for doc in docs
        if (gold := normalizer.gold(doc)).is_held_out(HELD_OUT_SHARE)
    ]
    texts += filter(None, [without_list_commas(text, nlp) for text in texts])
    network = fit_choice(contests(normalizer.search(None), texts), SCHEDULE, None)
    CHOICE.write_bytes(ChoiceModel(network, BAR).to_bytes().replace(b"], ", b"],\n") + b"\n")


if __name__ == "__main__":
    typer.run(main)
