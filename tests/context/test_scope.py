"""The cue rules alone. A case marks a mention as {text}, or with its flags as {text|flags}."""

import re

import pytest
import spacy
from spacy.tokens import Span

FLAGS = {"n": "negated", "u": "uncertain", "y": "hypothetical", "f": "family", "h": "historical"}

CASES = {
    "lists": [
        "No {fever|n}, {chills|n} or {cough|n}.",
        "Denies {nausea|n}/{vomiting|n}, {diarrhea|n}, and {rash|n}.",
        "No {fever|n}, mild {headache|n}, or {rash|n}.",
        "Denies {chest pain|n} with exertion, {dyspnea|n}, or {palpitations|n}.",
        "No {pain|n} in the chest or {dyspnea|n}.",
        "She is not {lethargic|n} or {agitated|n}.",
        "{Nausea|n}, {vomiting|n} and {diarrhea|n} have resolved.",
        "She denied any history of {liver disease|nh}.",
        "Psychiatric: No history of {depression|nh} or {anxiety|nh}.",
        "No problems with {chest pain|n} or {cough|n}.",
        "He has not been {lethargic|n} or {irritable|n}.",
        "No sonographic evidence for {cholecystitis|n}.",
        "No lesion in the liver to suggest {metastasis|n}.",
        "The {effusion|n} is no longer seen.",
        "No findings consistent with {sepsis|n}.",
        "She does not smoke or drink {alcohol|n}.",
        "Neither {fever|n} nor {cough|n}.",
        "The fall was not preceded by {dizziness|n}.",
        "His {hepatitis|n} and {HIV|n}, both of which were negative.",
        "No {consolidation|n}, {effusion|n}, and {pneumothorax|n} are seen.",
        "Denies the following: {fever|n}, {chills|n}.",
        "She doesn’t have {diabetes|n} or {asthma|n}.",
    ],
    "ends": [
        "No {fever|n} but has a {cough}.",
        "No {fever|n}. {Cough} for a week.",
        "No {fever|n}.{Cough} for a week.",
        "No {fever|n}; {cough} for a week.",
        "It is there to prevent {pregnancy|y} as she is on {Accutane}.",
        "Denies {fever|n}, reports {cough}.",
        "He denies {fever|n} and has a {cough}.",
        "He denies that he has had any {fever|n}.",
        "No {fever|n}, {cough} persists.",
        "No {effusion|n}, mild {edema}.",
        "No {fever|n} (measured at home) or {cough|n}.",
        "{Cough} (no {blood|n}) and {wheezing}.",
        "No {hemorrhage|n} within the {tumor}.",
        "No {fever|n} since starting {amoxicillin} for {otitis}.",
        "No cause for the {anemia} was found.",
        "A man without {diabetes|n} presents with {chest pain}.",
        "Admitted with {pneumonia}, {fever|n} resolved.",
        "He has {asthma} and his {fever|n} resolved.",
        "Came with {cough} and {pneumonia|n} was ruled out.",
        "{Pain|n} from the {fracture} has resolved.",
        "The {headache} did not respond to {sumatriptan}.",
        "No {wheezes|n} Heart: {murmur}",
        "Negative for {fever|n}, positive for {cough}.",
        "{Cough} without {fever|n} for a week, and a {rash}.",
    ],
    "lines": [
        "No {fever|n}\n{Cough}\n{Rash}",
        "no {fever|n}\n{cough}",
        "- no {fever|n}\n- {cough}",
        "1. No {fever|n}\n2. {Cough}",
        "No {fever|n}, {chills|n} or\n{cough|n}.",
        "No {fever|n}, {chills|n}\r\nor {cough|n}.",
        "The patient was seen today and denies any recent\n{fever|n} or {cough|n}.",
        "Denies {chest\npain|n} or {dyspnea|n}.",
        "No {fever|n}\n\n{cough}",
        "Denies:\n- {fever|n}\n- {chills|n}\n\n{Cough} is worse.",
        "Denies:\n{fever|n}\n{chills|n}\nReports:\n{cough}",
        "Return if:\n1. {Fever|y}\n2. {Bleeding|y}\nHe has {asthma}.",
        "No growth of E. coli or {Klebsiella|n}.",
        "THE PATIENT WAS SEEN IN THE CLINIC TODAY AND HE DENIES ANY RECENT\n{FEVER|n}.",
    ],
    "forms": [
        "{Edema|n}: none",
        "{Fever|n}: No\n{Cough}: Yes",
        "{Fever|n}: no\n{cough}: yes",
        "{Fever|n}: No {Cough}: Yes {Rash|n}: No",
        "{Fever|n} - denies",
        "{Asthma|n}? No. {Diabetes}? Yes.",
        "{Fever|n}\tNo\n{Cough}\tYes",
        "{Chest pain}: no {radiation|n}",
        "(-) {rash|n} (+) {itching}",
        "{Rash|n} (-), {itching} (+)",
        "{Rash|n} (-) {itching} (+)",
        "[ ] {asthma|n} [x] {diabetes} [ ] {gout|n}",
        "[ ] {asthma|n}\n[X] {diabetes}",
        "☐ {asthma|n} ☒ {diabetes}",
        "{Asthma|n}: [ ] Yes [x] No",
        "+{cough}, -{fever|n}",
        "-{cough}\n-{fever}",
        "2+ {edema}",
    ],
    "normal": [
        "{Palate|n} intact.",
        "Normal {hearing|n}.",
        "{Hearing|n} is within normal limits.",
        "{HIV|n} negative.",
        "Normal gait, with {tremor}.",
        "{Seizure|n}-free for a year.",
        "He is non-{diabetic|n}.",
        "{Reflexes} are not normal.",
        "Absent {reflexes|n}.",
    ],
    "ruled out": [
        "{MI|n} was ruled out.",
        "{CT} ruled out {appendicitis|n}.",
        "Ruled out for {MI|n}.",
        "Rule out {MI|u}.",
        "r/o {MI|u}",
        "{MI|u} cannot be ruled out.",
        "{MI|u} has not been ruled out.",
        "{MI|u} should be ruled out.",
        "Cannot exclude {pneumonia|u}.",
    ],
    "false cues": [
        "No change in the {nodule}.",
        "No {change in vision|n}.",
        "No significant interval change in the {effusion}.",
        "Gram negative {sepsis}.",
        "Not only {cough} but also {fever}.",
        "The {rash} has not resolved.",
        "MRI with and without contrast shows a {mass}.",
        "A 3-day history of {cough}.",
        "A 60-year-old with {cough}.",
        "In May he had {pneumonia}.",
        "{Fever} for the past week and {cough}.",
    ],
    "inside": [
        "{Absent speech} and {ataxia}.",
        "{Migraine without aura} and {nausea}.",
        "{NKDA|n}",
        "{Possible pneumonia|u}.",
        "{Graft versus host disease} and {rash}.",
        "{Non-Hodgkin lymphoma} and {anemia}.",
        "{Family history of cancer|f}.",
        "{Lack of appetite}.",
    ],
    "uncertain": [
        "?{UTI|u}",
        "{Fever}, ? {UTI|u}",
        "{UTI|u}?",
        "Possible {pneumonia|u}, {COPD}, {diabetes}.",
        "{Anemia}, likely due to {bleeding|u}.",
        "{Chest pain}, likely musculoskeletal.",
        "{Pneumonia|u} is likely.",
        "{Cellulitis|u} vs. {DVT|u}",
        "{Opacity} may represent {atelectasis|u} or {pneumonia|u}.",
        "No suspicious {mass|n}.",
        "No findings to suggest {obstruction|n}.",
        "No {fever|n}, possible {UTI|u}.",
        "Possible {flare|u} of her {lupus}.",
    ],
    "hypothetical": [
        "Call if you have {fever|y} or {chills|y}.",
        "{Tylenol} as needed for {pain|y}.",
        "{Ibuprofen} as needed.",
        "{Tylenol} prn, {lisinopril} daily.",
        "At risk for {falls|y} due to {neuropathy}.",
        "If her {asthma} worsens, she will start {prednisone}.",
        "{DVT|y} prophylaxis",
        "Allergic to {penicillin|y}.",
        "Risk factors include {obesity}.",
    ],
    "family": [
        "Mother has {diabetes|f} and had a {stroke|f}.",
        "Mother reports that he has a {fever}.",
        "Mother reports that his father has {asthma|f}.",
        "Mother has noticed a {rash}.",
        "Per mom, {fever} since Monday.",
        "Lives with her son and has {COPD}.",
        "Lives with her mother, who has {dementia|f}.",
        "{Colon cancer|f} in a paternal uncle.",
        "Mother (62) {breast cancer|f}",
        "FHx of {CAD|f}",
        "No family history of {cancer|nf}.",
        "Father had {gout|f}, and the patient has {asthma}.",
        "Wife called an ambulance for {chest pain}.",
        "Her sister, who lives abroad, was treated for {melanoma|f}.",
    ],
    "historical": [
        "History of {stroke|h} and {MI|h}, presents with {cough}.",
        "h/o {CAD|h}/{CHF|h}, now with {dyspnea}",
        "s/p {appendectomy|h}",
        "{Pneumonia|h} three years ago.",
        "No history of {seizures|nh}.",
        "Ten years ago, he had an {MI|h}.",
        "{Migraine} without aura, {asthma}, {gout}.",
    ],
    "reports": [
        "There has been interval resolution of {edema|n} and {effusions|n}.",
        "Near complete resolution of the {effusion}.",
        "The {opacity|n} has cleared.",
        "An underlying {mass|u} would be difficult to exclude.",
        "It is difficult to exclude a small {effusion|u}.",
        "{Pneumonia|u} could have this appearance.",
        "Correlate clinically for {pneumonia|u}.",
        "{Fall}, eval {fracture|u}.",
        "Question small {pneumothorax|u}.",
        "She had a question about {asthma}.",
        "Negative study for {DVT|n}.",
        "MRI is more sensitive for {infarct|y}.",
        "Margins uninvolved by {carcinoma|n}.",
    ],
    "dictation": [
        "The patient denies, {dyspnea|n}, {nausea|n}, or {edema|n}.",
        "She is not reporting {polyuria|n} or {polydipsia|n}.",
        "He has never been told that he has a {hernia|n}.",
        "They have not noted him to have any {fevers|n}.",
        "Nobody in the family was diagnosed with {cancer|nf}.",
        "The father of the patient died of a {stroke|f}.",
        "A 2-year history of {cough}.",
        "{Neck pain} since she was in high school.",
        "Her {photophobia} and {nausea} make {migraine|u} likely.",
        "Risks include, but are not limited to, {bleeding|y}.",
        "Go to the ER for {chest pain|y}.",
        "She went to the ER for {chest pain}.",
        "We will consider {surgery|y} for his {hernia}.",
        "He declined {colonoscopy|n}.",
        "Her {memory} declined.",
    ],
    "sections": [
        "FAMILY HISTORY\n\n{Diabetes|f}.\n\nASSESSMENT\n\n{Asthma}.",
        "Family history: {diabetes|f}. Assessment: {asthma}.",
        "FHx: {diabetes|f}\n\nHe has a {cough}.",
        "Family Hx:\nMOTHER: {diabetes|f}\nFATHER: {gout|f}\n\nSLEEP STUDY:\n{Apnea}",
        "Family history:\n{Gout|f}. The patient has {asthma}.",
        "PMH:\n{HTN|h}\n{COPD|h}\n\nMeds:\n{aspirin}",
        "Allergies: {penicillin|y}\nSkin: {rash}",
        "ALLERGIES\n{Penicillin allergy}, {sulfa|y}",
        "{Allergies|n}: none",
        "Allergies: no known {drug allergies|n}",
        "PLAN\n- Allergies: {cetirizine|y}\n- Start {aspirin}",
        "DDx: {GERD|u}, {angina|u}",
        "History of present illness: {cough}.",
    ],
}


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_assertion", config={"reader": None})
    return nlp


def parse(case):
    text, mentions = "", []
    for index, part in enumerate(re.split("[{}]", case)):
        words, _, letters = part.partition("|") if index % 2 else (part, "", "")
        if index % 2:
            mentions.append((len(text), len(text + words), {FLAGS[key] for key in letters}))
        text += words
    return text, mentions


@pytest.mark.parametrize("case", [case for cases in CASES.values() for case in cases])
def test_the_flags(nlp, case):
    text, mentions = parse(case)
    # One token for each character, since the mentions of any tokenizer must do.
    doc = spacy.tokens.Doc(nlp.vocab, list(text), [False] * len(text))
    doc.ents = [Span(doc, start, end, "PROBLEM") for start, end, _ in mentions]
    found = [
        (ent.text, {flag for flag in FLAGS.values() if ent._.get(f"is_{flag}")})
        for ent in nlp(doc).ents
    ]
    assert found == [(text[start:end], flags) for start, end, flags in mentions]


@pytest.mark.parametrize(
    "case",
    [
        "Patient denies {fever|n}.",
        "Pt denies {chest pain|n}, {nausea|n} or {vomiting|n}.",
        "{Fever|n}: patient denies",
        "{Suicidal ideation|n}: He denies today.",
        "[x] no {fever|n}",
        "{Cough}: patient denies {fever|n}.",
    ],
)
def test_a_denial_counts_with_its_subject(nlp, case):
    test_the_flags(nlp, case)


def phrases(node, words=()):
    for word, child in node.items():
        yield from [(words, child)] if word is None else phrases(child, (*words, word))


def test_no_cue_is_shadowed_by_a_longer_one(nlp):
    """The longest phrase wins, so one that is only an answer must not hide a cue that it holds."""
    meanings = dict(phrases(nlp.get_pipe("concept_assertion").tables.cue_rules.cues.trie))
    reaching = {words for words, m in meanings.items() if {"forward", "either"} & set(m.cues)}
    answers = [words for words, meaning in meanings.items() if set(meaning.cues) == {"answer"}]
    assert ("denies",) in reaching and ("nope",) in answers
    hiding = [
        words
        for words in answers
        # A pair of boxes is a whole answer, and its "no" is a box's title.
        if "yes" not in words
        and any(words[a:b] in reaching for b in range(len(words) + 1) for a in range(b))
    ]
    assert hiding == []
