"""Notes and review sheets as people save and type them."""

import pytest
from helpers import write
from openpyxl import Workbook

from spacy_connorm.jobs.notes import Notes


def workbook(path, *sheets):
    book = Workbook()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"tab{number}")
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def notes(path):
    return list(Notes([str(path)]))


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
