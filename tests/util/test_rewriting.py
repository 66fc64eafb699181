"""What is rewritten keeps its permissions and has one writer, and a kill leaves no litter."""

import os
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from helpers import link, normalizer, write

from spacy_connorm import ConnormError
from spacy_connorm.io.sheets import write_sheet
from spacy_connorm.pipeline import loading
from spacy_connorm.util import locking, storage
from spacy_connorm.util.replacing import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def mode(path):
    return path.stat().st_mode & 0o777


def make_private(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(mode(path) & 0o700)


@pytest.mark.parametrize("name", ["o.csv", "o.jsonl.gz", "o.xlsx", "o.parquet"])
def test_an_output_keeps_its_mode(connorm, terms, tmp_path, name):
    output = write(tmp_path / name, "old")
    output.chmod(0o640)
    assert connorm("link", "a pain", "-t", terms, "--no-encoder", "-o", output).ok
    assert output.read_bytes() != b"old" and mode(output) == 0o640


def test_a_private_pipeline_stays_private_with_its_new_files(connorm, terms, tmp_path):
    saved = tmp_path / "p"
    assert connorm("build", terms, saved, "--no-encoder", "--no-assertion").ok
    make_private(saved)
    assert connorm("build", terms, saved, "--no-transformers").ok
    assert (saved / "concept_assertion").is_dir()
    assert {mode(path) for path in (saved, *saved.rglob("*"))} == {0o600, 0o700}


def test_a_components_files_stay_private(tmp_path):
    storage.write_state(tmp_path, {"old": b"1"})
    make_private(tmp_path)
    storage.write_state(tmp_path, {"old": b"2", "new": np.zeros(2)})
    assert [mode(path) for path in tmp_path.iterdir()] == [0o600] * 3


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
def test_the_owner_and_the_group_stay(tmp_path):
    os.chown(target := write(tmp_path / "o", "old"), 1234, 4321)
    with replacing(target) as draft:
        write(draft, "new")
    assert (target.stat().st_uid, target.stat().st_gid) == (1234, 4321)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    # Root may write to anything.
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(ConnormError, match="read-only"):
        write_sheet(write(tmp_path / "o.csv", "old"), [["new"]])
    assert (tmp_path / "o.csv").read_text() == "old"


@pytest.mark.slow
def test_two_corrections_at_once_both_apply(nlp, tmp_path, monkeypatch):
    nlp.to_disk(saved := tmp_path / "p")
    monkeypatch.setattr(locking, "_PATIENCE_SECONDS", 0)
    both_loaded = threading.Barrier(2)

    def correct(text):
        with loading.editing(str(saved), saved) as opened:
            # Without the lock both would get here with the old pipeline.
            with pytest.raises(threading.BrokenBarrierError):
                both_loaded.wait(timeout=2)
            normalizer(opened).correct({text: ["S4"]})

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(correct, ["sore nut", "zorb"]))
    assert [link(spacy.load(saved), text).cui for text in ("sore nut", "zorb")] == ["S4", "S4"]
    assert os.listdir(tmp_path) == ["p"]


@pytest.mark.slow
def test_a_workbook_that_a_kill_left_is_private_and_cleared(tmp_path):
    script = """
import os, pathlib, sys
from spacy_connorm.io.sheets import write_sheet
def rows():
    yield from [["secret note"]] * 5000
    os._exit(9)
write_sheet(pathlib.Path(sys.argv[1]), rows())
"""
    (system := tmp_path / "system").mkdir()
    (folder := tmp_path / "out").mkdir()
    environment = os.environ | {"TMPDIR": str(system)}
    killed = subprocess.run([sys.executable, "-c", script, folder / "o.xlsx"], env=environment)
    [left] = [p for p in tmp_path.rglob("*") if p.is_file() and b"secret" in p.read_bytes()]
    assert killed.returncode == 9 and left.parent.parent == folder and mode(left.parent) == 0o700
    usual = tempfile.gettempdir()
    write_sheet(folder / "o.xlsx", [["title"]])
    assert os.listdir(folder) == ["o.xlsx"] and tempfile.gettempdir() == usual


def test_a_kill_between_two_renames_loses_no_pipeline(tmp_path):
    (old := tmp_path / ".p.connorm-draft/p.old").mkdir(parents=True)
    write(old / "config.cfg", "old")
    with pytest.raises(KeyError), replacing(tmp_path / "p"):
        raise KeyError
    assert os.listdir(tmp_path) == ["p"] and (tmp_path / "p/config.cfg").read_text() == "old"


@pytest.mark.slow
def test_as_on_windows_no_small_file_stays_mapped(nlp, tmp_path, monkeypatch):
    nlp.to_disk(tmp_path)
    monkeypatch.setattr(storage, "_SMALLEST_MAPPED_ARRAY", 100_000_000)
    state = storage.read_state(tmp_path / "concept_normalizer")
    assert {type(getattr(value, "base", None)) for value in state.values()} == {type(None)}
    assert link(spacy.load(tmp_path), "MI").cui == "D1"
