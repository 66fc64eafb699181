"""The shipped configs under spaCy's own commands."""

from collections import Counter

import pytest
import spacy
from helpers import ROOT, SITES, normalizer, site_docs
from spacy.cli import app
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.util import load_config, load_model_from_config, registry
from typer.testing import CliRunner

from spacy_connorm.corpora import AnnotatedText, GoldSpan, to_docs, write_docs

CONFIGS = ROOT / "configs"


@pytest.fixture(scope="module")
def paths(tmp_path_factory, sites):
    folder = tmp_path_factory.mktemp("data")
    for split, some in {"train": SITES[:30], "dev": SITES[30:35]}.items():
        write_docs(site_docs(spacy.blank("en"), some), folder / f"{split}.spacy")
    splits = {f"paths.{split}": str(folder / f"{split}.spacy") for split in ("train", "dev")}
    return splits | {"paths.terminology": str(sites)}


@pytest.mark.parametrize("path", sorted(CONFIGS.rglob("*.cfg")), ids=lambda path: path.stem)
def test_debug_config_passes(path, paths, capsys):
    debug_config(path, overrides=paths)
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cpu.cfg", "xu/mcn_ranker.cfg", "luo/em.cfg"])
def test_debug_data_passes(name, paths, capsys):
    debug_data(CONFIGS / name, config_overrides=paths, silent=False)
    assert "Pipeline can be initialized with data" in capsys.readouterr().out


def test_a_forgotten_terminology_takes_one_line(paths):
    given = ["--paths.train", paths["paths.train"], "--paths.dev", paths["paths.dev"]]
    result = CliRunner().invoke(app, ["train", str(CONFIGS / "luo/em.cfg"), *given])
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    assert "Give --paths.terminology" in result.stdout.strip().splitlines()[-1]


@pytest.mark.parametrize("spans_key", [None, "sc"])
def test_mcns_batches_have_eight_mentions_however_long_a_note(terms, tmp_path, spans_key):
    line = "Her chest has pain, and a headache. "
    spans = []
    for at in range(0, 12 * len(line), len(line)):
        spans.append(GoldSpan([(at + 4, at + 9), (at + 14, at + 18)], "PROBLEM", ("S1",)))
        spans.append(GoldSpan([(at + 26, at + 34)], "PROBLEM", ("S4",)))
    [note] = to_docs(
        spacy.blank("en"), [AnnotatedText("1", line * 12, spans)], Counter(), spans_key
    )
    write_docs([note], tmp_path / "n.spacy")
    settings = {f"paths.{split}": str(tmp_path / "n.spacy") for split in ("train", "dev")}
    settings["paths.terminology"] = str(terms)
    settings["components.concept_normalizer.spans_key"] = spans_key
    config = load_config(CONFIGS / "xu/mcn_ranker.cfg", overrides=settings, interpolate=True)
    nlp = load_model_from_config(config)
    examples = list(registry.resolve(config["corpora"])["train"](nlp))
    batches = registry.resolve(config["training"])["batcher"](examples)
    assert list(map(len, batches)) == [8, 8, 8]

    def read(doc):
        mentions = normalizer(nlp).mentions(doc, normalizer(nlp).spans(doc))
        return [(mention.text, mention.context(5)) for mention in mentions]

    assert [mention for example in examples for mention in read(example.reference)] == read(note)
    assert read(note)[0][0] == "chest pain"
