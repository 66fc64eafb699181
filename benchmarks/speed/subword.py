"""How fast the subword encoder reads HPO's names, and how long the default takes to get ready."""

import time

import spacy

from spacy_connorm.index.dense.subword import SubwordEncoder
from spacy_connorm.models.subword import SHIPPED

if __name__ == "__main__":
    config = {"terminology": "hpo"}
    normalizer = spacy.blank("en").add_pipe("concept_normalizer", config=config)
    names, encoder = list(normalizer.terminology.names), SubwordEncoder(SHIPPED)
    start = time.process_time()
    for first in range(0, len(names), 1024):
        encoder.vectors(names[first : first + 1024])
    middle = time.process_time()
    normalizer.warm_up()
    print(f"{len(names) / (middle - start):,.0f} names a second, from cold caches")
    print(
        f"{time.process_time() - middle:.1f} seconds to prepare the search of {len(names):,} names"
    )
