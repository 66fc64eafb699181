import json
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from ..errors import ConnormError
from ..files import DEFAULT_ENCODING, check_not_an_input, plain_suffix, writing_text
from ..lists import as_list
from ..pipeline.columns import linked_rows, open_terms
from ..pipeline.records import Record, link_notes
from ..pipeline.whole import find_normalizer, load_pipeline, new_pipeline
from ..progress import progress
from ..sheets import write_sheet
from .notes import JSON_SUFFIXES, SHEET_SUFFIXES, check_inputs, is_path, read_notes
from .options import Encoding, NoEncoder, ReaderOptions, Threshold, terminology_source
from .tables import print_table, printable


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
    attrs: Annotated[
        str, typer.Option(help="Span attributes to add, such as is_negated,is_family.")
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
    if column is not None and attrs:
        raise ConnormError("--attrs is for notes. A column's terms have no sentence around them.")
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
    attributes = as_list(attrs or None)
    notes = read_notes(inputs, encoding or DEFAULT_ENCODING, jsonl_input)
    records = link_notes(nlp, notes, attributes)
    suffix = plain_suffix(output) if output and format is None else ""
    tables = partial(_write_tables, titled=len(inputs) != 1 or is_path(inputs[0]))
    write = _write_jsonl if format == Format.jsonl or suffix in JSON_SUFFIXES else tables
    if output is None:
        write(records, sys.stdout)
    elif suffix in SHEET_SUFFIXES:
        write_sheet(output, _sheet_rows(progress(records, "Linking", "notes"), attributes))
    else:
        with writing_text(output) as file:
            write(progress(records, "Linking", "notes"), file)


def _write_jsonl(records: Iterable[Record], file: TextIO) -> None:
    for record in records:
        file.write(json.dumps(record) + "\n")


def _sheet_rows(records: Iterable[Record], attributes: list[str]) -> Iterator[list[Any]]:
    yield ["note", "start", "end", "text", "concept_id", "concept_name", "score", *attributes]
    for record in records:
        for m in record["mentions"]:
            link = ["|".join(m["cuis"]), m["name"] or "", m["score"]]
            yield [str(record["id"]), m["start"], m["end"], m["text"], *link, *_cells(m)]


def _cells(mention: Record) -> list[str]:
    values = mention["attrs"].values()
    return [v if isinstance(v, str) else "" if v is None else json.dumps(v) for v in values]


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
        rows = [_cells(mention) for mention in mentions]
        columns |= dict(zip(mentions[0]["attrs"], map(list, zip(*rows, strict=True)), strict=True))
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        print_table(list(columns), zip(*columns.values(), strict=True), file)
