"""The batched search and screening, against plain versions of the same."""

import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from helpers import link, normalizer, pipeline, write

from spacy_connorm.index.lexical import name_index, postings, word_trigrams
from spacy_connorm.matching.candidates import Candidate, CandidateList
from spacy_connorm.matching.candidates.contradictions import contradicts
from spacy_connorm.matching.candidates.nearest import nearest_names
from spacy_connorm.matching.candidates.screening import drop_contradictions
from spacy_connorm.mentions import Mention


def linker_of(tmp_path, concepts):
    rows = [f"{row},{name}\n" for row, names in enumerate(concepts) for name in names]
    path = write(tmp_path / "t.csv", "id,name\n" + "".join(rows))
    return normalizer(pipeline(path)).linker


def trigrams(word):
    return {f" {word} "[at : at + 3] for at in range(len(word))}


@pytest.mark.parametrize(("field", "features"), [("tokens", lambda w: {w}), ("trigrams", trigrams)])
@pytest.mark.parametrize("step", [7, 10**6])
def test_search_gives_the_cosines_of_a_full_scan(tmp_path, monkeypatch, field, features, step):
    monkeypatch.setattr(postings, "_ROWS_PER_STEP", step)
    monkeypatch.setattr(word_trigrams, "_LOWEST_COSINE", 0.001)
    monkeypatch.setattr(word_trigrams, "_NEIGHBOURS", 100)
    monkeypatch.setattr(name_index, "_FLOOR", 10**6)
    rng = random.Random(0)
    words = sorted({"".join(rng.choices("bcdf", k=rng.randint(2, 6))) for _ in range(25)})
    names = sorted({" ".join(rng.sample(words, rng.randint(1, 3))) for _ in range(30)})
    linker = linker_of(tmp_path, [[name] for name in names])

    def counts(name):
        return Counter(feature for word in name.split() for feature in features(word))

    frequencies = sum(map(counts, names), Counter())

    def vector(name):
        found = counts(name)
        values = np.array([found[f] * np.log1p(len(names) / n) for f, n in frequencies.items()])
        return values / np.linalg.norm(values)

    asked = names[:8]
    owners, entries, cosines = nearest_names([linker.query(Mention.of(n)) for n in asked], field)
    for owner, name in enumerate(asked):
        scan = {row: vector(name) @ vector(other) for row, other in enumerate(names)}
        found = dict(zip(entries[owners == owner], cosines[owners == owner], strict=True))
        assert found == pytest.approx({row: c for row, c in scan.items() if c}, abs=1e-4)
        assert list(found.values()) == sorted(found.values(), reverse=True)


def test_a_rare_word_is_found_among_thousands_of_names_with_the_common_one(tmp_path):
    rows = "".join(f"{number},syndrome {number}\n" for number in range(3000))
    nlp = pipeline(write(tmp_path / "t.csv", f"id,name\n{rows}X,late onset zebrine syndrome\n"))
    assert link(nlp, "zebrinoid syndrome").candidates[0]["cui"] == "X"


def test_screening_drops_just_what_reading_every_name_would(tmp_path):
    words = "type 1 2 b c left right high low non stable unstable hypertension hypotension hyper"
    words = [*words.split(), "sodium", "potassium", "repair", "angina", "typical", "atypical", "д"]
    rng = random.Random(0)

    def phrase():
        return " ".join(rng.sample(words, rng.randint(1, 3)))

    concepts = [[phrase() for _ in range(rng.randint(1, 3))] for _ in range(60)]
    linker = linker_of(tmp_path, concepts)
    for concept in range(0, 60, 5):
        linker.dictionary.add_names(str(concept), [f"{phrase()} 7th"])
    lists = [
        CandidateList(linker.query(Mention.of(phrase())), [Candidate((c,), "") for c in range(60)])
        for _ in range(80)
    ]
    for batch in (lists[:40], *([item] for item in lists[40:])):
        drop_contradictions(batch)
    keys = [[name.key for name in linker.dictionary.names_of((row,))] for row in range(60)]
    for item in lists:
        expected = [(c,) for c in range(60) if not contradicts(item.query.mention, keys[c], False)]
        assert [candidate.answer for candidate in item.candidates] == expected
    assert 0.5 < np.mean([len(item.candidates) for item in lists]) / 60 < 0.95


@pytest.mark.slow
def test_a_link_does_not_depend_on_its_batch(sites):
    texts = [
        "kidny neoplasms",
        "bleeding liver",
        "lung tip atrophy",
        "the",
        "eye and ear infection",
    ]
    together = normalizer(pipeline(sites)).normalize(texts)
    assert together == [link(pipeline(sites), text) for text in texts]


def test_a_rare_type_is_found_behind_thousands_of_names_of_another(tmp_path):
    rows = "".join(f"{number},insulin {number},Disease\n" for number in range(2500))
    table = write(tmp_path / "t.csv", f"id,name,types\n{rows}X,insulin glargine for pens,Drug\n")
    component = normalizer(pipeline(table, label_types={"L": ["Drug"]}))
    query = component.linker.query(Mention.of("insulin", "L"))
    assert nearest_names([query], "tokens")[1].tolist() == [2500]


def test_function_words_alone_are_no_rewording_of_each_other(tmp_path):
    nlp = pipeline(write(tmp_path / "t.csv", "id,name,synonyms\n1,Indium,In\n2,???,\n"))
    assert link(nlp, "of the").candidates == [] and link(nlp, "In").cui == "1"


@pytest.mark.slow
def test_long_mentions_take_little_memory(nlp):
    rng = random.Random(0)
    texts = [" ".join("".join(rng.choices("aeinost", k=7)) for _ in range(60)) for _ in range(200)]
    component = normalizer(nlp)
    queries = [component.linker.query(Mention.of(text)) for text in texts]
    tracemalloc.start()
    try:
        nearest_names(queries, "trigrams")
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def test_a_name_with_half_a_surrogate_pair_is_saved_and_searched(terms, tiny_bert):
    nlp = pipeline(terms, encoder={"name": tiny_bert}, generator={"dense": True})
    normalizer(nlp).add_concept("Z", ["zebra\ud800 fever"])
    normalizer(nlp).correct({"sore\ud800 nut": ["S4"]})
    assert nlp.to_bytes() and link(nlp, "sore nuts").cui == "S4"
