"""docs/recipes.md, run as it is written."""

import re
import shutil

import pytest
import spacy
from helpers import ROOT, examples, marked
from spacy.util import fix_random_seed

PAGE = (ROOT / "docs/recipes.md").read_text("utf-8")
RECIPES = re.findall(
    r"^## ([^\n]+)(?:(?!\n## ).)*?```python\n(.*?)```\s+```text\n(.*?)```", PAGE, re.S | re.M
)


def save_a_trained_ner(path):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    batch = examples(nlp, [marked(nlp, "She had a [heart attack].")])
    optimizer = nlp.initialize(lambda: batch)
    for _ in range(30):
        nlp.update(batch, sgd=optimizer)
    nlp.to_disk(path)


def test_every_recipe_with_code_is_found():
    assert len(RECIPES) == PAGE.count("```python")


@pytest.mark.parametrize(("title", "code", "output"), RECIPES, ids=[title for title, *_ in RECIPES])
def test_a_recipe(title, code, output, tmp_path, monkeypatch, capsys):
    if "medspacy" in code:
        pytest.importorskip("medspacy")
    if "my-ner" in code:
        save_a_trained_ner(tmp_path / "my-ner")
    (tmp_path / "assets").mkdir()
    shutil.copy(ROOT / "assets/example_terms.csv", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == output
