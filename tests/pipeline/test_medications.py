import pytest
from helpers import link, links, marked, normalizer, pipeline, write

from spacy_connorm import ConnormError, load_terminology

DRUGS = """id,name,ingredient_ids
dil,diltiazem,
dil-180-er,24 HR diltiazem hydrochloride 180 MG Extended Release Oral Capsule,dil
dil-240-er,24 HR diltiazem hydrochloride 240 MG Extended Release Oral Capsule,dil
dil-30,diltiazem hydrochloride 30 MG Oral Tablet,dil
met,metoprolol,
met-s,metoprolol succinate,met
met-s-50,24 HR metoprolol succinate 50 MG Extended Release Oral Tablet,met-s
met-t-25,metoprolol tartrate 25 MG Oral Tablet,met
levo,levothyroxine,
levo-50,levothyroxine sodium 0.05 MG Oral Tablet,levo
hctz,hydrochlorothiazide,
lis,lisinopril,
both,hydrochlorothiazide 25 MG / lisinopril 20 MG Oral Tablet,hctz|lis
mor,morphine,
mor-15-er,morphine sulfate 15 MG Extended Release Oral Tablet,mor
mor-inj,morphine sulfate 2 MG/ML Injectable Solution,mor
lis-5,lisinopril 5 MG Oral Tablet,lis
cal,calcium,
pain,pain,
hyd,hydroxyzine,
pred,prednisone,
"""


@pytest.fixture(scope="module")
def drugs(tmp_path_factory):
    return write(tmp_path_factory.mktemp("drugs") / "drugs.csv", DRUGS)


@pytest.fixture(scope="module")
def nlp(drugs):
    return pipeline(drugs, spotter=True)


@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("diltiazem CD 180 mg PO daily", "dil-180-er"),
        ("Diltiazem 240mg ER caps qd", "dil-240-er"),
        ("diltiazem 30 mg PO q6h prn palpitations", "dil-30"),
        ("diltiazem CD 120 mg PO daily", "dil"),
        ("diltiazem 180 mg", "dil"),
        ("diltiazem ER 30 mg", "dil"),
        ("diltiazem gtt", "dil"),
        ("metoprolol succinate XL 50 mg daily", "met-s-50"),
        ("metoprolol succinate 25 mg daily", "met-s"),
        ("metoprolol tartrate 50 mg BID", "met"),
        ("levothyroxine 50 mcg every morning", "levo-50"),
        ("levothyroxine 50 mg", "levo"),
        ("lisinopril 20 mg", "lis"),
        ("HCTZ 25 mg PO", "hctz"),
        ("lisinopril/HCTZ 20-25 mg", "both"),
        ("lisinopril 20 mg/HCTZ 25 mg", "both"),
        ("morphine sulfate 15 mg PO q4h", "mor"),
        ("morphine sulfate IR 15 mg", "mor"),
        ("morphine sulfate 15 mg BID extended release", "mor-15-er"),
        ("morphine 10 mg/5 mL IV", "mor-inj"),
        ("morphine 2 mg/5 mL", "mor"),
        ("morphine 2 mg/mL PO", "mor"),
        ("lisinopril 5 mg IV", "lis"),
        ("lisinopril 2,5 mg", "lis"),
        ("lisinopril 5 mg/kg", "lis"),
        ("home lisinopril (Zestril) 5 milligrams", "lis-5"),
        ("PO lisinopril", "lis"),
        ("calcium gluconate 1 g", None),
        ("hydralazine 25 mg PO TID", None),
        ("prednisolone 5 mg", None),
    ],
)
def test_an_order_links_to(nlp, text, cui):
    assert link(nlp, text).cui == cui


def test_a_combination_that_is_no_product_keeps_both_ingredients(nlp):
    assert link(nlp, "lisinopril/HCTZ 25-20 mg").cuis == ["hctz", "lis"]


@pytest.mark.slow
@pytest.mark.parametrize("text", ["hydralazine", "prednisolone"])
def test_a_look_alike_is_no_confident_link(drugs, text):
    assert link(pipeline(drugs, threshold=0), text).score < 0.5


def test_the_spotter_takes_in_the_strength_but_not_the_directions(nlp):
    doc = nlp("Continue diltiazem CD 180 mg PO daily, metoprolol, and for pain 650 mg of it.")
    assert links(doc) == [
        ("diltiazem CD 180 mg", "dil-180-er"),
        ("metoprolol", "met"),
        ("pain", "pain"),
    ]


@pytest.mark.slow
def test_ingredients_always(drugs, terms):
    nlp = pipeline(drugs, ingredients=True)
    assert link(nlp, "metoprolol succinate XL 50 mg daily").cuis == ["met"]
    assert link(nlp, "lisinopril/HCTZ 20-25 mg").cuis == ["hctz", "lis"]
    with pytest.raises(ConnormError, match="relates no drug"):
        link(pipeline(terms, ingredients=True), "prednisone")


@pytest.mark.slow
def test_calibrating_with_ingredients(drugs):
    nlp = pipeline(drugs, ingredients=True)
    docs = [marked(nlp, f"Day {day}: [lisinopril 5 mg]", ["lis"]) for day in range(60)]
    assert normalizer(nlp).calibrate(docs).accuracy == 1
    assert link(nlp, "diltiazem 30 mg").score > 0.9


@pytest.mark.parametrize("text", ["lisinopril 5 İU", "lisinopril 5 mg/0 mL", "5 mg", "PO daily"])
def test_odd_orders_do_no_harm(nlp, text):
    assert link(nlp, text).cui in (None, "lis")


def ingredients(terminology, cui):
    return [terminology.ids[row] for row in terminology.ingredients_of(terminology.row(cui))]


def test_omop_relates_products_to_ingredients(tmp_path):
    columns = "concept_id concept_name domain_id vocabulary_id standard_concept"
    columns += " concept_code invalid_reason"
    rows = [columns.split(), *([n, f"drug {n}", "Drug", "RxNorm", "S", n, ""] for n in "123")]
    write(tmp_path / "CONCEPT.csv", "".join("\t".join(row) + "\n" for row in rows))
    write(
        tmp_path / "CONCEPT_RELATIONSHIP.csv",
        "concept_id_1\tconcept_id_2\trelationship_id\tinvalid_reason\n"
        "3\t2\tConsists of\t\n2\t3\tConstitutes\t\n2\t1\tRxNorm has ing\t\n1\t2\tRxNorm ing of\t\n",
    )
    assert ingredients(load_terminology(tmp_path), "3") == ["1"]
    assert ingredients(load_terminology({"path": tmp_path, "ids": ["1", "3"]}), "3") == ["1"]


def test_umls_relates_products_to_ingredients(tmp_path):
    atoms = (f"C{n}|ENG|P|L|PF|S|Y|A||||RXNORM|PT|1|drug {n}|0|N||\n" for n in "123")
    write(tmp_path / "MRCONSO.RRF", "".join(atoms))
    relations = [
        ("C2", "C3", "consists_of"),
        ("C1", "C2", "has_ingredient"),
        ("C2", "C1", "ingredient_of"),
    ]
    rows = (f"{a}|A|CUI|RO|{b}|A|CUI|{rela}|R||RXNORM|RXNORM|||N||\n" for a, b, rela in relations)
    write(tmp_path / "MRREL.RRF", "".join(rows))
    assert ingredients(load_terminology(tmp_path), "C3") == ["C1"]
