from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ConnormError
from ..io.files import JSON_SUFFIXES, encodable
from ..jobs.columns import write_linked
from ..jobs.failures import Tally, reported
from ..jobs.identity import job_identity
from ..jobs.inputs import is_path
from ..jobs.journal import journaled
from ..jobs.linking import prepare
from ..jobs.note import Note
from ..jobs.records import CONTEXT_COLUMNS, Record, mention_records
from ..jobs.results import NOTE_COLUMNS
from ..jobs.workers import link_notes
from ..pages import limited, links_page, write_page
from ..pipeline.loading import find_normalizer, has_assertion
from ..terminology.presets import has_clinical_types
from ..util.options import as_list
from ..util.progress import progress
from ..util.replacing import is_device
from .code import Code
from .options import Assertion, ChosenPipeline, GivenNotes, Processes
from .writing import Format, Writer


def link(
    notes: GivenNotes,
    chosen: ChosenPipeline,
    writer: Writer,
    column: Annotated[
        str | None, typer.Option(help="Link this column of a table of terms.")
    ] = None,
    with_columns: Annotated[
        str, typer.Option(help="Read these columns with each term, such as specimen,unit.")
    ] = "",
    html: Annotated[Path | None, typer.Option(help="Write a page with the notes marked.")] = None,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Also write each note's text, which offsets count.")
    ] = False,
    processes: Processes = 1,
    assertion: Assertion = None,
    code: Code = None,
) -> None:
    """Find the mentions in text and link them to concepts."""
    inputs, attributes, output = notes.inputs or [], as_list(writer.attrs or None), writer.path
    writer.check()
    chosen.check_outputs(notes, *writer.paths, html)
    if writer.is_export and assertion is False:
        raise ConnormError(f"--format {writer.format} needs the assertion.")
    assertion = writer.is_export or assertion

    if column is not None:
        if writer.format or writer.suffix in JSON_SUFFIXES:
            raise ConnormError("--column writes CSV, TSV, xlsx or Parquet, by --output's name.")
        sheet, terms = notes.terms(column, attributes or html or with_text or processes > 1)
        details = [sheet.column(title) for title in as_list(with_columns or None)]
        sources = as_list(writer.xrefs or None)
        write_linked(output, chosen.load(assertion), sheet, [terms, *details], sources)
        return
    if with_columns:
        raise ConnormError("--with-columns adds to the terms of --column. Name that column too.")

    notes.check(is_a_job=bool(output))
    shown = limited(notes) if html else None
    nlp = chosen.load(assertion)
    prepare(nlp, attributes, is_brief=notes.are_typed and processes == 1)

    def linked(some: Iterable[Note]) -> Iterator[Record]:
        some, again = tee(some)
        found = link_notes(nlp, some, partial(mention_records, attrs=attributes), processes)
        records = (
            record | {"note_text": encodable(note.text)} if with_text else record
            for record, note in zip(found, again, strict=True)
        )
        return reported(progress(records, "Linking", "notes") if output else records)

    tally, titled = Tally(), len(inputs) != 1 or is_path(inputs[0])
    concepts = find_normalizer(nlp).terminology
    added = CONTEXT_COLUMNS * has_assertion(nlp) + NOTE_COLUMNS
    added += ["label"] * has_clinical_types(concepts) + ["note_text"] * with_text
    write = writer.prepared(concepts, added, titled)
    if html and shown is not None:
        records = list(tally.count(linked(shown)))
        write_page(html, links_page(shown, records, concepts))
        if output or writer.format:
            write(records)
        else:
            typer.echo(f"Wrote {html}")
    elif output and not is_device(output):
        options = {
            "--attrs": attributes,
            "--with-text": with_text,
            "--threshold": chosen.threshold,
            "--backend": chosen.backend,
        }
        identity = job_identity(notes, nlp, code or (), options)
        with journaled(output, identity, notes, linked) as finished:
            write(tally.count(finished))
        what = "the resources" if writer.format == Format.fhir else f"{tally.mentions:,} mentions"
        typer.echo(f"Wrote {what} of {tally.notes:,} notes to {writer.output}")
    else:
        write(tally.count(linked(notes)))
    tally.check()
