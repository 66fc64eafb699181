import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import ROOT, link, normalizer, pipeline, write

from spacy_connorm.terminology.clinical.facts import FACTS
from spacy_connorm.terminology.loading import _locate
from spacy_connorm.util import cache


class Builds(list):
    def __call__(self):
        self.append(time.sleep(0.05))
        return {"numbers": np.arange(3)}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "home" / name)
    return tmp_path / "home"


def numbers(builds, key="key"):
    return cache.cached_state("thing", key, builds)["numbers"].tolist()


def test_one_builds_while_the_others_wait(folder):
    builds = Builds()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(numbers, [builds] * 4)) == [[0, 1, 2]] * 4
    assert len(builds) == 1


def test_a_damaged_cache_is_built_again(folder):
    builds = Builds()
    numbers(builds)
    next(folder.rglob("numbers.npy")).write_bytes(b"cut")
    assert numbers(builds) == numbers(builds) == [0, 1, 2]
    assert len(builds) == 2


def test_it_works_where_nothing_can_be_written(folder, caplog):
    write(folder, "A file, so no folder can be made here.")
    assert numbers(Builds()) == [0, 1, 2]
    assert "cannot be cached" in caplog.text


def test_old_versions_do_not_pile_up(folder):
    for key in "abcdef":
        numbers(Builds(), key)
    assert sorted(path.parent.name for path in folder.rglob("numbers.npy")) == list("cdef")


@pytest.mark.slow
def test_hpo_links_the_same_from_the_cache_which_holds_no_added_name(folder):
    first, second, third = (pipeline("hpo", encoder={}, transformers=False) for _ in range(3))
    normalizer(first).add_names("HP:0001945", ["ward nine shivers"])
    assert link(first, "ward nine shivers again").cui == "HP:0001945"
    assert not list(folder.glob("*/hpo-vectors"))
    built = link(second, "swollen tummy")
    assert list(folder.glob("*/hpo-vectors"))
    assert link(third, "swollen tummy").candidates == built.candidates != []
    assert not any(b"ward nine" in path.read_bytes() for path in folder.rglob("*.*"))


def test_a_large_file_that_was_zeroed_is_built_again(folder):
    def build():
        return {"vectors": np.ones(11_000_000, np.int8)}

    cache.cached_state("thing", "key", build)
    with next(folder.rglob("vectors.npy")).open("r+b") as file:
        file.seek(1000)
        file.write(bytes(10_000_000))
    assert cache.cached_state("thing", "key", build)["vectors"].all()


def test_a_key_follows_the_code_that_builds_and_not_its_place(tmp_path):
    def key(place, changed=None):
        package = shutil.copytree(
            ROOT / "spacy_connorm",
            tmp_path / place,
            ignore=shutil.ignore_patterns("__pycache__", "*.safetensors"),
        )
        if changed:
            with (package / changed).open("ab") as file:
                file.write(b"\n")
        return cache.fingerprint(cache.code_of(str(package / "terminology/loading.py")))

    usual = key("usual")
    assert key("elsewhere") == key("cli", "cli/link.py") == key("loss", "ranking/loss.py") == usual
    used = ["terminology/builder.py", "lang/en/stemming.py", "terminology/clinical/facts.tsv.xz"]
    assert usual not in [key(f"{number}", name) for number, name in enumerate(used)]


def test_clinical_has_one_version_wherever_it_is_installed(clinical, tmp_path):
    sources = [_locate("hpo"), FACTS]
    for order in ("ab", "ba"):
        copies = [
            shutil.copy(source, tmp_path / name)
            for source, name in zip(sources, order, strict=True)
        ]
        assert cache.fingerprint(copies)[:8] == normalizer(clinical).terminology.version
