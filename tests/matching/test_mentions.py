import pytest
import spacy
from helpers import marked, mentions
from spacy.tokens import Doc, Span

NLP = spacy.blank("en")


def texts(doc):
    return [mention.text for mention in mentions(doc, doc.ents)]


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("She has mitral stenosis (MS). [MS] is mild.", "mitral stenosis"),
        ("In [myotonic dystrophy] (DM), [DM] worsens.", "myotonic dystrophy"),
        ("Low pyruvate kinase (PK) means [PK deficiency].", "pyruvate kinase deficiency"),
        ("It is [pyruvate kinase (PK) deficiency].", "pyruvate kinase deficiency"),
        ("[Maternal phenylketonuria] (PKU) differs from [PKU].", "phenylketonuria"),
        ("Urinary tract infections (UTIs) recur. One [UTI] did.", "Urinary tract infections"),
        ("A seizure disorder (SD; since youth). Two [SDs].", "seizure disorder"),
        (
            "COPD (chronic obstructive pulmonary disease). [COPD]",
            "chronic obstructive pulmonary disease",
        ),
        ("Wiskott-Aldrich syndrome (WAS). [WAS syndrome]", "Wiskott-Aldrich syndrome"),
        ("Heart failure (HF) and acute HF (AHF). [AHF]", "acute Heart failure"),
        ("The [Fabry disease] gene (FD) causes [FD].", "Fabry disease"),
        ("Has [pneumonia] (RLL). [RLL] is clear.", "RLL"),
        ("[Prostate cancer] (PSA, 4.2). [PSA] is rising.", "PSA"),
        ("[Hypothyroidism] (TSH). [TSH] is high.", "TSH"),
        ("[Chest pain] (PCP). See [PCP].", "PCP"),
        ("Aortic stenosis (AS), [as] before.", "as"),
        ("[chest\n   pain]", "chest pain"),
    ],
)
def test_the_last_mention_reads_as(text, expanded):
    assert texts(marked(NLP, text))[-1] == expanded


def test_scispacy_long_forms_are_honoured():
    Span.set_extension("long_form", default=None)
    Doc.set_extension("abbreviations", default=[])
    try:
        doc = marked(NLP, "Tapetochoroidal loss: [XY], [severe QZ].")
        doc.ents[0]._.long_form = doc[:2]
        doc._.abbreviations = [{"short_text": "QZ", "long_text": "quiet zone"}]
        assert texts(doc) == ["Tapetochoroidal loss", "severe quiet zone"]
    finally:
        Span.remove_extension("long_form")
        Doc.remove_extension("abbreviations")


def test_a_discontinuous_mention_is_its_pieces():
    doc = NLP("left atrium is mildly dilated")
    doc.spans["m1"] = [doc[:2], doc[4:]]
    doc.ents = [Span(doc, 0, 5, "PROBLEM", span_id="m1")]
    assert texts(doc) == ["left atrium dilated"]
