from collections.abc import Iterable, Iterator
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
from ..jobs.cohort import Cohort, Question, member_rows
from ..jobs.criteria import Criterion
from ..jobs.earlier import link_outputs, read_link_output
from ..jobs.failures import Tally, reported
from ..jobs.inputs import Notes
from ..jobs.linking import prepare
from ..jobs.records import Record, mention_records
from ..jobs.results import write_jsonl
from ..jobs.workers import link_notes
from ..pipeline.loading import find_normalizer, set_assertion
from ..text.flags import PRESENT
from ..util.options import as_list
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
        list[str],
        typer.Option(
            "--concept", help="A name, an ID, or such as 'HbA1c > 8'. Repeat it for several."
        ),
    ],
    exclude: Annotated[
        list[str] | None, typer.Option(help="Leave out whoever has this concept.")
    ] = None,
    needs_all: Annotated[
        bool, typer.Option("--all", help="Require every --concept, and not just one.")
    ] = False,
    current: Annotated[
        bool, typer.Option("--current", help="Of the past history, count only what lasts.")
    ] = False,
    status: Annotated[
        list[str] | None,
        typer.Option(help="Count each --concept in these, such as stopped.", show_default=PRESENT),
    ] = None,
    since: Annotated[str, typer.Option(help="Read notes from this year, month or day on.")] = "",
    until: Annotated[str, typer.Option(help="Read notes through this year, month or day.")] = "",
    output: Output = None,
    format: Annotated[
        Format | None,
        typer.Option("--format", "-f", show_default="table, or as the output is named"),
    ] = None,
    processes: Processes = 1,
) -> None:
    """List the notes or patients that have a concept, in notes or in an output of `link`."""
    chosen.check_outputs(notes, output)
    suffix = plain_suffix(output) if output else ""
    if format and suffix in (".xlsx", ".parquet"):
        raise ConnormError(f"--format does not fit the name {output}. Leave it out.")
    earlier = {item: link_outputs(item, notes.encoding) for item in notes.inputs or ["-"]}
    notes = replace(notes, inputs=[item for item, paths in earlier.items() if not paths])
    if notes.inputs:
        notes.check(is_a_job=True)
    elif notes.text_column or notes.id_column or chosen.threshold is not None:
        raise ConnormError(
            "These notes are linked already. --text-column, --id-column and --threshold go with "
            "`connorm link`."
        )
    nlp = chosen.load()
    normalizer = find_normalizer(nlp)
    wanted, unwanted = (
        [Criterion.of(c, normalizer) for c in cs or ()] for cs in (concepts, exclude)
    )
    statuses = as_list(",".join(status or [PRESENT]).lower())
    question = Question(wanted, unwanted, needs_all, current, statuses, since, until)
    is_jsonl = format == Format.jsonl or (format is None and suffix in JSON_SUFFIXES)

    def say(*lines: str) -> None:
        for line in lines:
            typer.echo(printable(line), err=is_jsonl and not output)

    say(*question.describe(normalizer.terminology))
    sources = [_earlier_records(path, notes) for path in chain(*earlier.values())]
    if notes.inputs:
        set_assertion(nlp, True)
        prepare(nlp)
        sources.append(link_notes(nlp, notes, mention_records, processes))
    found, tally = Cohort(question, normalizer.terminology), Tally()
    found.add(tally.count(reported(progress(chain(*sources), "Reading", "notes"))))
    if suffix in SHEET_SUFFIXES and not format:
        numbers = {"mentions": "int64", "notes": "int64"}
        write_sheet(output, member_rows(found.members()), numbers=numbers)
    else:
        with writing_text(output) as file:
            (write_jsonl if is_jsonl else _write_table)(found.members(), file)
    say(*(f"Left out, {what}: {count:,}." for what, count in (+found.left_out).items()))
    say(found.summary() + (f" Wrote {output}" if output else ""))
    tally.check()


def _earlier_records(path: Path, notes: Notes) -> Iterator[Record]:
    for record in read_link_output(path, notes.encoding, notes.date_format):
        if notes.patient_column and "patient" not in record and not record["error"]:
            raise ConnormError(f"{path} has no patients. Give `connorm link` the --patient-column.")
        # Typed notes, and the output of an earlier release, name no file.
        yield {"source": str(path)} | record


def _write_table(members: Iterable[Record], file: TextIO) -> None:
    rows = []
    for member in members:
        pairs = list(dict.fromkeys((item["name"], item["sentence"]) for item in member["evidence"]))
        more = len(pairs) - _SENTENCES_SHOWN
        shown = pairs[:_SENTENCES_SHOWN] + [("", f"and {more:,} more")] * (more > 0)
        rows += [["" if row else member["id"], *pair] for row, pair in enumerate(shown)]
    if rows:
        print_table(["ID", "Concept", "Evidence"], rows, file)
