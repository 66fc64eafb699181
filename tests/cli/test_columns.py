import csv

import pyarrow.parquet
import pytest
from helpers import write
from openpyxl import load_workbook

TERMS = "id,name,types,xrefs\n01,Chest pain,Symptom,ICD:R07.4|UMLS:C1\n02,=Pain(),Symptom,\n"
TABLE = "Export\nMRN;Diagnosis;score\n007;chesty pains;-1,5\n;;\n008;;=1+1\n009;pain;\n010;qqq;\n"


@pytest.fixture
def command(tmp_path):
    table, terms = write(tmp_path / "in.csv", TABLE), write(tmp_path / "t.csv", TERMS)
    return ["link", table, "-t", terms, "--no-encoder"]


def test_a_column_is_linked_and_the_rest_kept(connorm, command, tmp_path):
    assert connorm(*command, "--column", "diagnosis", "--xrefs", "ICD", "-o", tmp_path / "o.csv").ok
    with (tmp_path / "o.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file, delimiter=";")
    assert header[:5] == ["MRN", "Diagnosis", "score", "linked_concept_id", "linked_concept_name"]
    assert [row[:7] for row in rows] == [
        ["007", "chesty pains", "-1,5", "01", "Chest pain", "Symptom", "R07.4"],
        [""] * 7,
        ["008", "", "'=1+1", "", "", "", ""],
        ["009", "pain", "", "02", "'=Pain()", "Symptom", ""],
        ["010", "qqq", "", "", "", "", ""],
    ]
    score, runners_up, version = rows[0][7:10]
    assert float(score) > 0.5 and runners_up.startswith("02 =Pain() (0.") and version == "t.csv"


def test_nothing_in_a_workbook_is_a_formula(connorm, command, tmp_path):
    assert connorm(*command, "--column", "diagnosis", "-o", tmp_path / "o.xlsx").ok
    sheet = load_workbook(tmp_path / "o.xlsx").active
    cells = [(sheet[name].value, sheet[name].data_type) for name in ("A2", "C4", "E5")]
    assert cells == [("007", "s"), ("=1+1", "s"), ("=Pain()", "s")]


def test_scores_are_numbers_in_parquet(connorm, command, tmp_path):
    assert connorm(*command, "--column", "diagnosis", "-o", tmp_path / "o.parquet").ok
    first, empty, *_ = pyarrow.parquet.read_table(tmp_path / "o.parquet").to_pylist()
    assert first["score"] == "-1,5" and first["linked_score"] > 0.5
    assert empty["linked_score"] is None
    review = ["review", *command[1:], "--column", "diagnosis", "-o", tmp_path / "r.parquet"]
    assert connorm(*review).ok
    row = pyarrow.parquet.read_table(tmp_path / "r.parquet").to_pylist()[0]
    assert row["count"] == 1 and row["score"] < 1


def test_a_repeated_title_is_numbered_in_parquet(connorm, command, tmp_path):
    write(command[1], "term,x,x,x_2\npain,a,b,c\n")
    assert connorm(*command, "--column", "term", "-o", tmp_path / "o.parquet").ok
    [row] = pyarrow.parquet.read_table(tmp_path / "o.parquet").to_pylist()
    assert (row["x"], row["x_3"], row["x_2"]) == ("a", "b", "c")
    assert connorm(
        "link", "a pain", *command[2:], "--attrs", "start", "-o", tmp_path / "n.parquet"
    ).ok
    [row] = pyarrow.parquet.read_table(tmp_path / "n.parquet").to_pylist()
    assert (row["start"], row["start_2"]) == (2, "1")


def test_a_table_is_not_written_under_a_json_name(connorm, command, tmp_path):
    assert (
        "writes CSV" in connorm(*command, "--column", "diagnosis", "-o", tmp_path / "o.jsonl").error
    )


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ([], "terms with --column"),
        (["--column", "dx"], "no column 'dx'"),
        (["--column", "diagnosis", "--xrefs", "SNOMED"], "It has: ICD, UMLS"),
    ],
)
def test_faults(connorm, command, tmp_path, more, message):
    assert message in connorm(*command, *more, "-o", tmp_path / "o.csv").error
    assert not (tmp_path / "o.csv").exists()


def test_a_title_is_no_header_and_a_term_may_repeat_it(connorm, command):
    write(command[1], "Diagnosis,\npid,diagnosis\n1,pain\npid,diagnosis\n")
    rows = csv.reader(connorm(*command, "--column", "diagnosis").out.splitlines())
    assert [row[1:3] for row in rows] == [
        ["diagnosis", "concept_id"],
        ["pain", "02"],
        ["diagnosis", ""],
    ]


def test_a_term_has_a_status(on_ward, tmp_path):
    expected = {"asthma": "present", "no asthma": "negated", "r/o CHF": "uncertain", "": ""}
    expected |= {"mother with asthma": "family", "family history of asthma": "family"}
    expected |= {"asthma ruled out": "negated", "denies left heart failure": "negated"}
    table = write(tmp_path / "t.csv", "dx,status\n" + "".join(f"{t},open\n" for t in expected))
    rows = list(csv.DictReader(on_ward("link", "--column", "dx", notes=table).out.splitlines()))
    assert {row["dx"]: row["linked_status"] for row in rows} == expected
    assert rows[0]["concept_id"] == "A1"
