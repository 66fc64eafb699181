"""On real PySpark, with two executor processes on loopback."""

import shutil
import sys

import pyarrow
import pytest
import spacy
from helpers import normalizer, pipeline
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from spacy_connorm import ConnormError
from spacy_connorm.spark import link

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("java"), reason="needs Java")]

TEXTS = ["Chest pain after a heart attack.", None, "", "Nothing here.", "🫀 diabtes mellitus"] * 8


@pytest.fixture(scope="module")
def saved(terms, tiny_bert, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "pipeline"
    pipeline(terms, spotter=True, encoder={"name": tiny_bert}).to_disk(path)
    return path


@pytest.fixture(scope="module")
def spark(saved):
    archive = shutil.make_archive(str(saved), "gztar", saved)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_WORKER_DIR", str(saved.parent))
        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.archives", f"{archive}#shipped")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", "false")
            .config("spark.scheduler.minRegisteredResourcesRatio", "1")
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", "3")
            .getOrCreate()
        )
        yield session
        session.stop()


def frame_of(spark, texts):
    return spark.createDataFrame(list(enumerate(texts)), "id int, text string").repartition(8)


def test_notes_give_what_one_process_gives(spark, saved):
    rows = link(frame_of(spark, TEXTS), "shipped").orderBy("id", "start").collect()
    nlp, expected = spacy.load(saved), []
    for number, text in enumerate(TEXTS):
        ents = nlp(text or "").ents
        found = [(e.text, e.start_char, e._.cuis, e._.cui_score) for e in ents] or [(None,) * 4]
        expected += [(number, *fields) for fields in found]
    assert [(r.id, r.mention, r.start, r.cuis, r.score) for r in rows] == expected
    assert rows[0].candidates[0].name == "Chest pain" and not any(row.error for row in rows)


def test_terms_give_what_one_process_gives(spark, saved):
    frame = frame_of(spark, ["MI", None, " ", "chest pains"]).withColumnRenamed("text", "name")
    rows = link(frame, saved, column="name", terms=True).orderBy("id").collect()
    [first, last] = normalizer(spacy.load(saved)).normalize(["MI", "chest pains"])
    assert [(row.name, row.linked_cui, row.linked_score) for row in rows] == [
        ("MI", "D1", first.score),
        (None, None, None),
        (" ", None, None),
        ("chest pains", "S1", last.score),
    ]


def test_a_failed_note_keeps_its_row(spark):
    rows = link(frame_of(spark, ["x " * 600_000, "pain"]), "shipped", attrs=["label_"]).collect()
    bad, good = sorted(rows)
    assert "over 1,000,000 characters" in bad.error
    assert (good.cui, good.label_) == ("S2", "CONCEPT")


def test_each_of_two_executors_loads_the_pipeline_once_for_all_its_tasks(spark):
    def probe(batches):
        import os

        import pyarrow

        from spacy_connorm.spark import _load

        for _ in batches:
            pass
        info = _load.cache_info()
        yield pyarrow.RecordBatch.from_pylist(
            [{"executor": os.getcwd(), "hits": info.hits, "loads": info.misses}]
        )

    frame = frame_of(spark, TEXTS)
    for _ in range(2):
        link(frame, "shipped").collect()
    workers = frame.mapInArrow(probe, "executor string, hits long, loads long").collect()
    assert len({worker.executor for worker in workers}) == 2
    # Another test loads the pipeline by its path.
    assert all(1 <= worker.loads <= 2 and worker.hits >= 2 for worker in workers)


def test_faults_are_named_before_the_job_starts(spark, saved):
    frame = frame_of(spark, TEXTS)
    with pytest.raises(ConnormError, match="no column 'note'"):
        link(frame, saved, column="note")
    with pytest.raises(ConnormError, match="must hold strings"):
        link(frame, saved, column="id")
    with pytest.raises(ConnormError, match="folder or package name"):
        link(frame, spacy.blank("en"))


def test_the_flags_give_way_to_attributes_and_the_inputs_columns(spark, saved):
    frame = spark.createDataFrame([(5, "Plan: no chest pain.")], "Section int, text string")
    [row] = link(frame, saved, attrs=["is_negated"], assertion=True).collect()
    assert (row.Section, row.linked_section, row.mention) == (5, "plan", "chest pain")
    assert (row.is_negated, row.is_present, row.cues[0].text) == ("true", False, "no")
    assert link(frame, saved).first().is_present is None
    assert link(frame, saved, assertion=False).columns[-1] == "error"
    terms = frame_of(spark, ["no chest pain", "chest pain"])
    rows = link(terms, saved, terms=True, assertion=True).orderBy("id").collect()
    assert [row.status for row in rows] == ["negated", "present"]


COLUMNS = {
    "instant": "timestamp'2020-03-29 02:30:00.123456'",
    "clock": "timestamp_ntz'2020-03-29 02:30:00'",
    "day": "date'1500-01-01'",
    "stay": "interval '1 02:03:04' day to second",
    "age": "interval '1-2' year to month",
    "lapse": "make_interval(1, 2, 3, 4)",
    "dose": "cast(1.25 as decimal(38, 10))",
    "scan": "x'00ff'",
    "nothing": "null",
    "code": "cast('ab' as varchar(5))",
    "visits": "array(named_struct('at', timestamp'2020-01-01', 'labs', map('Na', 14Y)))",
    "extra": """parse_json('{"a": [1]}')""",
    "odd.na`me": "1.5F",
}


@pytest.mark.parametrize("large_strings", ["false", "true"])
def test_columns_of_every_type_pass_through(spark, large_strings):
    names = [f"`{name.replace('`', '``')}`" for name in COLUMNS]
    selected = ", ".join(f"{v} as {n}" for n, v in zip(names, COLUMNS.values(), strict=True))
    frame = spark.sql(f"select {selected}, 'Headache and pneumonia' as text")
    spark.conf.set("spark.sql.execution.arrow.useLargeVarTypes", large_strings)
    as_text = [f"cast({name} as string)" for name in names]
    linked = link(frame, "shipped")
    rows = linked.selectExpr(*as_text, "cui").collect()
    spark.conf.unset("spark.sql.execution.arrow.useLargeVarTypes")
    given = tuple(frame.selectExpr(*as_text).first())
    assert list(map(tuple, rows)) == [(*given, "S4"), (*given, "D12")]
    assert linked.dtypes[: len(names)] == frame.dtypes[:-1]


def test_columns_that_a_join_named_alike_both_stay(spark):
    linked = link(spark.sql("select 1 as id, 'Headache' as text, 2 as id"), "shipped")
    assert linked.columns[:3] == ["id", "id", "mention"] and linked.first()[:3] == (
        1,
        2,
        "Headache",
    )


def test_the_schema_takes_attributes(spark, saved):
    schema = (
        link(frame_of(spark, TEXTS), saved).select("status", "status_score", "attributes").schema
    )
    row = {"status": "stopped", "status_score": 0.9}
    row["attributes"] = {
        "dose": {"text": "5 mg", "start": 0, "end": 4, "number": 5.0, "unit": "mg"}
    }
    table = pyarrow.Table.from_pylist([row], to_arrow_schema(schema))
    assert spark.createDataFrame(table).selectExpr("attributes.dose.number").first()[0] == 5
