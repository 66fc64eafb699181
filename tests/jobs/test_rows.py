import pandas
import polars
import pytest
from helpers import marked, pipeline

from spacy_connorm import ConnormError, to_rows


def test_pandas_and_polars_take_the_rows(terms):
    nlp = pipeline(terms, spotter=True)
    nlp.add_pipe("concept_assertion")
    # polars settles a column's type before it meets the first section.
    notes = [("Headache.", f"n{row}") for row in range(120)] + [("ROS: No chest pain.", "last")]
    rows = to_rows(nlp.pipe(notes, as_tuples=True), attrs="label_")
    assert polars.DataFrame(rows).to_dicts() == pandas.DataFrame(rows).to_dict("records") == rows
    expected = {"note": "last", "concept_id": "S1", "concept_name": "Chest pain", "start": 8}
    expected |= {"is_negated": True, "section": "review_of_systems", "label_": "CONCEPT"}
    assert rows[-1].items() >= expected.items()


def test_each_concept_of_a_mention_has_a_row(terms):
    nlp = pipeline(terms, spans_key="sc")
    doc = nlp(marked(nlp, "[breast and ovarian cancer], [zebra]", spans_key="sc"))
    expected = [("D15", "Breast cancer"), ("D16", "Ovarian cancer"), ("", "")]
    for rows in (to_rows(doc, nlp), to_rows([doc], spans_key="sc"), to_rows(doc)):
        assert [(row["concept_id"], row["concept_name"]) for row in rows] == expected
        assert rows[0]["note"] == 0 and "is_present" not in rows[0]
    with pytest.raises(ConnormError, match="Item 0 is a str, not a Doc"):
        to_rows(["A note."])


def test_links_in_several_span_groups_need_a_choice(terms):
    nlp = pipeline(terms, spans_key="sc")
    doc = nlp(marked(nlp, "[pain]", spans_key="sc"))
    doc.spans["other"] = list(doc.spans["sc"])
    with pytest.raises(ConnormError, match="Name one with spans_key"):
        to_rows(doc)
