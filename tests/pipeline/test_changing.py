import json

import pytest
import spacy
from helpers import examples, link, marked, normalizer, pipeline, write

from spacy_connorm import ConnormError
from spacy_connorm.io.sheets import write_sheet
from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.shortlist import Shortlist

NEWER = """id,name,alt_ids,synonyms
N2,Diabetes mellitus,D2,
D1,Myocardial infarction,,MI|heart attack
S2,Pain,,
N9,Gout,,
"""


def reloaded(nlp, folder):
    nlp.to_disk(folder)
    return spacy.load(folder)


def cuis(nlp, *texts):
    return [result.cui for result in normalizer(nlp).normalize(texts)]


@pytest.mark.slow
def test_concepts_and_names_are_added_and_removed(nlp, tmp_path):
    pipe = normalizer(nlp)
    pipe.add_concept("L1", ["Ward fever", "WF"], types="Disease", parents=["OLD1"])
    pipe.add_names("S2", ["ouch", "yow"])
    pipe.remove_names("S2", "ouch")
    pipe.remove_names("D14", "COLD")
    pipe.remove_concepts("D12")
    for copy in (nlp, reloaded(nlp, tmp_path)):
        assert cuis(copy, "ward fevers", "ouch", "yow", "cold", "pneumonia") == [
            "L1",
            None,
            "S2",
            "S3",
            None,
        ]
        assert normalizer(copy).terminology["S2"].names == ["Pain", "yow"]
        assert normalizer(copy).terminology.ancestors("L1") == ["D1"]


def test_an_added_name_that_is_removed_is_not_saved(nlp):
    normalizer(nlp).add_names("D1", "zelda attack")
    assert b"zelda" in nlp.to_bytes()
    normalizer(nlp).remove_names("D1", ["zelda attack", "MI"])
    assert b"zelda" not in nlp.to_bytes()
    assert normalizer(nlp).terminology["D1"].names == ["Myocardial infarction", "heart attack"]


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("add_concept", ["D1", "x"], "exists already"),
        ("add_concept", ["L1", []], "at least one name"),
        ("remove_concepts", [["S2", "nope"]], "no concept 'nope'"),
        ("remove_names", ["S2", "pain"], "without a name"),
        ("remove_names", ["S2", "other"], "not a name of S2"),
        ("set_terminology", ["absent.csv"], "does not exist"),
    ],
)
def test_a_refused_change_changes_nothing(nlp, method, arguments, message):
    before = nlp.to_bytes()
    with pytest.raises(ConnormError, match=message):
        getattr(normalizer(nlp), method)(*arguments)
    assert nlp.to_bytes() == before


@pytest.mark.slow
def test_a_trained_pipeline_moves_with_its_ranker_and_its_users_changes(
    terms, tiny_bert, tmp_path, connorm
):
    nlp = pipeline(terms, model={"name": tiny_bert}, decision={"held_out_share": 0.0})
    docs = [marked(nlp, "[odd diabetes]", ["D2"])]
    nlp.update(examples(nlp, docs), sgd=nlp.initialize(lambda: examples(nlp, docs)))
    pipe = normalizer(nlp)
    pipe.add_names("D2", "sugar disease")
    pipe.add_names("S4", "sore nut")
    pipe.add_concept("L1", "Ward fever")
    pipe.remove_names("D1", "MI")
    nlp.to_disk(tmp_path / "old")
    assert connorm(
        "move", tmp_path / "old", write(tmp_path / "new.csv", NEWER), tmp_path / "new"
    ).ok

    moved = spacy.load(tmp_path / "new")
    texts = ["sugar disease", "odd diabetes", "ward fever", "gout", "MI", "sore nut"]
    assert cuis(moved, *texts) == ["N2", "N2", "L1", "N9", None, None]
    pair = [Shortlist(Mention.of("pain"), [("chest pain",)], [frozenset()])]
    assert normalizer(moved).model.predict(pair) == pipe.model.predict(pair)
    counts = json.loads(connorm("info", tmp_path / "new", "--json").out)["counts"]
    assert list(counts.values())[-3:] == [2, 1, 1]
    normalizer(moved).set_terminology(terms)
    assert link(moved, "sore nut").cui == "S4"


def test_diff(terms, tmp_path, connorm):
    table = write(tmp_path / "terms.csv", "term\npain\ndiabetes mellitus\ngout\ngout\nheadache\n")
    newer, output = write(tmp_path / "new.csv", NEWER), tmp_path / "changes.csv"
    assert "3 of 4" in connorm("diff", terms, newer, table, "--no-encoder", "-o", output).out
    assert output.read_text("utf-8-sig").splitlines()[1:] == [
        "diabetes mellitus,1,D2,Diabetes mellitus,N2,Diabetes mellitus,ID replaced",
        "gout,2,,,N9,Gout,newly linked",
        "headache,1,S4,Headache,,,no longer linked",
    ]


@pytest.mark.slow
def test_diff_finds_a_lone_column_and_writes_into_no_pipeline(nlp, tmp_path, connorm):
    write_sheet(tmp_path / "terms.xlsx", [["", "term"], ["", "gout"]])
    nlp.to_disk(tmp_path / "old")
    newer = write(tmp_path / "new.csv", NEWER)
    command = ["diff", tmp_path / "old", newer, tmp_path / "terms.xlsx", "--no-encoder"]
    assert "1 of 1" in connorm(*command).out
    assert "pipeline's folder" in connorm(*command, "-o", tmp_path / "old" / "o.csv").error


def test_info(tmp_path, connorm):
    table = "id,name,types,synonyms\n1,Cold,A,COLD\n2,Chill,A|B,cold\n3,,B,\n"
    rows = [
        line.split() for line in connorm("info", write(tmp_path / "t.csv", table)).out.splitlines()
    ]
    for row in ("concepts 2", "names 4", "A 2", "B 1", "Cold 2", "IDs without a name 1"):
        assert row.split() in rows


def test_a_move_neither_merges_an_added_concept_nor_drops_a_concept(nlp, tmp_path):
    pipe, newer = normalizer(nlp), write(tmp_path / "new.csv", "id,name\nZ,Zoster\nD1,MI\n")
    pipe.add_concept("Z", "Ward fever")
    pipe.remove_names("D1", "MI")
    with pytest.raises(ConnormError, match="another concept"):
        pipe.set_terminology(newer)
    pipe.remove_concepts("Z")
    assert "Z" not in pipe.terminology
    pipe.set_terminology(newer)
    assert cuis(nlp, "zoster", "ward fever", "MI") == ["Z", None, "D1"]
