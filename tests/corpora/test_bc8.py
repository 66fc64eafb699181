from collections import Counter

import pytest
import spacy

from spacy_connorm import ConnormError
from spacy_connorm.corpora import AnnotatedText, GoldSpan, read_corpus, to_docs
from spacy_connorm.mentions import gold_ids, gold_spans

HEADER = "StringID\tParticipantCount\tText\tTerm\tNegated\tSpans\n"
EARS = 'EARS: "low" and cupped, no pits'


def read(tmp_path, *rows):
    path, tally = tmp_path / "exam.tsv", Counter()
    path.write_text(HEADER + "".join(f"{row}\n" for row in rows))
    return list(read_corpus(path, tally)), tally


def test_an_observation_is_one_text_with_its_abnormal_findings(tmp_path):
    texts, tally = read(
        tmp_path,
        f"a\t1\t{EARS}\tHP:0000369\tNA\t0-4,7-10",
        "b\t2\tNOSE: as expected\tNA\tNA\tNA",
        f"a\t1\t{EARS}\tHP:0000378\tNA\t16-22",
        f"a\t1\t{EARS}\tHP:0004467\tX\t24-31",
    )
    findings = [
        GoldSpan(((0, 4), (7, 10)), "", ("HP:0000369",)),
        GoldSpan(((16, 22),), "", ("HP:0000378",)),
        GoldSpan(((24, 31),), "", None),
    ]
    assert texts == [
        AnnotatedText("a", EARS, findings),
        AnnotatedText("b", "NOSE: as expected", []),
    ]
    assert tally == {"normal findings (kept without their ID)": 1}


def test_a_normal_finding_never_displaces_an_abnormal_one(tmp_path):
    texts, _ = read(
        tmp_path,
        f"a\t1\t{EARS}\tHP:0004467\tX\t0-4,24-31",
        f"a\t1\t{EARS}\tHP:0000378\tNA\t16-22",
        "b\t1\tEARS: no tags\tHP:0000384\tX\t6-13",
    )
    first, second = to_docs(spacy.blank("en"), texts, Counter())
    assert [(ent.text, ent.kb_id_) for ent in first.ents] == [("cupped", "HP:0000378")]
    assert [gold_ids(span) for span in gold_spans(first, None, None)] == [None, ("HP:0000378",)]
    assert [(ent.text, ent.kb_id_) for ent in second.ents] == [("no tags", "")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b\t1\tEARS: low\tHP:1\tNA\t6-99", "outside"),
        ("b\t1\tEARS: low\tHP:1\tNA\tNA", "expected Spans"),
        ("b\t1\tEARS: low\tHP:1\tmaybe\t6-9", "Negated"),
        ("Total\t1", "no text"),
        ("a\t1\tEARS: low\tHP:1\tNA\t6-9", "another text"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(ConnormError, match=f"line 3: .*{cause}"):
        read(tmp_path, "a\t1\tNOSE: flat\tNA\tNA\tNA", row)
