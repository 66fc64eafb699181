"""Make corpus/NAME: train.spacy, dev.spacy, test.spacy and the terminology that goes with them."""

import hashlib
import random
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import spacy
import typer
from labelled_notes import StandardNames, invented_notes, real_notes
from neutral_notes import neutral_notes
from non_terms import unlabelled_fragments, written_non_terms
from run_on_lists import run_on_lists
from weasel.util import download_file

from spacy_connorm import ConnormError, load_terminology
from spacy_connorm.corpora import AnnotatedText, read_corpus, to_docs, write_docs
from spacy_connorm.corpora.records import GoldSpan
from spacy_connorm.corpora.splits import split_docs
from spacy_connorm.io.files import file_digest, open_input, read_lines
from spacy_connorm.lang import ENGLISH
from spacy_connorm.terminology import NameKind, TerminologyBuilder
from spacy_connorm.terminology.readers.release import main_file
from spacy_connorm.terminology.subsets import copy_into, subset
from spacy_connorm.util.replacing import replacing
from spacy_connorm.util.storage import nest, write_state

CHECKSUMS = Path(__file__).parent.parent / "assets" / "SHA256SUMS"
FETCH = "`python -m spacy project assets --extra`"
# A copy of Zenodo's record 55013.
FOLDS = (
    "https://raw.githubusercontent.com/dongfang91/concept_normalization/"
    "8e683625556bf96b75a4f473d0531c7f3f9b6bab/data"
)
HPO_SIZES = {"test": 500, "dev": 250, "train": 1500}
CTD = "ctd-medic-2017/CTD_diseases.tsv.gz"
# ShARe/CLEF's eleven semantic types of disorders.
DISORDERS = "T019,T020,T037,T046,T047,T048,T049,T050,T190,T191,T184"
# Clinical mentions overlap, which entities cannot.
SPANS_KEYS = {"mcn": "sc", "share": "sc"}


@dataclass
class Job:
    data: Path
    fold: int
    umls: Path
    tally: Counter = field(default_factory=Counter)

    def verified(self, name):
        """`spacy project assets` carries on after a bad download, so the check is made here."""
        sums = dict(reversed(line.split()) for line in CHECKSUMS.read_text().splitlines())
        path, packed = self.data / name, self.data / f"{name}.gz"
        if path.is_file():
            digest = file_digest(path)
        elif packed.is_file():
            with open_input(path := packed) as file:
                digest = hashlib.sha256(file.read()).hexdigest()
        else:
            raise ConnormError(f"{path} is missing. {FETCH} fetches it.")
        if digest != sums[name]:
            raise ConnormError(f"{path} has the wrong checksum. Delete it and fetch it again.")
        return path

    def fetched(self, name, url):
        """The folds are sixty files, too many to list in project.yml."""
        if not any((self.data / f"{name}{suffix}").is_file() for suffix in ("", ".gz")):
            with replacing(self.data / name) as draft:
                try:
                    download_file(url, draft)
                except Exception as error:
                    raise ConnormError(f"{url} could not be fetched: {error}") from None
        return self.verified(name)

    def read(self, path, *arguments, **options):
        return read_corpus(path, self.tally, *arguments, **options)


def hpo(job):
    """One synonym from each of some concepts. It leaves the terminology, with its inflections."""
    source, rng, held_out = load_terminology("hpo"), random.Random(0), {}

    def form(name):
        return ENGLISH.stems(ENGLISH.fold(name))

    for row in rng.sample(range(len(source)), len(source)):
        synonyms = [
            source.names[name]
            for name in source.name_rows(row)
            if source.name_kinds[name] == NameKind.SYNONYM
            and form(source.names[name]) != form(source.preferred_name(row))
        ]
        if synonyms and len(held_out) < sum(HPO_SIZES.values()):
            held_out[source.ids[row]] = rng.choice(synonyms)

    def kind_of(cui, name, kind):
        return None if form(name) == form(held_out.get(cui, "")) else kind

    builder = TerminologyBuilder(source.name)
    copy_into(builder, source, subset(source), kind_of)
    mentions = [AnnotatedText.phrase(text, (cui,)) for cui, text in held_out.items()]
    splits = {split: [mentions.pop() for _ in range(size)] for split, size in HPO_SIZES.items()}
    return builder.build(), splits


def ncbi(job):
    medic = {
        "path": job.verified("medic-2012/medic_06Jul2012.txt"),
        "types_from": job.verified(CTD),
        "parents_from": job.verified(CTD),
    }
    files = {"train": "trainset", "dev": "developset", "test": "testset"}
    return load_terminology(medic), {
        split: job.read(job.verified(f"ncbi-disease/NCBI{name}_corpus.txt"))
        for split, name in files.items()
    }


def bc5cdr(job, label="Disease"):
    def of_label(name):
        for text in job.read(job.verified(f"bc5cdr/CDR_{name}Set.PubTator.txt")):
            yield text._replace(spans=[span for span in text.spans if span.label == label])

    files = {"train": "Training", "dev": "Development", "test": "Test"}
    # MEDIC has no chemicals. MeSH is not fetched: it is a plain table that the user makes.
    source = job.verified(CTD) if label == "Disease" else job.data / "mesh/mesh.tsv.gz"
    return load_terminology(source), {split: of_label(n) for split, n in files.items()}


def bc8(job):
    """The task's test set is not public, so its Dev file stands in. Dev comes out of Train."""
    name = "bc8-dysmorphology/Clinical-Genetics-Physical-Exam-Data-{}.tsv"
    files = {"train": "Train", "test": "Dev"}
    splits = {split: job.read(job.verified(name.format(part))) for split, part in files.items()}
    return load_terminology("hpo"), splits


def social_media(job, folder, name):
    """The terminology is the ID and name columns of the fold's training file."""
    if not 0 <= job.fold <= 9:
        raise ConnormError(f"{name} has the folds 0 to 9, not {job.fold}.")
    files = {"train": "train", "dev": "validation", "test": "test"}
    files = {split: f"{name}.fold-{job.fold}.{part}.txt" for split, part in files.items()}
    paths = {s: job.fetched(f"{folder}/{f}", f"{FOLDS}/{name}/{f}") for s, f in files.items()}
    builder = TerminologyBuilder(name)
    for line in read_lines(paths["train"], "latin-1"):
        cui, concept_name, _ = line.split("\t")
        builder.add(cui, [concept_name])
    columns = {"encoding": "latin-1", "id_column": "1", "phrase_column": "3"}
    return builder.build(), {s: job.read(path, "phrases", **columns) for s, path in paths.items()}


def medmentions(job):
    """The training mentions are the terminology, and a concept that they lack is CUI-less."""
    paths = {s: job.data / f"medmentions/{s}.pubtator.gz" for s in ("train", "dev", "test")}
    named = Counter(
        (cui, text.text[slice(*span.pieces[0])], span.label)
        for text in read_corpus(paths["train"], Counter())
        for span in text.spans
        for cui in span.ids
    )
    builder = TerminologyBuilder("MedMentions training mentions")
    builder.follow("from_mentions")
    for (cui, name, label), _ in named.most_common():
        builder.add(cui, [name], types=label.split(","))

    def within_terminology(path):
        for text in job.read(path):
            # A label is the concept's type, which would give the answer away.
            spans = [
                span._replace(label="", ids=tuple(cui for cui in span.ids if cui in builder))
                for span in text.spans
            ]
            yield text._replace(spans=spans)

    return builder.build(), {split: within_terminology(path) for split, path in paths.items()}


def notes(job):
    # The invented texts are short, and hold most of the rare statuses.
    real, invented = real_notes(job.data, "train"), invented_notes()
    train = [*real, *invented * 2, *neutral_notes(real), *run_on_lists([*real, *invented])]
    return with_concepts({"train": train, "dev": real_notes(job.data, "dev")})


def notes_and_non_terms(job):
    """For the shipped ranker, which is also asked about lone strings that are no terms."""
    terminology, splits = notes(job)
    texts = [*written_non_terms("train"), *unlabelled_fragments(real_notes(job.data, "train"))]
    non_terms = [AnnotatedText.phrase(text, ()) for text in dict.fromkeys(texts)]
    return terminology, splits | {"train": [*non_terms, *splits["train"]]}


def notes_for_papers(job):
    """Only real notes. Every twentieth chooses the step, and the dev notes are reported on."""
    real = real_notes(job.data, "train")
    train = [note for number, note in enumerate(real) if number % 20]
    return with_concepts({"train": train, "dev": real[::20], "test": real_notes(job.data, "dev")})


def with_concepts(splits):
    """Model-labelled notes. A mention has an ID where its name is that of one concept."""
    terminology = load_terminology("clinical")
    names = StandardNames(terminology)

    def annotated(note):
        spans = []
        for start, end, kind, status, is_historical, name, attributes in note.labels:
            answers = names.answers(name, kind)
            ids = tuple(sorted(answers[0])) if len(answers) == 1 else None
            spans.append(GoldSpan(((start, end),), kind, ids, status, is_historical, attributes))
        return AnnotatedText(note.id, note.text, spans)

    return terminology, {split: map(annotated, own) for split, own in splits.items()}


def licensed(job, format, **umls_options):
    """The user's own copy, with the folders train and test. The dev set is drawn from train."""
    if not job.umls.is_dir():
        raise ConnormError(f"{job.umls} is no folder. Name UMLS's META folder with --vars.umls.")
    splits = {split: list(job.read(job.data / split, format)) for split in ("train", "test")}
    return load_terminology({"path": job.umls, "parents": False, **umls_options}), splits


CORPORA = {
    "hpo": hpo,
    "bc8": bc8,
    "ncbi": ncbi,
    "bc5cdr": bc5cdr,
    "bc5cdr_chemical": lambda job: bc5cdr(job, "Chemical"),
    "askapatient": lambda job: social_media(job, "askapatient", "AskAPatient"),
    "twadr": lambda job: social_media(job, "twadr-l", "TwADR-L"),
    "medmentions": medmentions,
    "notes": notes,
    "notes_and_non_terms": notes_and_non_terms,
    "real_notes": notes_for_papers,
    "mcn": lambda job: licensed(
        job, "mcn", sources=sources(job, "RXNORM"), synonym_sources="level0"
    ),
    "share": lambda job: licensed(
        job, "share", sources=sources(job), synonym_sources="all", types=DISORDERS
    ),
}


def sources(job, *others):
    """SNOMED CT's name in UMLS gained its _US in 2013."""
    lines = read_lines(main_file(job.umls, "mrconso.rrf")) if job.umls.is_dir() else []
    snomed = next(
        (s for line in lines for s in ("SNOMEDCT_US", "SNOMEDCT") if f"|{s}|" in line), None
    )
    return [snomed or "SNOMEDCT_US", *others]


def prepare(corpus, job, output):
    nlp = spacy.blank("en")
    terminology, splits = CORPORA[corpus](job)
    docs = {}
    for split, texts in splits.items():
        docs[split] = to_docs(nlp, texts, job.tally, SPANS_KEYS.get(corpus))
        print(f"{split}: {', '.join(f'{count} {what}' for what, count in (+job.tally).items())}")
        job.tally.clear()
    if "dev" not in docs:
        docs |= split_docs(docs["train"], {"train": 4, "dev": 1}, seed=0)
    with replacing(output) as draft:
        write_state(draft / "terminology", nest("terminology", terminology.state()))
        for split, part in docs.items():
            write_docs(part, draft / f"{split}.spacy")


def main(corpus: str, data: Path, output: Path, fold: str = "0", umls: Path = Path("META")):
    """With `--fold all`, the output holds a folder for each of the ten folds."""
    # On Windows, `spacy project run` leaves project.yml's quotation marks on.
    data, umls = (Path(str(path).strip("'")) for path in (data, umls))
    if corpus not in CORPORA:
        raise ConnormError(f"Unknown corpus {corpus!r}. Choose from: {', '.join(CORPORA)}.")
    if fold != "all":
        prepare(corpus, Job(data, int(fold), umls), output)
        return
    if corpus not in ("askapatient", "twadr"):
        raise ConnormError(f"{corpus} has no given folds. `connorm crossval` can make some.")
    for number in range(10):
        prepare(corpus, Job(data, number, umls), output / f"fold-{number}")


if __name__ == "__main__":
    try:
        typer.run(main)
    except ConnormError as error:
        sys.exit(f"Error: {error}")
