import csv

import pytest
import spacy
from helpers import examples, link, marked, normalizer, pipeline, write
from openpyxl import load_workbook

from spacy_connorm.corpora import read_docs
from spacy_connorm.jobs.review import with_examples
from spacy_connorm.mentions.gold_facts import gold_facts


@pytest.fixture
def saved(terms, tmp_path):
    nlp = pipeline(terms, spotter=True, threshold=0.99)
    nlp.initialize(lambda: examples(nlp, [marked(nlp, "[ache] [ache]", ["S2", "S2"])]))
    normalizer(nlp).add_names("D1", ["ticker trouble"])
    nlp.to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"


def test_the_sheet_lists_distinct_mentions_by_their_doubt(connorm, terms, tmp_path):
    notes = ["A cold. Colds? A COLD and pain.", "Has pneumonia.", "=1+1 cold"]
    command = ["review", *notes, "-t", terms, "--no-encoder", "-o", tmp_path / "r.csv"]
    assert connorm(*command).ok
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()))
    rows = [row for row in rows if "status" not in row["linked"]][:2]
    assert [(row["mention"].lower(), row["count"]) for row in rows[:1]] == [("cold", "3")]
    assert [row["mention"] for row in rows[1:]] == ["Colds"]
    assert "[" in rows[0]["example"] and {rows[0][x][:3] for x in "AB"} == {"D14", "S3 "}
    assert "may hold corrections" in connorm(*command).error


@pytest.mark.slow
@pytest.mark.parametrize("as_training", [False, True])
def test_corrected_mentions_link_as_corrected(connorm, saved, tmp_path, as_training):
    sheet, data = tmp_path / "r.xlsx", tmp_path / "more.spacy"
    terms = write(tmp_path / "terms.csv", "term\ncold\nache\npneumonia\nMS\n=sore nut\nheadaches\n")
    assert connorm("review", terms, "--column", "term", "-p", saved, "-o", sheet).ok
    workbook = load_workbook(sheet)
    rows = {row[0].value: row for row in workbook.active.iter_rows(min_row=2)}
    second = rows["cold"][7].value.split()[0]
    typed = {"cold": "b", "ache": " S4 ", "pneumonia": "nil", "MS": "D5, OLD1", "=sore nut": "S4"}
    for text, correction in typed.items():
        rows[text][5].value = correction
    workbook.active.append(["Ticker trouble", "", "", "D7 || Atrial fibrillation", "", "OK"])
    workbook.save(sheet)

    result = connorm("correct", saved, sheet, *["--training-data", data] * as_training)
    assert "6 of 6 mentions" in result.out
    nlp = spacy.load(saved)
    found = [link(nlp, text).cuis for text in [*typed, "ticker trouble"]]
    assert found == [[second], ["S4"], [], ["D1", "D5"], ["S4"], ["D7"]]
    assert [(e.text, e._.cui) for e in nlp("Pneumonia, a sore nut.").ents][-1] == ("sore nut", "S4")
    assert bool(normalizer(nlp).linker.dictionary.concept_counts) == as_training
    if as_training:
        gold = {doc.text: doc.ents[0].kb_id_ for doc in read_docs(data, nlp.vocab)}
        assert (gold["pneumonia"], gold["MS"], len(gold)) == ("NIL", "D5|D1", 6)


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["no mention", "Not a  mention", "NIL"])
def test_words_that_are_no_mention_are_no_longer_spotted(connorm, terms, tmp_path, typed):
    saved, sheet = tmp_path / "pipeline", tmp_path / "r.csv"
    pipeline(terms, spotter=True).to_disk(saved)
    note = "Has a cold. Pneumonia after a common cold."

    def spotted():
        return [ent.text for ent in spacy.load(saved)(note).ents]

    assert spotted() == ["cold", "Pneumonia", "common cold"]
    assert connorm("review", note, "-p", saved, "-o", sheet).ok
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    assert "no mention" in header[-1]
    [row] = [row for row in rows if row[0] == "cold"]
    row[header.index("correction")] = typed
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    assert "no longer spotted: 1" in connorm("correct", saved, sheet).out
    assert spotted() == ["Pneumonia", "common cold"]
    assert connorm("correct", saved, write(sheet, "mention,correction\ncold,D14\n")).ok
    assert spotted() == ["cold", "Pneumonia", "common cold"]


@pytest.mark.parametrize("ids", [[], ["S1"], ["S1", "S2"]])
def test_each_row_of_found_mentions_takes_its_correction(tmp_path, ids):
    rows = "N,Bulbous nose\nT,Bulbous toes\nG,Unsteady gait\nZ,Seizures\nS1,Fever\nS2,Cough\n"
    nlp = pipeline(write(tmp_path / "t.csv", f"id,name\n{rows}"), spotter=True)
    note = "NOSE: Nares are patent. Bulbous.\nGait is slow but unsteady. Has seizures (SZ). Has SZ."
    listed = [record["text"] for record in with_examples(nlp(note), normalizer(nlp))]
    assert set(listed) == {"NOSE: Bulbous", "Gait: unsteady", "seizures"}
    normalizer(nlp).correct(dict.fromkeys(listed, ids))
    found = [(ent.text, ent._.cuis, ent._.cui_score) for ent in nlp(note).ents]
    assert found == [(t, ids, 1) for t in ("Bulbous", "unsteady", "seizures", "SZ", "SZ") if ids]
    assert [ent._.cui for ent in nlp("TOES: bulbous.").ents] == ["T"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("cold,secret remark\n", "line 2: the correction is no ID"),
        ("cold,S3\nCOLD,D14\n", "line 3: its mention has another correction in row 2"),
        ("cold,A\n", "empty or missing column"),
        ("cold,NIL|S3\n", "either concepts or NIL"),
        ("cold,1.23E+17\n", "A spreadsheet has turned"),
        ("cold,\n", "has no correction"),
    ],
)
def test_a_faulty_sheet_changes_nothing(connorm, saved, tmp_path, rows, message):
    before = link(spacy.load(saved), "cold")
    error = connorm(
        "correct", saved, write(tmp_path / "r.csv", f"Mention,Correction\n{rows}")
    ).error
    assert message in error and "secret" not in error and "cold" not in error
    assert link(spacy.load(saved), "cold") == before


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["D14", "b", "D14 || Common cold (0.31)"])
def test_a_correction_typed_over_the_link_is_not_passed_over(connorm, saved, tmp_path, typed):
    rows = "mention,linked,correction\nache,NIL,S4\nMS,D5 || Multiple sclerosis,\nnut,NIL,\n"
    typed_over = write(tmp_path / "typed.csv", f"{rows}cold,{typed},\n")
    assert "line 5: linked was changed" in connorm("correct", saved, typed_over).error
    assert "1 of 1" in connorm("correct", saved, write(tmp_path / "r.csv", rows)).out


@pytest.mark.slow
def test_a_doubtful_status_is_listed_and_its_correction_is_training_data(connorm, clinic, tmp_path):
    note = "Gout {}. " * 3 + "Lantus {dose=5 U}. Warfarin {present;doubted}. Zorbitis {}."
    assert connorm("review", note, "-p", clinic, "-o", sheet := tmp_path / "r.csv").ok
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    [status] = [row for row in rows if "status" in row[3]]
    [unlinked] = [row for row in rows if row[3] == "NIL"]
    assert [row[0] for row in rows].index("Gout") > max(map(rows.index, (status, unlinked)))
    assert (status[0], status[3].split()[0], status[6]) == ("Warfarin", "present", "stopped")
    assert (unlinked[0], unlinked[3]) == ("Zorbitis", "NIL")
    status[2], status[5], unlinked[5] = "Lantus {dose=5 U}. [Warfarin] {}.", "A, historical", "P3"
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, status, unlinked])
    assert "Wrote 1 statuses" in connorm("correct", clinic, sheet, "-o", tmp_path / "p").out
    nlp = spacy.load(tmp_path / "p")
    [doc] = read_docs(tmp_path / "r.spacy", nlp.vocab)
    other, corrected = (gold_facts(doc)[ent.start_char, ent.end_char] for ent in doc.ents)
    assert corrected[:2] == ("stopped", True)
    assert other.status is None and list(other.attributes) == ["dose"]
    assert link(nlp, "zorbitis").cui == "P3"


def test_an_ok_in_one_sentence_does_not_fix_a_wording_whose_meaning_varies(
    connorm, saved, tmp_path
):
    rows = ["MS,D5 || a,ok", "ticker trouble,S4 || a,OK", "sore nut,S4 || a,ok", "RA,D5 || a,D7"]
    rows = [f"{row},Has [it] now." for row in rows]
    sheet = write(tmp_path / "r.csv", "\n".join(["mention,linked,correction,example", *rows]))
    result = connorm("correct", saved, sheet)
    assert "2 of 2 mentions" in result.out and "their meaning varies: 2." in result.out
    nlp = spacy.load(saved)
    assert link(nlp, "RA").cui == "D7"
    assert link(nlp, "MS").source != "added" == link(nlp, "sore nut").source
    assert link(nlp, "ticker trouble").cui == "D1"
