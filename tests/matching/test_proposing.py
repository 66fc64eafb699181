"""Each way in which a text can say a name, with the shipped weights on HPO."""

import pytest
from helpers import found, links, pipeline, write


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Scattered wheezes were heard.", "Wheezing"),
        ("He has a wheeze.", "Wheezing"),
        ("Admitted with an upper gastrointestinal bleed.", "Gastrointestinal hemorrhage"),
        ("She felt lightheaded.", "Vertigo"),
        ("The baby is jaundiced.", "Jaundice"),
        ("He vomited twice.", "Vomiting"),
        ("She was hypotonic.", "Hypotonia"),
    ],
)
def test_a_word_of_the_same_family(hpo, text, name):
    assert found(hpo, text) == [name]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The liver is enlarged.", "Hepatomegaly"),
        ("Gait is unsteady.", "Unsteady gait"),
        ("Septal atrial defect", "Atrial septal defect"),
        ("Her palate is high.", "High palate"),
        ("There is swelling of the right ankle.", "Ankle swelling"),
    ],
)
def test_a_names_words_in_any_order(hpo, text, name):
    assert found(hpo, text) == [name]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The spleen was markedly enlarged.", "Splenomegaly"),
        ("The neck appears somewhat short.", "Short neck"),
        ("Echo shows left ventricular (LV) hypertrophy.", "Left ventricular hypertrophy"),
    ],
)
def test_a_names_words_parted_by_others(hpo, text, name):
    assert found(hpo, text) == [name]


@pytest.mark.parametrize(
    "text",
    [
        "We examined the liver. Enlarged prints were sent to her.",
        "The stay was short. Neck supple.",
        "The fee is high, and the palate is intact.",
    ],
)
def test_words_of_different_statements_make_no_name(hpo, text):
    assert found(hpo, text) == []


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Dry and brittle hair", ["Brittle hair", "Dry hair"]),
        ("The heart and spleen are enlarged.", ["Cardiomegaly", "Splenomegaly"]),
        ("She has long fingers and toes.", ["Long fingers", "Long toe"]),
    ],
)
def test_coordinated_findings_share_a_word(hpo, text, names):
    assert found(hpo, text) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("NOSE: bulbous", ["Bulbous nose"]),
        ("EARS: low-set, posteriorly rotated", ["Low-set ears", "Posteriorly rotated ears"]),
        ("NECK: short\nNOSE: bulbous", ["Bulbous nose", "Short neck"]),
        ("NECK: supple\nThe visit was short.", []),
    ],
)
def test_a_label_gives_its_line_the_body_part(hpo, text, names):
    assert found(hpo, text) == names


@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("Elevated AST", "HP:0031956"),
        ("Her potassium was low.", "HP:0002900"),
        ("Her potassium was high.", "HP:0002153"),
        ("Labs show raised serum creatinine.", "HP:0003259"),
    ],
)
def test_a_test_with_its_direction(hpo, text, cui):
    assert [ent._.cuis for ent in hpo(text).ents] == [[cui]]


@pytest.mark.parametrize("text", ["AST was sent.", "Her potassium was normal."])
def test_a_test_without_one_is_no_finding(hpo, text):
    assert found(hpo, text) == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("He threw up.", "Vomiting"),
        ("She has a runny nose.", "Rhinorrhea"),
        ("The tongue is big.", "Macroglossia"),
        ("She has thrombocytopnia.", "Thrombocytopenia"),
        ("Followed for CKD 3.", "Stage 3 chronic kidney disease"),
    ],
)
def test_other_words_for_a_name(hpo, text, name):
    assert found(hpo, text) == [name]


def test_an_initial_ends_no_sentence(tmp_path):
    table = "id,name\n1,E. coli sepsis\n2,St. Louis encephalitis\n3,Sepsis\n"
    nlp = pipeline(write(tmp_path / "t.csv", table), spotter=True)
    assert links(nlp("Had E. coli sepsis and St. Louis encephalitis.")) == [
        ("E. coli sepsis", "1"),
        ("St. Louis encephalitis", "2"),
    ]


def test_words_of_like_meaning_need_the_encoder(tmp_path):
    table = write(tmp_path / "t.csv", "id,name\n1,Renal failure\n2,Hepatic cyst\n")
    text = "She has kidney failure and a liver cyst."
    with_encoder = pipeline(table, spotter=True, encoder={}, transformers=False)
    assert found(with_encoder, text) == ["Hepatic cyst", "Renal failure"]
    assert found(pipeline(table, spotter=True), text) == []


@pytest.mark.parametrize(
    "text",
    [
        "X-rays of the lumbar spine were reviewed.",
        "Muscle strength is 5/5.",
        "He climbs the stairs to his apartment.",
        "Additional Testing: We will order a panel.",
        "Her last hemoglobin A1C was 10.",
    ],
)
def test_words_that_say_nothing_is_wrong_are_no_finding(hpo, text):
    assert found(hpo, text) == []


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("There is pitting edema of both legs.", "Non-pitting edema"),
        ("Auscultation of Heart: Grade 3/6 murmur.", "Third heart sound"),
        ("She was turning her forearm. Pain followed.", "Forearm pain"),
    ],
)
def test_a_name_needs_its_prefix_whole_codes_and_one_sentence(hpo, text, wrong):
    names = found(hpo, text)
    assert names
    assert wrong not in names


def test_an_everyday_wording_may_be_a_word_of_its_meaning(hpo):
    assert found(hpo, "She has diabetes.") == ["Diabetes mellitus"]
    assert found(hpo, "She has diabetes insipidus.") == ["Diabetes insipidus"]


def test_added_names_may_far_outnumber_the_terminologys_own(tmp_path):
    terms = write(tmp_path / "terms.csv", "id,name\nA,headache\nB,nausea\n")
    nlp = pipeline(terms, spotter=True, transformers=False)
    wordings = [f"{how} {what}" for how in ("pounding", "sore") for what in ("skull", "temples")]
    wordings += [f"migraine type {number}" for number in range(40)]
    nlp.get_pipe("concept_normalizer").add_names("A", wordings)
    assert found(nlp, "She has a pounding skull and nausea.") == ["headache", "nausea"]
