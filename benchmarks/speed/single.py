"""One inexact string a call, as a service would ask.

python benchmarks/speed/single.py, after `spacy project run prepare . --vars.corpus bc8`
"""

from pathlib import Path
from statistics import median
from time import process_time

import spacy

from spacy_connorm.corpora import read_docs
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline

CALLS = 300


def milliseconds(normalizer, text):
    start = process_time()
    normalizer.normalize([text])
    return 1000 * (process_time() - start)


if __name__ == "__main__":
    docs = read_docs(Path("corpus/bc8/train.spacy"), spacy.blank("en").vocab)
    texts = list(dict.fromkeys(span.text.lower() for doc in docs for span in doc.ents))
    for config in ({}, {"model": None}, {"encoder": None}):
        normalizer = find_normalizer(new_pipeline({"terminology": "hpo"} | config))
        normalizer.warm_up()
        dictionary = normalizer.linker.dictionary
        inexact = [text for text in texts if not dictionary.equal_to(dictionary.rules.fold(text))]
        times = [milliseconds(normalizer, text) for text in inexact[:CALLS]]
        print(f"{config}: a median of {median(times):.1f} ms over {len(times)} strings")
