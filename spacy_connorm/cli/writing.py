"""The formats of `connorm link`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TextIO

from ..errors import ConnormError
from ..io.files import JSON_SUFFIXES, plain_suffix
from ..io.outputs import writing_text
from ..io.sheets import SHEET_SUFFIXES, write_sheet
from ..jobs.fhir import conditions
from ..jobs.omop import NOTE_NLP_TYPES, note_nlp_rows
from ..jobs.records import Record, attr_cells, attribute_words, status_words
from ..jobs.results import write_jsonl, write_mentions
from ..jobs.xrefs import with_xrefs
from ..terminology import Terminology
from ..terminology.presets import CLINICAL_TYPES
from .tables import print_table, printable


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    omop = "omop"
    fhir = "fhir"


def check_format(format: Format | None, output: Path | None, code_system: str | None) -> None:
    suffix = plain_suffix(output) if output else ""
    if format == Format.omop:
        if suffix in JSON_SUFFIXES:
            raise ConnormError(
                "--format omop writes a table. Name a CSV, TSV, xlsx or Parquet file."
            )
    elif format == Format.fhir and suffix in SHEET_SUFFIXES:
        raise ConnormError("--format fhir writes NDJSON. Name a file such as Condition.ndjson.")
    elif format and suffix in (".xlsx", ".parquet"):
        raise ConnormError(f"--format does not fit the name {output}. Leave it out.")
    if code_system and (format != Format.fhir or not re.fullmatch(r"[a-z]+:\S+", code_system)):
        raise ConnormError("--code-system goes with --format fhir, and takes a URI.")


@dataclass(frozen=True)
class Writer:
    """`added` are a table's columns after `error`. `titled` prints each note's ID above it."""

    output: Path | None
    format: Format | None
    terminology: Terminology
    attributes: Sequence[str]
    added: Sequence[str]
    titled: bool
    code_system: str | None
    xref_sources: Sequence[str] = ()

    def write(self, records: Iterable[Record]) -> None:
        records = with_xrefs(records, self.terminology, self.xref_sources)
        suffix = plain_suffix(self.output) if self.output else ""
        if self.format == Format.omop:
            rows = note_nlp_rows(records, self.terminology, needs_integers=suffix == ".parquet")
            write_sheet(self.output, rows, numbers=NOTE_NLP_TYPES)
        elif self.format is None and suffix in SHEET_SUFFIXES:
            write_mentions(self.output, records, [*self.attributes, *self.xref_sources], self.added)
        else:
            with writing_text(self.output) as file:
                if self.format == Format.fhir:
                    settings = self.terminology, self.code_system, self.xref_sources
                    write_jsonl(conditions(records, *settings), file)
                elif self.format == Format.jsonl or (not self.format and suffix in JSON_SUFFIXES):
                    write_jsonl(records, file)
                else:
                    _write_tables(records, file, self.titled)


def _write_tables(records: Iterable[Record], file: TextIO, titled: bool) -> None:
    for record in records:
        mentions = record["mentions"]
        if titled:
            print(printable(str(record["id"])), file=file)
        if not mentions:
            print("Failed." if record["error"] else "No mentions found.", file=file)
            continue
        rows = list(map(_terminal_cells, mentions))
        titles = [title for title in rows[0] if any(row[title] for row in rows)]
        dimmed = {row for row, m in enumerate(mentions) if not m.get("is_present", True)}
        print_table(titles, ([row[title] for title in titles] for row in rows), file, dimmed)


def _terminal_cells(mention: Record) -> dict[str, str]:
    sureness = mention.get("status_score")
    return {
        "Mention": mention["text"],
        "Type": mention["label"] if mention["label"] in CLINICAL_TYPES else "",
        "ID": " | ".join(mention["cuis"]) or "-",
        "UMLS": next(iter(mention["umls"]), ""),
        "Concept": mention["name"] or ("CUI-less" if mention["score"] else "unlinked"),
        "Score": f"{mention['score']:.2f}" if mention["score"] else "",
        **attr_cells(mention),
        "Status": ", ".join(status_words(mention))
        + ("" if sureness is None else f" {sureness:.2f}"),
        "Attributes": attribute_words(mention),
    }
