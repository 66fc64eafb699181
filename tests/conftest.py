import re
import string
import sys
from types import SimpleNamespace

import pytest
import torch
from helpers import TERMS, pipeline, site_terms, write
from transformers import BertConfig, BertModel, BertTokenizer

from spacy_connorm.cli import main


@pytest.fixture(scope="session")
def terms(tmp_path_factory):
    return write(tmp_path_factory.mktemp("terms") / "terms.csv", TERMS)


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    return write(tmp_path_factory.mktemp("terms") / "sites.csv", site_terms())


@pytest.fixture(scope="session")
def hpo():
    """All three components, under spaCy's plain tokenizer. Tests must not change it."""
    nlp = pipeline("hpo", spotter=True, encoder={}, model={})
    nlp.add_pipe("concept_assertion")
    return nlp


@pytest.fixture(scope="session")
def clinical():
    """All three components with the clinical terminology. Tests must not change it."""
    nlp = pipeline("clinical", spotter=True, encoder={}, model={})
    nlp.add_pipe("concept_assertion")
    return nlp


@pytest.fixture(scope="session")
def icd10cm():
    """All three components with the whole code set. Tests must not change it."""
    nlp = pipeline("icd10cm", spotter=True, encoder={}, model={})
    nlp.add_pipe("concept_assertion")
    return nlp


@pytest.fixture
def nlp(terms):
    return pipeline(terms)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """The folder of a BERT with random weights."""
    words = re.findall(r"[a-z]{2,}", f"{TERMS} {site_terms()} lump bleed bug wasting".lower())
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(words)), *characters]
    pieces += [f"##{character}" for character in characters]
    folder = tmp_path_factory.mktemp("tiny-bert")
    BertTokenizer(vocab={piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=128,
        initializer_range=0.15,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def connorm(monkeypatch, capsys):
    """Run the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["connorm", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        code = exit.value.code
        error = code if isinstance(code, str) else None
        return SimpleNamespace(ok=not code, error=error, out=capsys.readouterr().out)

    return run
