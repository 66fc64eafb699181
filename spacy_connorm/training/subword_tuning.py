"""Teaching the subword encoder a user's own synonyms and mentions."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from spacy import registry

from ..errors import ConnormError
from ..index.dense.subword import SubwordEncoder
from ..index.dictionary import Dictionary
from ..linking.linker import Linker
from ..matching.candidates import Annotation
from ..models.subword import SubwordVectors
from ..models.subword_training import Settings, Stems, SubwordTraining, Synonyms, with_words
from ..util.chance import Comparison
from ..util.segments import owners_of

# A minute's training meets each of these only a few times, so more would add nothing.
_MAX_CONCEPTS = 150_000
_MAX_NAMES = 40
_NEW_WORDS = 20_000
_SETTINGS = Settings(steps=600, batch_size=512, learn_rate=0.03)
_PAIRS_PER_NAME = 10
_MIN_HELD_OUT, _MAX_HELD_OUT = 50, 2000


@registry.misc("spacy_connorm.SubwordTuning.v1")
class SubwordTuning:
    """Makes a run train the subword encoder, at the optimizer's rate.

    batches (int): How many batches of its own it learns from in each of spaCy's steps.
    mention_weight (float): How much more often a concept is drawn for its annotated mentions.
    """

    def __init__(self, batches: int = 20, mention_weight: float = 10.0) -> None:
        if batches < 1 or mention_weight < 0:
            raise ConnormError("batches must be at least 1, and mention_weight at least 0.")
        self.batches = batches
        self.mention_weight = mention_weight

    def start(
        self, encoder: SubwordEncoder, dictionary: Dictionary, annotations: Sequence[Annotation]
    ) -> SubwordTraining | None:
        """None with nothing to learn from."""
        mentions: dict[int, list[str]] = defaultdict(list)
        for mention, answer in annotations:
            if len(answer) == 1:
                mentions[answer[0]].append(mention.key)
        concepts = _synonyms(dictionary, mentions, self.mention_weight)
        return _training(encoder, concepts, _SETTINGS) if len(concepts) > 1 else None


def learn_synonyms(linker: Linker) -> Comparison | None:
    """Train on the terminology's synonyms, and keep the result if it wins on held-out ones.

    Returns None where there are too few synonyms to tell.
    """
    encoder, concepts = linker.subword, _synonyms(linker.dictionary, {}, 0)
    rng = random.Random(0)
    if encoder is None or (count := min(_MAX_HELD_OUT, len(concepts) // 5)) < _MIN_HELD_OUT:
        return None
    held_out = {}
    for row in rng.sample(range(len(concepts)), count):
        *rest, held_out[row] = rng.sample(concepts[row].names, len(concepts[row].names))
        concepts[row] = concepts[row]._replace(names=rest)
    taught = [concept for concept in concepts if len(concept.names) > 1]
    pairs = _PAIRS_PER_NAME * sum(len(concept.names) for concept in taught)
    settings = _SETTINGS._replace(steps=min(_SETTINGS.steps, pairs // _SETTINGS.batch_size + 10))
    learned = _training(encoder, taught, settings).run()
    before, after = (_finds_its_concept(v, concepts, held_out) for v in (encoder.table, learned))
    if (comparison := Comparison.of(before, after)).is_better:
        with linker.changing():
            encoder.use_table(learned)
    return comparison


def _synonyms(
    dictionary: Dictionary, mentions: Mapping[int, list[str]], mention_weight: float
) -> list[Synonyms]:
    """The concepts that have two names or more. Only the given mentions count as names."""
    terminology, rules = dictionary.terminology, dictionary.rules
    rows = np.flatnonzero(np.diff(terminology.name_offsets) > 1)
    rows = np.random.default_rng(0).permutation(rows)[:_MAX_CONCEPTS]
    found = []
    for row in sorted({*rows.tolist(), *mentions}):
        own = dictionary.names_of((row,))[:_MAX_NAMES]
        keys = [name.key for name in own if not dictionary.is_annotation(name)]
        annotated = mentions.get(row, [])
        keys += annotated
        texts = {frozenset(rules.content_stems(k)): tuple(rules.stems(k)) for k in keys if k}
        if len(texts) > 1:
            weight = math.sqrt(len(texts) - 1) + mention_weight * math.sqrt(len(set(annotated)))
            found.append(Synonyms(list(texts.values()), weight=weight))
    return found


def _training(
    encoder: SubwordEncoder, concepts: Sequence[Synonyms], settings: Settings
) -> SubwordTraining:
    opposites = encoder.rules.reversals(word for c in concepts for name in c.names for word in name)
    vectors = with_words(encoder.table, concepts, _NEW_WORDS)
    return SubwordTraining(vectors, concepts, settings, opposites)


def _finds_its_concept(
    vectors: SubwordVectors, concepts: Sequence[Synonyms], held_out: Mapping[int, Stems]
) -> np.ndarray:
    names, owners = [n for c in concepts for n in c.names], owners_of(c.names for c in concepts)
    queries = vectors.of_texts(list(held_out.values()))
    best, nearest = np.full(len(queries), -1.0), np.zeros(len(queries), int)
    for start in range(0, len(names), 20_000):
        cosines = queries @ vectors.of_texts(names[start : start + 20_000]).T
        nearest = np.where(cosines.max(axis=1) > best, start + cosines.argmax(axis=1), nearest)
        best = np.maximum(best, cosines.max(axis=1))
    return owners[nearest] == list(held_out)
