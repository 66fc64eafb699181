"""Terms from a hospital's lists: lab tests, drug labels and codes."""

import csv

import pytest
from helpers import link, pipeline, write

LOINC = """LOINC_NUM,LONG_COMMON_NAME,COMMON_TEST_RANK
1-1,Sodium [Moles/volume] in Serum or Plasma,1
2-2,Sodium [Moles/volume] in Blood,4
3-3,Sodium [Moles/volume] in Urine,5
4-4,Sodium [Moles/time] in 24 hour Urine,6
5-5,Glucose [Mass/volume] in Serum or Plasma,2
6-6,Glucose [Moles/volume] in Serum or Plasma,0
7-7,Glucose [Mass/volume] in Cerebral spinal fluid,7
8-8,Glucose [Mass/volume] in Serum or Plasma --2 hours post meal,0
9-9,Leukocytes [#/volume] in Blood by Automated count,3
10-0,Leukocytes [#/area] in Urine sediment by Microscopy high power field,8
11-1,Monocytes/100 leukocytes in Blood,9
12-2,Monocytes [#/volume] in Blood,10
13-3,Potassium [Moles/volume] in Serum or Plasma,11
14-4,Bilirubin.direct [Mass/volume] in Serum or Plasma,12
15-5,Bilirubin.total [Mass/volume] in Serum or Plasma,13
16-6,Lipid 1996 panel - Serum or Plasma,14
"""
DRUGS = """id,name,ingredient_ids
clo,clopidogrel,
clo-75,clopidogrel 75 MG Oral Tablet,clo
plavix-75,clopidogrel 75 MG Oral Tablet [Plavix],clo
plavix-c,clopidogrel 75 MG [Plavix],clo
hc,hydrocortisone,
hc-cream,hydrocortisone 10 MG/ML Topical Cream,hc
hc-acetate,hydrocortisone acetate 10 MG/ML Topical Cream,hc
hc-rectal,hydrocortisone 10 MG/ML Rectal Cream,hc
hc-ointment,hydrocortisone 0.01 MG/MG Topical Ointment,hc
pil,pilocarpine,
pil-2,pilocarpine hydrochloride 20 MG/ML Ophthalmic Solution,pil
smx,sulfamethoxazole,
tmp,trimethoprim,
both,sulfamethoxazole / trimethoprim,smx|tmp
sulfate,sulfate,
cod,codeine,
glu,glucose,
"""


@pytest.fixture(scope="module")
def loinc_table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("loinc") / "Loinc.csv", LOINC)


@pytest.fixture(scope="module")
def loinc(loinc_table):
    return pipeline(loinc_table)


@pytest.fixture(scope="module")
def drug_table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("drugs") / "drugs.csv", DRUGS)


@pytest.fixture(scope="module")
def drugs(drug_table):
    return pipeline(drug_table)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Sodium, Blood", "1-1"),
        ("Sodium, whole blood", "2-2"),
        ("urine sodium", "3-3"),
        ("Sodium, 24 hour urine, mmol/24h", "4-4"),
        ("Sodium, stool", None),
        ("Glucose", "5-5"),
        ("Glucose, serum, mmol/L", "6-6"),
        ("CSF glucose (mg/dL)", "7-7"),
        ("Glucose 2 hours post meal", "8-8"),
        ("White blood cells, Blood, K/uL", "9-9"),
        ("WBC, Urine, /hpf", "10-0"),
        ("Monocytes %", "11-1"),
        ("Absolute monocyte count", "12-2"),
        ("K, Blood, mEq/L", "13-3"),
        ("Potassium, Blood, mg/dL", None),
        ("Direct bilirubin", "14-4"),
        ("Lipid panel, blood", "16-6"),
        ("Bilirubin", "15-5"),
        ("Bilirubin, indirect", None),
        ("Sodium [Moles/volume] in Blood", "2-2"),
    ],
)
def test_the_specimen_and_the_unit_choose_a_code(loinc, text, code):
    assert link(loinc, text).cui == code


def test_a_plain_table_of_loinc_names_is_recognised(tmp_path):
    table = write(tmp_path / "labs.csv", LOINC.replace("LOINC_NUM,LONG_COMMON_NAME", "id,name"))
    assert link(pipeline(table), "Glucose, Cerebrospinal Fluid").cui == "7-7"


def test_they_may_stand_in_further_columns(loinc_table, connorm, tmp_path):
    labs = write(
        tmp_path / "labs.csv", "test,fluid,unit\nSodium,Urine,\nGlucose,,mmol/L\n,Urine,\n"
    )
    arguments = ["link", labs, "-t", loinc_table, "--no-encoder", "--column", "test"]
    result = connorm(*arguments, "--with-columns", "fluid,unit")
    rows = csv.DictReader(result.out.lstrip("\ufeff").splitlines())
    assert [row["concept_id"] for row in rows] == ["3-3", "6-6", ""]
    assert "no column 'specimen'" in connorm(*arguments, "--with-columns", "specimen").error


@pytest.mark.parametrize(
    ("text", "cuis"),
    [
        ("Plavix 75 mg qd", "plavix-75"),
        ("clopidogrel, 75 mg", "clo-75"),
        ("Plavix", "clo"),
        ("Hydrocortisone Cream 1%", "hc-cream"),
        ("hydrocortisone 1% oint", "hc-ointment"),
        ("hydrocortisone 1%", "hc"),
        ("Pilocarpine 2%", "pil-2"),
        ("Codeine Sulfate", "cod"),
        ("*NF* clopidogrel (loading)", "clo"),
        ("clopidogerl 75 mg", "clo"),
        ("Sulfameth/Trimethoprim DS", "both"),
        ("trimethoprim/zolamide", ""),
        ("Dextrose 5%", "glu"),
        ("zolamide sulfate", ""),
    ],
)
def test_a_label_links_to_its_product_or_its_ingredient(drugs, text, cuis):
    assert link(drugs, text).cuis == cuis.split()


@pytest.mark.slow
def test_warming_up_reads_the_names_of_drugs(drug_table, monkeypatch):
    nlp = pipeline(drug_table)
    nlp.get_pipe("concept_normalizer").warm_up()
    monkeypatch.delattr("spacy_connorm.coding.drugs.coder.DrugNames")
    assert link(nlp, "Plavix 75 mg qd").cui == "plavix-75"


def test_labels_link_to_ingredients_on_request(drug_table):
    nlp = pipeline(drug_table, ingredients=True)
    assert link(nlp, "Plavix 75 mg qd").cuis == ["clo"]
    assert link(nlp, "Sulfameth/Trimethoprim DS").cuis == ["smx", "tmp"]


@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("asthma NOS", "EX:1"),
        ("Asthma (J45)", "EX:1"),
        ("Asthma (EX:2)", "EX:1"),
        ("MS (EX:3)", "EX:3"),
        ("EX:2", "EX:2"),
        ("ex_2", "EX:2"),
        ("OLD:7", "EX:2"),
        ("ICD10CM:J45", "EX:1"),
        ("C0004096", "EX:1"),
        ("OTHER:J45", None),
        ("140", None),
        ("C0000002", None),
    ],
)
def test_a_code_links_to_its_concept(tmp_path, text, cui):
    table = """id,name,alt_ids,xrefs
EX:1,Asthma,,ICD10CM:J45|UMLS:C0004096|OWN:140
EX:2,Multiple sclerosis|MS,OLD:7,UMLS:C0000002
EX:3,Mitral stenosis|MS,,UMLS:C0000002
"""
    assert link(pipeline(write(tmp_path / "terms.csv", table)), text).cui == cui


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["HER2-positive breast cancer", "HER2-negative breast cancer"], "HER2+ breast cancer"),
        (["Nurses, Adult Health, Oncology", "Nurses, Adult Health"], "oncology"),
    ],
)
def test_own_lists(tmp_path, names, text):
    rows = "".join(f'{at},"{name}"\n' for at, name in enumerate(names))
    nlp = pipeline(write(tmp_path / "own.csv", f"id,name\n{rows}"), encoder={}, transformers=False)
    assert link(nlp, text).cui == "0"
