import math
import re

import pytest
from helpers import link, pipeline


@pytest.fixture
def explain(connorm, terms):
    def run(*arguments):
        result = connorm("explain", *arguments, "-t", terms, "--no-encoder")
        return result.error or " ".join(result.out.split())

    return run


def test_it_shows_the_stages_and_the_answer_that_linking_gives(explain, terms):
    output, expected = (
        explain("atrial fibrillation attacks"),
        link(pipeline(terms), "atrial fibrillation attacks"),
    )
    assert "exact 0 " in output and "contained 1 Atrial fibrillation D7 contained 0.67" in output
    assert output.endswith(f"Answer: D7 Atrial fibrillation. Score {expected.score:.2f}.")


def test_the_reasons_add_up_to_the_odds(explain):
    table, reasons = (
        explain("atrial fibrillation attacks").split("Probability")[1].split("Log-odds")
    )
    first, *others = map(float, re.findall(r"\d\.\d{3}", table))
    total = sum(map(float, re.findall(r"[+-]\d+\.\d\d", reasons)))
    assert total == pytest.approx(math.log(first / max(others)), abs=0.06)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["type 3 diabetes"], "Dropped for saying otherwise: Type 1 diabetes; Type 2 diabetes"),
        (["h/o afib"], ': "atrial fibrillation" Stage'),
        (
            ["MS", "--context", "mitral stenosis (MS). MS again. SYMPTOMS"],
            '"MS" is "mitral stenosis"',
        ),
        (["cold", "--threshold", "0.9"], "no concept reaches the threshold of 0.90"),
        (["xyzzy"], "no concept is a candidate"),
        (["?"], "It is not searched"),
        (["\x1b[2J[bold]pain"], "[bold]pain"),
        (["MS", "--context", "secret SYMPTOMS"], "must hold the mention"),
    ],
)
def test_it_says_why(explain, arguments, expected):
    output = explain(*arguments)
    assert expected in output and "\x1b" not in output and "secret" not in output
