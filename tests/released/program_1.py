"""A user's program for release 1, which has only what that release's docs describe.

It takes the folder of a Hugging Face model, and works in the current folder.
"""

import sys
from pathlib import Path

import spacy
from spacy.training import Example

import spacy_connorm
from spacy_connorm.matching.candidates import Match, Proposal, Query
from spacy_connorm.matching.candidates.stages.base import Stage
from spacy_connorm.ranking import Decision
from spacy_connorm.ranking.link import Option, Verdict

MODEL = sys.argv[1]
TERMS = """id,name,synonyms,types,parents
D1,Myocardial infarction,heart attack|MI,Disease,
D2,Type 2 diabetes mellitus,,Disease,
S1,Pain,,Symptom,
S2,Chest pain,,Symptom,S1
"""


class Prefixes(Stage):
    name = "prefixes"

    def __call__(self, queries: list[Query]):
        found = (query.equal_to(query.mention.key.split()[0]) for query in queries)
        return [Proposal([Match(name, {"prefix": 1.0}) for name in names]) for names in found]


class FirstWins(Decision):
    def decide(self, item):
        return Verdict([Option.of(c, 0.75) for c in item.candidates[:1]], 0.25)


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("concept_spotter", config={"label": "FOUND"})
    return nlp, nlp.add_pipe("concept_normalizer", config={"terminology": "terms.csv", **config})


def sources(normalizer, text):
    return {candidate["source"] for candidate in normalizer.normalize([text])[0].candidates}


def annotated(nlp, text, cui):
    doc = nlp.make_doc(text)
    doc.ents = [doc.char_span(0, len(text), "PROBLEM", cui)]
    return doc


Path("terms.csv").write_text(TERMS)
terminology = spacy_connorm.load_terminology("terms.csv")
assert isinstance(terminology, spacy_connorm.Terminology)
assert isinstance(terminology["S2"], spacy_connorm.Concept)
assert terminology.ancestors("S2") == ["S1"] and terminology.resolve("X") is None

# Partial blocks are merged into the defaults.
encoder = {"name": MODEL, "pooling": "cls"}
for config in (
    {"encoder": None},
    {"encoder": encoder},
    {"encoder": encoder, "generator": {"k": 20}},
    {"encoder": encoder, "generator": {"dense": True}},
    {"encoder": None, "decision": {"composites": False, "held_out_share": 0.1}},
    {"encoder": None, "model": {"name": MODEL, "max_length": 16}},
):
    nlp, normalizer = pipeline(**config)
    ents = nlp("Prior MI and T2DM, now with chest pains.").ents
    assert [(e.label_, e._.cui, e.kb_id_, e._.cuis) for e in ents] == [
        ("FOUND", cui, cui, [cui]) for cui in ("D1", "D2", "S2")
    ]
    assert all(0.5 < e._.cui_score <= 1 for e in ents)
    assert list(ents[0]._.cui_candidates[0]) == ["cui", "name", "score", "matched", "source"]

assert sources(pipeline(encoder=None)[1], "qqq") == set()
assert sources(pipeline(encoder=encoder, generator={"dense": True})[1], "qqq") >= {"dense"}
[link] = pipeline(encoder=None, generator={"k": 1})[1].normalize(["pain in chest wall"])
assert isinstance(link, spacy_connorm.Link) and len(link.candidates) == 1

spacy.registry.misc.register("my.Prefixes.v1", func=lambda: Prefixes())
spacy.registry.misc.register("my.FirstWins.v1", func=lambda: FirstWins())
sieve = {"@misc": "spacy_connorm.Sieve.v1", "*": {"mine": {"@misc": "my.Prefixes.v1"}}}
_, normalizer = pipeline(encoder=None, generator=sieve, decision={"@misc": "my.FirstWins.v1"})
[link] = normalizer.normalize(["pain all over"])
assert (link.cui, link.score, link.source) == ("S1", 0.75, "prefixes")

nlp, normalizer = pipeline(encoder=None, model={"name": MODEL}, decision={"held_out_share": 0.0})
examples = [Example(nlp.make_doc("sore chest"), annotated(nlp, "sore chest", "S2"))]
assert "concept_normalizer" in nlp.update(examples, sgd=nlp.initialize(lambda: examples))
assert nlp.evaluate(examples)["cui_acc"] == 1
assert normalizer.add_mentions([annotated(nlp, "sugar trouble", "D2")]) == 1
normalizer.add_names("D1", ["ticker trouble"])
normalizer.remove_names("D1", ["heart attack"])
normalizer.add_concept("X1", ["Zebra fever"], types=["Disease"], parents=["D1"])
normalizer.correct({"pain": []}, learn=True)
normalizer.set_terminology("terms.csv")
normalizer.warm_up()
nlp.to_disk("saved")

nlp = spacy.load("saved", config={"components.concept_normalizer.threshold": 0.9})
normalizer = nlp.get_pipe("concept_normalizer")
texts = ["sore chest", "sugar trouble", "ticker trouble", "zebra fever", "pain", "heart attack"]
assert [link.cui for link in normalizer.normalize(texts)] == ["S2", "D2", "D1", "X1", None, None]
normalizer.forget_mentions()
normalizer.remove_concepts(["X1"])
assert [link.cui for link in normalizer.normalize(texts[1:4])] == [None, "D1", None]
try:
    normalizer.add_names("X1", ["stripes"])
except spacy_connorm.ConnormError:
    print("done")
