"""What an untrained pipeline makes of mentions that are no name."""

import pytest
from helpers import link, links, marked, normalizer, pipeline, write

from spacy_connorm.lang import ENGLISH
from spacy_connorm.matching.readings.expand import expand
from spacy_connorm.mentions import Mention
from spacy_connorm.mentions.coordination import splits
from spacy_connorm.ranking.weights import READING_PRIORS
from spacy_connorm.training.lists import generate_lists

TERMS = """id,name,synonyms,parents
K,Kidney disease,renal disease,
K1,Kidney failure,renal failure,K
K2,Kidney cyst,renal cyst,K
K3,Kidney stone,,K
K4,Multiple kidney cysts,,K2
L1,Hepatic failure,liver failure,
B,Breast,,
C1,Breast cancer,,
C2,Ovarian cancer,,
C3,Head and neck cancer,,
C4,Neck cancer,,
C5,Head cancer,,
D1,Diabetes type 1,,
D2,Diabetes type 2,,
G1,Hypoglycemia,,
G2,Hyperglycemia,,
T1,Hyperthyroidism,high thyroid hormone,
H1,Hodgkin lymphoma,,
V1,Left ventricular hypertrophy,,
A1,Stable angina,,
P1,Hepatitis B,,
M1,Mitral stenosis,MS,
M2,Multiple sclerosis,MS|disseminated sclerosis,
O1,Overactive bladder,,
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("meaning") / "terms.csv", TERMS)


@pytest.fixture(scope="module")
def nlp(table):
    return pipeline(table)


@pytest.mark.parametrize(
    ("text", "cuis"),
    [
        ("breast and ovarian cancer", ["C1", "C2"]),
        ("ovarian and/or breast cancers", ["C2", "C1"]),
        ("neck, breast, or ovarian cancer", ["C4", "C1", "C2"]),
        ("diabetes types 1 and 2", ["D1", "D2"]),
        ("hepatic/renal failure", ["L1", "K1"]),
        ("hypo- and hyperglycemia", ["G1", "G2"]),
        ("kidney stone and breast cancer", ["K3", "C1"]),
        ("head and neck cancer", ["C3"]),
        ("kidney or renal failure", ["K1"]),
    ],
)
def test_composites(nlp, text, cuis):
    assert link(nlp, text).cuis == cuis


@pytest.mark.parametrize(
    "text", ["120/80", "5 mg/dL", "h/o stroke", "failure, renal", "and", "a or"]
)
def test_what_is_not_split(text):
    assert splits(text, ENGLISH) == []


def test_a_saved_config_can_still_turn_splitting_off(table):
    nlp = pipeline(
        table, decision={"@misc": "spacy_connorm.EvidenceDecision.v1", "composites": False}
    )
    candidates = link(nlp, "breast and ovarian cancer").candidates
    assert {candidate["name"].lower() for candidate in candidates[:2]} == {
        "breast cancer",
        "ovarian cancer",
    }
    assert "composite" not in {candidate["source"] for candidate in candidates}


def test_words_that_other_synonyms_swap_are_swapped(nlp):
    best = link(nlp, "renal stones").candidates[0]
    assert (best["cui"], best["source"]) == ("K3", "rewording")


@pytest.mark.parametrize(
    ("text", "opposite"),
    [
        ("diabetes type 3", "D1"),
        ("hypothyroidism", "T1"),
        ("low thyroid hormone", "T1"),
        ("right ventricular hypertrophy", "V1"),
        ("non-Hodgkin lymphoma", "H1"),
        ("unstable angina", "A1"),
        ("hepatitis C", "P1"),
    ],
)
def test_similarity_never_overrides_a_contradiction(table, text, opposite):
    candidates = link(pipeline(table, threshold=0), text).candidates
    assert opposite not in [candidate["cui"] for candidate in candidates]


def test_a_subtype_among_the_synonyms_does_not_bar_the_general_concept(tmp_path):
    nlp = pipeline(write(tmp_path / "t.csv", "id,name,synonyms\n1,Gout,gout type 1\n"), threshold=0)
    assert link(nlp, "gout type 4").cui == "1"


def test_a_more_specific_mention_goes_to_the_parent(nlp):
    assert link(nlp, "hemorrhagic kidney cysts").cui == "K2"


def test_an_ambiguous_short_form_follows_what_else_the_document_links(nlp):
    assert links(nlp(marked(nlp, "[MS] flare. Has [disseminated sclerosis].")))[0][1] == "M2"
    assert links(nlp(marked(nlp, "[MS] is mild. Echo: [mitral stenosis].")))[0][1] == "M1"


def test_an_unknown_short_form_is_spelled_by_the_document(table):
    nlp = pipeline(table, shorthand=None)
    assert link(nlp, "OAB").cui is None
    ent = nlp(marked(nlp, "[Overactive bladder] is common. We treat [OAB].")).ents[1]
    assert (ent._.cui, ent._.cui_candidates[0]["source"]) == ("O1", "document")


def test_strings_in_one_call_are_no_document(nlp):
    alone = link(nlp, "MS")
    assert normalizer(nlp).normalize(["disseminated sclerosis", "MS"])[1] == alone


def test_one_part_alone_is_no_rival_of_a_composite_whose_parts_are_names(nlp):
    linker = normalizer(nlp).linker
    [item] = generate_lists(linker, [linker.query(Mention.of("diabetes types 1 and 2"))])
    answers = [candidate.answer for candidate in item.candidates]
    both = linker.dictionary.answer_for(["D1", "D2"])
    assert both in answers and both[:1] not in answers and both[1:] not in answers


def test_the_end_of_a_hyphenated_short_form_is_defined_too(nlp):
    doc = nlp(marked(nlp, "Tumor-associated [hepatic failure] (TA-HF). The [HF] resolved."))
    assert links(doc)[-1] == ("HF", "L1")


WORDS = """id,name
cell,T cell lymphoma
fever,Temperature elevation
arm,Left arm pain
co,Viral coinfection
output,Low cardiac output
frigid,Frigidity
rigid,Muscle rigidity
necrosis,Necrosis
tubular,Acute kidney tubular necrosis
chorea,Huntington disease
"""


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return pipeline(write(tmp_path_factory.mktemp("words") / "terms.csv", WORDS))


@pytest.mark.parametrize(
    ("text", "wordings"),
    [
        ("cutaneous T-cell lymphoma", []),
        ("L-arm pain", ["left-arm pain"]),
        ("viral co-infection", ["viral coinfection"]),
    ],
)
def test_the_names_say_whether_a_piece_of_a_word_is_shorthand(words, text, wordings):
    linker = normalizer(words).linker
    senses = expand(linker.query(Mention.of(text)), linker.shorthand, READING_PRIORS)
    assert [sense.variants[0].text for sense in senses[:1]] == wordings


@pytest.mark.parametrize(
    ("text", "first"),
    [("rigidity", "rigid"), ("acute tubular necrosis", "tubular"), ("HD", "chorea")],
)
def test_the_best_candidate(words, text, first):
    assert link(words, text).candidates[0]["cui"] == first
