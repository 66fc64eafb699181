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


def open_scispacy(folder):
    from scispacy.candidate_generation import CandidateGenerator, create_tfidf_ann_index
    from scispacy.linking_utils import KnowledgeBase

    kb = KnowledgeBase(str(folder / "concepts.jsonl"))
    (folder / "scispacy").mkdir(exist_ok=True)
    aliases, vectorizer, index = create_tfidf_ann_index(str(folder / "scispacy"), kb)
    generator = CandidateGenerator(index, vectorizer, aliases, kb)
    return lambda texts: generator(texts, SCISPACY_NEIGHBOURS)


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
    return lambda texts: [grounder.ground(text) for text in texts]


def open_connorm(pipeline):
    import spacy

    normalizer = spacy.load(pipeline).get_pipe("concept_normalizer")
    normalizer.warm_up()
    return normalizer.normalize


def build_scispacy(folder):
    import scispacy.candidate_generation  # noqa: F401

    return lambda: open_scispacy(folder)


def build_connorm(folder):
    import spacy

    nlp = spacy.blank("en")
    config = {"terminology": str(folder / "concepts.jsonl"), "encoder": None}
    nlp.add_pipe("concept_normalizer", config=config)
    return lambda: nlp.to_disk(folder / "dictionary")


def time_build(system, folder):
    """From the terminology's file to a saved index, without the imports."""
    build = {"scispacy": build_scispacy, "connorm": build_connorm}[system](folder)
    start, cpu_start = time.perf_counter(), time.process_time()
    build()
    return {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start}


def time_linking(system, folder, workload, *arguments):
    """Mentions a second. One other mention comes first, so that nothing is left to load."""
    documents = json.loads((folder / f"{workload}.json").read_text())
    openers = {"scispacy": open_scispacy, "gilda": open_gilda}
    link = openers[system](folder) if system in openers else open_connorm(*arguments)
    link(["a first mention"])
    gc.collect()
    start = time.perf_counter()
    for first in range(0, len(documents), DOCUMENTS_PER_BATCH):
        link([text for texts in documents[first : first + DOCUMENTS_PER_BATCH] for text in texts])
    return sum(map(len, documents)) / (time.perf_counter() - start)


if __name__ == "__main__":
    job, system, folder, *rest = sys.argv[1:]
    result = {"build": time_build, "link": time_linking}[job](system, Path(folder), *rest)
    print(f"\n{json.dumps(result)}")
