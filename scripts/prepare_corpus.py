"""Make corpus/NAME: train.spacy, dev.spacy, test.spacy and the terminology that goes with them."""

import hashlib
import random
import sys
from collections import Counter
from pathlib import Path

import spacy
import typer

from spacy_connorm import ConnormError, load_terminology
from spacy_connorm.corpora import AnnotatedText, GoldSpan, read_pubtator, to_doc, write_docs
from spacy_connorm.files import replacing
from spacy_connorm.storage import nest, write_state
from spacy_connorm.terminology import NameKind, TerminologyBuilder
from spacy_connorm.terminology.folding import fold, stems

CHECKSUMS = Path(__file__).parent.parent / "assets" / "SHA256SUMS"
HPO_SIZES = {"test": 500, "dev": 250, "train": 1500}


def verified(data, name):
    """`spacy project assets` carries on after a bad download, so the check is made here."""
    expected = dict(reversed(line.split()) for line in CHECKSUMS.read_text().splitlines())[name]
    path = data / name
    if not path.is_file():
        raise ConnormError(f"{path} is missing. `python -m spacy project assets` fetches it.")
    if hashlib.sha256(path.read_bytes()).hexdigest() != expected:
        raise ConnormError(
            f"{path} has the wrong checksum. Delete it and run `python -m spacy project assets`."
        )
    return path


def phrase(text, cui):
    return AnnotatedText("", text, [GoldSpan(0, len(text), "CONCEPT", (cui,))])


def hpo(data, tally):
    """One synonym from each of some concepts. It leaves the terminology, with its inflections."""
    source = load_terminology("hpo")
    rng = random.Random(0)
    held_out = {}
    for row in rng.sample(range(len(source)), len(source)):
        preferred = stems(fold(source.preferred_name(row)))
        synonyms = [
            source.names[name]
            for name in source.name_rows(row)
            if source.name_kinds[name] == NameKind.SYNONYM
            and stems(fold(source.names[name])) != preferred
        ]
        if synonyms and len(held_out) < sum(HPO_SIZES.values()):
            held_out[source.ids[row]] = rng.choice(synonyms)
    builder = TerminologyBuilder(source.name)
    builder.meta.update(source.meta)
    for row, concept in enumerate(source.values()):
        gone = stems(fold(held_out.get(concept.id, "")))
        for name in source.name_rows(row):
            if stems(fold(source.names[name])) != gone:
                builder.add(
                    concept.id, [source.names[name]], kind=NameKind(source.name_kinds[name])
                )
        builder.add(concept.id, types=concept.types, xrefs=concept.xrefs, parents=concept.parents)
    for alt_id, row in zip(source.alt_ids, source.alt_id_concepts, strict=True):
        builder.redirect(alt_id, source.ids[row])
    mentions = [phrase(text, cui) for cui, text in held_out.items()]
    return builder.build(), {
        split: [mentions.pop() for _ in range(size)] for split, size in HPO_SIZES.items()
    }


def ncbi(data, tally):
    terminology = {
        "path": verified(data, "medic-2012/medic_06Jul2012.txt"),
        "types_from": verified(data, "ctd-medic-2017/CTD_diseases.tsv.gz"),
    }
    files = {"train": "trainset", "dev": "developset", "test": "testset"}
    return load_terminology(terminology), {
        split: read_pubtator(verified(data, f"ncbi-disease/NCBI{name}_corpus.txt"), tally)
        for split, name in files.items()
    }


CORPORA = {"hpo": hpo, "ncbi": ncbi}


def main(corpus: str, data: Path, output: Path):
    if corpus not in CORPORA:
        raise ConnormError(f"Unknown corpus {corpus!r}. Choose from: {', '.join(CORPORA)}.")
    nlp, tally = spacy.blank("en"), Counter()
    terminology, splits = CORPORA[corpus](data, tally)
    with replacing(output) as draft:
        write_state(draft / "terminology", nest("terminology", terminology.state()))
        for split, texts in splits.items():
            write_docs((to_doc(nlp, text, tally) for text in texts), draft / f"{split}.spacy")
            print(f"{split}: {', '.join(f'{count} {what}' for what, count in tally.items())}")
            tally.clear()


if __name__ == "__main__":
    try:
        typer.run(main)
    except ConnormError as error:
        sys.exit(f"Error: {error}")
