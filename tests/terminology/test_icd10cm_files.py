"""ICD-10-CM's downloads, on invented releases, and pipelines that are saved with one."""

import csv
import pickle

import pytest
import spacy
from helpers import link, links, normalizer, write
from releases import load, zipped

from spacy_connorm import ConnormError, load_terminology
from spacy_connorm.terminology import TerminologyBuilder
from spacy_connorm.util.storage import nest, write_state


def diag(code, name, *inner):
    return f"<diag><name>{code}</name><desc>{name}</desc>{''.join(inner)}</diag>"


@pytest.mark.slow
def test_the_tabular_list(tmp_path):
    sevenths = "<extension char='A'>initial</extension><extension char='S'>sequela</extension>"
    injury = diag(
        "S06",
        "Brain injury",
        f"<sevenChrDef>{sevenths}</sevenChrDef>",
        diag("S06.1", "Swelling", "<inclusionTerm><note>Edema</note></inclusionTerm>"),
        diag("S06.2X7", "Injury with death"),
    )
    content = (
        "<?xml version='1.0'?>\n<ICD10CM.tabular><version>2031</version><chapter><name>19</name>"
        "<desc>Injuries (S00-T88)</desc>"
        f"<section id='S00-S09'><desc>Head (S00-S09)</desc>{injury}</section>"
        f"<section id='T07'><desc>Several (T07)</desc>{diag('T07', 'Several')}</section>"
        "</chapter></ICD10CM.tabular>"
    )
    path = write(tmp_path / "tabular.xml", content)
    terminology = load(path)
    assert list(load(path, types="billable")) == ["S06.1XXA", "S06.1XXS", "S06.2X7A", "T07"]
    assert terminology["S061XXS"].name == "Swelling, sequela"
    assert terminology.ancestors("S06.1XXA") == ["S06.1", "S06", "S00-S09", "19"]
    assert (terminology["S06.1"].names, terminology["T07"].parents) == (
        ["Swelling", "Edema"],
        ["19"],
    )
    assert (terminology["19"].name, terminology.version) == ("Injuries", "2031")


@pytest.mark.slow
def test_the_order_file_and_the_codes_file(tmp_path):
    rows = [("A00", 0, "Ague", "Ague"), ("A001XXA", 1, "Ague NOS", "Ague, unspecified")]
    lines = (
        f"{n:05} {c:7} {b} {short:60} {name}\r\n" for n, (c, b, short, name) in enumerate(rows)
    )
    terminology = load(write(tmp_path / "icd10cm_order_2031.txt", "".join(lines)))
    concept = terminology["A00.1XXA"]
    assert (concept.names, concept.parents) == (["Ague, unspecified", "Ague NOS"], ["A00"])
    assert (concept.types, terminology["A00"].types) == (["billable"], ["category"])
    codes = load(write(tmp_path / "codes.txt", "A001XXA Ague, unspecified\nB20     Boil\n"))
    assert {c.id: c.name for c in codes.values()} == {
        "A00.1XXA": "Ague, unspecified",
        "B20": "Boil",
    }


@pytest.mark.parametrize("step", [1, -1])
def test_joined_sources_each_keep_their_chronic_conditions(tmp_path, step):
    builder = TerminologyBuilder("own")
    builder.add("X:1", ["Gout"])
    builder.add("I10234", ["Sprain"])
    builder.meta["chronic"] = ["X:1"]
    write_state(saved := tmp_path / "own", nest("terminology", builder.build().state()))
    codes = write(tmp_path / "codes.txt", "I10     Hypertension\nJ00     Common cold\n")
    joined = load_terminology([saved, {"path": codes, "extra_names": False}][::step])
    assert set(filter(joined.is_chronic, joined)) == {"X:1", "I10"}


def tabular(*categories):
    return (
        "<?xml version='1.0'?>\n<ICD10CM.tabular><version>2031</version><chapter><name>1</name>"
        f"<desc>Ills</desc><section id='A00-Z99'><desc>All</desc>{''.join(categories)}</section>"
        "</chapter></ICD10CM.tabular>"
    )


TABULAR = tabular(
    diag(
        "A00",
        "Ague",
        "<excludes1><note>marsh chills (A00.1)</note></excludes1>",
        diag("A00.1", "Tertian ague"),
        diag("A00.8", "Other ague"),
        diag("A00.9", "Ague, unspecified"),
    ),
    diag("C15", "Malignant neoplasm of esophagus"),
    diag("G12", "Motor neuron disease", diag("G12.21", "Amyotrophic lateral sclerosis")),
    diag("I10", "Essential (primary) hypertension"),
    diag("Z80", "Family history of neoplasm", diag("Z80.0", "Family history, digestive organs")),
)
INDEX = """<?xml version="1.0"?>
<ICD10CM.index><letter><title>F</title>
  <mainTerm><title>Fever, febrile<nemod>(quaking)</nemod></title>
    <term level="1"><title>fen</title><code>A00.-</code>
      <term level="2"><title>third-day</title><code>A00.1</code></term></term>
    <term level="1"><title>lunar</title><code>B99.9</code></term>
  </mainTerm>
  <mainTerm><title>Shakes</title><see>Fever, fen, third-day</see></mainTerm>
</letter></ICD10CM.index>"""
NEOPLASMS = """<?xml version="1.0"?>
<ICD10CM.index><indexHeading><head col="1">Neoplasm</head><head col="2">Malignant Primary</head>
  <head col="3">Benign</head></indexHeading>
<letter><mainTerm><title>Neoplasm, neoplastic</title>
  <term level="1"><title>gullet</title><cell col="2">C15</cell><cell col="3">-</cell></term>
</mainTerm></letter></ICD10CM.index>"""


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "download"
    folder.mkdir()
    for name, content in (("tabular", TABULAR), ("index", INDEX), ("neoplasm", NEOPLASMS)):
        write(folder / f"icd10cm-{name}-2031.xml", content)
    write(folder / "icd10cm-codes-2031.txt", "A009    Ague\n")
    write(folder / "icd10cm-order-addenda-2031.txt", "Add: 1 A001 Tertian ague\n")
    return folder


def coding(path, **options):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter")
    config = {"terminology": {"path": str(path), **options}, "transformers": False}
    nlp.add_pipe("concept_normalizer", config=config)
    nlp.add_pipe("concept_assertion")
    return nlp


def test_a_download_is_read_as_its_fullest_list_with_the_indexes(download, tmp_path):
    for source in (download, zipped(download, tmp_path / "icd.zip")):
        nlp = coding(source, extra_names=False)
        terms = ["fen fever", "quaking fen fever", "third-day fen fever", "shakes", "gullet cancer"]
        assert [link(nlp, term).cui for term in terms] == ["A00.9"] * 2 + ["A00.1"] * 2 + ["C15"]
        assert link(nlp, "marsh chills").cui == "A00.1"
        assert "B99.9" not in normalizer(nlp).terminology


@pytest.mark.slow
def test_an_index_needs_a_list_of_codes_before_it(download):
    listed, index = (download / f"icd10cm-{name}-2031.xml" for name in ("tabular", "index"))
    assert "Shakes" in load_terminology([listed, index])["A00.1"].names
    with pytest.raises(ConnormError, match="has names and no list of codes"):
        load(index)


def test_two_releases_in_one_folder_are_refused(download):
    write(download / "icd10cm-tabular-2032.xml", TABULAR)
    with pytest.raises(ConnormError, match="several releases"):
        load(download)


def test_a_damaged_line_is_named(tmp_path):
    path = write(tmp_path / "codes.txt", "A001    Ague\nA002    Ague\nA003    Ague\nA00\n")
    with pytest.raises(ConnormError, match=r"line 4.*fixed columns"):
        load(path)


def test_any_release_gets_the_everyday_names_and_those_of_clinical(download):
    full, bare = load(download), load(download, extra_names=False)
    assert "high blood pressure" in full["I10"].names
    assert "Lou Gehrig disease" in full["G12.21"].names
    assert [len(bare[code].names) for code in ("I10", "G12.21")] == [1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("billable", "code"), [(True, "A00.9"), (False, "A00")])
def test_a_saved_or_pickled_pipeline_codes_as_before(download, tmp_path, billable, code):
    nlp = coding(download, billable=billable, extra_names=False)
    note = "He has ague. His mother had esophagus cancer."
    expected = [("ague", code), ("esophagus cancer", "Z80.0")]
    assert links(nlp(note)) == expected
    nlp.to_disk(tmp_path / "saved")
    download.rename(tmp_path / "gone")
    for copy in (spacy.load(tmp_path / "saved"), pickle.loads(pickle.dumps(nlp))):
        assert links(copy(note)) == expected


def test_the_users_own_name_goes_before_the_rules(download):
    nlp = coding(download, extra_names=False)
    normalizer(nlp).correct({"ague": ["A00.8"]})
    assert link(nlp, "ague").cui == "A00.8"
    assert links(nlp("He has ague.")) == [("ague", "A00.8")]


@pytest.mark.slow
def test_a_column_of_diagnoses(download, tmp_path, connorm):
    table = write(tmp_path / "dx.csv", "dx\nHTN\nague and hypertension\nsee note\n")
    options = "--column", "dx", "--terminology", download, "--no-transformers"
    assert connorm("link", table, *options, "--output", tmp_path / "out.csv").ok
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["concept_id"] for row in rows] == ["I10", "A00.9|I10", ""]
