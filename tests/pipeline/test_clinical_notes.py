"""Shorthand, surrounding words and debris, in the normalizer and the spotter alike."""

import csv
import json

import pytest
import spacy
from helpers import link, links, marked, normalizer, pipeline, write
from spacy.language import Language
from spacy.tokens import Span

from spacy_connorm import ConnormError
from spacy_connorm.index.lexical.spelling import corrections

TERMS = """id,name,synonyms
copd,Chronic obstructive pulmonary disease,
hip,Hip fracture,
seizure,Seizure disorder,
edema,Edema,
leg-edema,Lower extremity edema,
t1,Type 1 diabetes mellitus,
t2,Type 2 diabetes mellitus,
ckd,Chronic kidney disease,
ckd4,Stage 4 chronic kidney disease,
ckd2,Stage 2 chronic kidney disease,
cad,Coronary artery disease,
chf,Congestive heart failure,
anemia,Anemia,
cirrhosis,Cirrhosis,
renal,Renal failure,
ptosis,Ptosis,
both-ptosis,Bilateral ptosis,
myopia,Myopia,
bad-myopia,Severe myopia,
platelets,Thrombocytopenia,
stenosis,Mitral stenosis,
sclerosis,Multiple sclerosis,
sad,Seasonal affective disorder,SAD
crohn,Crohn disease,
hernia,Hernia,
infection,Recurrent infections,
pain,Abdominal pain,
htn,Hypertension,
low-bp,Hypotension,
pe,Pulmonary embolism,
stroke,Cerebrovascular accident,CVA
brady,Bradycardia,
tone,Hypertonia,
nerve,Cranial nerve IV palsy,
swallow,Dysphagia,
high-t,Increased serum testosterone level,
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write(tmp_path_factory.mktemp("notes") / "terms.csv", TERMS)


@pytest.fixture(scope="module")
def nlp(table):
    return pipeline(table, spotter=True)


@pytest.fixture(scope="module", params=["finder", "dictionary"])
def either_spotter(table, request):
    return pipeline(table, spotter=request.param)


@pytest.mark.parametrize(
    ("text", "cuis"),
    [
        ("COPD exac", "copd"),
        ("hip fx", "hip"),
        ("seizure d/o", "seizure"),
        ("LE edema", "leg-edema"),
        ("T2DM", "t2"),
        ("CKD4", "ckd4"),
        ("CKD2", "ckd2"),
        ("C.O.P.D.", "copd"),
        ("h/o anemia", "anemia"),
        ("s/p L hip fx", "hip"),
        ("the patient's Crohn's disease", "crohn"),
        ("mild right ptosis", "ptosis"),
        ("mild bilateral ptosis", "both-ptosis"),
        ("severe bilateral myopia", "bad-myopia"),
        ("anemic", "anemia"),
        ("cirrhotic", "cirrhosis"),
        ("failure, renal", "renal"),
        ("oedema", "edema"),
        ("thrombocytopnia", "platelets"),
        ("thrombo-\n  cytopenia", "platelets"),
        ("[**Known lastname**] anemia ___", "anemia"),
        ("CAD/CHF/COPD", "cad chf copd"),
        ("anemia,edema", "anemia edema"),
        ("CKD stage 4", "ckd4"),
        ("CAD/CABG", "cad"),
        ("HTN+CHF", "htn chf"),
        ("palsy of cranial nerve IV", "nerve"),
        ("testosterone", ""),
        ("hernia repair", ""),
        ("repair of hernia", ""),
        ("anemia medication", ""),
        ("[**Name**]", ""),
    ],
)
def test_a_mention_links_to(nlp, text, cuis):
    result = link(nlp, text)
    assert result.cuis == cuis.split()
    assert result.score > 0.5 if cuis else result.candidates == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Admitted w/ COPD exac, s/p hip fx.", [("COPD", "copd"), ("hip fx", "hip")]),
        ("PMH: CAD/CHF/T2DM", [("CAD", "cad"), ("CHF", "chf"), ("T2DM", "t2")]),
        ("CKD4 and seizure d/o", [("CKD4", "ckd4"), ("seizure d/o", "seizure")]),
        (
            "She is anaemic, with thrombocytopnia",
            [("anaemic", "anemia"), ("thrombocytopnia", "platelets")],
        ),
        ("has thrombo-\ncytopenia", [("thrombo-\ncytopenia", "platelets")]),
        (
            "1. Failure, renal\n2. fracture of the hip",
            [("Failure, renal", "renal"), ("fracture of the hip", "hip")],
        ),
        ("denies pain, abdominal distension", []),
        ("recurrent injections", []),
        ("[**Hospital Anemia**] saw edema", [("edema", "edema")]),
        ("PMH: HTN. Hypotension today.", [("HTN", "htn"), ("Hypotension", "low-bp")]),
        ("PMH: SAD, CHF, COPD", [("SAD", "sad"), ("CHF", "chf"), ("COPD", "copd")]),
        ("PE: no CVA tenderness\nCHF: stable", [("CHF", "chf")]),
        ("non-anemic, s/p hernia repair", []),
        ("Dr. Brady gave hypertonic saline", []),
        ("CKD-4, or CKD stage 2", [("CKD-4", "ckd4"), ("CKD stage 2", "ckd2")]),
        ("CHF, hip. Fx ruled out", [("CHF", "chf")]),
        ("Has SAD each winter, with a low mood.", [("SAD", "sad")]),
        ("PT FEELS SAD TODAY, HAS CHF", [("CHF", "chf")]),
    ],
)
def test_spotting(either_spotter, text, expected):
    assert links(either_spotter(text)) == expected


@pytest.mark.parametrize("text", ["dysphasia", "hypetension"])
def test_another_word_or_a_toss_up_is_no_confident_slip(nlp, text):
    assert max(candidate["score"] for candidate in link(nlp, text).candidates) < 0.7


def test_a_long_token_is_not_respelled(nlp):
    assert corrections("acgt" * 10_000, normalizer(nlp).linker.dictionary.word_table) == []


def test_a_table_named_at_load_replaces_the_saved_one(table, tmp_path):
    pipeline(table).to_disk(tmp_path / "model")
    own = write(tmp_path / "own.csv", "abbreviation,sense\nzq x,anemia\nzz+,edema\n")
    nlp = spacy.load(
        tmp_path / "model", config={"components.concept_normalizer.shorthand": str(own)}
    )
    assert [link(nlp, text).cui for text in ("ZQ X", "ZZ+", "T2DM")] == ["anemia", "edema", None]


def test_a_definition_wins_over_the_table(nlp):
    doc = nlp(marked(nlp, "Has [chronic kidney disease] (CAD). The [CAD] is stable."))
    assert links(doc)[-1] == ("CAD", "ckd")
    doc = nlp(marked(nlp, "Has [multiple sclerosis] (MS). The [MS] is stable."))
    assert (links(doc)[-1], doc.ents[-1]._.cui_score > 0.9) == (("MS", "sclerosis"), True)


@pytest.mark.slow
def test_every_sense_is_a_candidate_and_context_chooses(table):
    nlp = pipeline(table, encoder={})
    result = link(nlp, "MS")
    assert {"stenosis", "sclerosis"} <= {c["cui"] for c in result.candidates} and result.score < 0.9
    heart = marked(nlp, "Echo shows a calcified mitral valve with rheumatic [MS] and a murmur.")
    brain = marked(nlp, "Relapsing [MS] with demyelinating brain lesions on interferon.")
    assert [links(doc)[0][1] for doc in nlp.pipe([heart, brain])] == ["stenosis", "sclerosis"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        "abbreviation,sense\nZQ/X,anemia\nCAD,hernia\n",
        "abbreviation\tsense\tvariation\tCUI\tfrequency\nzq_x\tanemia\tZQ/X_4\tnull\t0.9\n"
        "zq_x\tedema\tZQ/X_1\tnull\t0.1\ncad\thernia\tCAD_1\tnull\t1\n",
        "Abbreviation;Meaning;Prior\nＺＱ/X;anemia;0,9\nZQ/X;edema;0,1\nCAD;hernia;1\n",
        "GroupID|SF|LF\n1|zq/x|anemia\n2|C.A.D.|hernia\n",
    ],
)
def test_a_users_table_extends_or_replaces_ours_and_is_saved(table, tmp_path, content):
    own = write(tmp_path / "own.txt", content)
    pipeline(table, shorthand=["default", str(own)]).to_disk(tmp_path / "model")
    assert link(pipeline(table, shorthand=str(own)), "T2DM").cui is None
    own.unlink()
    nlp = spacy.load(tmp_path / "model")
    assert [link(nlp, text).cui for text in ("ZQ/X", "CAD", "T2DM")] == ["anemia", "hernia", "t2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nx,y\n", "columns abbreviation and sense"),
        ("abbreviation,sense\nx,\n", "line 2: the row needs"),
        ("abbreviation,sense,frequency\nx,y,often\n", "line 2: the frequency"),
    ],
)
def test_a_bad_table_is_refused(table, tmp_path, content, message):
    with pytest.raises(ConnormError, match=message):
        link(pipeline(table, shorthand=str(write(tmp_path / "t.csv", content))), "x y")


def test_an_added_name_wins_over_the_table(table):
    nlp = pipeline(table)
    normalizer(nlp).add_names("hernia", "CHF")
    assert link(nlp, "CHF").cui == "hernia"


@Language.component("test_follows_no")
def follows_no(doc):
    Span.set_extension("follows_no", getter=lambda s: s.doc[s.start - 1].lower_ == "no", force=True)
    return doc


@pytest.mark.slow
def test_span_attributes_reach_the_output(table, tmp_path, connorm):
    nlp = pipeline(table, spotter=True)
    nlp.add_pipe("test_follows_no")
    nlp.to_disk(tmp_path / "model")
    nlp("")
    command = ["link", "No edema, but anemia", "-p", tmp_path / "model", "--attrs"]
    record = json.loads(connorm(*command, "follows_no,label_", "-f", "jsonl").out)
    assert [mention["attrs"]["follows_no"] for mention in record["mentions"]] == [True, False]
    assert connorm(*command, "follows_no").out.splitlines()[2].split()[-1] == "true"
    connorm(*command, "follows_no", "-o", tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["follows_no"] for row in rows] == ["true", "false"]
    assert "no attribute 'is_odd'" in connorm(*command, "is_odd").error


@pytest.mark.parametrize(
    "text",
    [
        "ASSESSMENT: HEART FAILURE. Reports heartburn.",
        "CHEST PAIN. Has a painful joint.",
        "BACK PAIN and backache. DRY SKIN with drying of the eyes.",
    ],
)
def test_a_word_in_capitals_is_no_acronym_of_another_mention(hpo, text):
    assert [ent._.cuis for ent in hpo(text).ents] == [ent._.cuis for ent in hpo(text.lower()).ents]
    assert len(hpo(text).ents) > 1
