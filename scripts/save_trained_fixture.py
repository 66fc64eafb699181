"""Save a small pipeline that is really trained, with its dev cases and its accuracy on them.

Run it once with each release, whose package must be the one that Python finds. Later releases must
keep that accuracy. The texts are the invented, model-labelled ones of sentences.tsv.
"""

import csv
import json
import shutil
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import spacy
from spacy.training import Example
from spacy.util import filter_spans

from spacy_connorm import load_terminology
from spacy_connorm.util import chance
from spacy_connorm.util.arrays import hash_strings
from spacy_connorm.util.storage import FORMAT_VERSION

ROOT = Path(__file__).resolve().parent.parent
ARCHIVE = ROOT / "tests" / "released" / f"trained-{FORMAT_VERSION}"
CONCEPTS, NAMES, WORDS = 250, 2, 1500


def read_cases():
    """Texts whose mentions are each in one piece, with those mentions' offsets and IDs."""
    with (ROOT / "labels/phenotypes/sentences.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["text"] and not row["section"] and "," not in row["findings"]:
                found = (finding.split("=") for finding in row["findings"].split())
                yield row["text"], [[*map(int, at.split("-")), cui] for at, cui in found]


def write_terms(cases):
    """The commonest concepts, under their first names in HPO. The others become CUI-less."""
    hpo = load_terminology("hpo")
    counts = Counter(cui for _, mentions in cases for *_, cui in mentions if cui in hpo)
    names = {cui: hpo[cui].names[:NAMES] for cui, _ in counts.most_common(CONCEPTS)}
    with open("terms.csv", "w", encoding="utf-8", newline="") as file:
        rows = ([cui, first, "|".join(others)] for cui, (first, *others) in names.items())
        csv.writer(file).writerows([["id", "name", "synonyms"], *rows])
    for _, mentions in cases:
        mentions[:] = [[a, b, cui if cui in names else "NIL"] for a, b, cui in mentions]
    return [name for own in names.values() for name in own]


def shrink_vectors(linker, texts):
    """Coarse vectors of the commonest words, which pack well. All others get one faint vector."""
    table, rules = linker.subword.table, linker.rules
    counts = Counter(stem for text in texts for stem in rules.stems(rules.fold(text)))
    words = [word for word, _ in counts.most_common(WORDS)]
    hashes, rows = hash_strings(words), table.of_words(words)
    order = hashes.argsort()
    small = table.of(hashes[order], np.vstack([rows[order], rows.mean(axis=0) / 100]))
    small.values[:] = np.rint(small.values / 18) * 18
    for encoder in (linker.subword, linker.finder.encoder):
        encoder.use_table(small)


def examples(nlp, cases):
    for text, mentions in cases:
        doc = nlp.make_doc(text)
        spans = (
            doc.char_span(a, b, "PROBLEM", cui, alignment_mode="expand") for a, b, cui in mentions
        )
        doc.ents = filter_spans(spans)
        yield Example(nlp.make_doc(text), doc)


def main():
    cases = list(read_cases())
    names, nlp = write_terms(cases), spacy.blank("en")
    dev, train = cases[::2], cases[1::2]
    nlp.add_pipe("concept_spotter")
    config = {"terminology": "terms.csv", "model": None}
    linker = nlp.add_pipe("concept_normalizer", config=config).linker
    nlp.add_pipe("concept_assertion")
    shrink_vectors(linker, 5 * names + [text for text, _ in cases])
    # So few texts cannot prove the fitted finder's gain, and the fixture should hold one.
    chance._LEVEL = 0.5
    nlp.initialize(lambda: list(examples(nlp, train)))
    Path("saved").mkdir()
    nlp.to_disk("saved/pipeline")
    assert len(linker.finder.model.tallies), "The fitted finder was dropped."
    nlp = spacy.load("saved/pipeline")
    dev = list(examples(nlp, dev))
    scores = nlp.evaluate(dev)
    expected = {
        "scores": {name: scores[name] for name in ("cui_acc", "cui_f", "cui_doc_f")},
        "cases": [
            [x.text, [[e.start_char, e.end_char, e.kb_id_] for e in x.reference.ents]] for x in dev
        ],
    }
    Path("saved/expected.json").write_text(json.dumps(expected))
    shutil.make_archive(str(ARCHIVE), "xztar", "saved")
    print(expected["scores"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
