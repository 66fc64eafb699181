"""Notes and review sheets as people save and type them."""

import csv
import datetime
from collections import namedtuple

import pytest
from helpers import write
from openpyxl import Workbook

from spacy_connorm import load_terminology
from spacy_connorm.errors import ConnormError
from spacy_connorm.jobs.corrections import read_corrections
from spacy_connorm.jobs.inputs import Notes

Read = namedtuple("Read", "id text error")


def workbook(path, *sheets):
    book = Workbook()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"tab{number}")
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def notes(path):
    return [Read(note.id, note.text, note.error) for note in Notes([str(path)])]


@pytest.mark.parametrize(
    "content",
    [
        'Notes of March\n\nid,text\n1,"a, b"\n2,c\n',
        'Exported,today\nid,text\n1,"a, b"\n2,c\n',
        "sep=;\nid;text\n1;a, b\n2;c\n",
        'id, text\n1, "a, b"\n2, c\n',
        'id,text\n 1 ,"a, b"\n="2",c\n',
        'id,text,ward\n1,"a, b",x,\n2,c,y,\n',
        '\ufeff"id",text\n1,"a, b"\n\ufeff"id",text\n2,c\n',
    ],
)
def test_a_table_of_notes_gives_what_a_clean_one_does(tmp_path, content):
    assert notes(write(tmp_path / "n.csv", content)) == [("1", "a, b", None), ("2", "c", None)]


def test_a_line_of_an_unquoted_note_is_no_header(tmp_path):
    [note] = notes(write(tmp_path / "n.csv", "id,note\n1,Reach her by\ntext, or call\n2,pain\n"))
    assert "no column 'text'" in note.error


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("id,text\n1,Pain.\nsecret has HIV, on ART\n2,MI\n", 3),
        ("id,text\n1,Pain.\nsecret, on ART\n2,MI\n", 3),
        ("id\ttext\n1\tPain.\nsecret Na\t140\n2\tMI\n", 3),
        ("text,id\nPain, secret has HIV\nMI,2\n", 2),
        ("id,text,ward\n1,Pain, secret,\n2,MI,\n", 2),
        ("id,text,\n1,Pain, secret\n2,MI,\n", 2),
    ],
)
def test_a_piece_of_an_unquoted_note_fails_and_is_no_id(tmp_path, content, line):
    found = notes(path := write(tmp_path / "n.csv", content))
    assert [note.id for note in found if note.error] == [f"{path}:{line}"]
    assert "secret" not in str(found) and found[-1] == ("2", "MI", None)


def test_a_faulty_row_is_named_by_its_line(tmp_path):
    path = write(tmp_path / "n.csv", "id,mrn,text\n1,P1,Seen with\nsecret,,has HIV\n")
    good, bad = Notes([str(path)], patient_column="mrn")
    assert good.id == "1" and bad.error and bad.id == f"{path}:3" and "secret" not in str(bad)


@pytest.mark.parametrize(
    "ids", [["Case 1", "Case 2"], ["Ann", "Bob"], ["12345678", "abcdefab"], ["3/4/2024", "1"]]
)
def test_ids_may_be_words_or_dates(tmp_path, ids):
    path = write(tmp_path / "n.csv", "id,text\n" + "".join(f"{i},pain\n" for i in ids))
    assert notes(path) == [(i, "pain", None) for i in ids]


def test_any_id_is_taken_beside_a_quoted_note(tmp_path):
    path = write(tmp_path / "n.csv", 'id,text\n1,a\nSecond visit,"b, c"\n')
    assert notes(path)[1] == ("Second visit", "b, c", None)


def test_what_a_workbook_lost_is_reported(tmp_path, caplog):
    rows = [["id", "text"], [1234567890123456789, "a"], [2, "#NAME?"], [3, "b", " c"], [4, "d"]]
    found = notes(workbook(tmp_path / "n.xlsx", rows, [["id", "note"], [5, "e"]]))
    for note, cause in zip(found, ["rounded", "formula", "do not match"], strict=False):
        assert cause in note.error
    assert found[3:] == [("4", "d", None)] and "not read: 1." in caplog.text


def test_joined_json_lines_are_read_and_a_list_is_named(tmp_path):
    path = write(tmp_path / "n.jsonl", '\ufeff{"id": 1, "text": "a"}\n' * 2 + '[{"text": "b"}]')
    *good, bad = notes(path)
    assert good == [(1, "a", None)] * 2 and "no list" in bad.error


# Review sheets

HEADER = ["mention", "linked", "correction", "A", "B"]


def row(mention, correction):
    return [mention, "D1 || Cold", correction, "D1 || Cold (0.60)", "D2 || Flu (0.30)"]


@pytest.fixture(scope="module")
def terminology(tmp_path_factory):
    ids = ["D1", "D2", "250.1", "250.10", "038.9", "410", "ab", "AB"]
    table = "id,name\n" + "".join(f"{cui},name {cui}\n" for cui in ids)
    return load_terminology(write(tmp_path_factory.mktemp("terms") / "t.csv", table))


@pytest.fixture
def corrections(tmp_path, terminology):
    return lambda *tabs: (
        read_corrections(workbook(tmp_path / "r.xlsx", *tabs), terminology, None).concepts
    )


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ("d2", ("D2",)),
        ("'D2", ("D2",)),
        ("a\nd2", ("D1", "D2")),
        ("D1 || Cold (0.60)\nD2 || Flu (0.30)", ("D1", "D2")),
        ("250.1", ("250.1",)),
        (410, ("410",)),
    ],
)
def test_a_correction_as_it_is_typed(corrections, typed, ids):
    assert corrections([HEADER, row("x", typed)]) == {"x": ids}


@pytest.mark.parametrize(
    ("mention", "typed", "cause"),
    [
        ("x", "D1 || Cold (0.60), D2 || Flu (0.30)", "more follows"),
        ("x", "D1 || Cold (0.60), B", "more follows"),
        ("x", "Ab", "no ID"),
        ("x", 250.1, "dropped zeros"),
        ("x", "38.9", "dropped zeros"),
        ("x", datetime.date(1950, 3, 4), "into a date"),
        ("#NAME?", "A", "date or formula"),
        (datetime.date(1950, 1, 2), "A", "date or formula"),
    ],
)
def test_an_unclear_correction_is_refused(corrections, mention, typed, cause):
    with pytest.raises(ConnormError, match=f"row 2: .*{cause}") as error:
        corrections([HEADER, row(mention, typed)])
    assert "1950" not in str(error.value).partition("row 2")[2]


def test_rows_sorted_above_the_header_count(corrections, terminology, tmp_path):
    rows = [["Review", "by", "me"], row("a", "B"), ["b", "", "D1"], HEADER, row("x", "nil")]
    with (path := tmp_path / "r.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)
    expected = {"a": ("D2",), "b": ("D1",), "x": ()}
    assert corrections(rows) == read_corrections(path, terminology, None).concepts == expected
    with pytest.raises(ConnormError, match="row 1: the correction is no ID"):
        corrections([row("a", "unsure"), HEADER, row("x", "A")])


def test_every_sheet_of_a_review_counts(corrections):
    first = [HEADER, row("x", "A")]
    assert corrections(first, [HEADER, row("y", "B")]) == {"x": ("D1",), "y": ("D2",)}
    with pytest.raises(ConnormError, match="row 2 of the sheet 'tab1'.*'tab2'"):
        corrections(first, [HEADER, row("x", "B")])


def test_an_added_column_does_not_replace_a_candidate(corrections):
    with pytest.raises(ConnormError, match="several columns"):
        corrections([[*HEADER, "a"], [*row("x", "A"), "D2"]])


def test_a_comma_typed_into_a_csv_loses_no_id(terminology, tmp_path):
    path = write(tmp_path / "r.csv", "mention,correction,A,B,C\nx,D1,D2,D1 || Cold,,\n")
    with pytest.raises(ConnormError, match="line 2: the row has more cells"):
        read_corrections(path, terminology, None)
