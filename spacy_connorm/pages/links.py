"""The page of `connorm link --html`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape
from spacy import displacy

from ..errors import ConnormError
from ..jobs.note import Note
from ..jobs.records import Record, status_words
from ..terminology import Terminology
from ..text.flags import FLAGS
from .rendering import write_page

MAX_NOTES, MAX_CHARACTERS = 1000, 1_000_000
_SURE = 0.85
_MARK = (
    '<a class="mention {kind}" data-status="{status}" id="{anchor}-mark" href="#{anchor}" '
    'title="{details}">'
    '<mark><span class="words">{text}</span><span class="label">{label}</span>{badges}</mark></a>'
)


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


def write_links_page(
    path: Path, notes: Sequence[Note], records: Sequence[Record], terminology: Terminology
) -> None:
    shown = []
    for number, (note, record) in enumerate(zip(notes, records, strict=True), 1):
        mentions = [
            mention
            | {"anchor": f"n{number}m{row}", "kind": _kind(mention)}
            | {"status": " ".join(status_words(mention))}
            | {"flags": [word for word in status_words(mention) if word in FLAGS]}
            for row, mention in enumerate(record["mentions"], 1)
        ]
        shown.append(record | {"mentions": mentions, "marked": _marked(note.text, mentions)})
    counts = Counter(w for note in shown for m in note["mentions"] for w in m["status"].split())
    statuses = {name: counts[name] for name in ("present", *FLAGS) if counts[name]}
    values = {"notes": shown, "terminology": terminology, "sure": _SURE, "statuses": statuses}
    write_page(path, "links.html", script="statuses.js", **values)


def _kind(mention: Record) -> str:
    return "none" if not mention["cuis"] else "sure" if mention["score"] >= _SURE else "doubtful"


def _marked(text: str, mentions: Sequence[Record]) -> Markup:
    """Of mentions that overlap, the first and longest is marked. The table has them all."""
    entities: list[dict[str, Any]] = []
    for mention in sorted(mentions, key=lambda m: (m["start"], -m["end"])):
        if entities and mention["start"] < entities[-1]["end"]:
            continue
        name = mention["name"] or "CUI-less"
        details = f"{' | '.join(mention['cuis'])} {name}, score {mention['score']:.2f}"
        # displaCy escapes the text, but nothing else.
        params = {key: mention[key] for key in ("anchor", "kind", "status")}
        badges = "".join(f'<span class="flag {flag}">{flag}</span>' for flag in mention["flags"])
        params |= {"details": escape(details), "badges": badges}
        place = {"start": mention["start"], "end": mention["end"]}
        entities.append(place | {"label": str(escape(name)), "params": params})
    document = {"text": text, "ents": entities}
    options = {"template": _MARK}
    return Markup(displacy.render(document, "ent", manual=True, jupyter=False, options=options))
