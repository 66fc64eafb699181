from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..io.outputs import check_output_files
from ..io.sheets import write_sheet
from ..jobs.changes import CHANGE_HEADER, changed_rows
from ..jobs.columns import open_terms
from ..pipeline.loading import find_normalizer, is_pipeline, open_pipeline_or_terminology
from .options import Encoding, NoEncoder, NoTransformers, Output, model_settings
from .tables import print_table


def diff(
    old: Annotated[str, typer.Argument(help="A pipeline or a terminology.")],
    new: Annotated[str, typer.Argument(help="Another pipeline or terminology.")],
    terms: Annotated[Path, typer.Argument(help="A table of terms, with a header.")],
    column: Annotated[str | None, typer.Option(help="Its column, if it has several.")] = None,
    output: Output = None,
    no_encoder: NoEncoder = False,
    no_transformers: NoTransformers = False,
    encoding: Encoding = None,
) -> None:
    """List the terms whose links differ between two pipelines or terminologies."""
    for source in (old, new):
        check_output_files([output], [source, terms], source if is_pipeline(Path(source)) else None)
    sheet, index = open_terms(terms, column, encoding)
    counts = Counter(cells[index].strip() for _, cells in sheet.rows() if cells[index].strip())
    config = model_settings(no_encoder, no_transformers)
    before, after = (find_normalizer(open_pipeline_or_terminology(s, config)) for s in (old, new))
    rows = list(changed_rows(before, after, counts))
    if output:
        write_sheet(output, [CHANGE_HEADER, *rows], numbers={"rows": "int64"})
    elif rows:
        print_table(CHANGE_HEADER, rows)
    typer.echo(f"{len(rows):,} of {len(counts):,} distinct terms change.")
