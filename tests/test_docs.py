"""The examples in the README and the docs, run as they are written."""

import re
import shlex
import shutil
from collections import Counter

import pytest
from helpers import ROOT, python, write

from spacy_connorm import load_terminology
from spacy_connorm.corpora import read_corpus


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.slow
def test_the_readme(tmp_path, monkeypatch, connorm, capsys):
    for folder in ("assets", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.gz"))
    monkeypatch.chdir(tmp_path)
    printed, checked = "", 0
    for language, code in blocks("README.md"):
        if language == "text":
            assert printed.split() == code.split()
            checked += 1
        elif language == "python":
            exec(code, {})
            printed = capsys.readouterr().out
        elif re.search("^connorm", code, re.MULTILINE):
            for program, *arguments in map(shlex.split, code.replace("\\\n", "").splitlines()):
                if program == "spacy":
                    python("-m", "spacy", *arguments, "--training.max_steps", "1")
                elif program == "connorm":
                    result = connorm(*arguments)
                    assert result.ok, result.error
                    printed = result.out
    assert checked == 3
    assert "Strict accuracy" in printed


def test_the_example_of_reading_notes(capsys):
    (_, code), (_, shown), *_ = blocks("docs/notes.md")
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_each_terminology_example(tmp_path):
    names = {"rrf": "MRCONSO.RRF", "omop": "CONCEPT.csv", "medic": "medic.txt"}
    shown = [b for b in blocks("docs/terminologies.md") if b[0] not in ("python", "text")]
    read = [
        load_terminology(write(tmp_path / names.get(kind, f"t.{kind}"), x)) for kind, x in shown
    ]
    preferred = [concept.name for terminology in read for concept in terminology.values()]
    assert preferred == ["Myocardial infarction"] + ["Influenza"] * 7


@pytest.mark.parametrize(
    ("kind", "content"), [b for b in blocks("docs/corpora.md") if b[0] not in ("sh", "coded")]
)
def test_each_corpus_example(tmp_path, kind, content):
    write(tmp_path / "note.txt", "Bad flu")
    [(_, text, [span], _)] = read_corpus(write(tmp_path / f"note.{kind}", content), Counter())
    assert (text[slice(*span.pieces[0])], span.ids) == ("flu", ("C0021400",))


def test_the_example_of_coded_records(tmp_path):
    table = write(tmp_path / "records.csv", dict(blocks("docs/corpora.md"))["coded"])
    assert [text.concepts for text in read_corpus(table, Counter())] == [("J45.909", "R50.9"), ()]
