"""Records as the table NOTE_NLP of the OMOP Common Data Model, version 5.4."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from importlib.metadata import version
from itertools import count
from typing import Any

from ..errors import ConnormError
from ..terminology import Terminology
from .records import Record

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
    records: Iterable[Record], terminology: Terminology, needs_integers: bool = False
) -> Iterator[list[Any]]:
    """The header, and a row for each mention and concept.

    needs_integers: Whether the file has no place for a note's ID that is text.
    """
    now, numbers = datetime.now().replace(microsecond=0), count(1)
    made_by = ["spacy-connorm", version("spacy-connorm"), terminology.name, terminology.version]
    system = " ".join(filter(None, made_by))[:_LONGEST_TEXT]
    is_omop, has_warned = "OMOP" in terminology.name.split(" + "), False
    yield _HEADER
    for record in records:
        note_id = int(record["id"]) if _INTEGER.fullmatch(str(record["id"])) else record["id"]
        if record["mentions"] and not isinstance(note_id, int) and not has_warned:
            if needs_integers:
                raise ConnormError(f"{_OTHER_IDS} Name them with --id-column, or write CSV.")
            has_warned = True
            logger.warning("%s They are written as they are.", _OTHER_IDS)
        for mention in record["mentions"]:
            for cui in mention["cuis"] or [""]:
                concept_id = int(cui) if is_omop and _INTEGER.fullmatch(cui) else _NO_CONCEPT
                yield [
                    next(numbers),
                    note_id,
                    _NO_CONCEPT,
                    _snippet(mention),
                    str(mention["start"]),
                    " ".join(mention["text"].split())[:_LONGEST_TEXT],
                    concept_id,
                    _NO_CONCEPT,
                    system,
                    now.date(),
                    now,
                    "Y" if mention["is_present"] else "N",
                    "past" if mention["is_historical"] else "present",
                    _modifiers(mention, "" if concept_id else cui),
                ]


def _snippet(mention: Record) -> str:
    """As much of the sentence around the mention as fits, with room for a leading apostrophe."""
    sentence, text, room = mention["sentence"], " ".join(mention["text"].split()), _LONGEST_TEXT - 1
    centred = sentence.find(text) - max(0, room - len(text)) // 2
    start = max(0, min(centred, len(sentence) - room))
    return sentence[start : start + room]


def _modifiers(mention: Record, other_id: str) -> str:
    """In the form of the specification's example. `other_id` is a concept that is not OMOP's."""
    pairs = {
        "negated": mention["is_negated"],
        "subject": "family" if mention["is_family"] else "patient",
        "uncertain": mention["is_uncertain"],
        "conditional": mention["is_hypothetical"],
        "historical": mention["is_historical"],
        "section": mention["section"] or "",
        "score": f"{mention['score']:.2f}",
        "concept": other_id,
    }
    written = {k: str(v).lower() if isinstance(v, bool) else v for k, v in pairs.items() if v != ""}
    return ",".join(f"{key}={value}" for key, value in written.items())[:_LONGEST_MODIFIERS]
