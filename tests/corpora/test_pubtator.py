from collections import Counter

import pytest
import spacy
from helpers import write

from spacy_connorm import ConnormError
from spacy_connorm.corpora import read_corpus, to_docs

PUBTATOR = """
1|t|Chest pain
1|a|Breast and ovarian cancer, antiMS, odd.
1\t0\t10\tChest pain\tSymptom\t S1
1\t6\t10\tpain\tSymptom\tS2
1\t11\t36\tBreast and ovarian cancer\tComposite\tD15|D16
1\t42\t44\tMS\tDisease\tD5+D6
1\t46\t49\todd\tDisease\t-1
1\tCID\tS1\tD5

2|t|Nothing
2|a|
"""


def convert(path, spans_key=None):
    tally, nlp = Counter(), spacy.blank("en")
    return to_docs(nlp, read_corpus(path, tally), tally, spans_key), tally


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_mention_comes_through(tmp_path, line_end):
    docs, tally = convert(write(tmp_path / "c.txt", PUBTATOR.replace("\n", line_end)), "sc")
    assert [(span.text, span.kb_id_) for span in docs[0].spans["sc"]] == [
        ("Chest pain", "S1"),
        ("pain", "S2"),
        ("Breast and ovarian cancer", "D15|D16"),
        ("MS", "D5|D6"),
        ("odd", "NIL"),
    ]
    assert (tally["documents"], tally["mentions"], tally["CUI-less mentions"]) == (2, 5, 1)


def test_an_overlap_that_entities_cannot_hold_is_counted(tmp_path):
    docs, tally = convert(write(tmp_path / "c.txt", PUBTATOR))
    assert len(docs[0].ents) == 4
    assert [count for reason, count in tally.items() if "overlapping" in reason] == [1]


@pytest.mark.parametrize("line", ["1\t5\t900\tx\tL\tD1", "2\t0\t1\tC\tL\tD1", "1\t0\tx"])
def test_a_broken_line_is_named(tmp_path, line):
    with pytest.raises(ConnormError, match="c.txt, line 2"):
        convert(write(tmp_path / "c.txt", f"1|t|Chest pain\n{line}\n"))
