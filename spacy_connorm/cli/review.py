from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..corpora import AnnotatedText, to_docs, write_docs
from ..errors import ConnormError
from ..io.files import plain_suffix
from ..io.outputs import check_output_files
from ..io.sheets import SHEET_SUFFIXES, write_sheet
from ..jobs.columns import column_mentions
from ..jobs.corrections import annotated, read_corrections, right_only_in_context
from ..jobs.failures import Tally, reported
from ..jobs.linking import prepare
from ..jobs.review import review_rows, with_examples
from ..jobs.workers import link_notes
from ..pipeline.loading import editing, find_normalizer
from ..util.progress import progress
from .options import (
    ChosenPipeline,
    Encoding,
    GivenNotes,
    OutputOrInPlace,
    Pipeline,
    Processes,
    where_to_save,
)


def review(
    notes: GivenNotes,
    chosen: ChosenPipeline,
    output: Annotated[Path, typer.Option("--output", "-o", help="An xlsx, CSV or TSV file.")],
    limit: Annotated[int, typer.Option(min=1, help="The most mentions to list.")] = 200,
    column: Annotated[str | None, typer.Option(help="Review this column of terms.")] = None,
    processes: Processes = 1,
) -> None:
    """Write the most doubtful links and statuses to a sheet for `correct`."""
    if plain_suffix(output) not in SHEET_SUFFIXES:
        raise ConnormError(f"{output} must be named .xlsx, .csv or .tsv.")
    if output.exists():
        raise ConnormError(f"{output} exists, and may hold corrections. Name another file.")
    chosen.check_outputs(notes, output)
    table = notes.terms(column, processes > 1) if column is not None else None
    if not table:
        notes.check(is_a_job=True)
    nlp, tally = chosen.load(), Tally()
    prepare(nlp, needs_mentions=not table)
    records = tally.count(reported(link_notes(nlp, notes, with_examples, processes)))
    mentions = (
        column_mentions(find_normalizer(nlp), *table)
        if table
        else (m for r in records for m in r["mentions"])
    )
    rows = list(review_rows(progress(mentions, "Linking", "mentions"), limit))
    write_sheet(output, rows, numbers={"count": "int64", "score": "float64"})
    typer.echo(
        f"Wrote {len(rows) - 1:,} rows to {output}. Under correction, put ok, a candidate's "
        "letter, an ID, a status, or 'no mention' for words that must not be spotted. Then run "
        "`connorm correct`."
    )
    tally.check()


def correct(
    pipeline: Pipeline,
    sheet: Annotated[Path, typer.Argument(help="A sheet of `review`, with corrections.")],
    output: OutputOrInPlace = None,
    training_data: Annotated[
        Path | None,
        typer.Option(
            help="Also learn them as mentions, and write them and any statuses to this .spacy file."
        ),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Make a reviewed sheet's mentions link as corrected."""
    output = where_to_save(pipeline, output)
    if training_data and (training_data.suffix != ".spacy" or training_data.exists()):
        raise ConnormError("--training-data takes the name of a new .spacy file.")
    check_output_files([training_data], [], str(output))
    with editing(pipeline, output) as nlp:
        normalizer = find_normalizer(nlp)
        read = read_corrections(sheet, normalizer.terminology, encoding)
        varying, statuses = right_only_in_context(read, normalizer), read.statuses
        corrections = {text: ids for text, ids in read.concepts.items() if text not in varying}
        texts = [AnnotatedText.phrase(*pair) for pair in corrections.items() if training_data]
        normalizer.correct(corrections, learn=training_data is not None)
        corpus = training_data or sheet.with_suffix(".spacy")
        if statuses and corpus.exists():
            raise ConnormError(f"{corpus} exists. Name a new file with --training-data.")
    if training_data or statuses:
        texts += [annotated(example, nlp) for example in statuses]
        write_docs(to_docs(nlp, texts, Counter(), normalizer.spans_key), corpus)
    links = normalizer.normalize(corrections)
    right = sum(
        {*link.cuis} == {*ids} for link, ids in zip(links, corrections.values(), strict=True)
    )
    typer.echo(f"{right:,} of {len(links):,} mentions now link as corrected. Saved to {output}")
    if varying:
        typer.echo(f"Marked ok, and left alone since their meaning varies: {len(varying):,}.")
    if dismissed := sum(not ids for ids in corrections.values()):
        typer.echo(f"No mention, and no longer spotted: {dismissed:,} of them.")
    if statuses:
        typer.echo(f"Wrote {len(statuses):,} statuses to {corpus}, to train the reader on.")
