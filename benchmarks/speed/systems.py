"""Times one linker in a process of its own, and prints the figures as JSON.

It runs in the peers' environment too, so it keeps to Python 3.10 and imports a linker on demand.
"""

import gc
import json
import sys
import time
from pathlib import Path

DOCUMENTS_PER_BATCH = 64
SCISPACY_NEIGHBOURS = 30
FIRST = "a first mention"


def open_scispacy(folder):
    from scispacy.candidate_generation import CandidateGenerator, create_tfidf_ann_index
    from scispacy.linking_utils import KnowledgeBase

    kb = KnowledgeBase(str(folder / "concepts.jsonl"))
    (folder / "scispacy").mkdir(exist_ok=True)
    aliases, vectorizer, index = create_tfidf_ann_index(str(folder / "scispacy"), kb)
    generator = CandidateGenerator(index, vectorizer, aliases, kb)
    return on_strings(lambda texts: generator(texts, SCISPACY_NEIGHBOURS))


def open_gilda(folder):
    from gilda import Grounder, Term
    from gilda.process import normalize

    terms = [
        Term(normalize(name), name, "MESH", c["concept_id"], c["canonical_name"], "synonym", "mesh")
        for c in map(json.loads, (folder / "concepts.jsonl").read_text().splitlines())
        for name in [c["canonical_name"], *c["aliases"]]
        if normalize(name).strip()
    ]
    grounder = Grounder(terms)
    return on_strings(lambda texts: [grounder.ground(text) for text in texts])


def on_strings(link):
    """A function that links a batch of documents, and one that prepares a document for it."""
    return lambda batch: link([text for own in batch for text in own]), lambda own: own["strings"]


def open_connorm(pipeline):
    """We get Docs, so we also find the abbreviations, read the context and write the results."""
    import spacy

    nlp = spacy.load(pipeline)
    normalizer = nlp.get_pipe("concept_normalizer")
    normalizer.warm_up()

    def to_doc(document):
        doc = nlp.make_doc(document["text"])
        spans = (doc.char_span(*own, "X", alignment_mode="expand") for own in document["offsets"])
        doc.ents = spacy.util.filter_spans(spans)
        return doc

    return lambda docs: list(normalizer.pipe(docs)), to_doc


def build_scispacy(folder):
    import scispacy.candidate_generation  # noqa: F401

    return lambda: open_scispacy(folder)


def build_connorm(folder):
    import spacy

    nlp = spacy.blank("en")
    config = {"terminology": str(folder / "concepts.jsonl")}
    nlp.add_pipe("concept_normalizer", config=config)
    return lambda: nlp.to_disk(folder / "built")


def time_build(system, folder):
    """Processor seconds from the terminology's file to a saved index, without the imports."""
    build = {"scispacy": build_scispacy, "connorm": build_connorm}[system](folder)
    start = time.process_time()
    build()
    return time.process_time() - start


def time_linking(system, folder, workload, *arguments):
    """Mentions a processor second. Another mention comes first, so nothing is left to load."""
    documents = json.loads((folder / f"{workload}.json").read_text())
    openers = {"scispacy": open_scispacy, "gilda": open_gilda}
    link, prepare = openers[system](folder) if system in openers else open_connorm(*arguments)
    link([prepare({"text": FIRST, "offsets": [(0, len(FIRST))], "strings": [FIRST]})])
    prepared = list(map(prepare, documents))
    gc.collect()
    start = time.process_time()
    for first in range(0, len(documents), DOCUMENTS_PER_BATCH):
        link(prepared[first : first + DOCUMENTS_PER_BATCH])
    return sum(len(own["strings"]) for own in documents) / (time.process_time() - start)


if __name__ == "__main__":
    job, system, folder, *rest = sys.argv[1:]
    result = {"build": time_build, "link": time_linking}[job](system, Path(folder), *rest)
    print(f"\n{json.dumps(result)}")
