"""The clinical preset, and types by name."""

import pytest
import spacy
from helpers import link, pipeline, write
from releases import atom, load, tsv

from spacy_connorm import ConnormError

UMLS = {
    "C1": ("Asthma", "T047"),
    "C2": ("Aspirin", "T109 T121"),
    "C3": ("Appendectomy", "T061"),
    "C4": ("Creatinine measurement", "T059"),
    "C5": ("Patient", "T101"),
    "C6": ("History", "T033"),
    "C7": ("Blood pressure", "T040"),
    "C8": ("Happy", "T033"),
    "C9": ("Pain", "T184"),
    "C10": ("Albumin gene product", "T116"),
}


@pytest.fixture
def umls(tmp_path):
    write(tmp_path / "MRCONSO.RRF", "".join(atom(c, n, "MSH") for c, (n, _) in UMLS.items()))
    rows = (f"{c}|{t}|A|x|AT||\n" for c, (_, types) in UMLS.items() for t in types.split())
    write(tmp_path / "MRSTY.RRF", "".join(rows))
    return tmp_path


def types_of(terminology):
    return {concept.name: "|".join(concept.types) for concept in terminology.values()}


def spotted(terminology, text, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter", config=config)
    nlp.add_pipe("concept_normalizer", config={"terminology": terminology, "encoder": None})
    return nlp, lambda: [(ent.text, ent.label_) for ent in nlp(text).ents]


def test_umls_finds_the_four_types_and_no_everyday_words(umls):
    text = "Happy patient with a history of asthma and appendectomy. Blood pressure 120/80. "
    _, found = spotted({"path": str(umls), "preset": "clinical"}, f"{text}Aspirin for pain.")
    assert found() == [
        ("asthma", "problem"),
        ("appendectomy", "procedure"),
        ("Blood pressure", "test"),
        ("Aspirin", "drug"),
        ("pain", "problem"),
    ]
    skipped = load(umls, preset="clinical").meta["skipped"]
    assert skipped["concepts of no clinical type"] == 2


def test_types_are_the_presets_or_the_sources(umls):
    assert list(load(umls, preset="clinical", types="drug,test")) == ["C2", "C4", "C7"]
    assert types_of(load(umls, preset="clinical", types="T047")) == {"Asthma": "problem"}


def test_snomed_is_told_by_tags_and_branches(tmp_path):
    concepts = {
        "1": ("Zolitis (disorder)", ""),
        "108252007": ("Laboratory procedure (procedure)", ""),
        "2": ("Zolamide measurement (procedure)", "108252007"),
        "3": ("Zolectomy (procedure)", ""),
        "410942007": ("Drug or medicament (substance)", ""),
        "4": ("Zolamide (substance)", "410942007"),
        "5": ("Cheese (substance)", ""),
        "6": ("Left (qualifier value)", ""),
        "7": ("Abscess (disorder)", ""),
        "8": ("Abscess (morphologic abnormality)", ""),
    }
    start = "id,effectiveTime,active"
    tsv(tmp_path / "sct2_Concept_Snapshot_X.txt", start, *(f"{c},1,1" for c in concepts))
    tsv(
        tmp_path / "sct2_Description_Snapshot_X.txt",
        f"{start},conceptId,languageCode,typeId,term",
        *(f"d{c},1,1,{c},en,900000000000003001,{name}" for c, (name, _) in concepts.items()),
    )
    tsv(
        tmp_path / "sct2_Relationship_Snapshot_X.txt",
        f"{start},sourceId,destinationId,typeId",
        *(f"r{c},1,1,{c},{parent},116680003" for c, (_, parent) in concepts.items() if parent),
    )
    kept = {c.id: c.types[0] for c in load(tmp_path, preset="clinical").values() if len(c.id) == 1}
    assert kept == {"1": "problem", "2": "test", "3": "procedure", "4": "drug", "7": "problem"}


def test_omop_is_told_by_domains(tmp_path):
    domains = ["Condition", "Drug", "Procedure", "Measurement", "Geography"]
    tsv(
        tmp_path / "CONCEPT.csv",
        "concept_id,concept_name,domain_id,vocabulary_id,standard_concept,concept_code,"
        "invalid_reason",
        *(f"{n},Zol {n},{domain},SNOMED,S,{n}," for n, domain in enumerate(domains)),
    )
    kept = load(tmp_path, preset="clinical")
    assert list(types_of(kept).values()) == ["problem", "drug", "procedure", "test"]


def test_mesh_is_told_by_tree_numbers_or_by_a_known_name(tmp_path):
    rows = ["D1,Zolitis,C08.127", "D2,Zolamide,D02", "D3,Zolometry,E01.370.225.124"]
    rows += ["D4,Zolectomy,E04", "D5,Patients,M01.643", "D6,Zolpox,C22.836", "C1,apixaban,"]
    rows += ["D7,Gels,D26.255", "D8,Heparin,D09.698", "D9,Body Weight,C23.888"]
    mesh = write(tmp_path / "mesh.csv", "\n".join(["id,name,types", *rows]))
    assert types_of(load(mesh, preset="clinical")) == {
        "Zolitis": "problem",
        "Zolamide": "drug",
        "Zolometry": "test",
        "Zolectomy": "procedure",
        "apixaban": "drug",
        "Heparin": "drug",
        "Body Weight": "test",
    }


def test_what_the_preset_refuses(tmp_path, umls):
    with pytest.raises(ConnormError, match="Unknown preset 'clinic'"):
        load(umls, preset="clinic")
    with pytest.raises(ConnormError, match="nothing for the clinical preset"):
        load(write(tmp_path / "own.csv", "id,name\n1,Ward nine\n"), preset="clinical")


@pytest.mark.slow
def test_build_suggests_the_preset(umls, terms, connorm, tmp_path_factory):
    def advice(*arguments):
        result = connorm("build", *arguments, tmp_path_factory.mktemp("out"), "--no-encoder")
        assert result.ok, result.error
        return "preset=clinical" in result.out

    assert advice(umls)
    assert not advice("--option", "preset=clinical", umls)
    assert not advice("--option", "types=T047", umls)
    assert not advice(terms)


def test_types_by_name(umls, tmp_path):
    _, found = spotted(str(umls), "Aspirin for asthma.", types=["disease or syndrome"])
    assert found() == [("asthma", "CONCEPT")]
    table = write(tmp_path / "own.csv", "id,name,types\n1,Zolase,T116\n2,Zolitis,T047\n")
    assert list(load(table, types="Amino Acid, Peptide, or Protein")) == ["1"]
    assert list(load(umls, types="sign or symptom")) == ["C9"]


def test_an_unknown_type_is_refused_with_the_nearest(umls, tmp_path):
    nearest = "The nearest is 'Disease or Syndrome'"
    with pytest.raises(ConnormError, match=nearest):
        load(umls, types="Disease or Syndrom")
    with pytest.raises(ConnormError, match=nearest):
        link(pipeline(umls, label_types={"X": ["Diseases"]}), "asthma")
    nlp, _ = spotted(str(umls), "", types=["Disease"])
    for finish in (nlp.initialize, lambda: nlp.to_disk(tmp_path / "out")):
        with pytest.raises(ConnormError, match=nearest):
            finish()
