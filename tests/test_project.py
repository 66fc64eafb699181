import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import spacy
import srsly
from helpers import ROOT, pipeline, python, write

from spacy_connorm import ConnormError, load_terminology
from spacy_connorm.corpora import read_docs
from spacy_connorm.io.files import file_digest
from spacy_connorm.lang import ENGLISH


@pytest.fixture
def project(tmp_path):
    ignored = shutil.ignore_patterns(
        ".*", "corpus", "training", "packages", "metrics", "build", "*.gz"
    )
    return shutil.copytree(ROOT, tmp_path / "project", ignore=ignored)


def run(project, command, *arguments):
    return python("-m", "spacy", "project", "run", command, project, *arguments)


@pytest.mark.slow
def test_the_default_corpus_is_gone_from_its_terminology(project):
    run(project, "prepare")
    terminology = load_terminology(project / "corpus/hpo/terminology")
    ents = [doc.ents[0] for doc in read_docs(project / "corpus/hpo", spacy.blank("en").vocab)]
    assert len({ent.kb_id_ for ent in ents}) == 2250
    assert not any(
        ENGLISH.fold(e.text) in map(ENGLISH.fold, terminology[e.kb_id_].names) for e in ents
    )


@pytest.mark.slow
def test_a_corrupt_asset_stops_the_workflow(tmp_path):
    (tmp_path / "medic-2012").mkdir()
    write(tmp_path / "medic-2012/medic_06Jul2012.txt", "D1||Tampered\n")
    command = [
        sys.executable,
        ROOT / "scripts/prepare_corpus.py",
        "ncbi",
        tmp_path,
        tmp_path / "out",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "wrong checksum" in result.stderr
    assert not (tmp_path / "out").exists()


def test_every_asset_has_a_checksum():
    assets = srsly.read_yaml(ROOT / "project.yml")["assets"]
    fetched = {re.sub(r"^.*?/|(?<=txt)\.gz$", "", asset["dest"]) for asset in assets}
    listed = (ROOT / "assets/SHA256SUMS").read_text().split()[1::2]
    assert fetched == {name for name in listed if ".fold-" not in name}


def test_a_fold_is_fetched_and_verified_under_windows_quoting_too(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import prepare_corpus

    (remote := tmp_path / "remote/TwADR-L").mkdir(parents=True)
    names = [f"TwADR-L.fold-3.{part}.txt" for part in ("train", "validation", "test")]
    files = [write(remote / name, "C1\tHeadache\tsore nut\n") for name in names]
    sums = "".join(f"{file_digest(file)}  twadr-l/{file.name}\n" for file in files)
    monkeypatch.setattr(prepare_corpus, "CHECKSUMS", write(tmp_path / "sums", sums))
    monkeypatch.setattr(prepare_corpus, "FOLDS", str(remote.parent))
    monkeypatch.chdir(tmp_path)
    [data] = shlex.split("'my data'", posix=False)
    prepare_corpus.main("twadr", Path(data), tmp_path / "out", "3")
    assert list(load_terminology(tmp_path / "out/terminology")) == ["C1"]
    assert sorted(os.listdir(tmp_path / "my data/twadr-l")) == sorted(names)
    with pytest.raises(ConnormError, match="fold-4.train.txt could not be fetched"):
        prepare_corpus.main("twadr", Path(data), tmp_path / "out", "4")


@pytest.mark.slow
def test_a_licence_holder_only_names_the_files(project, tmp_path):
    for split, note in [("train", "a"), ("train", "b"), ("test", "c")]:
        (tmp_path / "mcn" / split).mkdir(parents=True, exist_ok=True)
        write(tmp_path / "mcn" / split / f"{note}.txt", f"chest wall pain {note}")
        write(tmp_path / "mcn" / split / f"{note}.norm", "N1||C1||0||5||11||15\nN2||C2||6||10\n")
    atoms = [("C1", "SNOMEDCT_US", "Chest pain"), ("C2", "RXNORM", "Wall"), ("C3", "MSH", "Other")]
    rows = "".join(
        f"{c}|ENG|P|L|PF|S|Y|A||||{source}|PT|1|{name}|0|N||\n" for c, source, name in atoms
    )
    (tmp_path / "META").mkdir()
    write(tmp_path / "META/MRCONSO.RRF", rows)
    files = ["--vars.data", tmp_path / "mcn", "--vars.umls", tmp_path / "META"]
    run(project, "prepare", "--vars.corpus", "mcn", *files)
    assert list(load_terminology(project / "corpus/mcn/terminology")) == ["C1", "C2"]
    docs = read_docs(project / "corpus/mcn", spacy.blank("en").vocab)
    assert [[span.kb_id_ for span in doc.spans["sc"]] for doc in docs] == [["C1", "C2"]] * 3


@pytest.mark.slow
def test_the_wheels_link_text_outside_the_checkout_and_offline(project, terms, tiny_bert, tmp_path):
    (project / "training/hpo").mkdir(parents=True)
    pipeline(terms, spotter=True, encoder={"name": tiny_bert}).to_disk(
        project / "training/hpo/model-final"
    )
    run(project, "package")
    wheels = sorted((project / "packages").glob("*.whl"))
    assert [wheel.name.split("-")[0] for wheel in wheels] == ["en_connorm_hpo", "spacy_connorm"]
    for wheel in map(zipfile.ZipFile, wheels):
        notices = [wheel.read(name) for name in wheel.namelist() if name.endswith("/NOTICE")]
        assert set(notices) == {(ROOT / "NOTICE").read_bytes()}
    metadata = zipfile.ZipFile(wheels[0]).read("en_connorm_hpo-0.1.0.dist-info/METADATA")
    assert re.search(rb"Requires-Dist: spacy.connorm", metadata)
    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-index", "--no-deps", "--target", site, *wheels)
    script = (
        "import spacy, spacy_connorm; print(spacy_connorm.__file__);"
        "print(spacy.load('en_connorm_hpo')('chest pains').ents[0]._.cui)"
    )
    offline = {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    location, cui = python("-c", script, cwd=tmp_path, env=os.environ | offline).split()
    assert location.startswith(str(site)) and cui == "S1"
