from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..io.outputs import check_output_files
from ..io.sheets import write_sheet
from ..pipeline.loading import find_normalizer, is_pipeline, open_pipeline_or_terminology
from .options import Output


def ancestors(
    source: Annotated[str, typer.Argument(help="A terminology or a pipeline.")],
    output: Output = None,
) -> None:
    """Write a table with each concept and everything above it, itself included."""
    check_output_files([output], [source], source if is_pipeline(Path(source)) else None)
    terminology = find_normalizer(open_pipeline_or_terminology(source, {})).terminology

    def rows() -> Iterator[list[str]]:
        yield ["concept_id", "ancestor_id", "ancestor_name"]
        for row, cui in enumerate(terminology):
            for above in (row, *terminology.above(row)):
                yield [cui, terminology.ids[above], terminology.preferred_name(above)]

    write_sheet(output, rows())
