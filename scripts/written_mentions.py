"""Mentions as people word them, with their concepts. None of them taught the subword encoder.

Each source yields a mention or its text, what it may not see, and its gold.
"""

import random
from collections import Counter, defaultdict
from pathlib import Path

import spacy
import srsly
from encoder_sources import table
from labelled_texts import UNCLEAR_TYPES
from labelled_texts import model_labelled as labelled_texts
from prepare_corpus import DISORDERS, hpo

from spacy_connorm.corpora import read_corpus, to_docs
from spacy_connorm.index.view import Hidden
from spacy_connorm.lang import ENGLISH
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline
from spacy_connorm.terminology import TerminologyBuilder

# A recogniser lets few mentions through that are no disorder: this many for each inexact one that
# is, and this share of those that are spelled like a disorder's name.
OTHERS_PER_INEXACT, NAMED_OTHERS_KEPT = 0.04, 0.3


def model_labelled(dictionary):
    """Invented clinical phrases with their HPO concepts."""
    for row in table(Path(__file__).with_name("phrases.tsv")):
        ids = [] if row["id"] == "NIL" else row["id"].split("|")
        yield row["phrase"], Hidden(), dictionary.answer_for(ids)


def in_sentences(dictionary, data):
    """The findings of the finder's model-labelled texts, each wording once."""
    found = {
        " ".join(text[start:end] for start, end in pieces): answer
        for text, mentions in labelled_texts(dictionary, data)
        for pieces, answer in mentions
        if answer
    }
    return [(text, Hidden(), answer) for text, answer in found.items()]


def held_out_synonyms(dictionary, count):
    """The HPO corpus's training mentions. Its dev and test mentions are not used."""
    for text in hpo(None)[1]["train"][:count]:
        answer, words = (
            dictionary.answer_for(text.spans[0].ids),
            ENGLISH.stems(ENGLISH.fold(text.text)),
        )
        keys = {
            name.key for name in dictionary.names_of(answer) if ENGLISH.stems(name.key) == words
        }
        yield text.text, Hidden(keys=frozenset(keys)), answer


def mondo(data):
    """Its diseases, with their UMLS concepts as xrefs."""
    folder, builder = data / "open-terminologies/mondo", TerminologyBuilder("Mondo")
    for cui, term in srsly.read_gzip_json(next(folder.glob("MONDO-*.json.gz"))).items():
        if "MONDO:0000001" in [cui, *term["ancestors"]] and not term.get("deprecated"):
            parents = [other for other, steps in term["ancestors"].items() if steps == 1]
            builder.add(cui, [term["label"], *term.get("synonyms", ())], parents=parents)
    for row in table(folder / "mondo_exactmatch_umls.sssom.tsv.gz"):
        if row["subject_id"] in builder:
            builder.add(row["subject_id"], xrefs=[row["object_id"]])
    return builder.build()


def medmentions(dictionary, data):
    """Its training part, joined by UMLS xrefs. A mention that is no disorder has no concept."""
    terminology, concepts = dictionary.terminology, defaultdict(list)
    for row in range(len(terminology)):
        for xref in terminology.xrefs_of(row):
            concepts[xref.removeprefix("UMLS:")].append(row)
    texts = read_corpus(data / "medmentions/train.pubtator.gz", Counter())
    unspotted = [rules.unspotted(False) for rules in dictionary.conventions]
    named, inexact, others, rng = [], {}, {}, random.Random(0)
    reading = find_normalizer(new_pipeline({"terminology": "hpo", "encoder": None}))
    for doc in to_docs(spacy.blank("en"), texts, Counter()):
        spans = dict(zip(reading.mentions(doc, doc.ents), doc.ents, strict=True))
        for mention, span in {m.key: (m, s) for m, s in spans.items() if m.key}.values():
            rows, types = concepts.get(span.kb_id_, []), set(span.label_.split(","))
            is_other = not rows and types.isdisjoint([*DISORDERS.split(","), *UNCLEAR_TYPES])
            if len(rows) == 1 or is_other:
                example = mention, Hidden(), tuple(rows)
                if not (equal := dictionary.equal_to(mention.key)):
                    (others if is_other else inexact)[mention.key] = example
                elif (rows or rng.random() < NAMED_OTHERS_KEPT) and not any(
                    mask[name.answer[0]] for mask in unspotted for name in equal
                ):
                    named.append(example)
    count = round(OTHERS_PER_INEXACT * len(inexact))
    return [*named, *inexact.values(), *rng.sample(list(others.values()), count)]
