"""The shipped weights, the declared features and those that are computed must agree."""

import json
import logging

import pytest
import spacy
from helpers import SITES, examples, link, normalizer, pipeline, site_docs, write

from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.features.names import group_of
from spacy_connorm.ranking.weights import FOLDER, HAND_SET
from spacy_connorm.training.lists import generate_lists

TERMS = """id,name,synonyms,parents
1,Kidney stone,renal stone|cold|KS,4
2,Kidney pain,renal pain,4
3,Chest pain,cold,5
4,Kidney disease,renal disease|KS,
5,Pain,ache,
6,Cold,,
7,Kidney cyst,,4
"""
TEXTS = ["pain", "cold", "KS", "stone of kidney", "kidny pain", "renal ache", "bad chest pain"]
TEXTS += ["kidney and chest pain", "chest pain or pain of chest", "renal cyst", "ache"]
# Only an OBO file has loose synonyms, and only an annotation or an edit gives the rest.
NEED_OTHER_INPUT = ("exact", "_training", "_added", "_loose", "_share", "same_capitals")
NEED_OTHER_INPUT += ("everyday", "everyday_synonym")
# Only annotations give these, or they differ from one terminology to the next.
LEFT_TO_TRAINING = {"split_seen", "log_concept_count", "seen_concept", "training_name"}
LEFT_TO_TRAINING |= {"composite", "cui_less", "log_children", "log_names"}


def computed(terms, config):
    linker = normalizer(pipeline(terms, **config)).linker
    mentions = [*map(Mention.of, TEXTS), Mention("cold", "cold", before="feels")]
    mentions.append(Mention("KS", "kidney sore"))
    lists = generate_lists(linker, list(map(linker.query, mentions)))
    return linker.level, {name for item in lists for name in item.features.names}


@pytest.mark.parametrize("dense", [None, False, True])
def test_every_weight_has_a_feature_and_every_feature_a_weight(tmp_path, tiny_bert, dense):
    config = (
        {} if dense is None else {"encoder": {"name": tiny_bert}, "generator": {"dense": dense}}
    )
    level, features = computed(write(tmp_path / "terms.csv", TERMS), config)
    fitted = json.loads((FOLDER / f"{level}.json").read_bytes())["weights"]
    weighted = fitted.keys() | HAND_SET["weights"].keys()
    assert [name for name in weighted | features if group_of(name) is None] == []
    unused = {name for name in weighted - features if not name.endswith(NEED_OTHER_INPUT)}
    assert unused == (
        {"rival_context", "real_look_alike", "second_opinion"} if dense is None else set()
    )
    # Those of the dense stage, and of a mention that is a name, start at 0 unless hand-set.
    unweighted = {
        n for n in features - weighted if not n.startswith(("settled", "rival", "encoder"))
    }
    assert unweighted == LEFT_TO_TRAINING


def test_another_encoder_is_said_to_get_the_default_ones_weights(
    terms, tiny_bert, tmp_path, caplog
):
    with caplog.at_level(logging.WARNING, "spacy_connorm"):
        nlp = pipeline(terms, encoder={"name": tiny_bert})
        link(nlp, "chest pains")
        nlp.to_disk(tmp_path)
        link(spacy.load(tmp_path), "chest pains")
    assert caplog.text.count("not with this encoder") == 1


@pytest.mark.parametrize("transformers", [False, True])
def test_fitted_weights_stay_when_an_encoder_is_added(sites, tiny_bert, tmp_path, transformers):
    nlp = pipeline(sites)
    untrained = normalizer(nlp).linker.decision.state()
    nlp.initialize(lambda: examples(nlp, site_docs(nlp, SITES[:20])))
    nlp.to_disk(tmp_path)
    encoder = {"@misc": "spacy_connorm.Encoder.v1", "name": tiny_bert}
    settings = {"encoder": encoder, "transformers": transformers}
    loaded = spacy.load(tmp_path, config={"components": {"concept_normalizer": settings}})
    before, after = (normalizer(own).linker for own in (nlp, loaded))
    assert after.subword and after.decision.state() == before.decision.state() != untrained
