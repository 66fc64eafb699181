"""Other people's models work, or fail with the true cause."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from thinc.api import use_ops
from transformers import T5Config, T5Model

from spacy_connorm import ConnormError
from spacy_connorm.models.autograd import with_backprop
from spacy_connorm.models.encoder import make_encoder


@pytest.fixture
def folder(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


def refusal(folder):
    with pytest.raises(ConnormError) as error:
        make_encoder(str(folder)).vectors(["pain"])
    assert "network" not in str(error.value)
    return str(error.value)


def test_transposed_weights_are_saved(folder):
    weights = load_file(folder / "model.safetensors")
    transposed = {name: w.T.contiguous().T if w.dim() == 2 else w for name, w in weights.items()}
    torch.save(transposed, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    first, second = make_encoder(str(folder)), make_encoder("")
    second.restore(first.state())
    assert second.vectors(["chest pain"]) == pytest.approx(first.vectors(["chest pain"]))


def test_a_folder_without_its_tokenizer(folder):
    for path in [*folder.glob("tokenizer*"), *folder.glob("vocab*")]:
        path.unlink()
    assert "lacks its tokenizer's files" in refusal(folder)


def test_a_config_without_a_model_type(folder):
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"]
    (folder / "config.json").write_text(json.dumps(config))
    assert "model_type" in refusal(folder)


def test_weights_that_are_cut_short(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:999])
    assert "cannot be opened" in refusal(folder)


def test_a_model_with_a_decoder(folder):
    config = T5Config(vocab_size=300, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2)
    T5Model(config).save_pretrained(folder)
    assert "has a decoder" in refusal(folder)


@pytest.mark.parametrize("backend", ["float32", "bfloat16"])
def test_a_model_runs_on_its_own_device_whatever_the_threads_default(tiny_bert, backend):
    encoder = make_encoder(tiny_bert)
    encoder.model.attrs["runner"].backend = backend
    expected = encoder.vectors(["pain"])
    with use_ops("mps"):
        assert (encoder.vectors(["pain"]) == expected).all()
        vectors, backprop = encoder.model.begin_update([("pain", ())])
        backprop(np.ones_like(vectors))
        squares, backprop = with_backprop(torch.square, np.array([3.0]))
        assert (squares[0], backprop(np.ones(1))[0]) == (9, 6)
