"""Save a tiny pipeline with every kind of saved part, which all later releases must open.

Run it once when a format version is released, and keep the earlier archives.
"""

import json
import random
import shutil
import string
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import spacy
import torch
from spacy.training import Example
from transformers import BertConfig, BertModel, BertTokenizer

from spacy_connorm.context.reader import Reader, network_sizes
from spacy_connorm.lang import ENGLISH
from spacy_connorm.models.reader import ReaderNetwork
from spacy_connorm.models.subword import SHIPPED, SubwordVectors
from spacy_connorm.ranking.tallies import Tallies, tally_keys
from spacy_connorm.util.arrays import hash_strings
from spacy_connorm.util.storage import FORMAT_VERSION

ARCHIVE = Path(__file__).parent.parent / "tests" / "released" / f"format-{FORMAT_VERSION}"
TERMS = """id,name,types,alt_ids,synonyms,parents,xrefs,definition
D1,Myocardial infarction,Disease,OLD1,heart attack|MI,,UMLS:C0027051,Death of heart muscle
D2,Type 2 diabetes,Disease,,T2 diabetes mellitus,,,
D3,Kidney failure,Disease,,renal failure,,,
D4,Kidney stone,Disease,,renal stone,,,
D5,Common cold,Disease,,cold,,,
D6,β-Thalassemia,Disease,,,,,
D7,Gout,Disease,,,,,
S1,Pain,Symptom,,,,,
S2,Chest pain,Symptom,,,S1,,
S3,Kidney pain,Symptom,,,S1,,
S4,Feeling chilly,Symptom,,cold,,,
"""
TRAINING = {
    "sugar trouble": "D2",
    "sore chest": "S2",
    "bad day": "NIL",
    "stones and failure": "D3|D4",
}
MENTIONS = ["MI", "renal pain", "chest pains", "hart attack", "cold", "beta thalassemia", "gout"]
MENTIONS += [*TRAINING, "ticker trouble", "zebra fever", "T2DM", "pain", "kidney and chest pain"]
NOTE = (
    "H/o heart attack and T2DM, now with a sore chest and zebra fever. The kidney is painful.\n"
    "Renal stones and failure. Mother has beta thalassemia. Nil of note for common cold. No pain."
)
CUES = "cue,kind,direction\nnil of note for,negated,forward\n"


def save_tiny_bert(folder):
    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters]
    pieces += [f"##{character}" for character in characters]
    BertTokenizer(vocab={piece: row for row, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 32}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=1, num_attention_heads=1, **sizes)
    BertModel(config).save_pretrained(folder)


def tiny_subword_vectors():
    """The shipped vectors of the words that are used here. All others get one faint vector."""
    text = " ".join([TERMS, NOTE, *MENTIONS])
    words = sorted(set(ENGLISH.stems(ENGLISH.fold(text))))
    hashes, rows = hash_strings(words), SubwordVectors.read(SHIPPED).of_words(words)
    order = hashes.argsort()
    return SubwordVectors.of(hashes[order], np.vstack([rows[order], rows.mean(axis=0) / 100]))


def make_plain(network):
    """Equal weights pack well, and differ from the shipped ones."""
    for weights in network.parameters():
        weights.data.fill_(2**-10)
    return network


def plain_reader():
    """It marks nothing, and leaves the statuses to the cues."""
    network = make_plain(ReaderNetwork(network_sizes()).eval())
    network.mention_tags.bias.data[0] = network.attribute_tags.bias.data[0] = 8
    return Reader(network)


def with_its_own_ranker():
    """The shipped kind of ranker, which cannot stand beside a Hugging Face one."""
    nlp = spacy.blank("en")
    linker = nlp.add_pipe("concept_normalizer", config={"terminology": "terms.csv"}).linker
    linker.subword.use_table(tiny_subword_vectors())
    make_plain(linker.ranker.model.shims[0]._model)
    linker.ranker.is_trained, linker.ranker.trust = True, 0.25
    return nlp


def make_pipeline():
    Path("terms.csv").write_text(TERMS, "utf-8")
    Path("cues.csv").write_text(CUES, "utf-8")
    save_tiny_bert("bert")
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter")
    config = {"terminology": "terms.csv", "encoder": {"name": "bert"}, "model": {"name": "bert"}}
    config |= {"generator": {"dense": True}, "decision": {"held_out_share": 0.0}}
    normalizer, examples = nlp.add_pipe("concept_normalizer", config=config), []
    assertion = nlp.add_pipe("concept_assertion", config={"cues": ["default", "cues.csv"]})
    vectors = tiny_subword_vectors()
    for encoder in (normalizer.linker.subword, normalizer.linker.finder.encoder):
        encoder.use_table(vectors)
    for text, ids in TRAINING.items():
        doc = nlp.make_doc(text)
        doc.ents = [doc.char_span(0, len(text), "PROBLEM", ids)]
        examples.append(Example(nlp.make_doc(text), doc))
    nlp.update(examples, sgd=nlp.initialize(lambda: examples))
    normalizer.add_names("D1", ["ticker trouble"])
    normalizer.add_concept("X1", ["zebra fever"], types="Disease")
    normalizer.remove_concepts("D7")
    normalizer.correct({"pain": []})
    # Four mentions are too few to weigh the ranker on, and it should be heard.
    decision = normalizer.linker.decision
    decision.parameters = replace(decision.parameters, with_ranker={"generator": 1, "ranker": 0.5})
    # They are also too few to fit the finder on, so it is given a record of its own.
    finder, keys = normalizer.linker.finder, tally_keys(["gout"], ["D7"])[0].tolist()
    finder.model = replace(finder.model, tallies=Tallies.of([dict.fromkeys(keys, True)]))
    finder.own_choice = finder.choice._replace(bar=0.375)
    assertion.tables.reader = plain_reader()
    return nlp, normalizer


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    archive = ARCHIVE.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        nlp, normalizer = make_pipeline()
        Path("saved").mkdir()
        nlp.to_disk("saved/pipeline")
        with_its_own_ranker().to_disk("saved/ranked")
        links = zip(MENTIONS, normalizer.normalize(MENTIONS), strict=True)
        ents = nlp(NOTE).ents
        expected = {
            "links": {text: [link.cuis, link.score] for text, link in links},
            "note": NOTE,
            "entities": [[ent.text, ent._.cui] for ent in ents],
            "findings": [finding for ent in ents for finding in ent._.findings],
            "cues": [ent._.cues for ent in ents],
            "concepts": [vars(concept) for concept in normalizer.terminology.values()],
        }
        Path("saved/expected.json").write_text(json.dumps(expected, indent=1))
        shutil.make_archive(str(archive), "gztar", "saved")
