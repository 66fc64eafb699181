"""Teach the finder which phrases say that something is wrong: "weakness", but not "strength"."""

import random

import numpy as np
from encoder_sources import cellxgene, from_terminology

from spacy_connorm.matching.spotting.filters import wanted_concepts
from spacy_connorm.models.subword import row_sums, unit_length
from spacy_connorm.ranking.network import Schedule, fit_network
from spacy_connorm.ranking.softmax import Table
from spacy_connorm.util.arrays import numbered

SCHEDULE = Schedule(steps=3000, learn_rate=0.01, pull=0.3)
# Without a word of these classes, "Decreased muscle strength" names something that is in order.
JUDGING = ("abnormal", "level", "not")
PARTS_OF_THE_BODY = 12_000
SOUND_SENTENCES = 1600
FRAMES = (
    *("The {} was examined.", "We will check the {} next week.", "Assessment of the {} follows."),
    *("Her {} is good.", "Images of the {} were obtained.", "I explained what the {} is."),
)


def phrases(dictionary, data):
    """The stems of findings, and those of parts of the body, tests, treatments and functions."""
    rules, terminology, folder = (
        dictionary.rules,
        dictionary.terminology,
        data / "open-terminologies",
    )

    def stems_of(names):
        return {tuple(rules.content_stems(rules.fold(name))) for name in names} - {()}

    is_finding = wanted_concepts(dictionary, None)[terminology.name_concepts]
    ailing = stems_of(terminology.names.take(np.flatnonzero(is_finding)))
    judged = [stems for stems in ailing if rules.word_classes.get(stems[0]) in JUDGING]
    sound = {stems[1:] for stems in judged if len(stems) > 1}
    for name, prefix in (("cmo", "CMO:"), ("maxo", "MAXO:")):
        entries = from_terminology(folder / f"{name}/{name}.obo.gz", 1, prefix)
        sound |= stems_of(entry.names[0] for entry in entries)
    anatomy = cellxgene(next(folder.glob("uberon/UBERON-*.json.gz")), "UBERON:", 1)
    parts = sorted(stems_of(name for entry in anatomy for name in entry.names))
    sound.update(random.Random(0).sample([p for p in parts if len(p) <= 3], PARTS_OF_THE_BODY))
    sound.update([(word,) for stems in sound if len(stems) == 2 for word in stems])
    return sorted(ailing), sorted(sound - ailing)


def sound_sentences(dictionary, data):
    """Invented sentences about parts of the body and their functions, which hold no finding."""
    rng, words = random.Random(0), dictionary.word_table
    sound = [" ".join(stems) for stems in phrases(dictionary, data)[1] if 1 < len(stems) < 4]
    for phrase in rng.sample(sound, SOUND_SENTENCES):
        stems = phrase.split()
        is_plain = all(map(words.has, stems)) and dictionary.rules.word_classes.keys().isdisjoint(
            stems
        )
        if is_plain and not any(dictionary.combined.found_in(stems)):
            yield rng.choice(FRAMES).format(phrase), []


def fit_ailments(linker, data):
    ailing, sound = phrases(linker.dictionary, data)
    words, texts = numbered([*ailing, *sound])
    vectors = linker.finder.prepared(linker.dictionary).proposer.matcher.vectors(words)
    labels = np.repeat([1, 0], [len(ailing), len(sound)])
    return fit_network(Table.of_vectors(unit_length(row_sums(vectors, texts))), labels, SCHEDULE)
