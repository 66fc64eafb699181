"""Records as the table NOTE_NLP of the OMOP Common Data Model, version 5.4."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from importlib.metadata import version
from itertools import count
from typing import Any

from ..errors import ConnormError
from ..terminology import Terminology
from ..text.flags import RESOLVED, STOPPED
from .omop_vocabulary import Mapped
from .records import ATTRIBUTE_COLUMNS, Record, assessed_concepts, context_cells, edition

logger = logging.getLogger("spacy_connorm")

_HEADER = [
    "note_nlp_id",
    "note_id",
    "section_concept_id",
    "snippet",
    "offset",
    "lexical_variant",
    "note_nlp_concept_id",
    "note_nlp_source_concept_id",
    "nlp_system",
    "nlp_date",
    "nlp_datetime",
    "term_exists",
    "term_temporal",
    "term_modifiers",
]
_NO_CONCEPT = 0
_LONGEST_TEXT, _LONGEST_MODIFIERS = 250, 2000
_INTEGER = re.compile(r"[0-9]{1,18}")
# The Arrow types of the columns that are no text.
NOTE_NLP_TYPES = {title: "int64" for title in _HEADER if title.endswith("_id")}
NOTE_NLP_TYPES |= {"nlp_date": "date32", "nlp_datetime": "timestamp[s]"}
_OTHER_IDS = "OMOP's note_id is an integer, and these notes' IDs are not."


def note_nlp_rows(
    records: Iterable[Record],
    terminology: Terminology,
    mapped: Mapping[str, Mapped],
    needs_integers: bool,
) -> Iterator[list[Any]]:
    """The header, and a row for each mention and concept.

    mapped: OMOP's concepts for those of another terminology.
    needs_integers: Whether the file has no place for a note's ID that is text.
    """
    now, numbers = datetime.now().replace(microsecond=0), count(1)
    system = f"spacy-connorm {version('spacy-connorm')} {edition(terminology)}"[:_LONGEST_TEXT]
    unmapped = 0
    is_omop, has_warned = "OMOP" in terminology.name.split(" + "), False
    yield _HEADER
    for record in records:
        note_id = int(record["id"]) if _INTEGER.fullmatch(str(record["id"])) else record["id"]
        if record["mentions"] and not isinstance(note_id, int) and not has_warned:
            if needs_integers:
                raise ConnormError(f"{_OTHER_IDS} Name them with --id-column, or write CSV.")
            has_warned = True
            logger.warning("%s They are written as they are.", _OTHER_IDS)
        for cui, mention in assessed_concepts(record):
            is_own = is_omop and _INTEGER.fullmatch(cui)
            source, targets = mapped.get(cui, (_NO_CONCEPT, [int(cui) if is_own else _NO_CONCEPT]))
            unmapped += targets == [_NO_CONCEPT]
            # OMOP counts what the patient has had, too.
            is_over = mention["status"] in (RESOLVED, STOPPED) and not mention["is_family"]
            for target in targets:
                yield [
                    next(numbers),
                    note_id,
                    _NO_CONCEPT,
                    _snippet(mention),
                    str(mention["start"]),
                    " ".join(mention["text"].split())[:_LONGEST_TEXT],
                    target,
                    source,
                    system,
                    now.date(),
                    now,
                    "Y" if mention["is_present"] or is_over else "N",
                    "past" if mention["is_historical"] or is_over else "present",
                    _modifiers(mention, "" if is_own else cui),
                ]
    advice = "" if mapped or is_omop else " Give --omop-vocabulary, the folder with CONCEPT.csv."
    counts = f"{unmapped:,} of {next(numbers) - 1:,}"
    logger.info("Rows without a standard concept: %s.%s", counts, advice)


def _snippet(mention: Record) -> str:
    """As much of the sentence around the mention as fits, with room for a leading apostrophe."""
    sentence, text = mention["sentence"] or "", " ".join(mention["text"].split())
    room = _LONGEST_TEXT - 1
    centred = sentence.find(text) - max(0, room - len(text)) // 2
    start = max(0, min(centred, len(sentence) - room))
    return sentence[start : start + room]


def _modifiers(mention: Record, other_id: str) -> str:
    """In the form of the specification's example. `other_id` is a concept that is not OMOP's."""
    cells = context_cells(mention)
    pairs = {
        "negated": mention["is_negated"] and mention["status"] != RESOLVED,
        "subject": "family" if mention["is_family"] else "patient",
        "uncertain": mention["is_uncertain"],
        "conditional": mention["is_hypothetical"],
        "historical": mention["is_historical"],
        "section": mention["section"] or "",
        "score": f"{mention['score']:.2f}",
        "status": mention["status"],
        **{title: cells[title] for title in ATTRIBUTE_COLUMNS},
        "concept": other_id,
    }
    written = (
        f"{key}={_modifier(value)}" for key, value in pairs.items() if value not in ("", None)
    )
    return ",".join(written)[:_LONGEST_MODIFIERS]


def _modifier(value: Any) -> str:
    """A note's words must not pass for a further modifier."""
    if isinstance(value, float):
        return f"{value:.12g}"
    text = str(value).lower() if isinstance(value, bool) else " ".join(value.split())
    return text.replace(",", "%2C").replace("=", "%3D")
