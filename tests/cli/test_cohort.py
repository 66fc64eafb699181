import json
import re

import duckdb
import pandas
import pytest
from helpers import ROOT, normalizer, write

from spacy_connorm import ConnormError
from spacy_connorm.jobs.cohort import Cohort, Question
from spacy_connorm.jobs.criteria import Criterion
from spacy_connorm.jobs.linking import link_batch
from spacy_connorm.jobs.note import Note
from spacy_connorm.jobs.records import mention_records
from spacy_connorm.lang import ENGLISH

BY_NOTE, BY_PATIENT = ["--id-column", "note_id"], ["--id-column", "mrn"]


def members(result):
    assert result.ok, result.error
    return [json.loads(line)["id"] for line in result.out.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([*BY_NOTE, "--concept", "heart failure"], ["1", "4"]),
        ([*BY_NOTE, "--concept", "H2"], ["4"]),
        ([*BY_NOTE, "--concept", "fever"], []),
        ([*BY_NOTE, "--concept", "H1", "--current"], ["1"]),
        ([*BY_NOTE, "--concept", "H1", "--concept", "asthma"], ["1", "2", "4"]),
        ([*BY_NOTE, "--concept", "H1", "--concept", "asthma", "--all"], []),
        ([*BY_PATIENT, "--concept", "H1", "--concept", "asthma", "--all"], ["P1"]),
        ([*BY_PATIENT, "--concept", "H1", "--exclude", "asthma"], ["P3"]),
        ([*BY_NOTE, "--patient-column", "mrn", "--concept", "H1"], ["P1", "P3"]),
    ],
)
def test_who_is_in_the_cohort(on_ward, arguments, expected):
    assert members(on_ward("cohort", "-f", "jsonl", *arguments)) == expected


@pytest.mark.slow
def test_it_says_what_it_took_the_name_for_and_shows_the_evidence(on_ward, tmp_path):
    out = on_ward("cohort", *BY_PATIENT, "--concept", "CHF", "--exclude", "A1").out
    assert '"CHF" is taken for H1 Heart failure (score' in out and "with 1 descendant\n" in out
    assert "History of left heart failure." in out and "Known CHF" not in out
    assert "In the cohort: 1 of 4 patients. Excluded: 1." in out
    assert on_ward("cohort", *BY_PATIENT, "--concept", "H1", "-o", tmp_path / "c.xlsx").ok
    first = pandas.read_excel(tmp_path / "c.xlsx").iloc[0]
    assert list(first) == ["P1", "H1", "Heart failure", 1, 1, "Known CHF."]


def test_a_name_without_descendants_is_shown_with_its_parent(on_ward):
    out = on_ward("cohort", "--concept", "left heart failure").out
    assert "0 descendants. It stands under H1 Heart failure\n" in out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("heart failure", "I50"),
        ("CHF", "I50"),
        ("heart failure, unspecified", "I50.9"),
        ("diabetes", "E08-E13"),
        ("T2DM", "E11"),
        ("left carpal tunnel syndrome", "G56.02"),
    ],
)
def test_a_name_means_its_family_of_codes_and_not_the_unspecified_one(icd10cm, name, code):
    assert Criterion.of(name, normalizer(icd10cm)).cuis == [code]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("cancer", "C50.911 C34.90 C80.1 Z85.3", "D25.9 Z80.3"),
        ("stroke", "I63.9 I61.9 I69.354 Z86.73", "I65.21"),
        ("breast cancer", "C50.412 Z85.3", "C34.90 Z85.46"),
        ("myocardial infarction", "I21.4 I25.2", "I25.10"),
        ("heart failure", "I50.22", "Z86.79"),
    ],
)
def test_a_family_of_codes_has_its_history_codes(icd10cm, name, inside, outside):
    [counted] = Criterion.of(name, normalizer(icd10cm)).parts
    assert counted.keys() & f"{inside} {outside}".split() == set(inside.split())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["l.jsonl", "l.jsonl.gz", "l.csv", "l.xlsx", "l.parquet"])
def test_an_earlier_output_gives_the_same_cohort(on_ward, tmp_path, name):
    columns = [*BY_NOTE, "--patient-column", "mrn"]
    assert on_ward("link", *columns, "--attrs", "is_historical", "-o", tmp_path / name).ok
    question = ["--concept", "H1", "--exclude", "asthma", "-f", "jsonl"]
    again = on_ward("cohort", *question, notes=tmp_path / name)
    assert members(again) == ["P3"] and again.out == on_ward("cohort", *columns, *question).out
    assert " patients." in on_ward("cohort", "--concept", "H1", notes=tmp_path / name).out


@pytest.mark.parametrize("name", ["l.jsonl", "l.csv"])
def test_an_output_without_flags_is_refused(on_ward, tmp_path, name):
    assert on_ward("link", "--no-assertion", "-o", tmp_path / name).ok
    error = on_ward("cohort", "--concept", "H1", notes=tmp_path / name).error
    assert "does not say which mentions are present" in error


@pytest.mark.slow
def test_faults_do_not_pass_for_an_empty_cohort(connorm, on_ward, terms, tmp_path):
    assert "has no concept 'HP:0001635'" in on_ward("cohort", "--concept", "HP:0001635").error
    assert (
        "has no concept 'zebra'" in on_ward("cohort", "--concept", "H1", "--exclude", "zebra").error
    )
    assert "does not exist" in on_ward("cohort", "--concept", "H1", notes="notez").error
    assert on_ward("link", "-o", tmp_path / "l.csv").ok
    other = connorm("cohort", tmp_path / "l.csv", "-t", terms, "--no-encoder", "--concept", "D1")
    assert "--pipeline or --terminology that they were made with" in other.error
    notes = write(tmp_path / "n.jsonl", '{"id": 1, "text": "CHF"}\n{"id": 2\n')
    result = on_ward("cohort", "--concept", "H1", "-f", "jsonl", notes=notes)
    assert "1 of 2 notes failed" in result.error and json.loads(result.out)["id"] == "1"


LABS = [
    ("A", "2024-02-01", "Type 2 diabetes {}. Lantus {dose=20 U}. HbA1c {value=9.1;unit=%}."),
    ("B", "2023-12-31", "Type 2 diabetes {}. Lantus {}. HbA1c {value=10}."),
    ("C", "2024-03-01", "Type 2 diabetes {}. Insulin {}. HbA1c {value=53;unit=mmol/mol}."),
    ("D", "2024-03-31", "Type 2 diabetes {}. Lantus {stopped}. HbA1c {value=>14}."),
    (
        "E",
        "2024-04-01",
        "HbA1c {value=75}. Glucose {value=12;unit=mmol/L}. Warfarin {dose=0.01 g}.",
    ),
    (
        "F",
        "",
        "HbA1c {value=>6}. HbA1c {value=9;unit=g/dL}. HbA1c {value=high}. Warfarin {dose=5 mg}.",
    ),
    (
        "G",
        "2024-04-02",
        "HbA1c {value=8}. Blood pressure {value=150/80}. Lipase {value=900;unit=U/L}.",
    ),
]


@pytest.fixture
def ask(connorm, clinic, tmp_path):
    rows = "".join(f"{row},{mrn},{date},{text}\n" for row, (mrn, date, text) in enumerate(LABS))
    notes = write(tmp_path / "labs.csv", f"id,mrn,day,text\n{rows}")
    columns = ["--patient-column", "mrn", "--date-column", "day"]

    def run(*arguments, command="cohort"):
        return connorm(command, notes, *columns, "-p", clinic, *arguments)

    return run


WHOLE = ["type 2 diabetes", "--concept", "on any insulin", "--concept", "HbA1c above 8", "--all"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (["HbA1c > 8"], "ABDE"),
        (["HbA1c at least 8%"], "ABDEG"),
        (["HbA1c<8"], "C"),
        (["HbA1c > 80"], "BD"),
        (["glucose > 200"], "E"),
        (["glucose > 13 mmol/L"], ""),
        (["blood pressure >= 140"], "G"),
        (["lipase > 0.5 U/mL"], "G"),
        (["warfarin > 7.5 mg"], "E"),
        (["insulin", "--status", "stopped"], "D"),
        (["insulin", "--status", "stopped,present", "--exclude", "HbA1c > 9.5"], "AC"),
        (["HbA1c", "--since", "2024-03", "--until", "2024-03"], "CD"),
        (WHOLE, "AB"),
        ([*WHOLE, "--since", "2024"], "A"),
    ],
    ids=str,
)
def test_values_statuses_and_dates(ask, question, expected):
    assert "".join(members(ask("-f", "jsonl", "--concept", *question))) == expected


@pytest.mark.slow
def test_it_says_how_it_read_the_question_and_what_it_left_out(ask):
    out = ask("--concept", *WHOLE).out
    assert "It takes in: Insulin glargine." in out and "Its value must be > 8 %." in out
    for cause in ("in g/dL", "with no plain number", "that may lie on either side"):
        assert f'Left out, values for "HbA1c above 8" {cause}: 1.' in out
    assert "in U/L: 1." in ask("--concept", "lipase > 200").out
    assert "notes without a date: 1." in ask("--concept", "gout", "--since", "2024").out


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (["no gout"], "leaves out 'no'"),
        (["severe gout"], "leaves out 'severe'"),
        (["warfarin 5 mg"], "leaves out"),
        (["HbA1c > 8 since 2024"], "no unit that is known"),
        (["gout > 3"], "only a test has a value"),
        (["warfarin > 5"], "needs a unit"),
        (["gout", "--status", "old"], "--status takes"),
        (["gout", "--since", "03/04/2024"], "--since and --until take"),
    ],
    ids=str,
)
def test_a_condition_that_cannot_be_read_is_refused(ask, question, message):
    assert message in ask("--concept", *question).error


@pytest.mark.slow
@pytest.mark.parametrize("name", ["l.jsonl", "l.csv", "l.xlsx", "l.parquet"])
def test_an_earlier_output_has_the_values_and_dates(ask, connorm, clinic, tmp_path, name):
    assert ask("-o", tmp_path / "out" / name, command="link").ok
    question = ["--concept", "HbA1c > 8", "--since", "2024", "-f", "jsonl"]
    assert connorm("cohort", tmp_path / "out", "-p", clinic, *question).out == ask(*question).out


@pytest.mark.slow
def test_an_earlier_output_needs_only_the_parsed_values(ask, connorm, clinic, tmp_path):
    table, question = tmp_path / "l.csv", ["--concept", "HbA1c > 8"]
    assert ask("-o", table, command="link").ok
    pandas.read_csv(table, dtype=str).drop(columns="value").to_csv(table, index=False)
    assert "In the cohort: 4 of 7" in connorm("cohort", table, "-p", clinic, *question).out


def test_the_recipe_for_duckdb(ask, connorm, clinic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert ask("-o", "links.parquet", command="link").ok
    assert connorm("ancestors", clinic, "-o", "ancestors.parquet").ok
    [query] = re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs/cohorts.md").read_text("utf-8"))
    assert duckdb.sql(query).fetchall() == [("D",)]


@pytest.mark.slow
def test_a_table_has_all_its_notes(on_ward, tmp_path):
    assert on_ward("link", "--patient-column", "mrn", "-o", tmp_path / "l.csv").ok
    assert "2 of 4 patients" in on_ward("cohort", "--concept", "H1", notes=tmp_path / "l.csv").out


def test_an_output_beside_the_notes_is_no_note(on_ward, tmp_path, caplog):
    write(tmp_path / "a.txt", "Denies fever.")
    assert on_ward("link", "-o", tmp_path / "l.parquet", notes=tmp_path).ok
    assert "0 of 1 notes" in on_ward("cohort", "--concept", "fever", notes=tmp_path).out
    assert "earlier outputs of `connorm link`: 1" in caplog.text
    assert "is an output of" in on_ward("link", notes=tmp_path / "l.parquet").error


def test_two_files_that_both_have_a_note_1(on_ward, tmp_path):
    first = write(tmp_path / "a.jsonl", '{"id": 1, "text": "Has CHF."}')
    write(tmp_path / "b.jsonl", '{"id": 1, "text": "Has asthma."}')
    question = ["--concept", "H1", "--exclude", "asthma", "-f", "jsonl"]
    assert members(on_ward("cohort", *question, notes=tmp_path)) == [f"1 ({first})"]


def test_no_cohort_is_written_if_an_excluding_note_may_have_failed(on_ward, tmp_path):
    notes = write(tmp_path / "n.csv", "id,mrn,text\n1,P1,Has CHF.\n2,P1,Has asthma, and fever\n")
    question = ["--concept", "H1", "--exclude", "asthma", "-o", tmp_path / "c.csv"]
    assert "No cohort is written" in on_ward("cohort", *question, notes=notes).error
    assert not (tmp_path / "c.csv").exists()


@pytest.mark.parametrize("fields", [{}, {"cuis": 7}, {"sentence": "", "is_historical": "often"}])
def test_an_output_that_was_changed_gives_a_message(on_ward, tmp_path, fields):
    mention = {"text": "secret", "start": 0, "end": 1, "cuis": ["H1"], "is_present": True} | fields
    path = write(tmp_path / "l.jsonl", json.dumps({"id": 1, "error": None, "mentions": [mention]}))
    error = on_ward("cohort", "--concept", "H1", notes=path).error
    assert "l.jsonl, line 1" in error and "secret" not in error


@pytest.mark.slow
def test_a_chronic_disease_of_the_past_history_is_current(clinical):
    notes = [Note(1, "PMH: hypertension."), Note(2, "PMH: pneumonia in 2009.")]
    own = normalizer(clinical)
    wanted = [Criterion.of(name, own) for name in ("hypertension", "pneumonia")]
    found = Cohort(Question(wanted, is_current=True), own.terminology)
    found.add(link_batch(clinical, notes, mention_records))
    assert [member["id"] for member in found.members()] == ["1"]


@pytest.mark.slow
def test_each_test_of_the_table_of_units_is_reached(clinical):
    rows = ENGLISH.table("test_units.tsv").read_text("utf-8").splitlines()[1:]
    firsts = dict(row.split("\t")[:2] for row in reversed(rows))
    for names, unit in firsts.items():
        found = Criterion.of(f"{names.partition('|')[0]} > 1 mg/dL", normalizer(clinical))
        assert [scale.unit for scale in found.comparison.scales[:1]] == [unit], names


@pytest.mark.slow
def test_questions_of_the_clinical_terminology(clinical):
    def criterion(asked):
        return Criterion.of(asked, normalizer(clinical))

    assert criterion("lymphocyte count").cuis[0] not in criterion("WBC > 10").parts[0]
    assert criterion("potassium > 5").comparison.attribute == "value"
    assert criterion("potassium > 20 mEq").comparison.attribute == "dose"
    for asked in ("diabetes and hypertension", "history of stroke", "left knee pain", "HbA1c 8"):
        with pytest.raises(ConnormError):
            criterion(asked)
