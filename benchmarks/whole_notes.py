"""The facts of whole notes, on the model-labelled dev notes. Run from the repository's root.

python benchmarks/whole_notes.py accuracy DATA
python benchmarks/whole_notes.py given DATA
python benchmarks/whole_notes.py alone DATA
python benchmarks/whole_notes.py thresholds DATA
python benchmarks/whole_notes.py rewritten DATA

DATA has the notes' texts, as labels/README.md describes.
"""

import html
import re
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import typer
from scipy.stats import bootstrap

from spacy_connorm.evaluation.facts import (
    Fact,
    fact_scores,
    facts_of,
    has_concept,
    is_all_right,
    paired,
)
from spacy_connorm.evaluation.report import calibration_error
from spacy_connorm.pipeline.loading import find_normalizer, load_pipeline, new_pipeline

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from labelled_notes import StandardNames, real_notes  # noqa: E402
from non_terms import written_non_terms  # noqa: E402

app = typer.Typer()
# The labels lack what stands under these, so such findings are left out.
UNLABELLED = ("CONNORM:medical-device", "CONNORM:code-status", "MESH:D011247")
THRESHOLDS = (0, 0.5, 0.7, 0.8, 0.9, 0.95)


def wrapped(text):
    return "\n".join(textwrap.fill(line, 72, break_on_hyphens=False) for line in text.split("\n"))


def as_html(text):
    paragraphs = (html.escape(part).replace("\n", "<br>\n") for part in re.split(r"\n\s*\n", text))
    return "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


REWRITINGS = {
    "Wrapped at 72": wrapped,
    "In capitals and wrapped": lambda text: wrapped(text.upper()),
    "As HTML": as_html,
    "With commas for line breaks": lambda text: re.sub(r"\s*\n\s*", ",", text.strip()),
    "On one line": lambda text: re.sub(r"\s*\n\s*", " ", text),
}


def open_pipeline(path):
    if path:
        return load_pipeline(path)
    return new_pipeline({})


def gold_facts(note, names):
    return [
        Fact(start, end, kind, status, names.answers(name), attributes)
        for start, end, kind, status, _, name, attributes in note.labels
    ]


def judged(nlp, notes):
    """The pairs of labels and facts of each note."""
    terminology = find_normalizer(nlp).terminology
    names = StandardNames(terminology)
    heads = [cui for cui in UNLABELLED if cui in terminology]
    unlabelled = set(heads).union(*map(terminology.descendants, heads))

    def scored(facts):
        return [fact for fact in facts if all(map(unlabelled.isdisjoint, fact.answers))]

    docs = nlp.pipe(note.text for note in notes)
    return [
        paired(gold_facts(note, names), scored(facts_of(doc, doc.ents)))
        for note, doc in zip(notes, docs, strict=True)
    ]


def print_scores(pairs):
    for name, value in fact_scores(pairs).items():
        if value is not None:
            shown = f"{value:.3f}" if "calibration" in name else f"{100 * value:.1f}"
            print(f"{name:<20}{shown:>6}")


@app.command()
def accuracy(data: Path, pipeline: Path | None = None):
    """Without --pipeline, the untrained one for `clinical` is scored."""
    notes = judged(open_pipeline(pipeline), real_notes(data, "dev"))
    pairs = [pair for own in notes for pair in own]
    print_scores(pairs)
    links = judged_links(pairs)
    rights = [bool(gold and has_concept(gold, found)) for gold, found in links]
    error = calibration_error([found.score for _, found in links], rights)
    print(f"{'cui_calibration':<20}{error:>6.3f}")


def judged_links(pairs):
    """The linked findings, without those whose label's concept cannot be judged."""
    return [(g, found) for g, found in pairs if found and found.answers and (not g or g.answers)]


@app.command()
def thresholds(data: Path, pipeline: Path | None = None):
    """The links that are all right, where both `cui_score` and `status_score` reach a threshold."""
    pairs = [p for own in judged(open_pipeline(pipeline), real_notes(data, "dev")) for p in own]
    links, labels = judged_links(pairs), sum(bool(gold and gold.answers) for gold, _ in pairs)
    print(
        "| Threshold | Precision | Recall | Precision where shown as present |\n|---|---|---|---|"
    )
    for threshold in THRESHOLDS:
        kept = [
            (g, found) for g, found in links if min(found.score, found.status_score) >= threshold
        ]
        rights = np.array([bool(gold and is_all_right(gold, found)) for gold, found in kept])
        present = rights[[found.status == "present" for _, found in kept]]
        shares = rights.mean(), rights.sum() / labels, present.mean()
        print(f"| {threshold} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |")


def given_rights(nlp, notes):
    """For each note, whether each labelled span that can be judged gets its concept."""
    normalizer = find_normalizer(nlp)
    names, rights = StandardNames(normalizer.terminology), []
    normalizer.spans_key = "given"
    for note in notes:
        doc = nlp.make_doc(note.text)
        doc.spans["given"] = [
            doc.char_span(*label[:2], label.type, alignment_mode="expand") for label in note.labels
        ]
        [links] = normalizer.predict([doc])
        golds = (names.answers(label.name) for label in note.labels)
        pairs = zip(links, golds, strict=True)
        rights.append([frozenset(link.cuis) in gold for link, gold in pairs if gold])
    return rights


@app.command()
def given(data: Path, pipeline: Path | None = None):
    """Link the labelled spans in their notes, without their types. Then without the ranker."""
    nlp, notes = open_pipeline(pipeline), real_notes(data, "dev")
    ranked = given_rights(nlp, notes)
    find_normalizer(nlp).linker.ranker = None
    unranked = given_rights(nlp, notes)
    sizes = np.array(list(map(len, ranked)))
    after, before = (np.array(list(map(sum, rights))) for rights in (ranked, unranked))
    low, high = bootstrap(
        (after - before, sizes),
        lambda gains, totals, axis: 100 * gains.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    after, before = (100 * rights.sum() / sizes.sum() for rights in (after, before))
    print(
        f"Of {sizes.sum():,} spans, {after:.1f}% are right, and {before:.1f}% without the ranker."
    )
    print(f"It adds {after - before:.1f} points, with a 95% interval of {low:.1f} to {high:.1f}.")


@app.command()
def alone(data: Path, pipeline: Path | None = None):
    """Link each labelled wording once without its note, and then strings that are no terms."""
    normalizer = find_normalizer(open_pipeline(pipeline))
    names = StandardNames(normalizer.terminology)
    golds = {
        note.text[label.start : label.end].lower(): answers
        for note in real_notes(data, "dev")
        for label in note.labels
        if (answers := names.answers(label.name))
    }
    pairs = zip(normalizer.normalize(list(golds)), golds.values(), strict=True)
    right = np.mean([frozenset(link.cuis) in gold for link, gold in pairs])
    print(f"Of {len(golds):,} wordings, {100 * right:.1f}% are right.")
    links = normalizer.normalize(written_non_terms("held-out"))
    linked = np.mean([bool(link.cuis) for link in links])
    print(f"Of {len(links)} strings that are no terms, {100 * linked:.1f}% get a link.")


def stated(nlp, texts):
    """How often each note says each concept with each status."""
    facts = (facts_of(doc, doc.ents) for doc in nlp.pipe(texts))
    return [Counter((*f.answers, f.status) for f in own if f.answers) for own in facts]


@app.command()
def rewritten(data: Path, pipeline: Path | None = None):
    """A fact that is lost and another that is gained in the same note count as one change."""
    nlp, texts = open_pipeline(pipeline), [note.text for note in real_notes(data, "dev")]
    before = stated(nlp, texts)
    for title, rewrite in REWRITINGS.items():
        pairs = zip(before, stated(nlp, map(rewrite, texts)), strict=True)
        changed = sum(max((old - new).total(), (new - old).total()) for old, new in pairs)
        print(f"{title:<30}{changed / sum(map(Counter.total, before)):>6.1%}")


if __name__ == "__main__":
    app()
