import json
from typing import Annotated

import typer

from ..index.summary import summarize
from ..pipeline.loading import find_normalizer, new_pipeline, open_pipeline_or_terminology
from .options import MoreSources, ReaderOptions, terminology_source
from .tables import print_table, printable

_SECTIONS = {
    "counts": ("Contents", "Count"),
    "types": ("Type", "Concepts"),
    "ambiguous": ("Most ambiguous names", "Concepts"),
    "skipped": ("Skipped or adjusted", "Count"),
}
_ROWS_SHOWN = 30


def info(
    source: Annotated[str, typer.Argument(help="A terminology or a pipeline.")],
    options: ReaderOptions = None,
    also: MoreSources = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
) -> None:
    """Show what a terminology or a pipeline holds."""
    if options or also:
        nlp = new_pipeline({"terminology": terminology_source(source, options, also)})
    else:
        nlp = open_pipeline_or_terminology(source, {})
    summary = summarize(find_normalizer(nlp).linker.dictionary)
    if as_json:
        typer.echo(json.dumps(summary, indent=1))
        return
    typer.echo(printable(f"{summary['source']}, version {summary['version'] or 'not stated'}"))
    if summary["sources"]:
        typer.echo()
        print_table(("Source", "Version"), summary["sources"].items())
    for key, headers in _SECTIONS.items():
        rows = [(name, f"{count:,}") for name, count in summary[key].items() if count]
        if rows:
            typer.echo()
            if len(rows) > _ROWS_SHOWN:
                rows[_ROWS_SHOWN:] = [(f"and {len(rows) - _ROWS_SHOWN:,} more", "")]
            print_table(headers, rows)
