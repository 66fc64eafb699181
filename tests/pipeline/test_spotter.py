import pytest
import spacy
from helpers import links, marked, normalizer, pipeline, write

from spacy_connorm import ConnormError


@pytest.fixture
def nlp(terms):
    return pipeline(terms, spotter=True)


@pytest.fixture(scope="module", params=["finder", "dictionary"])
def either_spotter(terms, request):
    return pipeline(terms, spotter=request.param)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chest pain and headaches", [("chest pain", "S1"), ("headaches", "S4")]),
        ("painful painting in Spain", []),
        ("Has AIDS", [("AIDS", "D11")]),
        ("All in all, hearing aids cost 5 ms", []),
        ("two MIs", [("MIs", "D1")]),
        ("ADMITTED WITH PNEUMONIA.", [("PNEUMONIA", "D12")]),
        ("Clear chest. Pain is mild", [("Pain", "S2")]),
        ("chest\npain", [("chest\npain", "S1")]),
        ("β-thalassemia, type II diabetes", [("β-thalassemia", "D8"), ("type II diabetes", "D4")]),
        ("Site: chest\nPain: none", [("Pain", "S2")]),
        ("clear chest\n- pain mild", [("pain", "S2")]),
        ("", []),
    ],
)
def test_spotting(either_spotter, text, expected):
    assert links(either_spotter(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ALL and AIDS", [("ALL", "D10"), ("AIDS", "D11")]),
        ("chest / pain", [("pain", "S2")]),
        ("1. Pneumonia- better\n-Headache+", [("Pneumonia", "D12"), ("Headache", "S4")]),
    ],
)
def test_the_dictionary_method_takes_no_context(terms, text, expected):
    assert links(pipeline(terms, spotter="dictionary")(text)) == expected


def test_a_terminology_in_capitals(tmp_path):
    nlp = pipeline(write(tmp_path / "t.csv", "id,name\n1,FEVER\n2,CHEST PAIN\n"), spotter=True)
    assert links(nlp("fever, chest pain")) == [("fever", "1"), ("chest pain", "2")]


def test_an_article_or_a_pronoun_does_not_end_a_name(tmp_path):
    table = "id,name\n1,Hepatitis A\n2,Diabetes 1\n3,Diabetes type 1\n"
    nlp = pipeline(write(tmp_path / "t.csv", table), spotter=True)
    assert not nlp("hepatitis a year ago, and for diabetes I take it").ents
    assert [cui for _, cui in links(nlp("diabetes type I and hepatitis a."))] == ["3", "1"]


def test_entities_already_there_are_left_alone(terms):
    nlp = pipeline(terms, spotter=True, labels=["CONCEPT"])
    doc = nlp(marked(nlp, "left [chest] pain", ["K1"], label="SITE"))
    assert [(e.text, e.label_, e.kb_id_) for e in doc.ents] == [
        ("chest", "SITE", "K1"),
        ("pain", "CONCEPT", "S2"),
    ]


def test_it_follows_the_normalizer_into_a_span_group(terms):
    nlp = pipeline(terms, spotter=True, spans_key="sc")
    doc = nlp(marked(nlp, "[pain] and chest pain", spans_key="sc"))
    assert [(span.text, span._.cui) for span in doc.spans["sc"]] == [
        ("pain", "S2"),
        ("chest pain", "S1"),
    ]
    assert not doc.ents


def test_types_limit_what_is_spotted(terms):
    nlp = pipeline(terms)
    nlp.add_pipe("concept_spotter", first=True, config={"types": ["Drug"]})
    assert links(nlp("prednisone for pain")) == [("prednisone", "M1")]


@pytest.mark.slow
def test_added_names_are_spotted(nlp):
    normalizer(nlp).add_names("D2", ["sugar disease"])
    assert links(nlp("has sugar disease")) == [("sugar disease", "D2")]


@pytest.mark.slow
def test_it_works_while_the_normalizer_is_disabled(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path, disable=["concept_normalizer"])("pain")
    assert links(doc) == [("pain", None)]


def test_it_binds_again_when_sourced(nlp, sites):
    other = spacy.blank("en")
    other.add_pipe("concept_spotter", source=nlp)
    with pytest.raises(ConnormError, match="has none"):
        other("pain")
    other.add_pipe("concept_normalizer", config={"terminology": str(sites), "encoder": None})
    assert links(other("pain, lung atrophy")) == [("lung atrophy", "lung-atrophy")]
    assert links(nlp("pain, lung atrophy")) == [("pain", "S2")]


def test_it_chooses_among_normalizers(nlp, sites):
    nlp.add_pipe("concept_normalizer", "sites", config={"terminology": str(sites), "encoder": None})
    with pytest.raises(ConnormError, match="one of"):
        nlp("pain")
    nlp.replace_pipe("concept_spotter", "concept_spotter", config={"normalizer": "sites"})
    assert [ent.text for ent in nlp("pain, lung atrophy").ents] == ["lung atrophy"]


def test_the_drugs_and_tests_of_a_users_terminology_are_found(tmp_path):
    names = ["Lantus", "warfarin", "glucose", "lipase", "colonoscopy"]
    table = write(tmp_path / "t.csv", "id,name\n" + "".join(f"{n},{n}\n" for n in names))
    text = "Takes Lantus daily. Stopped warfarin. Glucose 200, lipase 40. Had a colonoscopy."
    assert [ent._.cui for ent in pipeline(table, spotter=True)(text).ents] == names
