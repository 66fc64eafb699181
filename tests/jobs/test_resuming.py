"""A job resumes only as the same job, and a refusal deletes nothing."""

import json
import os
import shutil

import pytest
from helpers import TERMS, python, write

from spacy_connorm.jobs import workers
from spacy_connorm.jobs.linking import link_batch

JOB = "link notes.txt --jsonl-input --encoding cp1252 -t terms.csv --option ids=ids.txt "
JOB += "--no-encoder --code extra.py -o o.jsonl"


def write_notes(folder, text):
    lines = (json.dumps({"id": row, "text": text}, ensure_ascii=False) for row in range(100))
    (folder / "notes.txt").write_text("\n".join(lines), "cp1252")


@pytest.fixture
def journal(connorm, tmp_path, monkeypatch):
    """Of JOB, interrupted after its first batch."""

    def interrupted(nlp, batch, describe):
        if batch[0].id:
            raise KeyboardInterrupt
        return link_batch(nlp, batch, describe)

    monkeypatch.chdir(tmp_path)
    write_notes(tmp_path, "Café: pain")
    for name, text in {"terms.csv": TERMS, "ids.txt": "S2\nS4\n", "extra.py": "x = 1"}.items():
        write(tmp_path / name, text)
    with monkeypatch.context() as patch:
        patch.setattr(workers, "link_batch", interrupted)
        assert not connorm(*JOB.split()).ok
    return tmp_path / "o.jsonl.partial"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("left_out", "named"),
    [
        ("--jsonl-input", "--jsonl-input"),
        ("--encoding cp1252", "--encoding"),
        ("--option ids=ids.txt", "terminology"),
        ("--code extra.py", "--code"),
    ],
)
def test_without_one_of_its_options_it_is_refused(connorm, journal, left_out, named):
    before = journal.read_bytes()
    assert f"What differs: {named}" in connorm(*JOB.replace(left_out, "").split()).error
    assert journal.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "old", "new", "named"),
    [
        ("ids.txt", b"S4", b"S1", "terminology"),
        ("terms.csv", b"Headache", b"Heartach", "terminology"),
        ("extra.py", b"1", b"2", "--code"),
        ("notes.txt", b"pain", b"ache", "the notes"),
    ],
)
def test_after_an_edit_that_keeps_size_and_time_it_is_refused(
    connorm, journal, name, old, new, named
):
    path, before = journal.with_name(name), journal.read_bytes()
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=times)
    assert f"What differs: {named}." in connorm(*JOB.split()).error
    assert journal.read_bytes() == before


@pytest.mark.slow
def test_it_resumes_in_another_process_after_its_files_were_copied(journal):
    assert journal.stat().st_mode & 0o077 == 0
    # A finished note is not linked again, so this mark reaches the output.
    journal.write_bytes(journal.read_bytes().replace(b'"Pain"', b'"Kept"'))
    for name in ("terms.csv", "ids.txt", "extra.py"):
        os.replace(shutil.copy(name, "copy"), name)
    python("-m", "spacy_connorm", *JOB.split(), env=os.environ | {"PYTHONHASHSEED": "7"})
    records = map(json.loads, journal.with_suffix("").read_text().splitlines())
    assert [r["mentions"][0]["name"] for r in records] == ["Kept"] * 64 + ["Pain"] * 36
