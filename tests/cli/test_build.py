import itertools

import pytest
import spacy
from helpers import SITES, link, normalizer, write

from spacy_connorm.matching.candidates.stages.dense import Dense
from spacy_connorm.models import transformer

# Words that no encoder can know.
LOCAL_WORDS = {"neoplasm": "zorb", "hemorrhage": "quix", "infection": "vlam", "atrophy": "jupe"}


@pytest.fixture
def no_download(monkeypatch):
    monkeypatch.delattr(transformer, "huggingface_from_pretrained")


@pytest.fixture(scope="module")
def local_terms(tmp_path_factory):
    rows = [
        f"{site}-{name},{site} {name},{site} {word}|{word} of the {site} region"
        for site, (name, word) in itertools.product(SITES, LOCAL_WORDS.items())
    ]
    return write(tmp_path_factory.mktemp("local") / "t.csv", "id,name,synonyms\n" + "\n".join(rows))


def closeness(path):
    first, second = normalizer(spacy.load(path)).linker.subword.vectors(["zorb", "neoplasm"])
    return first @ second


@pytest.mark.slow
def test_build_keeps_an_encoder_that_has_learned(connorm, local_terms, tmp_path, no_download):
    assert "is kept" in connorm("build", local_terms, tmp_path / "a").out
    skipped = connorm("build", local_terms, tmp_path / "b", "--no-transformers", "--no-learn")
    assert skipped.out.startswith("Saved")
    assert closeness(tmp_path / "a") > closeness(tmp_path / "b") + 0.2


def test_build_says_when_there_is_too_little_to_learn(connorm, terms, tmp_path, no_download):
    assert "too few synonyms" in connorm("build", terms, tmp_path).out
    assert link(spacy.load(tmp_path), "cephalalgia").candidates[0]["cui"] == "S4"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "is_dense"), [("", False), ("--dense", True), ("--encoder x", True)]
)
def test_the_dense_stage_is_built_only_when_asked_for(
    connorm, terms, tiny_bert, tmp_path, monkeypatch, options, is_dense
):
    load = transformer.huggingface_from_pretrained
    monkeypatch.setattr(
        transformer, "huggingface_from_pretrained", lambda _, *rest: load(tiny_bert, *rest)
    )
    assert connorm("build", terms, tmp_path, *options.split()).ok
    assert bool(normalizer(spacy.load(tmp_path)).linker.generator.find(Dense)) == is_dense


@pytest.mark.parametrize(
    "arguments",
    [
        "link headaches -t TERMS",
        "explain cephalalgia -t TERMS",
        "cohort n.txt --concept cephalalgia -t TERMS",
        "review n.txt -o sheet.csv -t TERMS",
        "diff TERMS TERMS TERMS --column name",
    ],
)
def test_no_command_needs_a_transformer(
    connorm, terms, tmp_path, monkeypatch, no_download, arguments
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "n.txt", "Bad headaches.")
    result = connorm(*arguments.replace("TERMS", str(terms)).split())
    assert result.ok, result.error


def test_options_that_need_a_transformer_are_refused_without_one(connorm, terms, tmp_path):
    assert (
        "need a transformer"
        in connorm("build", terms, tmp_path, "--no-transformers", "--dense").error
    )
