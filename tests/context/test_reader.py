"""What the reader decides is scored as sets with a floor. Its mechanics are tested exactly."""

import pickle
import sys
from collections import Counter

import pytest
import spacy
from helpers import ROOT, marked, pipeline, write

from spacy_connorm import ConnormError
from spacy_connorm.context.reader import Reader
from spacy_connorm.evaluation.facts import Fact, fact_scores, facts_of, paired
from spacy_connorm.models.reader import SHIPPED
from spacy_connorm.util.arrays import hash_string

sys.path.append(str(ROOT / "scripts"))
from labelled_notes import invented_notes  # noqa: E402

NOTE = (
    "Pt denies fever. Stopped Coumadin. Takes Lasix 40 mg PO daily. K 3.1 mmol/L. Echo next week."
)
# None of these texts was trained on.
STATUSES = {
    "stopped": [
        "Stopped [Coumadin].",
        "Hold [Eliquis].",
        "No longer takes [Lipitor].",
        "Switched from [metoprolol] to carvedilol.",
        "STOP taking these medications:\n[warfarin]",
    ],
    "planned": [
        "[Colonoscopy] is scheduled.",
        "Awaiting [kidney transplant].",
        "Will order a [CBC].",
    ],
    "negated": [
        "Not receiving any [chemotherapy].",
        "Was not given [heparin].",
        "Never took the [metformin].",
        "[Colonoscopy] was not performed.",
        "Avoid [ibuprofen].",
        "[Asthma] ☐ Yes ☒ No\nGout ☒ Yes ☐ No",
        "[Suicidal ideation]: He denies today.",
        "Denies [alcohol].",
    ],
    "allergy": [
        "Allergic to penicillin and [sulfa].",
        "ALLERGIES, ADVERSE REACTIONS, ALERTS\n[codeine]",
    ],
    "present": [
        "Switched from metoprolol to [carvedilol].",
        "ALLERGIES: None\nShe has [asthma].",
        "Lorazepam as needed for anxiety, [Ventolin] 2 puffs q6h.",
        "He has not seen anyone about the [back pain].",
        "No fever, [cough] for 3 days.",
        "Asthma ☐ Yes ☒ No\n[Gout] ☒ Yes ☐ No",
        "[Smokes] 1 ppd.",
    ],
    "hypothetical": [
        "We discussed the risks, which included but were not limited to [bleeding] and infection.",
        "Side effects of this medicine include nausea, [rash] and dizziness.",
        "Discussed signs of [heart attack].",
    ],
    "family": [
        "Her mother is 80. She has [gout].",
        "His father had gout, but he died of [lung cancer].",
    ],
    "resolved": ["The [pneumonia] has resolved."],
    "uncertain": ["Possible [pneumonia]."],
}


def alone(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_assertion", config=config)
    return nlp


def read(nlp, text, label="ENTITY"):
    return nlp(marked(nlp, text, label=label)).ents


def test_the_statuses_of_another_ners_spans():
    nlp = alone()
    cases = [(status, text) for status, texts in STATUSES.items() for text in texts]
    wrong = [text for status, text in cases if read(nlp, text)[0]._.status != status]
    assert len(wrong) <= 0.2 * len(cases), wrong


def test_a_name_alone_suggests_no_status():
    nlp = alone()
    names = ["Penicillin", "codeine", "sulfa", "breast cancer", "colon cancer", "colonoscopy"]
    texts = [frame.format(name) for name in names for frame in ("[{}]", "[{}].")]
    texts += ["He had [lung cancer].", "She has breast and [ovarian cancer]."]
    wrong = [text for text in texts if read(nlp, text)[0]._.status != "present"]
    assert len(wrong) <= 1, wrong


@pytest.mark.slow
def test_invented_texts_that_were_held_out(clinical):
    notes = [note for note in invented_notes() if hash_string(note.text) % 1000 < 80]
    pairs = []
    for note, doc in zip(notes, clinical.pipe(note.text for note in notes), strict=True):
        golds = [Fact(*own[:4], (), own.attributes) for own in note.labels]
        pairs += paired(golds, facts_of(doc, doc.ents))
    scores = fact_scores(pairs)
    assert len(pairs) > 800
    assert scores["found_f"] > 0.9 and scores["status"] > 0.8 and scores["attributes_f"] > 0.8


def test_a_note_gives_its_statuses_and_attributes(clinical):
    ents = clinical(NOTE).ents
    assert [(ent.text, ent._.status, ent._.is_present) for ent in ents] == [
        ("fever", "negated", False),
        ("Coumadin", "stopped", False),
        ("Lasix", "present", True),
        ("K", "present", True),
        ("Echo", "planned", False),
    ]
    assert all(0.4 < ent._.status_score <= 1 for ent in ents)
    assert ents[2]._.attributes == {
        "dose": {"text": "40 mg", "start": 47, "end": 52, "number": 40, "unit": "mg"},
        "route": {"text": "PO", "start": 53, "end": 55, "name": "oral"},
        "frequency": {"text": "daily", "start": 56, "end": 61, "times_a_day": 1},
    }
    [finding] = ents[3]._.findings
    assert finding["status"] == "present" and finding["attributes"] == ents[3]._.attributes
    assert finding["attributes"]["value"]["number"] == 3.1


def test_values_go_to_their_own_tests_in_a_list():
    nlp, right = alone(), []
    for text, values in {
        "[WBC], [Hgb] and [platelets] were 6.1, 11 and 240.": [6.1, 11, 240],
        "[AST] and [ALT] were 45 and 61, respectively.": [45, 61],
        "[Sodium] 131, [potassium] 4.2, [creatinine] 1.9.": [131, 4.2, 1.9],
        "His [BUN] and [creatinine] are 30 and 1.4.": [30, 1.4],
    }.items():
        found = [ent._.attributes.get("value", {}).get("number") for ent in read(nlp, text)]
        right += [ours == gold for ours, gold in zip(found, values, strict=True)]
    assert sum(right) >= 0.8 * len(right)


@pytest.mark.parametrize(
    ("text", "status", "flags"),
    [
        ("The [pneumonia] has resolved.", "resolved", {"is_negated"}),
        ("Allergic to [penicillin].", "allergy", {"is_hypothetical"}),
        ("No family history of [gout].", "family", {"is_family", "is_negated"}),
        ("Past medical history: [gout].", "present", {"is_historical"}),
    ],
)
def test_the_flags_follow_the_status_and_the_cues_explain_them(text, status, flags):
    [ent] = read(alone(), text)
    names = ("is_negated", "is_uncertain", "is_hypothetical", "is_family", "is_historical")
    assert (ent._.status, {name for name in names if ent._.get(name)}) == (status, flags)
    assert {f"is_{cue['kind']}" for cue in ent._.cues} == flags


@pytest.mark.slow
def test_a_users_own_cue_has_the_last_word(tmp_path):
    rows = "cue,kind,direction\ntakes,stopped,forward\nresolved,,ignore\nhas,uncertain,forward\n"
    nlp = alone(cues=["default", str(write(tmp_path / "cues.csv", rows))])
    texts = [
        "She takes [Lasix] daily.",
        "[Fever] resolved.",
        "He has [gout].",
        "Will order a [CT].",
    ]
    found = [read(nlp, text)[0]._.status for text in texts]
    assert found == ["stopped", "present", "uncertain", "planned"]


def test_without_a_reader_the_cues_decide():
    [denied, stopped] = read(alone(reader=None), "No [fever]. Stopped [Coumadin] 5 mg.")
    assert (denied._.status, denied._.status_score) == ("negated", None)
    assert (stopped._.status, stopped._.attributes) == ("present", {})


def test_a_reader_that_is_not_there_is_named(tmp_path):
    with pytest.raises(ConnormError, match="no pipeline with a trained reader"):
        alone(reader=str(tmp_path))("A note.")


def test_what_no_concept_fits_is_shown_as_unlinked(clinical):
    doc = clinical("He takes Zorblaxitab 10 mg daily and aspirin.")
    assert [ent.text for ent in doc.ents] == ["aspirin"]
    [span] = doc.spans["unlinked"]
    assert (span.text, span.label_, span._.status) == ("Zorblaxitab", "drug", "present")
    assert span._.cui is None and span._.attributes["dose"]["number"] == 10


def test_only_clinical_types_get_the_readers_spans(terms):
    assert "unlinked" not in pipeline(terms, spotter=True)("He takes Zorblaxitab daily.").spans


def test_a_notes_result_does_not_depend_on_its_batch(clinical):
    texts = [NOTE, "", " ".join([NOTE] * 30), "Gout.", NOTE.upper(), "\n"]

    def described(docs):
        return [
            [(e.start_char, e._.cuis, e._.status, e._.attributes) for e in d.ents] for d in docs
        ]

    def scores(docs):
        return [ent._.status_score for doc in docs for ent in doc.ents]

    together, apart = list(clinical.pipe(texts)), list(map(clinical, texts))
    assert described(together) == described(apart)
    assert scores(together) == pytest.approx(scores(apart), abs=0.002)
    assert Counter(ent.text for ent in together[2].ents)["Coumadin"] == 30


def test_the_network_runs_once_a_note(clinical, monkeypatch):
    counts, read_tokens = [], Reader.read_tokens
    monkeypatch.setattr(
        Reader,
        "read_tokens",
        lambda self, notes: counts.append(len(notes)) or read_tokens(self, notes),
    )
    list(clinical.pipe([NOTE, "Dry and brittle hair."]))
    assert sum(counts) == 2


def test_the_shipped_reader_is_small_and_is_not_copied(tmp_path):
    nlp = alone()
    read(nlp, "No [fever].")
    nlp.to_disk(tmp_path)
    assert SHIPPED.stat().st_size < 5_000_000
    assert not list(tmp_path.glob("*/reader*"))
    assert len(pickle.dumps(nlp.get_pipe("concept_assertion").tables)) < 1_000_000
