"""The page of `connorm link --html` and of `connorm serve`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from markupsafe import Markup, escape
from spacy import displacy

from ..errors import ConnormError
from ..jobs.note import Note
from ..jobs.records import Record, attribute_words, concept_words, status_words, type_of
from ..lang import ENGLISH
from ..terminology import Terminology
from ..terminology.presets import CLINICAL_TYPES, DRUG, PROBLEM, TEST
from ..text.flags import (
    ALLERGY,
    HISTORICAL,
    PLANNED,
    PRESENT,
    RESOLVED,
    STATUSES,
    STOPPED,
    UNCERTAIN,
)
from .rendering import render

MAX_NOTES, MAX_CHARACTERS = 1000, 1_000_000
_SURE = 0.85
_MARK = (
    '<a class="mention {kind}" data-status="{status}" id="{anchor}-mark" href="#{anchor}" '
    'title="{details}"><mark><span class="words">{text}</span>{after}</mark></a>'
)
# The lists at the top of a note, each with the type and the statuses that it takes.
_LISTS = {
    "Problems": (PROBLEM, {PRESENT, UNCERTAIN, RESOLVED}),
    "Medications": (DRUG, {PRESENT, PLANNED, STOPPED}),
    "Allergies": (DRUG, {ALLERGY}),
    "Results": (TEST, {PRESENT}),
}


def limited(notes: Iterable[Note]) -> list[Note]:
    """The notes, unless a browser could not show so many."""
    kept, size = [], 0
    for note in notes:
        kept.append(note)
        size += len(note.text)
        if len(kept) > MAX_NOTES or size > MAX_CHARACTERS:
            raise ConnormError(
                f"A page takes {MAX_NOTES:,} notes and {MAX_CHARACTERS:,} characters in all. "
                "Give --html fewer, or write them all with --output."
            )
    return kept


def links_page(
    notes: Sequence[Note],
    records: Sequence[Record],
    terminology: Terminology,
    has_form: bool = False,
) -> Iterator[str]:
    """`has_form` puts a field for a note on top, which the server answers."""
    shown: list[Record] = []
    for number, (note, record) in enumerate(zip(notes, records, strict=True), 1):
        mentions = [
            _shown(mention, terminology) | {"anchor": f"n{number}m{row}"}
            for row, mention in enumerate(record["mentions"], 1)
        ]
        parts = {"mentions": mentions, "marked": _marked(note.text, mentions)}
        shown.append(record | parts | {"lists": _lists(mentions)})
    counts = Counter(word for note in shown for m in note["mentions"] for word in m["words"])
    return render(
        "links.html",
        script="statuses.js",
        notes=shown,
        terminology=terminology,
        sure=_SURE,
        types=[
            t for t in CLINICAL_TYPES if any(m["type"] == t for n in shown for m in n["mentions"])
        ],
        statuses={name: counts[name] for name in (*STATUSES, HISTORICAL) if counts[name]},
        form="".join(note.text for note in notes) if has_form else None,
    )


def _shown(mention: Record, terminology: Terminology) -> Record:
    """The mention, with what the page says of it."""
    kind = type_of(mention, terminology)
    link = "none" if not mention["cuis"] else "sure" if mention["score"] >= _SURE else "doubtful"
    words, sureness = status_words(mention), mention.get("status_score")
    name = concept_words(mention)
    written, named = (ENGLISH.stems(ENGLISH.fold(text)) for text in (mention["text"], name))
    return mention | {
        "type": kind,
        "kind": f"{link} {kind}",
        "name": name,
        "new_name": "" if written == named else name,
        "words": words,
        "status_mark": "?" * (sureness is not None and sureness < _SURE),
        "details": attribute_words(mention),
    }


def _lists(mentions: Sequence[Record]) -> dict[str, list[Record]]:
    """A fact that the note repeats stands once."""
    lists: dict[str, dict[tuple, Record]] = {title: {} for title in _LISTS}
    for mention in sorted(mentions, key=lambda mention: not mention["details"]):
        for title, (kind, statuses) in _LISTS.items():
            is_listed = mention["type"] == kind and not statuses.isdisjoint(mention["words"][:1])
            if not is_listed or (kind == TEST and not mention["details"]):
                continue
            fact = *(mention["cuis"] or [mention["text"].lower()]), mention["status"]
            if mention["details"] or not any(own == fact for own, _ in lists[title]):
                lists[title].setdefault((fact, mention["details"]), mention)
    return {t: sorted(own.values(), key=itemgetter("start")) for t, own in lists.items() if own}


def _marked(text: str, mentions: Sequence[Record]) -> Markup:
    """Of mentions that overlap, the first and longest is marked. The table has them all."""
    entities: list[dict[str, Any]] = []
    for mention in sorted(mentions, key=lambda m: (m["start"], -m["end"])):
        mention["is_marked"] = not entities or mention["start"] >= entities[-1]["end"]
        if not mention["is_marked"]:
            continue
        # displaCy escapes the text, but nothing else.
        details = f"{' | '.join(mention['cuis'])} {mention['name']}, score {mention['score']:.2f}"
        after = Markup('<span class="label">{}</span>').format(mention["new_name"])
        for word in mention["words"]:
            if word != PRESENT or mention["status_mark"]:
                badge = Markup('<span class="flag {0}">{0}{1}</span>')
                after += badge.format(word, mention["status_mark"])
        params = {"anchor": mention["anchor"], "kind": mention["kind"], "after": after}
        params |= {"details": escape(details), "status": " ".join(mention["words"])}
        entities.append(
            {"start": mention["start"], "end": mention["end"], "label": "", "params": params}
        )
    document = {"text": text, "ents": entities}
    options = {"template": _MARK}
    return Markup(displacy.render(document, "ent", manual=True, jupyter=False, options=options))
