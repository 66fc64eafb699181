"""A note gives the same facts however it was marked up, wrapped or exported."""

import pytest
import spacy
from helpers import calls, marked
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

from spacy_connorm.context.tables import shipped_tables
from spacy_connorm.lang import ENGLISH
from spacy_connorm.text import Text
from spacy_connorm.text.shorthand import Shorthand


def text_of(written):
    return Text(written, shipped_tables(ENGLISH).layout, Shorthand("default", ENGLISH))


def facts(nlp, text):
    terminology = nlp.get_pipe("concept_normalizer").terminology
    return [(terminology[cui].name, ent._.status) for ent in nlp(text).ents for cui in ent._.cuis]


@pytest.mark.parametrize(
    "text",
    [
        "<ul><li>No fever</li><li>Cough</li></ul>",
        "<p>No fever</p><p>Cough</p>",
        "<div>No fever</div><div>cough</div>",
        "No fever<br>Cough",
        "No fever\\par Cough",
        "No fever\\.br\\Cough",
        "<table><tr><td>Fever</td><td>No</td></tr>\n<tr><td>Cough</td><td>Yes</td></tr></table>",
        "<tr><td><p>Fever</p></td>\n<td><p>No</p></td></tr><tr><td>Cough</td><td>Yes</td></tr>",
        "<style>p {color: red}</style><p>Denies&nbsp;fever.</p> Has a cough.",
        "She doesn&#39;t have fever. Cough.",
        'No <span style="color:red">fever</span>. Cough.',
        "No fever\r\nCough",
    ],
)
def test_markup_is_read_as_it_is_shown(hpo, text):
    assert facts(hpo, text) == [("Fever", "negated"), ("Cough", "present")]
    assert [ent.text.lower() for ent in hpo(text).ents] == ["fever", "cough"]


@pytest.mark.parametrize(
    "text",
    [
        "ABDOMEN:  No\npalpable masses.",
        "ABDOMEN:  NO\nHEPATOMEGALY.",
        "DIABETES\nINSIPIDUS",
        "THE PATIENT HAS DIABETES\nINSIPIDUS.",
        "We will draw a hepatitis\ntiter today.",
    ],
)
def test_a_hard_wrap_changes_nothing(clinical, text):
    assert facts(clinical, text) == facts(clinical, text.replace("\n", " "))


def test_the_lines_of_a_list_stay_apart(hpo):
    expected = [("Nausea", "negated"), ("Vomiting", "present"), ("Cough", "present")]
    assert facts(hpo, "NO NAUSEA\nVOMITING\nCOUGH") == expected


def test_a_page_width_shows_the_wraps_that_words_do_not():
    written = (
        "THE PATIENT CAME TO THE CLINIC ON A WARM DAY IN JUNE WITH\n"
        "HER SON. SHE SAYS THAT SHE HAS NEVER BEEN TROUBLED BY ANY\n"
        "RASH. SHE WAS ONCE SEEN BY A DOCTOR AT THE NEAREST CANCER\n"
        "CENTER AND WENT HOME\nASPIRIN\nLASIX"
    )
    assert text_of(written).plain == written.replace("\n", " ", 3)


def test_commas_that_stand_for_line_breaks():
    text = text_of("MEDICATIONS:, Zoloft 1,000 mg, daily.,ALLERGIES,1. CODEINE.")
    assert text.plain == "MEDICATIONS: Zoloft 1,000 mg, daily.\nALLERGIES\n1. CODEINE."
    assert [section.kind for section in text.sections] == ["medications", "allergies"]
    assert text_of("No CHF,COPD or gout.").plain == "No CHF,COPD or gout."


PARTS = ["<p>", "</p>", "<br>", "&amp;", "&#39;", "\r\n", "\n", " ", "No", "fever", "-", ",", "."]


@seed(0)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PARTS, "PLAN:", "___", "<td>", "or"])).map("".join))
def test_each_word_leads_back_to_the_written_text(written):
    text = text_of(written)
    assert "".join(text.plain[start:end] for start, end, _ in text.sentences) == text.plain
    for start, end in zip(text.words.starts.tolist(), text.words.ends.tolist(), strict=True):
        assert text.from_written(*text.to_written(start, end)) == (start, end)
        if text.plain[start:end].isalpha():
            assert written[slice(*text.to_written(start, end))] == text.plain[start:end]


@pytest.mark.parametrize("unit", ["<p>", "<style>", "a\n", "x:,A", "<b ", "no\n\n"])
def test_the_work_grows_with_the_text(unit):
    short, long = (calls(lambda n=n: text_of(unit * n).words) for n in (500, 2000))
    assert long < 5 * short


def test_a_doc_is_analysed_once(hpo, monkeypatch):
    made, construct = [], Text.__init__
    monkeypatch.setattr(Text, "__init__", lambda *own: made.append(own[1]) or construct(*own))
    texts = ["No fever. Dry and brittle hair.", "Has gout."]
    assert [len(doc.ents) for doc in hpo.pipe(texts)] == [2, 1]
    assert made == texts


def test_what_was_never_assessed_is_neither_present_nor_absent(hpo, nlp):
    assert nlp(marked(nlp, "No [headache].")).ents[0]._.is_present is None
    [stripped] = DocBin(docs=[hpo("No fever.")]).get_docs(spacy.blank("en").vocab)
    assert (stripped.ents[0]._.is_present, stripped.ents[0]._.status) == (None, None)


def test_offsets_follow_a_span_into_another_doc(hpo):
    joined = Doc.from_docs([hpo("Has gout."), hpo("Seen today. Denies dry hair.")])
    cut = joined[6:].as_doc(copy_user_data=True)
    for doc in (joined, cut):
        ent = doc.ents[-1]
        [finding], [cue] = ent._.findings, ent._.cues
        assert [doc.text[start:end] for start, end in finding["pieces"]] == ["dry hair"]
        assert doc.text[cue["start"] : cue["end"]] == cue["text"] == "Denies"
        assert doc.text[slice(*ent._.sentence_offsets)] == "Denies dry hair."
    [cue] = joined[7:].as_doc(copy_user_data=True).ents[0]._.cues
    assert (cue["text"], cue["start"], cue["end"]) == ("Denies", None, None)
