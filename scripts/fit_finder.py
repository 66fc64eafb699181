"""Fit the shipped finder. Run it after changing its evidence or the subword encoder.

python scripts/fit_finder.py DATA, with DATA as for the subword encoder
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from ailments import fit_ailments, sound_sentences
from labelled_texts import medmentions, model_labelled

from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline
from spacy_connorm.ranking.network import Schedule
from spacy_connorm.ranking.weights import FINDER
from spacy_connorm.training.finder_fit import FinderData, RawText, fit_finder

SCHEDULE = Schedule(steps=5000, learn_rate=0.01, pull=10.0)
BAR = 0.4


def raw_text(note, mentions):
    moved = (tuple(note.from_written(*piece) for piece in pieces) for pieces, _ in mentions)
    return RawText(note, [own._replace(pieces=p) for own, p in zip(mentions, moved, strict=True)])


def training_data(nlp, data):
    normalizer = find_normalizer(nlp)
    linker = normalizer.linker
    texts = [*model_labelled(linker.dictionary, data), *medmentions(linker.dictionary, data)]
    texts += sound_sentences(linker.dictionary, data)
    return FinderData(linker, [raw_text(normalizer.text(nlp.make_doc(t)), own) for t, own in texts])


def write(model):
    FINDER.write_text(json.dumps(replace(model, bar=BAR).weights()).replace("], ", "],\n") + "\n")


def main(data: Path):
    nlp = new_pipeline({"terminology": "hpo"})
    linker = find_normalizer(nlp).linker
    linker.finder.model = replace(linker.finder.model, ailments=fit_ailments(linker, data))
    examples = training_data(nlp, data)
    write(fit_finder(examples, np.ones(len(examples.texts), bool), SCHEDULE)[0])


if __name__ == "__main__":
    typer.run(main)
