import gzip
import io
import json
import sys

import pytest
import spacy
from helpers import link, write

CORPUS = "1|t|A heart attack, sore nut\n1\t2\t14\theart attack\tX\tD1\n1\t16\t24\tsore nut\tX\tS4\n"


@pytest.fixture
def small(terms):
    return ["--terminology", terms, "--no-encoder"]


def cuis(output):
    records = map(json.loads, output.splitlines())
    return {record["id"]: [m["cui"] for m in record["mentions"]] for record in records}


def test_link_shows_the_umls_cui_beside_the_id(connorm):
    row = connorm("link", "She has shortness of breath.").out.splitlines()[-1]
    assert row.split()[:7] == [
        "shortness",
        "of",
        "breath",
        "problem",
        "HP:0002094",
        "C0013404",
        "Dyspnea",
    ]


def test_link_reads_files_json_lines_and_standard_input(connorm, small, tmp_path, monkeypatch):
    note = write(tmp_path / "a.txt", "\ufeffNote\r\npneumonia")
    lines = write(tmp_path / "b.jsonl", '{"id": "n1", "text": "MI"}\n\n{"id": 2, "text": null}\n')
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"headache")))
    output = tmp_path / "out.jsonl"
    assert connorm("link", note, lines, "-", *small, "-o", output).ok
    assert cuis(output.read_text()) == {str(note): ["D12"], "n1": ["D1"], 2: [], "stdin": ["S4"]}
    assert json.loads(output.read_text().splitlines()[0])["mentions"][0]["start"] == 6


def test_markup_and_control_codes_stay_text(connorm, tmp_path):
    table = write(tmp_path / "t.csv", "id,name,synonyms\n1,[bold]x[/bold]\x1b[2J,fever\n")
    output = connorm("link", "fever", "-t", table, "--no-encoder").out
    assert "[bold]x[/bold]" in output and "\x1b" not in output


@pytest.mark.slow
def test_build_convert_evaluate_and_add_mentions(connorm, terms, tmp_path):
    saved, gold, report = tmp_path / "pipeline", tmp_path / "gold.spacy", tmp_path / "scores.json"
    assert connorm("build", terms, saved, "--no-encoder").ok
    assert cuis(connorm("link", "a heart attack", "-p", saved, "-f", "jsonl").out) == {1: ["D1"]}
    assert "2  mentions" in connorm("convert", write(tmp_path / "c.txt", CORPUS), gold).out
    assert "50.00" in connorm("evaluate", saved, gold, "-o", report).out
    assert json.loads(report.read_text())["cui_acc"] == 0.5
    assert connorm("add-mentions", saved, gold, saved).ok
    assert link(spacy.load(saved), "sore nut").cui == "S4"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link absent.txt -o out", "absent.txt does not exist"),
        ("link bad.jsonl -t terms.csv --no-encoder -o out", "bad.jsonl, line 2"),
        ("link terms.csv -o out", "--text-column"),
        ("link terms.csv --text-column name --id-column absent -o out", "no column 'absent'"),
        ("link latin.txt -t terms.csv --no-encoder -o out", "encoding option"),
        ("link latin.txt -o latin.txt", "also an input"),
        ("link pain -t terms.csv -o terms.csv", "also an input"),
        ("link . -o no_ids.txt", "also an input"),
        ("diff terms.csv terms.csv empty.csv -o empty.csv", "also an input"),
        ("link notes -o out", "notes does not exist"),
        ("link absent.xls", "does not exist"),
        ("link bad.jsonl -o latin.txt/out", "lies in a file"),
        ("link bad.jsonl -o out --html out", "same name"),
        ("link bad.jsonl -p . -o out", "in the pipeline's folder"),
        ("link absent/", "does not exist"),
        ("link pain -p absent", "neither a pipeline"),
        ("build absent.csv out", "absent.csv does not exist"),
        ("build empty.csv out", "holds no concepts"),
        ("build terms.csv out --encoder ./absent", "could not be downloaded"),
        ("build terms.csv . --no-encoder", "is not a pipeline"),
        ("convert no_ids.txt out.spacy", "no gold IDs"),
        ("evaluate blank:en no_ids.txt", "no concept_normalizer"),
    ],
)
def test_a_fault_gives_one_message_and_leaves_nothing(
    connorm, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "terms.csv", "id,name\n1,pain\n")
    write(tmp_path / "empty.csv", "id,name\n")
    write(tmp_path / "bad.jsonl", "\nsecret\n")
    write(tmp_path / "no_ids.txt", "1|t|pain\n1\t0\t4\tpain\tX\n")
    (tmp_path / "latin.txt").write_bytes("secret é".encode("cp1252"))
    before = set(tmp_path.iterdir())
    error = connorm(*arguments.split()).error
    assert message in error and "secret" not in error
    assert set(tmp_path.iterdir()) == before


def test_a_failed_build_leaves_the_old_pipeline(connorm, terms, tmp_path):
    assert connorm("build", terms, tmp_path / "p", "--no-encoder").ok
    assert not connorm("build", terms, tmp_path / "p", "--encoder", tmp_path / "absent").ok
    assert link(spacy.load(tmp_path / "p"), "MI").cui == "D1"


def test_saving_deletes_none_of_the_users_files(connorm, terms, tmp_path):
    assert connorm("build", terms, tmp_path, "--no-encoder").ok
    write(tmp_path / "NOTES.md", "mine")
    assert "would delete" in connorm("build", terms, tmp_path, "--no-encoder").error


def test_a_note_that_ends_like_a_file_name_is_never_shown_in_an_error(connorm, small):
    assert "Pneumonia" in connorm("link", "secret: has pneumonia, results in labs.csv", *small).out
    assert "secret" not in connorm("link", "secret labs.csv", *small).error


def test_link_writes_the_format_that_the_output_is_named_for(connorm, small, tmp_path):
    assert connorm("link", "a pain", *small, "-o", tmp_path / "o.csv").ok
    row = (tmp_path / "o.csv").read_text().splitlines()[1].split(",")
    assert row[:6] == ["1", "2", "6", "pain", "S2", "Pain"] and 0.5 < float(row[6]) < 1
    assert connorm("link", "a pain", *small, "-o", tmp_path / "o.jsonl.gz").ok
    assert cuis(gzip.decompress((tmp_path / "o.jsonl.gz").read_bytes())) == {1: ["S2"]}
    assert "--jsonl-input" in connorm("link", write(tmp_path / "n.json", "[]"), *small).error
