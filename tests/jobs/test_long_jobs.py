import csv
import json
import os
import signal
import subprocess
import sys
import time

import pyarrow
import pyarrow.parquet
import pytest
import spacy
from helpers import pipeline, python, write
from openpyxl import Workbook
from spacy.language import Language

from spacy_connorm.jobs import workers
from spacy_connorm.jobs.linking import link_batch
from spacy_connorm.jobs.note import Note
from spacy_connorm.jobs.records import mention_records

TEXTS = ["Chest pain.", '  A "heart attack",\r\nD1, pain\n\nheadache', "", "Nothing here", None]


@pytest.fixture(scope="module")
def saved(terms, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved")
    pipeline(terms, spotter=True).to_disk(path)
    return path


def jsonl(path, texts):
    lines = (json.dumps({"id": f"n{row}", "text": text}) + "\n" for row, text in enumerate(texts))
    return write(path, "".join(lines))


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_a_table_of_notes_gives_what_json_lines_do(connorm, saved, tmp_path, suffix):
    texts = [*TEXTS, "filler " * 30_000 + "pneumonia"]
    rows = [{"Note ID": f"n{row}", "body": text} for row, text in enumerate(texts)]
    (folder := tmp_path / "notes").mkdir()
    if suffix == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "n.parquet")
    else:
        with (folder / f"n.{suffix}").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter="," if suffix == "csv" else "\t")
            writer.writeheader()
            writer.writerows(rows)
    expected, found = tmp_path / "expected.jsonl", tmp_path / "found.jsonl"
    assert connorm("link", jsonl(tmp_path / "n.jsonl", texts), "-p", saved, "-o", expected).ok
    columns = ["--text-column", "body", "--id-column", "note_id"]
    assert connorm("link", folder, *columns, "-p", saved, "-o", found).ok
    assert [r | {"source": ""} for r in records(found)] == [
        r | {"source": ""} for r in records(expected)
    ]
    assert [len(record["mentions"]) for record in records(found)] == [1, 3, 0, 0, 0, 1]


def test_parquet_output_and_a_parquet_column_of_terms(connorm, saved, tmp_path):
    output, again = tmp_path / "o.parquet", tmp_path / "again.parquet"
    assert connorm("link", "a pain", "-p", saved, "-o", output).ok
    [row] = pyarrow.parquet.read_table(output).to_pylist()
    assert (row["note"], row["start"], row["concept_id"]) == ("1", 2, "S2") and row["score"] > 0.5
    assert connorm("link", output, "--column", "text", "-p", saved, "-o", again).ok
    assert pyarrow.parquet.read_table(again)["linked_concept_id"].to_pylist() == ["S2"]
    assert "damaged" in connorm("link", write(tmp_path / "x.parquet", "x"), "-p", saved).error


def test_failed_notes_are_named_and_the_rest_go_on(connorm, saved, tmp_path, caplog):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_bytes("secret é".encode("cp1252"))
    lines = jsonl(folder / "b.jsonl", ["pain", "secret " * 150_000, 5, "headache"])
    write(lines, "secret\n" + lines.read_text())
    result = connorm("link", folder, "-p", saved, "-o", tmp_path / "o.jsonl")
    assert "4 of 6 notes failed" in result.error
    found = records(tmp_path / "o.jsonl")
    assert [r["id"] for r in found if r["mentions"]] == ["n0", "n3"]
    assert [r["id"] for r in found if r["error"]] == [
        str(folder / "a.txt"),
        f"{lines}:1",
        "n1",
        "n2",
    ]
    assert 'Note "n1" failed: It is over' in caplog.text
    assert "secret" not in caplog.text + result.error + (tmp_path / "o.jsonl").read_text()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("n.tsv", b'id\ttext\n1\t"a headache\n2\tpain, 5 11"\n', {"1": "S4", "2": "S2"}),
        ("n.tsv", b'id\ttext\n1\t"pain\nNa\t140\nok"\n2\tMI\n', {"1": "S2", "2": "D1"}),
        ("n.csv", b"id,text\n1,a, b\n2\n3,pain\n", {"n.csv:2": "!", "n.csv:3": "!", "3": "S2"}),
        ("n.csv", b"id;text\n1,23457E+15;MI\n;pain\n", {"n.csv:2": "!", "n.csv:3": "S2"}),
        ("n.jsonl", b'{"text": "\xe9"}\n{"ID": 7, "Text": "MI"}\n', {"n.jsonl:1": "!", "7": "D1"}),
    ],
)
def test_no_row_is_lost_or_given_to_another_note(
    connorm, saved, tmp_path, monkeypatch, name, content, expected
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert connorm("link", name, "-p", saved, "-o", "o.csv").ok == ("!" not in expected.values())
    rows = csv.DictReader((tmp_path / "o.csv").read_text("utf-8-sig").splitlines())
    assert {row["note"]: "!" if row["error"] else row["concept_id"] for row in rows} == expected


def test_every_sheet_of_a_workbook_is_read_as_excel_wrote_it(connorm, saved, tmp_path, caplog):
    workbook = Workbook()
    for number, text in enumerate(["chest_x000D_\npain", "headache"]):
        sheet = workbook.create_sheet()
        sheet.append(["id", "text"])
        sheet.append([number, text])
    (folder := tmp_path / "notes").mkdir()
    workbook.save(folder / "n.xlsx")
    write(folder / "~$n.xlsx", "lock")
    write(folder / "scan.tif", "")
    output = tmp_path / "o.jsonl"
    assert connorm("link", folder, "--text-column", "text", "-p", saved, "-o", output).ok
    assert [(r["id"], r["mentions"][0]["cui"]) for r in records(output)] == [
        ("0", "S1"),
        ("1", "S4"),
    ]
    assert "files named .tif: 1" in caplog.text


def test_a_line_of_a_note_is_no_header(connorm, saved, tmp_path):
    table = write(tmp_path / "n.csv", 'id,note\n1,"Plan:\ntext\npain"\n')
    assert "no column 'text'" in connorm("link", table, "-p", saved).error


@Language.component("test_quotes_its_note")
def quotes_its_note(doc):
    if "secret" in doc.text:
        raise KeyError(doc.text)
    return doc


@pytest.mark.slow
def test_another_components_error_is_reported_without_its_message(saved):
    nlp = spacy.load(saved)
    nlp.add_pipe("test_quotes_its_note")
    good, bad = link_batch(nlp, [Note(1, "pain"), Note(2, "secret pain")], mention_records)
    assert good["mentions"] and (bad["id"], bad["mentions"], bad["error"]) == (2, [], "KeyError.")


@pytest.mark.skipif(not hasattr(spacy.Language, "memory_zone"), reason="spaCy 3.7 keeps all words")
def test_words_that_were_read_are_not_kept(saved):
    nlp, sizes = spacy.load(saved), []
    for batch in range(3):
        link_batch(
            nlp, [Note(row, f"pain word{batch}x{row}") for row in range(50)], mention_records
        )
        sizes.append(len(list(nlp.vocab.strings)))
    assert len(set(sizes)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_several_processes_give_the_output_of_one(connorm, saved, tmp_path, method):
    notes = jsonl(tmp_path / "n.jsonl", TEXTS * 100)
    assert connorm("link", notes, "-p", saved, "-o", tmp_path / "one.jsonl").ok
    start = f"import multiprocessing as m, spacy_connorm.cli as c; m.set_start_method({method!r})"
    arguments = ["link", notes, "-p", saved, "-o", tmp_path / "two.jsonl", "--processes", 2]
    python("-c", f"{start}; c.main()", *arguments)
    assert records(tmp_path / "two.jsonl") == records(tmp_path / "one.jsonl")


@pytest.mark.slow
def test_a_killed_job_resumes_with_no_lost_or_repeated_row(connorm, saved, tmp_path, caplog):
    texts = [f"Day {row}: chest pain and a headache. " * 5 for row in range(4000)]
    output, journal = tmp_path / "o.csv", tmp_path / "o.csv.partial"
    arguments = ["link", jsonl(tmp_path / "n.jsonl", texts), "-p", saved, "-o", output]
    command = [sys.executable, "-m", "spacy_connorm", *map(str, arguments), "--processes", "2"]
    with subprocess.Popen(command) as job:
        while job.poll() is None and (not journal.exists() or journal.stat().st_size < 10_000):
            time.sleep(0.01)
        job.send_signal(signal.SIGKILL)
    assert not output.exists()
    os.truncate(journal, journal.stat().st_size - 20)
    assert "other inputs, options" in connorm(*arguments, "--threshold", 0.5).error
    assert connorm(*arguments).ok and "Resuming after" in caplog.text
    notes = [row[0] for row in csv.reader(output.read_text().splitlines()[1:])]
    assert notes == [f"n{row}" for row in range(4000) for _ in range(10)]
    assert {path.name for path in tmp_path.iterdir()} == {"n.jsonl", "o.csv"}


@pytest.mark.slow
def test_a_note_that_changed_since_the_kill_is_linked_anew(connorm, saved, tmp_path, monkeypatch):
    notes, output = jsonl(tmp_path / "n.jsonl", ["pain"] * 100), tmp_path / "o.jsonl"

    def interrupted(nlp, batch, describe):
        if batch[0].id != "n0":
            raise KeyboardInterrupt
        return link_batch(nlp, batch, describe)

    with monkeypatch.context() as patch:
        patch.setattr(workers, "link_batch", interrupted)
        assert not connorm("link", notes, "-p", saved, "-o", output).ok
    assert (tmp_path / "o.jsonl.partial").exists()
    jsonl(notes, ["pain"] * 10 + ["headache"] * 10)
    assert connorm("link", notes, "-p", saved, "-o", output).ok
    assert [record["mentions"][0]["cui"] for record in records(output)] == ["S2"] * 10 + ["S4"] * 10


@pytest.mark.slow
def test_a_spawned_worker_maps_the_index_and_gets_no_copy(saved, tmp_path):
    script = """
import multiprocessing, numpy, pickle, spacy, sys

def is_mapped(nlp):
    return isinstance(nlp.pipeline[1][1].linker.dictionary.index.keys.texts.data.base, numpy.memmap)

def check(nlp):
    sys.exit(0 if is_mapped(nlp) and nlp("MI").ents[0]._.cui == "D1" else 1)

if __name__ == "__main__":
    nlp = spacy.load(sys.argv[1])
    worker = multiprocessing.get_context("spawn").Process(target=check, args=[nlp])
    worker.start()
    worker.join()
    print(worker.exitcode, is_mapped(pickle.loads(pickle.dumps(nlp))))
"""
    assert python(write(tmp_path / "spawn.py", script), saved).split() == ["0", "False"]
