import numpy as np
import pytest
import torch
from helpers import link, pipeline
from transformers import AutoModel, AutoTokenizer

from spacy_connorm import ConnormError
from spacy_connorm.models.encoder import DEFAULT_ENCODER, make_encoder


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_vectors_agree_with_hugging_face_whatever_the_padding(tiny_bert, pooling):
    vectors = make_encoder(tiny_bert, pooling).encode(["pain", "acute chest pain xyz"])
    inputs = AutoTokenizer.from_pretrained(tiny_bert)("pain", return_tensors="pt")
    with torch.no_grad():
        hidden = AutoModel.from_pretrained(tiny_bert)(**inputs).last_hidden_state[0].numpy()
    expected = hidden[0] if pooling == "cls" else hidden.mean(axis=0)
    assert vectors["pain"] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_minilm_knows_meaning_that_spelling_does_not_show(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id,name\n1,Hepatic failure\n2,Renal failure\n3,Heart failure\n4,Fever\n")
    with_encoder = pipeline(path, encoder={"name": DEFAULT_ENCODER}, threshold=0)
    assert link(with_encoder, "kidney failure").cui == "2"
    assert link(pipeline(path, threshold=0), "kidney failure").cui != "2"


def test_a_model_that_cannot_be_had_gives_the_fix(terms, tmp_path):
    nlp = pipeline(terms, encoder={"name": str(tmp_path / "absent")})
    with pytest.raises(ConnormError, match="could not be downloaded.*local folder"):
        link(nlp, "thalassemia")
