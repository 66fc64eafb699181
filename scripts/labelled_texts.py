"""Running text with all its HPO findings marked, from which the shipped finder learns."""

import csv
from collections import Counter, defaultdict

import srsly
from labelled_notes import LABELS, texts_in
from prepare_corpus import DISORDERS

from spacy_connorm.corpora import read_corpus
from spacy_connorm.io.files import read_lines
from spacy_connorm.training.finder_fit import Marked

ABSTRACTS = 150
# Findings, laboratory results and cell dysfunctions are disorders or not, case by case.
UNCLEAR_TYPES = {"T033", "T034", "T201", "T032", "T039", "T040", "T041", "T042", "T055", "T169"}


def model_labelled(dictionary, data):
    """Sections of real notes (MTS-Dialog), which a table names, vignettes and invented texts."""
    rows = srsly.read_gzip_jsonl(data / "notes/mts-dialog-sections.jsonl.gz")
    sections = {row["id"]: row["text"] for row in rows}
    for path in sorted(LABELS.glob("phenotypes/*.tsv")):
        for row in csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE):
            mentions = []
            for offsets, cui in (finding.split("=") for finding in row["findings"].split()):
                pieces = tuple(tuple(map(int, piece.split("-"))) for piece in offsets.split(","))
                mentions.append(Marked(pieces, dictionary.answer_for([cui])))
            yield sections.get(row.get("section")) or row["text"].replace("\\n", "\n"), mentions
    for row in srsly.read_jsonl(LABELS / "phenotypes/vignettes.jsonl"):
        mentions = [
            Marked(tuple(map(tuple, own["pieces"])), dictionary.answer_for([own["id"]]))
            for own in row["findings"]
        ]
        yield texts_in(data)[f"{row['source']}-{row['id']}"], mentions


def medmentions(dictionary, data):
    """A disorder that HPO has no xref to may still be one of its concepts, so it is left out."""
    terminology, concepts = dictionary.terminology, defaultdict(list)
    for row in range(len(terminology)):
        for xref in terminology.xrefs_of(row):
            concepts[xref.removeprefix("UMLS:")].append(row)
    maybe = {*DISORDERS.split(","), *UNCLEAR_TYPES}
    for text in list(read_corpus(data / "medmentions/train.pubtator.gz", Counter()))[:ABSTRACTS]:
        mentions = []
        for span in text.spans:
            rows = concepts.get(span.ids[0], []) if span.ids else []
            if rows or not maybe.isdisjoint(span.label.split(",")):
                mentions.append(Marked(span.pieces, tuple(rows) if len(rows) == 1 else None))
        yield text.text, mentions
