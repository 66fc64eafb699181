import json
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from spacy.language import Language

from ..errors import ConnormError
from ..files import DEFAULT_ENCODING, check_not_an_input, plain_suffix, writing_text
from ..mentions import select_spans
from ..pipeline.columns import linked_rows, open_terms
from ..pipeline.whole import find_normalizer, load_pipeline, new_pipeline
from ..progress import progress
from ..sheets import write_sheet
from ..terminology.readers.release import as_list
from .notes import JSON_SUFFIXES, SHEET_SUFFIXES, Note, check_inputs, is_path, read_notes
from .options import Encoding, NoEncoder, ReaderOptions, Threshold, terminology_source
from .tables import print_table, printable

Record = dict[str, Any]


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def link(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="Text, or text files, JSON Lines files and folders. Default: stdin."),
    ] = None,
    pipeline: Annotated[
        str | None, typer.Option("--pipeline", "-p", help="A pipeline's folder or package name.")
    ] = None,
    terminology: Annotated[
        str | None,
        typer.Option("--terminology", "-t", help="Link to this one instead.", show_default="hpo"),
    ] = None,
    options: ReaderOptions = None,
    column: Annotated[
        str | None, typer.Option(help="Link this column of a CSV, TSV or xlsx table of terms.")
    ] = None,
    xrefs: Annotated[
        str, typer.Option(help="With --column, add these sources' codes, such as UMLS,SNOMEDCT_US.")
    ] = "",
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here.")] = None,
    format: Annotated[
        Format | None,
        typer.Option("--format", "-f", show_default="table, or as the output is named"),
    ] = None,
    jsonl_input: Annotated[
        bool, typer.Option("--jsonl-input", help="The input is JSON Lines, whatever its name.")
    ] = False,
    threshold: Threshold = None,
    no_encoder: NoEncoder = False,
    encoding: Encoding = None,
) -> None:
    """Find the mentions in text and link them to concepts."""
    inputs = inputs or []
    check_inputs(inputs, column is not None, jsonl_input)
    if column is not None and (len(inputs) != 1 or format):
        raise ConnormError("--column takes one table, and writes the format of --output's name.")
    table = open_terms(Path(inputs[0]), column, encoding) if column is not None else None
    check_not_an_input(output, [*inputs, terminology, pipeline])
    if pipeline and (terminology or options or no_encoder):
        raise ConnormError("A saved pipeline has its own terminology and encoder. Give it alone.")
    if pipeline:
        nlp = load_pipeline(pipeline)
    else:
        encoder = {"encoder": None} if no_encoder else {}
        nlp = new_pipeline(
            {"terminology": terminology_source(terminology or "hpo", options, None), **encoder}
        )
    if threshold is not None:
        find_normalizer(nlp).threshold = threshold
    if table:
        rows = linked_rows(find_normalizer(nlp), *table, as_list(xrefs or None))
        write_sheet(output, rows, table[0].delimiter or ",")
        return
    if len(nlp.pipeline) == 1:
        raise ConnormError(
            "The pipeline has no spotter or NER to find mentions. It can link a table's --column."
        )
    records = _link_notes(nlp, read_notes(inputs, encoding or DEFAULT_ENCODING, jsonl_input))
    suffix = plain_suffix(output) if output and format is None else ""
    tables = partial(_write_tables, titled=len(inputs) != 1 or is_path(inputs[0]))
    write = _write_jsonl if format == Format.jsonl or suffix in JSON_SUFFIXES else tables
    if output is None:
        write(records, sys.stdout)
    elif suffix in SHEET_SUFFIXES:
        write_sheet(output, _sheet_rows(progress(records, "Linking", "notes")))
    else:
        with writing_text(output) as file:
            write(progress(records, "Linking", "notes"), file)


def _link_notes(nlp: Language, notes: Iterable[Note]) -> Iterator[Record]:
    normalizer = find_normalizer(nlp)
    terminology = normalizer.terminology

    def checked(note: Note) -> tuple[str, Any]:
        if len(note.text) > nlp.max_length:
            raise ConnormError(f"Note {note.id} is over {nlp.max_length:,} characters. Split it.")
        return note.text.encode("utf-8", "replace").decode(), note.id

    for doc, note_id in nlp.pipe(map(checked, notes), as_tuples=True, batch_size=64):
        mentions = []
        for span in select_spans(doc, normalizer.spans_key, normalizer.linked_labels):
            concepts = [terminology[cui] for cui in span._.cuis]
            xrefs = [xref for concept in concepts for xref in concept.xrefs]
            mentions.append(
                {
                    "text": span.text,
                    "start": span.start_char,
                    "end": span.end_char,
                    "label": span.label_,
                    "cui": span._.cui,
                    "cuis": span._.cuis,
                    "name": " | ".join(concept.name for concept in concepts) or None,
                    "umls": [x.removeprefix("UMLS:") for x in xrefs if x.startswith("UMLS:")],
                    "score": span._.cui_score,
                    "candidates": span._.cui_candidates[:5],
                }
            )
        yield {"id": note_id, "mentions": mentions}


def _write_jsonl(records: Iterable[Record], file: TextIO) -> None:
    for record in records:
        file.write(json.dumps(record) + "\n")


def _sheet_rows(records: Iterable[Record]) -> Iterator[list[Any]]:
    yield ["note", "start", "end", "text", "concept_id", "concept_name", "score"]
    for record in records:
        for m in record["mentions"]:
            link = ["|".join(m["cuis"]), m["name"] or "", m["score"]]
            yield [str(record["id"]), m["start"], m["end"], m["text"], *link]


def _write_tables(records: Iterable[Record], file: TextIO, titled: bool) -> None:
    for record in records:
        mentions = record["mentions"]
        if titled:
            print(printable(str(record["id"])), file=file)
        if not mentions:
            print("No mentions found.", file=file)
            continue
        columns = {
            "Mention": [mention["text"] for mention in mentions],
            "ID": [" | ".join(mention["cuis"]) or "-" for mention in mentions],
            "UMLS": [next(iter(mention["umls"]), "") for mention in mentions],
            "Concept": [mention["name"] or "CUI-less" for mention in mentions],
            "Score": [f"{mention['score']:.2f}" for mention in mentions],
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        print_table(list(columns), zip(*columns.values(), strict=True), file)
