"""Annotations as the tools that made them export them."""

import json
from collections import Counter

import pytest
import spacy
from helpers import write
from spacy.tokens import DocBin

from spacy_connorm import ConnormError
from spacy_connorm.corpora import read_corpus, to_docs
from spacy_connorm.io.sheets import write_sheet
from spacy_connorm.mentions.gold_facts import gold_facts

NOTE = "Bad flu and a cold"
FLU, COLD = {"start": 4, "end": 7}, {"start": 14, "end": 18}


def read(source, **options):
    """Each document's mentions with their IDs, and the counts."""
    tally = Counter()
    texts = list(read_corpus(source, tally, **options))
    return [[(x.text[slice(*s.pieces[0])], s.ids) for s in x.spans] for x in texts], +tally


@pytest.fixture
def read_json(tmp_path):
    def written(*values, name="export.json", **options):
        return read(write(tmp_path / name, "\n".join(map(json.dumps, values))), **options)

    return written


def trainer(*links, **document):
    return {"projects": [{"documents": [{"id": 1, "annotations": links, **document}]}]}


@pytest.mark.parametrize(
    ("verdict", "is_gold"),
    [
        ({"correct": True}, True),
        ({"correct": False, "alternative": True}, True),
        ({"validated": False, "manually_created": True}, True),
        ({"killed": True}, False),
        ({"deleted": True}, False),
        ({"irrelevant": True}, False),
        ({"validated": False}, False),
    ],
)
def test_medcat_trainer_verdicts(read_json, verdict, is_gold):
    link = FLU | {"cui": "C1", "value": "flu", "validated": True, "killed": False} | verdict
    found, tally = read_json(trainer(link, text=NOTE))
    assert found == [[("flu", ("C1",))] * is_gold]
    assert sum(count for what, count in tally.items() if "left out" in what) == (not is_gold)


def test_medcat_trainer_with_two_annotators_or_no_text(read_json):
    found, tally = read_json(trainer(FLU | {"cui": "C1"}, FLU | {"cui": "C2"}, text=NOTE))
    assert found == [[("flu", ("C2",))]]
    assert tally == {"mentions annotated again with another ID (the last is kept)": 1}
    with pytest.raises(ConnormError, match="again, with text"):
        read_json(trainer())


@pytest.mark.parametrize("start", [4, 6], ids=["characters", "UTF-16"])
def test_offsets_after_an_emoji(read_json, start):
    link = {"cui": "C1", "value": "flu", "start": start, "end": start + 3}
    assert read_json(trainer(link, text="🤒 🤒 flu"))[0] == [[("flu", ("C1",))]]


def test_pubtator_3(read_json):
    def annotation(offset, identifier):
        return {
            "infons": {"identifier": identifier},
            "locations": [{"offset": offset, "length": 3}],
        }

    annotations = [annotation(0, "tmVar:p|SUB|V|600|E;RS#:11"), annotation(4, "MESH:D1")]
    document = {"passages": [{"offset": 0, "text": NOTE, "annotations": annotations}]}
    expected = [[("Bad", ("RS#:11",)), ("flu", ("MESH:D1",))]] * 2
    assert read_json({"PubTator3": [document] * 2})[0] == expected
    assert read_json(document, document)[0] == expected


def task(*annotations, **data):
    return {"id": 1, "data": data or {"text": NOTE}, "annotations": annotations}


def region(name="a", control="label", place=FLU, **value):
    return {"id": name, "from_name": control, "to_name": "text", "value": place | value}


@pytest.mark.parametrize(
    "results",
    [
        [region(labels=["C0000001"], text="flu")],
        [region(labels=["Disease"], text="flu"), region(text=["C0000001"])],
        [region(labels=["Disease"]), region(choices=["Influenza (C0000001)"])],
        [region(taxonomy=[["C0000009", "C0000001 - Influenza"]])],
        [region(labels=["Disease"]) | {"meta": {"text": ["UMLS:C0000001"]}}],
    ],
)
def test_label_studio_has_the_id_in_any_control(read_json, results):
    other = region("b", place=COLD, labels=["Disease"], text=["since 2019"])
    found, _ = read_json([task({"result": [*results, other]})])
    assert found == [[("flu", ("C0000001",)), ("cold", None)]]


def test_label_studio_takes_the_final_annotation_of_the_shown_text(read_json):
    def by(cui, **fields):
        return {"result": [region(labels=[cui], text="flu")], **fields}

    truth, later = by("C0000001", ground_truth=True), by("C0000002", updated_at="2031")
    skipped = task(by("C0000003", was_cancelled=True))
    found, tally = read_json([task(truth, later, note=NOTE, source="A much longer field"), skipped])
    assert (found, list(tally.values())) == ([[("flu", ("C0000001",))]], [1, 1])


def test_label_studio_with_a_named_control_or_whole_phrases(read_json):
    results = [region(labels=["Disease"]), region(control="code", text=["ward-7"])]
    assert read_json([task({"result": results})], id_column="code")[0] == [[("flu", ("ward-7",))]]
    chosen = task({"result": [region(place={}, choices=["HP:0000001"])]}, text="flu")
    assert read_json([chosen])[0] == [[("flu", ("HP:0000001",))]]
    with pytest.raises(ConnormError, match="not as JSON-MIN"):
        read_json([{"text": NOTE, "annotation_id": 1, "label": [FLU]}])


def test_prodigy_joins_the_tasks_of_one_text(read_json):
    def choice(span, *accepted, answer="accept", text=NOTE):
        spans = [span | {"kb_id": "proposed"}] if span else []
        return {"text": text, "spans": spans, "options": [{}], "accept": accepted, "answer": answer}

    found, tally = read_json(
        choice(FLU, "C1"),
        choice(COLD, "NIL_otherLink"),
        choice(FLU, "C2", answer="reject"),
        choice(None, "C3", "C4", text="ague"),
        {"text": NOTE + ".", "spans": [FLU | {"kb_id": "C5"}, COLD | {"label": "HP:0000001"}]},
        name="db.jsonl",
    )
    assert found == [
        [("flu", ("C1",)), ("cold", None)],
        [("ague", ("C3", "C4"))],
        [("flu", ("C5",)), ("cold", ("HP:0000001",))],
    ]
    assert tally == {"tasks that were rejected or ignored (left out)": 1}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_usagi(tmp_path, suffix):
    rows = [
        "sourceCode,sourceName,mappingStatus,conceptId,conceptName,mappingType",
        "a,flu with cough,APPROVED,11,Influenza,MAPS_TO",
        "a,flu with cough,APPROVED,12,Cough,MAPS_TO",
        "a,flu with cough,APPROVED,13,Yes,MAPS_TO_VALUE",
        "b,misc,APPROVED,0,Unmapped,MAPS_TO",
        "c,odd,UNCHECKED,0,Unmapped,MAPS_TO",
        "d,cold,FLAGGED,14,Chill,MAPS_TO",
    ]
    write_sheet(path := tmp_path / f"usagi.{suffix}", [row.split(",") for row in rows])
    found, tally = read(path)
    assert (found, tally.total()) == ([[("flu with cough", ("11", "12"))], [("misc", ())]], 3)
    assert read(path, id_column="conceptId", phrase_column="2")[0] == found


def test_usagis_export_for_review(tmp_path):
    header = "sourceCode,sourceName,sourceFrequency,matchScore,targetConceptId,targetInvalidReason"
    path = write(tmp_path / "review.csv", f"{header}\na,flu,3,1.0,11,\nb,cold,1,0.5,12,D\n")
    assert read(path)[0] == [[("flu", ("11",))]]


def test_a_source_to_concept_map(tmp_path):
    rows = "source_code,source_concept_id,source_code_description,target_concept_id\na,0,flu,11\n"
    assert read(write(tmp_path / "map.csv", rows))[0] == [[("flu", ("11",))]]


@pytest.mark.parametrize(
    ("note", "ids"),
    [
        ("C0000001", ("C0000001",)),
        ("C0000001 C0000002", ("C0000001", "C0000002")),
        ('"C0000001", "Influenza", "T047"', ("C0000001",)),
        ("6142004+49727002", ("6142004", "49727002")),
        ("8000/3", ("8000/3",)),
        ("J11.1", ("J11.1",)),
        ("CUI-less", ()),
        ("not C0000001", None),
        ("C0000001 is wrong", None),
        ("2019", None),
        ("2019-01-02", None),
    ],
)
def test_brat_notes(tmp_path, note, ids):
    write(tmp_path / "a.txt", NOTE)
    write(tmp_path / "a.ann", f"#1\tAnnotatorNotes T1\t{note}\nT1\tDISO 4 7\tflu\n")
    found, tally = read(tmp_path)
    assert (found, tally.total()) == ([[("flu", ids)]], 1)


def test_an_n_line_comes_before_a_note_and_a_lone_text_is_counted(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.txt", NOTE)
    lines = "T1\tD 4 7\tflu\n#1\tAnnotatorNotes T1\tC0000001\nN1\tReference T1 UMLS:C0000002\n"
    write(tmp_path / "a.ann", lines)
    found, tally = read(tmp_path)
    assert found == [[("flu", ("C0000002",))]]
    assert tally["text files without annotations (ignored)"] == 1


def test_an_mcn_test_note_is_read_once(tmp_path):
    write(tmp_path / "1.txt", NOTE)
    for folder, cui in [("gold", "C1"), ("norm", "C1"), ("norm_with_unk", "unk")]:
        (tmp_path / folder).mkdir()
        write(tmp_path / folder / "1.norm", f"N0||{cui}||4||7\n")
    found, tally = read(tmp_path)
    assert (found, tally.total()) == ([[("flu", ("C1",))]], 2)


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("11+12", ("11", "12")),
        ("C1 + C2", ("C1", "C2")),
        ("C1, C2", ("C1", "C2")),
        ("CD4+", ("CD4+",)),
    ],
)
def test_ids_that_are_joined_in_a_list(tmp_path, cell, ids):
    assert read(write(tmp_path / "l.tsv", f"code\tphrase\n{cell}\tflu\n"))[0] == [[("flu", ids)]]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.xml", "<html><p>flu</p></html>", "not BioC"),
        ("a.json", '{"name": "flu"}', "Label Studio or Prodigy"),
        ("a.zip", "PK", "Unpack it"),
    ],
)
def test_anything_else_is_refused(tmp_path, name, content, advice):
    with pytest.raises(ConnormError, match=advice):
        read(write(tmp_path / name, content))


def test_a_note_is_refused_before_it_is_read_whole(tmp_path):
    write(tmp_path / "a.txt", "flu\n" * 2_500_000)
    with pytest.raises(ConnormError, match="10,000,000 characters or more"):
        read(write(tmp_path / "a.ann", ""))


FACTS_NOTE = "No fever. Takes Lasix 40 mg. Had gout. Mother has asthma."


def gold_facts_in(source):
    [doc] = to_docs(spacy.blank("en"), read_corpus(source, Counter()), Counter())
    [doc] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)
    facts = gold_facts(doc)
    return {ent.text: tuple(facts[ent.start_char, ent.end_char]) for ent in doc.ents}


EXPECTED_FACTS = {
    "fever": ("negated", False, {}),
    "Lasix": ("present", False, {"dose": (22, 27)}),
    "gout": ("present", True, {}),
    "asthma": ("family", False, {}),
}


def test_brat_gives_statuses_and_attributes(tmp_path):
    (tmp_path / "a.txt").write_text(FACTS_NOTE)
    lines = ["T1\tProblem 3 8\tfever", "T2\tDrug 16 21\tLasix", "T3\tDosage 22 27\t40 mg"]
    lines += ["T4\tProblem 33 37\tgout", "T5\tProblem 50 56\tasthma", "A1\tNegated T1"]
    lines += ["A2\tHistorical T4", "A3\tStatus T5 family", "R1\tDosage-Drug Arg1:T3 Arg2:T2"]
    (tmp_path / "a.ann").write_text("\n".join(lines))
    assert gold_facts_in(tmp_path) == EXPECTED_FACTS


def test_medcat_trainer_gives_statuses_and_attributes(tmp_path):
    def link(start, end, **meta):
        named = {name: {"name": name, "value": value} for name, value in meta.items()}
        return {"cui": "C0000001", "start": start, "end": end, "meta_anns": named}

    links = [link(3, 8, Presence="False"), link(16, 21), link(22, 27), link(33, 37, Time="Past")]
    links += [link(50, 56, Presence="True", Subject="Other"), link(39, 45, Status="Other")]
    ends = {"start_entity_start_idx": 16, "start_entity_end_idx": 21, "relation": "dose"}
    ends |= {"end_entity_start_idx": 22, "end_entity_end_idx": 27}
    document = {"text": FACTS_NOTE, "annotations": links, "relations": [ends]}
    (tmp_path / "a.json").write_text(json.dumps({"projects": [{"documents": [document]}]}))
    assert gold_facts_in(tmp_path / "a.json") == EXPECTED_FACTS | {"Mother": (None, False, {})}
