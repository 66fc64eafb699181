"""`clinical`, untrained, on two dev sets that people labelled. Run from the repository's root.

python benchmarks/peoples_labels.py DATA

DATA has maccrobat/data.jsonl.gz, social-history/dev.jsonl.gz and the texts of labels/. Whatever
is also in a labelled note is left out.
"""

import sys
from pathlib import Path

import srsly
import typer
from spacy.util import filter_spans

from spacy_connorm.pipeline.loading import new_pipeline

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from labelled_notes import real_notes  # noqa: E402

TYPES = {
    "Sign_symptom": "problem",
    "Disease_disorder": "problem",
    "Medication": "drug",
    "Therapeutic_procedure": "procedure",
    "Diagnostic_procedure": "test",
}
# MACCROBAT marks a history as one long span, and not the mentions inside it.
UNJUDGED = ("History", "Family_history")
ATTRIBUTES = {"dose": ("Dosage", "Medication"), "value": ("Lab_value", "Diagnostic_procedure")}
HABITS = ("Tobacco", "Alcohol")


def overlap(first, second):
    return first["start"] < second["end"] and second["start"] < first["end"]


def found_in(doc):
    spans = [*doc.ents, *doc.spans.get("unlinked", ())]
    return [{"start": s.start_char, "end": s.end_char, "span": s} for s in spans]


def given(nlp, text, entities):
    """The span that each entity becomes, once its status and attributes are read."""
    doc = nlp.make_doc(text)
    spans = [
        doc.char_span(
            e["start"], e["end"], TYPES.get(e["label"], "problem"), alignment_mode="expand"
        )
        for e in entities
    ]
    doc.ents = filter_spans(spans)
    nlp.get_pipe("concept_assertion")(nlp.get_pipe("concept_normalizer")(doc))
    return spans


def report(title, precise, recalled):
    precision, recall = (sum(own) / max(1, len(own)) for own in (precise, recalled))
    f_score = 2 * precision * recall / max(1e-9, precision + recall)
    print(f"{title:<28}{len(recalled):>6}  P {precision:.1%}  R {recall:.1%}  F {f_score:.1%}")


def maccrobat(nlp, cases):
    results = {name: ([], []) for name in ("spans", "negation", *ATTRIBUTES)}
    for case, doc in zip(cases, nlp.pipe(case["text"] for case in cases), strict=True):
        entities = case["entities"]
        golds = [entity for entity in entities if entity["label"] in TYPES]
        unjudged = [entity for entity in entities if entity["label"] in UNJUDGED]
        found = [f for f in found_in(doc) if not any(overlap(f, other) for other in unjudged)]
        results["spans"][0].extend(any(overlap(f, gold) for gold in golds) for f in found)
        results["spans"][1].extend(any(overlap(f, gold) for f in found) for gold in golds)
        modifiers = [
            (entities[relation["head"]], entities[relation["tail"]])
            for relation in case["relations"]
            if relation["label"] == "MODIFY"
        ]
        for gold, span in zip(golds, given(nlp, case["text"], golds), strict=True):
            if TYPES[gold["label"]] == "problem":
                is_denied = gold["attrs"].get("POLARITY") == "NEG"
                count(
                    results["negation"],
                    span._.is_negated,
                    is_denied,
                    is_denied and span._.is_negated,
                )
            for key, (label, owner) in ATTRIBUTES.items():
                if gold["label"] == owner:
                    theirs = [m for m, tail in modifiers if tail is gold and m["label"] == label]
                    ours = (getattr(span._, "attributes", None) or {}).get(key)
                    count(
                        results[key], ours, theirs, ours and any(overlap(ours, m) for m in theirs)
                    )
    for name, result in results.items():
        report(f"MACCROBAT, {name}", *result)


def count(result, is_found, is_gold, is_right):
    for listed, counts in zip(result, (is_found, is_gold), strict=True):
        listed += [bool(is_right)] * bool(counts)


def habit_status(span):
    is_over = span._.is_historical or getattr(span._, "status", None) in ("stopped", "resolved")
    is_denied = span._.is_negated and getattr(span._, "status", None) != "resolved"
    return "none" if is_denied else "past" if is_over else "current"


def habits(nlp, sections):
    is_found, is_right, is_right_given = [], [], []
    for section in sections:
        entities = section["entities"]
        statuses = {
            relation["head"]: entities[relation["tail"]]["attrs"].get("StatusTimeVal")
            for relation in section["relations"]
            if relation["label"] == "Status" and entities[relation["head"]]["label"] in HABITS
        }
        golds, found = [entities[row] for row in statuses], found_in(nlp(section["text"]))
        spans = given(nlp, section["text"], golds)
        for gold, status, span in zip(golds, statuses.values(), spans, strict=True):
            ours = [own["span"] for own in found if overlap(own, gold)]
            is_found.append(bool(ours))
            is_right += [habit_status(own) == status for own in ours[:1]]
            is_right_given.append(habit_status(span) == status)
    print(f"Of {len(is_found)} habits in {len(sections)} sections, {mean(is_found):.1%} are found.")
    print(f"The status is right for {mean(is_right):.1%} of those, and for")
    print(f"{mean(is_right_given):.1%} of all when their spans are given.")


def mean(truths):
    return sum(truths) / max(1, len(truths))


def main(data: Path):
    nlp = new_pipeline({"terminology": "clinical"})
    train = real_notes(data, "train")
    labelled = {note.id for note in [*train, *real_notes(data, "dev")]}
    cases = srsly.read_gzip_jsonl(data / "maccrobat/data.jsonl.gz")
    maccrobat(nlp, [case for case in cases if f"maccrobat-{case['id']}" not in labelled])
    seen = "\n".join(" ".join(note.text.split()) for note in train)
    sections = srsly.read_gzip_jsonl(data / "social-history/dev.jsonl.gz")
    habits(
        nlp,
        [own for own in sections if " ".join(own["text"].partition(":")[2].split()) not in seen],
    )


if __name__ == "__main__":
    typer.run(main)
