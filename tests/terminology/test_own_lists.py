import datetime

import pytest
from helpers import write
from openpyxl import Workbook

from spacy_connorm import ConnormError, load_terminology

EXPECTED = {"007": ["Ménière’s, left"], "123456789012345678": ["Fever"]}
CLEAN = 'id,name\n007,"Ménière’s, left"\n123456789012345678,Fever\n'
TABS = "id\tname\n007\tMénière’s, left\n123456789012345678\tFever\n"


def names(source):
    return {concept.id: concept.names for concept in load_terminology(source).values()}


def workbook(path, rows, number_format=None):
    book = Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Terms")
    for row in rows:
        sheet.append(row)
    for cell in sheet["A"] if number_format else ():
        cell.number_format = number_format
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (TABS.replace("\n", "\r\n"), "utf-16"),
        ("sep=;\n" + TABS.replace("\t", ";"), "utf-8"),
        (TABS.replace("\t", "|"), "utf-8"),
        ('"Our list, 2026\n,\n\n' + CLEAN.replace("\n1", "\n,\n\n1") + ",\n", "utf-8"),
        (CLEAN.replace("id,name", " CUI , Term"), "utf-8"),
        (CLEAN.replace("id,name", "CODE,Description"), "utf-8"),
        (CLEAN.replace("007", '="007"') + "id,name\n", "utf-8"),
    ],
)
def test_a_list_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert names(tmp_path / "t.csv") == EXPECTED


def test_bare_quotation_marks_in_a_tsv(tmp_path):
    path = write(tmp_path / "t.tsv", 'id\tname\n1\t"Floppy" baby\n2\t5" scar\n')
    assert names(path) == {"1": ['"Floppy" baby'], "2": ['5" scar']}


def test_a_workbook(tmp_path):
    rows = [
        ["Title"],
        [],
        ["Code", "Term"],
        [7, "Ménière’s, left"],
        [],
        ["123456789012345678", "Fever"],
    ]
    assert names(workbook(tmp_path / "t.xlsx", rows, "000")) == EXPECTED
    decimals = workbook(tmp_path / "t.xlsx", [["id", "name"], [250.1, "DKA"]], "0.00")
    assert list(names(decimals)) == ["250.10"]


@pytest.mark.parametrize(
    "cell", ["1.08E+15", "1,08E+15", 1.08e15, datetime.date(2026, 3, 1), "#N/A", "1-Mar"]
)
def test_an_id_that_a_spreadsheet_destroyed_is_refused_with_its_row(tmp_path, cell):
    with pytest.raises(ConnormError, match="t.xlsx, row 3: .*spreadsheet"):
        load_terminology(workbook(tmp_path / "t.xlsx", [["id", "name"], ["1", "A"], [cell, "B"]]))
    if isinstance(cell, str):
        with pytest.raises(ConnormError, match="t.csv, line 3: .*spreadsheet"):
            load_terminology(write(tmp_path / "t.csv", f"id;name\n1;A\n{cell};B\n"))


def test_columns_that_are_unclear_are_named_by_option(tmp_path):
    path = write(tmp_path / "t.csv", "ID,Code,Term,Wording,Synonym 1,Synonym 2\n1,X9,A,B,C,D\n")
    with pytest.raises(ConnormError, match="'ID' or 'Code'. Set the option id_column"):
        load_terminology(path)
    assert names({"path": path, "id_column": "code", "name_column": "Wording"}) == {"X9": [*"BCD"]}


def test_a_list_of_synonyms_alone_and_the_padding_of_a_fixed_width_export(tmp_path):
    assert names(write(tmp_path / "t.csv", "id,synonyms\n1,A|B\0\0\n")) == {"1": ["A", "B"]}


def test_a_description_is_the_name_before_an_abbreviation_is(tmp_path):
    path = write(tmp_path / "t.csv", "Code,Abbreviation,Description\nA,MI,Infarction\n")
    assert names(path) == {"A": ["Infarction", "MI"]}


def test_a_stray_quotation_mark_swallows_no_rows(tmp_path):
    rows = 'id,name\nA,"Flu\nB,Cold\nC,Needle 5"\n'
    assert list(names(write(tmp_path / "t.tsv", rows.replace(",", "\t")))) == ["A", "B", "C"]
    with pytest.raises(ConnormError, match="line 2: a quotation mark"):
        load_terminology(write(tmp_path / "t.csv", rows))
