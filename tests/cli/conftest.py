import os
import re
import subprocess
import sys
import time

import pytest
from helpers import write
from spacy.language import Language

from spacy_connorm.linking.finding import UNLINKED_KEY
from spacy_connorm.linking.finding import write as write_fields
from spacy_connorm.pipeline.loading import new_pipeline
from spacy_connorm.text.flags import FLAGS as ALL_FLAGS

TERMS = """id,name,types,parents,synonyms
H1,Heart failure,problem,,CHF
H2,Left heart failure,problem,H1,
A1,Asthma,problem,,
F1,Fever,problem,,
M1,Aspirin,drug,,
"""
NOTES = """note_id,mrn,text
1,P1,"Known CHF. Denies fever."
2,P1,Has asthma. On aspirin.
3,P_2,No heart failure. Mother has asthma.
4,P3,History of left heart failure. Possible asthma. Call if fever.
5,P4,Nothing here.
"""


@pytest.fixture(scope="session")
def ward(tmp_path_factory):
    """A folder with terms.csv, its `pipeline`, and the notes.csv of four patients."""
    folder = tmp_path_factory.mktemp("ward")
    config = {"terminology": str(write(folder / "terms.csv", TERMS)), "encoder": None}
    new_pipeline(config).to_disk(folder / "pipeline")
    write(folder / "notes.csv", NOTES)
    return folder


@pytest.fixture
def on_ward(connorm, ward):
    """Run a command on those notes with that pipeline."""

    def run(command, *arguments, notes=ward / "notes.csv"):
        return connorm(command, notes, "--pipeline", ward / "pipeline", *arguments)

    return run


CLINIC_TERMS = """id,name,types,parents,synonyms,xrefs
P1,Type 2 diabetes,problem,,,SNOMEDCT_US:9001
P2,Pneumonia,problem,,,SNOMEDCT_US:9002|SNOMEDCT_US:9003|ICD10CM:J18.9
P3,Gout,problem,,,
D1,Insulin,drug,,,
D2,Insulin glargine,drug,D1,Lantus,RXNORM:9004
D3,Warfarin,drug,,,
R1,Colonoscopy,procedure,,,
T1,Hemoglobin A1c,test,,HbA1c,LOINC:9005-1
T2,Glucose,test,,,
T3,Blood pressure,test,,,
T4,Lipase,test,,,
"""
STATED = re.compile(r"(?P<mention>[\w ]+?) ?\{(?P<fields>[^}]*)\}")
FLAGS = {"resolved": "negated", "allergy": "hypothetical"}


@Language.component("stated_facts")
def stated_facts(doc):
    """Takes each mention's facts from the braces after it, so that no test rests on a model."""
    entities = {ent.start_char: ent for ent in doc.ents}
    unlinked = []
    for match in STATED.finditer(doc.text):
        start = match.start() + len(match[0]) - len(match[0].lstrip())
        span = entities.get(start)
        if span is None:
            unlinked.append(span := doc.char_span(start, match.end("mention"), "problem"))
        words = [word for word in match["fields"].split(";") if "=" not in word]
        status = words[0] if words and words[0] else "present"
        flags = {FLAGS.get(word, word) for word in words}
        write_fields(
            span,
            status=status,
            status_score=0.6 if "doubted" in words else 0.99,
            attributes=dict(stated_attributes(match)),
            sentence_offsets=[start, match.end()],
            **{f"is_{flag}": flag in flags for flag in ALL_FLAGS},
        )
    doc.spans[UNLINKED_KEY] = unlinked
    return doc


def stated_attributes(match):
    for found in re.finditer(r"(\w+)=([^;]*)", match["fields"]):
        key, text = found.groups()
        start = match.start("fields") + found.start(2)
        parsed = (
            {"unit": text} if key == "unit" else {"name": text} if key in ("side", "route") else {}
        )
        if key == "frequency":
            parsed = {"times_a_day": {"bid": 2.0, "weekly": 0.1429}[text]}
        elif quantity := re.fullmatch(r"([<>]=?)?([\d.]+)(?: (\S+))?", text):
            given = {"comparator": quantity[1], "unit": quantity[3]}
            parsed = {"number": float(quantity[2])} | {k: v for k, v in given.items() if v}
        yield key, {"text": text, "start": start, "end": start + len(text), **parsed}


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """A pipeline that reads "Lantus {stopped;dose=10 mg}. Gout {present;historical}."."""
    folder = tmp_path_factory.mktemp("clinic")
    config = {"terminology": str(write(folder / "clinic.csv", CLINIC_TERMS)), "encoder": None}
    nlp = new_pipeline(config, spotter=False)
    nlp.add_pipe("concept_spotter", config={"method": "dictionary"}, first=True)
    nlp.add_pipe("stated_facts")
    nlp.to_disk(folder / "pipeline")
    return folder / "pipeline"


@pytest.fixture(scope="session")
def server(clinic):
    """The address of `connorm serve` with that pipeline. Its log is server.log beside it."""
    log = clinic.parent / "server.log"
    command = [sys.executable, "-m", "spacy_connorm", "serve", "-p", clinic, "--code", __file__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with log.open("w") as file:
        process = subprocess.Popen(
            [*command, "--port", "0"], stdout=file, stderr=file, env=environment
        )
    try:
        deadline = time.monotonic() + 200
        while not (address := re.search(r"http://127.0.0.1:\d+", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield address[0]
    finally:
        process.terminate()
        process.wait()
