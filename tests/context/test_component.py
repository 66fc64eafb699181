import json
import pickle
from types import SimpleNamespace

import pytest
import spacy
from helpers import calls, marked, pipeline, write
from spacy.tokens import DocBin, Span, Token
from spacy.tokens.underscore import Underscore

from spacy_connorm import ConnormError
from spacy_connorm.pipeline.loading import new_pipeline

TERMS = """id,name,types,synonyms
P1,Cleft palate,problem,
P2,Absent speech,problem,
P3,Fever,problem,
P4,Allergy,problem,allergies
P5,Asthma,problem,
P6,Seasonal allergy,problem,
M1,Penicillin,drug,
T1,Colonoscopy,procedure,
"""


def alone(lang="en", **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("concept_assertion", config=config)
    return nlp


def present(nlp, text):
    return [ent._.is_present for ent in nlp(marked(nlp, text)).ents]


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "terms.csv", TERMS)


@pytest.fixture
def no_extensions(monkeypatch):
    monkeypatch.setattr(Underscore, "span_extensions", {})
    monkeypatch.setattr(Underscore, "token_extensions", {})


def test_a_mention_has_its_cues_its_section_and_its_sentence():
    nlp, text = alone(), "Seen today.\nFamily history: No [asthma]. Well."
    doc = nlp(marked(nlp, text))
    [ent] = doc.ents
    assert ent._.section == "family_history"
    assert ent._.cues == [
        {"kind": "family", "text": "Family history:", "start": 12, "end": 27},
        {"kind": "negated", "text": "No", "start": 28, "end": 30},
    ]
    assert doc.text[slice(*ent._.sentence_offsets)].strip() == "Family history: No asthma."
    [copy] = DocBin(store_user_data=True, docs=[doc]).get_docs(nlp.vocab)
    assert copy.ents[0]._.is_negated and not copy.ents[0]._.is_present
    assert json.dumps(doc.to_json(underscore=["cues", "is_uncertain", "section"]))


def test_a_past_condition_is_present():
    nlp = alone()
    [ent] = nlp(marked(nlp, "History of [asthma].")).ents
    assert ent._.is_present and ent._.is_historical and ent._.section is None


def test_spans_that_overlap_are_judged_each_on_its_own():
    nlp = alone(spans_key="sc")
    doc = nlp.make_doc("Migraine without aura and nausea")
    doc.spans["sc"] = [doc[2:3], doc[0:3], doc[4:5], doc[0:1], doc[1:1]]
    assert [span._.is_negated for span in nlp(doc).spans["sc"]] == [True] + [False] * 4


def test_only_the_chosen_labels_are_flagged():
    assert present(alone(labels=["DRUG"]), "No [fever].") == [None]
    assert present(alone(labels=["PROBLEM"]), "No [fever].") == [False]


def test_the_concept_decides_whether_a_word_in_the_mention_denies_it(table):
    nlp = pipeline(table)
    nlp.add_pipe("concept_assertion")
    links = {"palate intact": ["P1"], "no speech": ["P2"], "afebrile": ["P3"], "no fever": ["P3"]}
    nlp.get_pipe("concept_normalizer").correct(links)
    text = "[palate intact]. [no speech]. [Absent speech]. [afebrile]. [no fever]."
    assert present(nlp, text) == [False, True, True, False, False]


def test_an_allergy_is_present_in_any_words_and_its_drug_is_not(table):
    nlp = pipeline(table)
    nlp.add_pipe("concept_assertion")
    assert present(nlp, "Has [seasonal allergies] and a [penicillin] allergy.") == [True, False]


def test_a_normal_result_denies_a_finding_and_not_a_test(table):
    nlp = pipeline(table)
    nlp.add_pipe("concept_assertion")
    assert present(nlp, "[Colonoscopy] was negative. [Fever] negative.") == [True, False]


def test_a_heading_is_no_mention(table, tmp_path):
    nlp = pipeline(table, spotter=True)
    assert [ent.start_char for ent in nlp("ALLERGIES:\nHas allergies.").ents] == [15]
    assert len(nlp("Allergies").ents) == 1
    headings = write(tmp_path / "h.csv", "Heading,Section,Flag\nAsthma plan,plan,Hypothetical\n")
    nlp.add_pipe("concept_assertion", config={"headings": ["default", str(headings)]})
    [ent] = nlp("Asthma plan: fever").ents
    assert (ent.text, ent._.section, ent._.is_hypothetical) == ("fever", "plan", True)


def test_own_cues_extend_or_replace_and_are_saved(tmp_path):
    path = tmp_path / "cues.csv"
    rows = ["Ward cues", "Cue;Kind;Direction", "nix;Negated;", "{zilch|nada};negated;backward"]
    rows += ["denies;;ignore", "babcia;<relative>;"]
    path.write_text("\r\n".join(rows), "utf-16")
    text = "Nix [rash] but [cough]. [Pain] nada. Denies [gout]. No [flu]. Babcia has [gout]."
    extended, replaced = alone(cues=["default", str(path)]), alone(cues=str(path))
    assert present(replaced, text) == [False, True, False, True, True, True]
    extended.to_disk(tmp_path / "saved")
    data, pickled = extended.to_bytes(), pickle.dumps(extended)
    path.unlink()
    copies = [spacy.load(tmp_path / "saved"), pickle.loads(pickled)]
    for nlp in [*copies, alone(cues=["default", str(path)]).from_bytes(data)]:
        assert present(nlp, text) == [False, True, False, True, False, False]
    overridden = {"components.concept_assertion.cues": "default"}
    assert present(spacy.load(tmp_path / "saved", config=overridden), "Nix [rash].") == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("word,meaning\nnix,no\n", "needs a header with the columns cue and kind"),
        ("cue,kind\nnix,denied\n", "line 2: 'denied' must be one of: negated"),
        ("cue,kind,direction\nnix,negated,up\n", "line 2: the direction must be"),
        ("cue,kind\n,negated\n", "line 2: the row needs a cue"),
        ("cue,kind\n{nix|nada,negated\n", "line 2: its braces"),
        ("cue,kind\n<kin> has,family\n", "the list <kin>"),
    ],
)
def test_a_faulty_table_is_named(tmp_path, content, message):
    nlp = alone(cues=str(write(tmp_path / "cues.csv", content)))
    with pytest.raises(ConnormError, match=message):
        nlp("A note.")


def test_another_language_gets_no_english(table, tmp_path):
    config = {"terminology": str(table), "encoder": None}
    assert "concept_assertion" not in new_pipeline(config, lang="de").pipe_names
    with pytest.raises(ConnormError, match="No assertion cues are shipped for the language 'de'"):
        alone("de")
    cues = write(tmp_path / "cues.csv", "cue,kind,direction\nkein,negated,\naber,all,end\n")
    text = "Kein [Fieber], [Husten] aber [Asthma]. No [Husten].\nFamily history: [Gicht]"
    assert present(alone("de", cues=str(cues)), text) == [False, False, True, True, True]


def test_another_components_flags_stay_and_count():
    nlp = alone()
    doc = marked(nlp, "A [cough] and a [rash].")
    doc.ents[0]._.is_family = True
    first, second = nlp(doc).ents
    assert first._.is_family and not first._.is_present and second._.is_present
    second._.is_negated = True
    assert not second._.is_present


def test_extensions_that_exist_are_left_alone(no_extensions):
    Span.set_extension("is_negated", default="theirs")
    Span.set_extension("section", getter=lambda span: "theirs")
    nlp = alone()
    doc = marked(nlp, "Plan: no [rash].")
    assert doc.ents[0]._.is_negated == "theirs"
    assert (nlp(doc).ents[0]._.is_negated, doc.ents[0]._.section) == (True, "theirs")


def test_a_section_on_the_tokens_is_what_medspacy_gets_back(no_extensions):
    nlp = alone()
    Token.set_extension("section", default=None)
    doc = nlp(marked(nlp, "Plan: [rest]."))
    assert doc.ents[0]._.section == "plan"
    doc[2]._.section = theirs = SimpleNamespace(category="observation_and_plan")
    assert doc.ents[0]._.section is theirs


@pytest.mark.slow
@pytest.mark.parametrize("unit", ["[no fever] ", "[fever], ", "Denies:\n[fever]\n", "PMH: [gout] "])
def test_the_work_is_linear(unit):
    nlp = alone()
    short, long = (marked(nlp, unit * count) for count in (200, 2000))
    nlp(marked(nlp, unit))
    assert calls(nlp, long) < 12 * calls(nlp, short)
