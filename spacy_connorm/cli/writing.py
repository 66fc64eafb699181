"""The formats of `connorm link`."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from ..errors import ConnormError
from ..io.files import JSON_SUFFIXES, plain_suffix
from ..io.outputs import writing_text
from ..io.sheets import SHEET_SUFFIXES, write_sheet
from ..jobs.fhir import RESOURCE_TYPES, resources
from ..jobs.omop import NOTE_NLP_TYPES, note_nlp_rows
from ..jobs.omop_vocabulary import standard_concepts
from ..jobs.records import Record, attr_cells, attribute_words, concept_words, status_words
from ..jobs.results import write_jsonl, write_mentions
from ..jobs.xrefs import check_sources, with_xrefs
from ..terminology import Terminology
from ..terminology.presets import CLINICAL_TYPES
from ..util.options import as_list
from .tables import print_table, printable

logger = logging.getLogger("spacy_connorm")


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    omop = "omop"
    fhir = "fhir"


@dataclass(frozen=True)
class Writer:
    """The options that say what is written, and where."""

    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="Write here. Run a killed job again, and it resumes."),
    ] = None
    format: Annotated[
        Format | None,
        typer.Option("--format", "-f", show_default="table, or as the output is named"),
    ] = None
    attrs: Annotated[
        str, typer.Option(help="Span attributes to add, such as is_negated,is_family.")
    ] = ""
    xrefs: Annotated[
        str, typer.Option(help="Add these sources' codes, such as UMLS,SNOMEDCT_US.")
    ] = ""
    code_system: Annotated[
        str | None, typer.Option(help="With --format fhir, the URI of a terminology of your own.")
    ] = None
    omop_vocabulary: Annotated[
        Path | None, typer.Option(help="With --format omop, the folder or zip with CONCEPT.csv.")
    ] = None

    @property
    def is_export(self) -> bool:
        return self.format in (Format.omop, Format.fhir)

    @property
    def paths(self) -> list[Path]:
        """The files that are written. Standard output has none."""
        if not self.output:
            return []
        if self.format == Format.fhir and (self.output[-1] in "/\\" or Path(self.output).is_dir()):
            return [Path(self.output, f"{kind}.ndjson") for kind in RESOURCE_TYPES]
        return [Path(self.output)]

    @property
    def path(self) -> Path | None:
        return next(iter(self.paths), None)

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path) if self.path else ""

    def check(self) -> None:
        if self.format == Format.omop:
            if self.suffix in JSON_SUFFIXES:
                raise ConnormError(
                    "--format omop writes a table. Name a CSV, TSV, xlsx or Parquet file."
                )
            if self.xrefs:
                raise ConnormError("--format omop has no place for --xrefs.")
        elif self.format == Format.fhir and self.suffix in SHEET_SUFFIXES:
            raise ConnormError("--format fhir writes NDJSON. Name a folder, such as fhir/.")
        elif self.format and self.suffix in (".xlsx", ".parquet"):
            raise ConnormError(f"--format does not fit the name {self.output}. Leave it out.")
        if self.is_export and self.attrs:
            raise ConnormError(f"--format {self.format} has no place for --attrs.")
        if self.code_system and not (
            self.format == Format.fhir and re.fullmatch(r"[a-z]+:\S+", self.code_system)
        ):
            raise ConnormError("--code-system goes with --format fhir, and takes a URI.")
        if self.omop_vocabulary and self.format != Format.omop:
            raise ConnormError("--omop-vocabulary goes with --format omop.")

    def prepared(
        self, terminology: Terminology, added: Sequence[str], titled: bool
    ) -> Callable[[Iterable[Record]], None]:
        """What writes the records. Its faults are met now, and not after a long job.

        added: A table's columns after `error`.
        titled: Whether the terminal shows each note's ID.
        """
        attrs, sources = as_list(self.attrs or None), as_list(self.xrefs or None)
        check_sources(terminology, sources)
        mapped = (
            standard_concepts(self.omop_vocabulary, terminology) if self.omop_vocabulary else {}
        )

        def write(records: Iterable[Record]) -> None:
            records = with_xrefs(records, terminology, sources)
            if self.format == Format.omop:
                rows = note_nlp_rows(records, terminology, mapped, self.suffix == ".parquet")
                write_sheet(self.path, rows, numbers=NOTE_NLP_TYPES, encoding="utf-8")
            elif self.format == Format.fhir:
                self._write_fhir(resources(records, terminology, self.code_system, sources))
            elif self.format is None and self.suffix in SHEET_SUFFIXES:
                write_mentions(self.path, records, [*attrs, *sources], added)
            else:
                with writing_text(self.path) as file:
                    if self.format == Format.jsonl or (
                        not self.format and self.suffix in JSON_SUFFIXES
                    ):
                        write_jsonl(records, file)
                    else:
                        _write_tables(records, file, titled)

        return write

    def _write_fhir(self, found: Iterable[Record]) -> None:
        """One file takes only the first type, the Conditions."""
        counts: Counter[str] = Counter()
        with ExitStack() as stack:
            targets: Sequence[Path | None] = self.paths or [None]
            opened = [stack.enter_context(writing_text(path)) for path in targets]
            files = dict(zip(RESOURCE_TYPES, opened, strict=False))
            for resource in found:
                counts[kind := resource["resourceType"]] += 1
                if kind in files:
                    write_jsonl([resource], files[kind])
        logger.info(
            "Resources: %s.", ", ".join(f"{counts.pop(kind, 0):,} {kind}" for kind in files)
        )
        if counts:
            logger.info(
                "For the %s of other types, give --output a folder, such as fhir/.",
                f"{counts.total():,}",
            )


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
        "Concept": concept_words(mention),
        "Score": f"{mention['score']:.2f}" if mention["score"] else "",
        **attr_cells(mention),
        "Status": ", ".join(status_words(mention))
        + ("" if sureness is None else f" {sureness:.2f}"),
        "Attributes": attribute_words(mention),
    }
