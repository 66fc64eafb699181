"""The most specific concept that the words support, and nothing that they do not."""

import pytest
import spacy
from helpers import found, links, normalizer, pipeline, write

from spacy_connorm import ConnormError


def by_meaning(tmp_path, table):
    return pipeline(write(tmp_path / "t.csv", table), spotter=True, encoder={}, transformers=False)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Flat nasal bridge, wide mouth.", ["Depressed nasal bridge", "Wide mouth"]),
        ("Has short stature, severe myopia.", ["High myopia", "Short stature"]),
        ("Long philtrum, smooth tongue.", ["Long philtrum", "Smooth tongue"]),
    ],
)
def test_a_word_stays_with_its_own_item_of_a_list(hpo, text, names):
    assert found(hpo, text) == names


@pytest.mark.parametrize(
    ("text", "cui"),
    [
        ("She has severe intellectual disability.", "HP:0010864"),
        ("She has intellectual disability.", "HP:0001249"),
        ("He has bilateral sensorineural hearing loss.", "HP:0008619"),
    ],
)
def test_the_most_specific_name_wins(hpo, text, cui):
    assert [ent._.cuis for ent in hpo(text).ents] == [[cui]]


@pytest.mark.parametrize(
    "text", ["The cultures are pending.", "A drain lies in the right hemithorax."]
)
def test_a_real_word_is_never_respelled(hpo, text):
    assert found(hpo, text) == []


def test_nor_is_it_taken_for_its_opposite(tmp_path):
    nlp = by_meaning(tmp_path, "id,name\n1,Macrocytic anemia\n2,Hyperkalemia\n")
    assert found(nlp, "Has microcytic anemia and hypokalemia.") == []
    assert found(nlp, "Has macrocytic anaemia.") == ["Macrocytic anemia"]


@pytest.mark.slow
def test_an_abbreviation_needs_a_sense_that_fits_its_sentence(hpo):
    texts = [
        "Take it as before, i.e. at night.",
        "LFTs were normal.",
        "There is no CVA tenderness.",
        "Injured in an RTA.",
        "ALL questions were answered.",
    ]
    unfit = ("Endocarditis", "Lipo", "Stroke", "Renal tubular acidosis", "Acute lymph")
    wrong = [text for text in texts if any(name.startswith(unfit) for name in found(hpo, text))]
    assert len(wrong) <= 1, wrong


def test_the_same_abbreviations_are_found_where_they_fit(hpo):
    assert "Stroke" in found(hpo, "Had a CVA last year, with hemiparesis.")
    assert "Distal renal tubular acidosis" in found(hpo, "Distal RTA with hypokalemia.")


@pytest.mark.parametrize(
    "text",
    [
        "A patch was put on the back of the knee.",
        "Follow up with Oncology.",
        "Allergies:\nSee the chart.",
    ],
)
def test_everyday_words_a_service_and_a_heading_are_no_findings(hpo, text):
    assert found(hpo, text) == []


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("He has a large bruise on his forehead.", ["Ecchymosis"]),
        ("There is a small blister near her umbilicus.", ["Abnormal blistering of the skin"]),
        ("He has a large and smooth forehead.", ["Large forehead"]),
    ],
)
def test_a_size_stays_with_its_own_noun(hpo, text, names):
    assert found(hpo, text) == names


def test_a_function_word_is_no_short_name(tmp_path):
    table = "id,name,synonyms\n1,Helium,He\n2,Arsenic,As\n3,Indium,In\n4,Nobelium,No\n5,All,\n"
    nlp = by_meaning(tmp_path, table)
    assert found(nlp, "He is well. No change. In bed. As before. That is all.") == []
    assert found(nlp, "Exposed to arsenic.") == ["Arsenic"]


@pytest.mark.parametrize(
    "text",
    [
        "Pleural effusion (PE, 12 cases) was drained. The PE recurred.",
        "The PE recurred.\n\nPE = pleural effusion",
    ],
)
def test_a_documents_definition_wins(hpo, text):
    doc = hpo(text)
    assert set(found(hpo, text)) == {"Pleural effusion"}
    assert text.index("PE recurred") in [ent.start_char for ent in doc.ents]


def test_a_score_covers_the_doubt_about_the_words(hpo):
    spelled, reworded = hpo("Has hepatomegaly. The neck appears somewhat short.").ents
    assert 0 < reworded._.cui_score < spelled._.cui_score <= 1


def test_a_threshold_trades_recall_for_precision(hpo, monkeypatch):
    text = (
        "Has hepatomegaly. The neck appears somewhat short. Her back is a little stiff. "
        "He is slow to settle, and his cry is soft. The skin feels rough over the knees."
    )
    usual = {f["cui"]: f["score"] for ent in hpo(text).ents for f in ent._.findings}

    def at(threshold):
        monkeypatch.setattr(normalizer(hpo), "threshold", threshold)
        return {cui for ent in hpo(text).ents for cui in ent._.cuis}

    best = max(usual, key=usual.get)
    assert at(0.05) > usual.keys() > at(usual[best]) == {best}


@pytest.mark.slow
def test_the_dictionary_method_finds_only_what_is_spelled_out(terms, tmp_path):
    text = "Has headaches. The chest is painful."
    assert found(pipeline(terms, spotter=True), text) == ["Chest pain", "Headache"]
    nlp = pipeline(terms, spotter="dictionary")
    nlp.to_disk(tmp_path)
    for opened in (nlp, spacy.load(tmp_path)):
        doc = opened(text)
        assert links(doc) == [("headaches", "S4")]
        assert doc.ents[0]._.cui_score == normalizer(nlp).normalize(["headaches"])[0].score


def test_an_unknown_method_is_refused():
    with pytest.raises(ConnormError, match="'finder', 'dictionary' or null"):
        spacy.blank("en").add_pipe("concept_spotter", config={"method": "fuzzy"})


def test_findings_do_not_depend_on_the_batch_or_the_texts_length(hpo):
    texts = ["The liver is", "enlarged spleen", "NOSE:", "bulbous", "Dry and brittle hair", ""]
    described = [
        [[(ent.text, ent._.findings) for ent in doc.ents] for doc in docs]
        for docs in (hpo.pipe(texts), map(hpo, texts))
    ]
    assert described[0] == described[1]
    line = "Seen today with her mother. The liver is enlarged.\n"
    doc = hpo(line * 500)
    assert [(ent.start_char % len(line), ent.text) for ent in doc.ents] == [
        (line.index("liver"), "liver is enlarged")
    ] * 500
