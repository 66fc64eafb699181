"""Writing results whole or not at all, and never over an input."""

import json
import os.path
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import smart_open

from ..errors import ConnormError
from ..util.replacing import check_writable, replacing


def _check_not_an_input(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """An output must replace neither an input nor a file in an input folder."""
    if output.is_file():
        sources = [Path(item).resolve() for item in inputs if item and os.path.exists(item)]
        if any(output.resolve().is_relative_to(source) for source in sources):
            raise ConnormError(f"{output} is also an input. Name another output file.")


def check_output_files(
    outputs: Iterable[Path | None], inputs: Sequence[str | Path | None], pipeline: str | None
) -> None:
    """Before a long job, so that its result is not lost for want of a place."""
    paths = [output for output in outputs if output]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ConnormError("Two outputs have the same name. Give each a file of its own.")
    for path in paths:
        _check_not_an_input(path, inputs)
        check_writable(path)
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            raise ConnormError(f"{path} is a folder, or lies in a file. Name a file to write.")
        if pipeline and path.resolve().is_relative_to(Path(pipeline).resolve()):
            raise ConnormError(f"{path} lies in the pipeline's folder. Name a file outside it.")
        if path.name.lower().endswith((".xlsx.gz", ".parquet.gz")):
            raise ConnormError(f"{path} would be compressed twice. Leave out the .gz.")


@contextmanager
def writing_text(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Write a text file whole or not at all, gzipped if its name says so, or standard output."""
    if path is None:
        yield sys.stdout
        return
    with (
        replacing(path) as draft,
        smart_open.open(draft, "w", encoding=encoding, errors="replace", newline="") as file,
    ):
        yield file


def write_json(path: Path, value: Any) -> None:
    with writing_text(path) as file:
        file.write(json.dumps(value, indent=1) + "\n")
