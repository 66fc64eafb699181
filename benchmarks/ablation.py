"""What each part adds on a dev set: the decision is fitted again without it.

python benchmarks/ablation.py bc5cdr, after `spacy project run prepare . --vars.corpus bc5cdr`
"""

from pathlib import Path

import typer
from spacy.training import Example

from spacy_connorm.corpora import read_docs
from spacy_connorm.evaluation import report
from spacy_connorm.models.encoder import DEFAULT_ENCODER
from spacy_connorm.pipeline.loading import find_normalizer, new_pipeline


def without_stage(name):
    def change(linker):
        linker.generator.stages = [s for s in linker.generator.stages if s.name != name]

    return change


def turned_off(part, switch):
    return lambda linker: setattr(getattr(linker, part), switch, False)


def flatten(linker):
    parents = linker.dictionary.terminology.concept_parents
    linker.dictionary.terminology.concept_parents = parents.select(parents.values < 0)


# Settings of the component, and a change that no setting makes.
VARIANTS = {
    "Everything": ({}, None),
    "+ MiniLM": ({"encoder": {"name": DEFAULT_ENCODER}}, None),
    "- ranker": ({"model": None}, None),
    "- subword encoder": ({"encoder": None}, None),
    "- rewording stage": ({}, without_stage("rewording")),
    "- parents stage": ({}, without_stage("parents")),
    "- hierarchy": ({}, flatten),
    "- contradictions": ({}, turned_off("generator", "drop_contradictions")),
    "- composites": ({}, turned_off("decision", "splits_composites")),
    "- other readings": ({}, turned_off("decision", "weighs_readings")),
    "- context": ({}, turned_off("decision", "reads_context")),
    "- other mentions": ({}, turned_off("decision", "reads_document")),
    "- defined abbreviations": ({"expand_abbreviations": False}, None),
    "- CUI-less examples": ({"decision": {"min_cui_less_share": 0.0}}, None),
}


def main(corpus: str):
    folder = Path("corpus", corpus)
    base = {"terminology": str(folder / "terminology")}
    print("| Variant | Strict | Recall | Calibration error |")
    for title, (config, change) in VARIANTS.items():
        nlp = new_pipeline(base | config, spotter=False)
        normalizer = find_normalizer(nlp)
        linker = normalizer.linker
        if change:
            change(linker)
        train, dev = (read_docs(folder / f"{split}.spacy", nlp.vocab) for split in ("train", "dev"))
        nlp.initialize(lambda docs=train: [Example(doc, doc) for doc in docs])
        figures = report(normalizer.outcomes(dev, use_labels=False))
        cells = [f"{100 * figures[key]:.1f}" for key in ("cui_acc", "cui_recall")]
        print(f"| {title} | {' | '.join(cells)} | {figures['calibration_error']:.3f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
