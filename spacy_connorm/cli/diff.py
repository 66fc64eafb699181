from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..files import check_not_an_input
from ..jobs.columns import open_terms
from ..pipeline.whole import find_normalizer, open_pipeline_or_terminology
from ..sheets import write_sheet
from .options import Encoding, NoEncoder
from .tables import print_table

_HEADER = ["term", "rows", "old_id", "old_name", "new_id", "new_name", "change"]


def diff(
    old: Annotated[str, typer.Argument(help="A pipeline or a terminology.")],
    new: Annotated[str, typer.Argument(help="Another pipeline or terminology.")],
    terms: Annotated[Path, typer.Argument(help="A table of terms, with a header.")],
    column: Annotated[str | None, typer.Option(help="Its column, if it has several.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save as a table.")] = None,
    no_encoder: NoEncoder = False,
    encoding: Encoding = None,
) -> None:
    """List the terms whose links differ between two pipelines or terminologies."""
    check_not_an_input(output, [old, new, terms])
    sheet, index = open_terms(terms, column, encoding)
    counts = Counter(cells[index].strip() for _, cells in sheet.rows() if cells[index].strip())
    config = {"encoder": None} if no_encoder else {}
    before, after = (find_normalizer(open_pipeline_or_terminology(s, config)) for s in (old, new))
    rows: list[list[str | float]] = []
    for term, was, now in zip(
        counts, before.normalize(counts), after.normalize(counts), strict=True
    ):
        if set(was.cuis) == set(now.cuis):
            continue
        if not (was.cuis and now.cuis):
            change = "newly linked" if now.cuis else "no longer linked"
        elif set(map(after.terminology.resolve, was.cuis)) == set(now.cuis):
            change = "ID replaced"
        else:
            change = "other concept"
        row: list[str | float] = [term, counts[term]]
        for link, side in ((was, before), (now, after)):
            row += ["|".join(link.cuis), "|".join(side.terminology[c].name for c in link.cuis)]
        rows.append([*row, change])
    if output:
        write_sheet(output, [_HEADER, *rows])
    elif rows:
        print_table(_HEADER, rows)
    typer.echo(f"{len(rows):,} of {len(counts):,} distinct terms change.")
