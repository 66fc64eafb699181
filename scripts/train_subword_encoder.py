"""Train the subword encoder that ships in the package.

python scripts/train_subword_encoder.py DATA, where DATA has the files that NOTICE lists
"""

import math
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from encoder_sources import entries, equivalences
from prepare_corpus import hpo
from scipy.cluster.hierarchy import DisjointSet
from transformers import AutoTokenizer

from spacy_connorm.lang import ENGLISH
from spacy_connorm.models.encoder import DEFAULT_ENCODER, make_encoder
from spacy_connorm.models.subword import SHIPPED, SubwordVectors
from spacy_connorm.models.subword_training import Settings, SubwordTraining, Synonyms, with_words

WIDTH, WORDS, NGRAMS = 192, 38_000, 20_000
SETTINGS = Settings(steps=2000)
LONGEST_NAME, LONGEST_DEFINITION = 12, 30
EVERYDAY_WORDS = 14_000
# The spread of the numbers that training starts from.
NGRAM_SPREAD, WORD_SPREAD = 0.3, 0.3


def words_of(text):
    return tuple(ENGLISH.stems(ENGLISH.fold(text)))


def bag(words):
    return frozenset(words) - ENGLISH.function_words


def synonym_sets(data):
    """One set for each meaning. The HPO corpus's mentions are left out, whoever has them."""
    _, splits = hpo(None)
    held_out = {bag(words_of(text.text)) for texts in splits.values() for text in texts}
    found = list(entries(data))
    meanings = DisjointSet(entry.id for entry in found)
    for first, second in equivalences(data):
        if first in meanings and second in meanings:
            meanings.merge(first, second)
    by_label, groups = {}, defaultdict(list)
    for entry in found:
        meanings.merge(entry.id, by_label.setdefault(words_of(entry.names[0]), entry.id))
    for entry in found:
        groups[meanings[entry.id]].append(entry)

    def distinct(texts, longest, taken=()):
        bags = {bag(words): words for words in map(words_of, texts) if len(words) <= longest}
        return {
            key: w for key, w in bags.items() if key and key not in held_out and key not in taken
        }

    for group in groups.values():
        names = distinct((name for entry in group for name in entry.names), LONGEST_NAME)
        others = [re.split(r"(?<=[a-z)])\. ", entry.definition)[0] for entry in group]
        others += [name for entry in group for name in entry.loose]
        descriptions = distinct(others, LONGEST_DEFINITION, names)
        if names and (size := len(names) + len(descriptions)) > 1:
            weight = max(entry.weight for entry in group) * math.sqrt(min(size, 30) - 1)
            yield Synonyms(list(names.values()), list(descriptions.values()), weight)


def everyday_words():
    """Those that MiniLM knows whole, commonest first."""
    pieces = AutoTokenizer.from_pretrained(DEFAULT_ENCODER).get_vocab()
    return [p for p in sorted(pieces, key=pieces.get) if p.isascii() and p.isalpha() and len(p) > 2]


def start(concepts):
    """Each listed word starts from MiniLM's vector of it, and each n-gram at random."""
    ngrams = np.random.default_rng(0).normal(0, NGRAM_SPREAD, (NGRAMS, WIDTH))
    everyday = [Synonyms([words_of(word)] * 5) for word in everyday_words()[:EVERYDAY_WORDS]]
    vectors = SubwordVectors.of(np.zeros(0, np.uint64), ngrams)
    vectors = with_words(vectors, [*concepts, *everyday], WORDS)
    words = sorted(
        {w for c in [*concepts, *everyday] for t in (*c.names, *c.descriptions) for w in t}
    )
    own = vectors.own_rows(words)
    meanings = make_encoder().vectors(
        [word for word, row in zip(words, own, strict=True) if row >= 0]
    )
    meanings -= meanings.mean(axis=0)
    meanings = meanings @ np.linalg.eigh(meanings.T @ meanings)[1][:, -WIDTH:]
    rows = vectors.rows()
    rows[own[own >= 0]] = WORD_SPREAD * meanings / meanings.std()
    return SubwordVectors.of(vectors.hashes, rows)


def main(data: Path, output: Path = SHIPPED):
    concepts = list(synonym_sets(data))
    opposites = ENGLISH.reversals(word for c in concepts for name in c.names for word in name)
    SubwordTraining(start(concepts), concepts, SETTINGS, opposites).run().write(output)


if __name__ == "__main__":
    typer.run(main)
