"""The subword encoder that ships: what it knows, what it needs, and what it can learn."""

import os
import random

import numpy as np
import pytest
import spacy
from helpers import link, normalizer, pipeline, python, write

from spacy_connorm import ConnormError
from spacy_connorm.index.dense.subword import SubwordEncoder
from spacy_connorm.models.subword import SHIPPED, SubwordVectors
from spacy_connorm.training.subword_tuning import learn_synonyms


def by_meaning(terminology):
    return pipeline(terminology, encoder={}, transformers=False)


@pytest.mark.parametrize(
    ("text", "same", "opposite"),
    [
        ("hypoglycemia", "low blood sugar", "hyperglycemia"),
        ("hypertension", "high blood pressure", "hypotension"),
        ("microcephaly", "small head", "macrocephaly"),
        ("bradycardia", "slow heart rate", "tachycardia"),
        ("left kidney cyst", "left renal cyst", "right kidney cyst"),
        ("atrial fibrillation", "auricular fibrillation", "ventricular fibrillation"),
    ],
)
def test_a_synonym_is_nearer_than_an_opposite_with_the_same_letters(text, same, opposite):
    own, near, far = SubwordEncoder(SHIPPED).vectors([text, same, opposite])
    assert own @ near > own @ far


def test_a_vector_does_not_depend_on_its_batch_and_any_text_has_one():
    texts = ["renal pain", "", "!!", "zzqx", "痛", "x" * 10_000, "\ud800"]
    together = SubwordEncoder(SHIPPED).vectors(texts)
    alone = np.vstack([SubwordEncoder(SHIPPED).vectors([text]) for text in texts])
    assert together == pytest.approx(alone, abs=1e-6)
    assert np.linalg.norm(together[:6], axis=1) == pytest.approx([1, 0, 0, 1, 1, 1], abs=1e-5)


def test_it_fits_in_the_wheel():
    assert SHIPPED.stat().st_size <= 12_000_000


def test_a_file_without_vectors_is_named(tmp_path):
    with pytest.raises(ConnormError, match="notes.txt is missing, or holds no subword vectors"):
        SubwordVectors.read(write(tmp_path / "notes.txt", "no vectors"))


def test_it_searches_by_meaning_and_the_dictionary_alone_does_not(tmp_path):
    table = write(tmp_path / "t.csv", "id,name\n1,Hepatomegaly\n2,Epistaxis\n3,Pruritus\n")
    texts = ["enlarged liver", "nosebleed", "itching"]
    assert [x.cui for x in normalizer(by_meaning(table)).normalize(texts)] == ["1", "2", "3"]
    # The other two are in the table of lay wordings.
    assert [x.cui for x in normalizer(pipeline(table)).normalize(texts)] == [None, "2", "3"]


@pytest.mark.slow
def test_without_transformers_none_is_imported_or_fetched(terms, tmp_path):
    script = f"""
import sys, spacy
nlp = spacy.blank("en")
nlp.add_pipe("concept_spotter")
nlp.add_pipe("concept_normalizer", config={{"terminology": {str(terms)!r}, "transformers": False}})
nlp.to_disk("saved")
for each in (nlp, spacy.load("saved")):
    print(each("Her chest is painful.").ents[0]._.cui)
    print(each.get_pipe("concept_normalizer").normalize(["ovary carcinoma"])[0].cui)
print([name for name in sys.modules if name.startswith("transformers.models.bert")])
"""
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert python("-c", script, cwd=tmp_path, env=offline).split() == ["S1", "D16"] * 2 + ["[]"]
    assert not list(tmp_path.rglob("encoder*"))


def invented(count, seed):
    rng = random.Random(seed)
    return [
        "".join(rng.choice("bdfgklmprtvz") + rng.choice("aeiou") for _ in range(4))
        for _ in range(count)
    ]


def own_table(path, synonym_words):
    """Each name has two invented words. Its synonyms have other words in their places."""
    first, second = invented(20, 0), invented(20, 1)
    rows = [
        f"{i}-{j},{first[i]} {second[j]},{a} {second[j]}|{first[i]} {b}|{a} {b}"
        for i in range(20)
        for j in range(20)
        for a, b in [synonym_words(i, j)]
    ]
    return write(path, "id,name,synonyms\n" + "\n".join(rows))


@pytest.mark.slow
def test_it_learns_a_terminologys_synonyms_and_saves_them(tmp_path, connorm):
    first, second = invented(20, 2), invented(20, 3)
    table = own_table(tmp_path / "t.csv", lambda i, j: (first[i], second[j]))
    result = connorm("build", table, tmp_path / "built", "--no-transformers")
    assert "The encoder that learned them is kept." in result.out

    def matched(encoder):
        cosines = encoder.vectors(first) @ encoder.vectors(invented(20, 0)).T
        return (cosines.argmax(axis=1) == np.arange(20)).sum()

    nlp = spacy.load(tmp_path / "built")
    assert matched(normalizer(nlp).linker.subword) == 20
    assert matched(SubwordEncoder(SHIPPED)) < 5
    assert link(nlp, f"{second[4]}s {first[3]}").cui == "3-4"


def test_what_it_learned_is_dropped_unless_it_wins(tmp_path):
    """Where a synonym is its name backwards, the shipped encoder is right every time."""
    words = invented(600, 0)
    rows = [f"{a},{a} {b},{b} {a} type" for a, b in zip(words[::2], words[1::2], strict=True)]
    table = write(
        tmp_path / "t.csv",
        "id,name,synonyms\n" + "\n".join(f"{r}|{r.split(',')[1]} form" for r in rows),
    )
    linker = normalizer(by_meaning(table)).linker
    comparison = learn_synonyms(linker)
    assert comparison.before == 1 and not comparison.is_better
    assert linker.subword.table is SubwordVectors.read(SHIPPED)


def test_too_few_synonyms_teach_nothing(terms):
    assert learn_synonyms(normalizer(by_meaning(terms)).linker) is None
