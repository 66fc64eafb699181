"""Where findings land: offsets, tokens, pieces and shared spans."""

import pytest
import spacy
from helpers import links, marked, pipeline
from spacy.tokens import DocBin


def pieces(doc):
    return [
        [doc.text[start:end] for start, end in finding["pieces"]]
        for ent in doc.ents
        for finding in ent._.findings
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("fever;cough", "fever cough"),
        ("asthma&obesity", "asthma obesity"),
        ("asthma&amp;obesity", "asthma obesity"),
        ("1.Asthma", "Asthma"),
        ("•asthma", "asthma"),
        ("1. Pneumonia- better\n-Headache+", "Pneumonia Headache"),
        ("asthma[1]", "asthma"),
        ("asthma(mild)", "asthma"),
        ("<td>anemia</td>", "anemia"),
        ("<p>Has <b>anemia</b></p>", "anemia"),
        ("anemia&nbsp;", "anemia"),
        ("fever\\par", "fever"),
        ("\ufeffasthma", "asthma"),
        ("has \u200basthma\u200b today", "asthma"),
        ("😷 asthma\u200banemia", "asthma anemia"),
    ],
)
def test_punctuation_markup_and_invisible_characters_hide_nothing(hpo, text, words):
    doc = hpo(text)
    assert doc.text == text
    assert [ent.text for ent in doc.ents] == words.split()
    assert pieces(doc) == [[word] for word in words.split()]


def test_a_name_runs_through_inline_markup_and_not_from_cell_to_cell(hpo):
    assert [ent._.cui for ent in hpo("<b>short</b>&nbsp;neck").ents] == ["HP:0000470"]
    assert not hpo("<td>short</td><td>neck</td>").ents


def test_a_split_keeps_the_sentences_and_entities_of_earlier_components(terms):
    nlp = pipeline(terms, spotter=True, labels=["CONCEPT"])
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp(marked(nlp, "Seen in [Leeds]. Has headache;pneumonia. Home now.", label="GPE"))
    assert links(doc) == [("Leeds", None), ("headache", "S4"), ("pneumonia", "D12")]
    assert [s.text for s in doc.sents] == ["Seen in Leeds.", "Has headache;pneumonia.", "Home now."]


@pytest.mark.parametrize("work", ["tags", "spans"])
def test_tokens_that_earlier_work_rests_on_stay_whole(terms, work):
    nlp = pipeline(terms, spotter=True)
    doc = nlp.make_doc("Has headache;pneumonia today")
    if work == "tags":
        doc[2].tag_ = "NN"
    else:
        doc.spans["times"] = [doc[2:]]
    [ent] = nlp(doc).ents
    assert (len(doc), ent.text, ent._.cuis) == (3, "headache;pneumonia", ["S4", "D12"])
    assert pieces(doc) == [["headache"], ["pneumonia"]]


def test_a_discontinuous_mention_keeps_its_pieces(hpo):
    doc = hpo("Dry and brittle hair.\nNOSE: bulbous")
    assert [ent.text for ent in doc.ents] == ["Dry and brittle hair", "bulbous"]
    assert pieces(doc) == [["Dry", "hair"], ["brittle hair"], ["NOSE", "bulbous"]]
    [copy] = DocBin(docs=[doc], store_user_data=True).get_docs(spacy.blank("en").vocab)
    assert pieces(copy) == pieces(doc)


def test_a_span_joins_only_findings_with_the_same_flags(hpo):
    doc = hpo("The hair is dry but not brittle.")
    assert [(ent._.cuis, ent._.is_present) for ent in doc.ents] == [
        (["HP:0011359"], True),
        (["HP:0002299"], False),
    ]


def test_a_span_group_gives_each_finding_its_own_span(terms):
    text = "She has breast and ovarian cancer."
    [ent] = pipeline(terms, spotter=True)(text).ents
    assert (ent.text, ent._.cuis) == ("breast and ovarian cancer", ["D15", "D16"])
    doc = pipeline(terms, spotter=True, spans_key="sc")(text)
    assert [(span.text, span._.cuis) for span in doc.spans["sc"]] == [
        ("breast and ovarian cancer", ["D15"]),
        ("ovarian cancer", ["D16"]),
    ]
