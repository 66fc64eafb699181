import os.path
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, TextIO

import typer

from ..errors import ConnormError
from ..io.files import JSON_SUFFIXES, plain_suffix
from ..io.outputs import writing_text
from ..io.sheets import SHEET_SUFFIXES, write_sheet
from ..jobs.cohort import Cohort, Criterion, member_rows
from ..jobs.earlier import is_link_output, read_link_output
from ..jobs.linking import prepare
from ..jobs.records import Record, mention_records
from ..jobs.results import Tally, reported, write_jsonl
from ..jobs.workers import link_notes
from ..pipeline.loading import find_normalizer, set_assertion
from ..util.progress import progress
from .options import ChosenPipeline, GivenNotes, Output, Processes
from .tables import print_table, printable

_SENTENCES_SHOWN = 3


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def cohort(
    notes: GivenNotes,
    chosen: ChosenPipeline,
    concepts: Annotated[
        list[str], typer.Option("--concept", help="A name or an ID. Repeat it for several.")
    ],
    exclude: Annotated[
        list[str] | None, typer.Option(help="Leave out whoever has this concept.")
    ] = None,
    needs_all: Annotated[
        bool, typer.Option("--all", help="Require every --concept, and not just one.")
    ] = False,
    current: Annotated[
        bool, typer.Option("--current", help="Do not count historical mentions.")
    ] = False,
    output: Output = None,
    format: Annotated[
        Format | None,
        typer.Option("--format", "-f", show_default="table, or as the output is named"),
    ] = None,
    processes: Processes = 1,
) -> None:
    """List the notes or patients that have a concept, or one under it, as present."""
    inputs, encoding = notes.inputs or [], notes.encoding
    chosen.check_outputs(notes, output)
    suffix = plain_suffix(output) if output else ""
    if format and suffix in (".xlsx", ".parquet"):
        raise ConnormError(f"--format does not fit the name {output}. Leave it out.")
    linked = [i for i in inputs if os.path.isfile(i) and is_link_output(Path(i), encoding)]
    unlinked = [item for item in inputs if item not in linked]
    has_notes = bool(unlinked) or not inputs
    if not has_notes and (notes.text_column or notes.id_column or chosen.threshold is not None):
        raise ConnormError(
            "These notes are linked already. --text-column, --id-column and --threshold go with "
            "`connorm link`."
        )
    notes = replace(notes, inputs=unlinked)
    if has_notes:
        notes.check(is_a_job=True)
    nlp = chosen.load()
    normalizer = find_normalizer(nlp)
    wanted, unwanted = (
        [Criterion.of(c, normalizer) for c in cs or ()] for cs in (concepts, exclude)
    )
    is_jsonl = format == Format.jsonl or (format is None and suffix in JSON_SUFFIXES)

    def say(message: str) -> None:
        typer.echo(printable(message), err=is_jsonl and not output)

    for verb, criteria in (("Concept", wanted), ("Excluding", unwanted)):
        for criterion in criteria:
            say(f"{verb}: {criterion.describe(normalizer.terminology)}")
    sources = [_with_patients(Path(path), encoding, bool(notes.patient_column)) for path in linked]
    if has_notes:
        set_assertion(nlp, True)
        prepare(nlp, [])
        sources.append(link_notes(nlp, notes, mention_records, processes))
    found, tally = Cohort(normalizer.terminology, wanted, unwanted, needs_all, current), Tally()
    found.add(tally.count(reported(progress(chain(*sources), "Reading", "notes"))))
    members = found.members()
    if suffix in SHEET_SUFFIXES and not format:
        write_sheet(output, member_rows(members), numbers={"mentions": "int64", "notes": "int64"})
    else:
        with writing_text(output) as file:
            (write_jsonl if is_jsonl else _write_table)(members, file)
    total = f"{found.size_of_input:,} {'patients' if found.has_patients else 'notes'}"
    say(
        f"In the cohort: {len(members):,} of {total}."
        + (f" Excluded: {found.excluded:,}." if unwanted else "")
        + (f" Wrote {output}" if output else "")
    )
    tally.check()


def _with_patients(path: Path, encoding: str | None, are_needed: bool) -> Iterator[Record]:
    for record in read_link_output(path, encoding, None):
        if are_needed and "patient" not in record and not record["error"]:
            raise ConnormError(f"{path} has no patients. Give `connorm link` the --patient-column.")
        yield record


def _write_table(members: list[Record], file: TextIO) -> None:
    rows = []
    for member in members:
        pairs = list(dict.fromkeys((item["name"], item["sentence"]) for item in member["evidence"]))
        more = len(pairs) - _SENTENCES_SHOWN
        shown = pairs[:_SENTENCES_SHOWN] + [("", f"and {more:,} more")] * (more > 0)
        rows += [["" if row else member["id"], *pair] for row, pair in enumerate(shown)]
    if rows:
        print_table(["ID", "Concept", "Evidence"], rows, file)
