"""Writing results whole or not at all, and never over an input."""

import ctypes
import json
import os.path
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import smart_open

from .errors import ConnormError


def is_device(path: Path) -> bool:
    """Or a pipe. /dev/stdout must be written to, and not replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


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
        if path.is_dir() or any(parent.is_file() for parent in path.parents):
            raise ConnormError(f"{path} is a folder, or lies in a file. Name a file to write.")
        if pipeline and path.resolve().is_relative_to(Path(pipeline).resolve()):
            raise ConnormError(f"{path} lies in the pipeline's folder. Name a file outside it.")
        if path.name.lower().endswith((".xlsx.gz", ".parquet.gz")):
            raise ConnormError(f"{path} would be compressed twice. Leave out the .gz.")


@contextmanager
def writing_text(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Write a text file whole or not at all, gzipped if its name says so."""
    with (
        replacing(path) as draft,
        smart_open.open(draft, "w", encoding=encoding, errors="replace", newline="") as file,
    ):
        yield file


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to. It becomes `target` only on success."""
    if is_device(target):
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
    draft, old = staging / target.name, staging / f"{target.name}.old"
    try:
        yield draft
        if target.is_dir() and draft.is_dir():
            if _swap(draft, target):
                return
            target.rename(old)
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(staging)


def _swap(first: Path, second: Path) -> bool:
    """Exchange two folders in one step, where the system can. Python has no call for it."""
    system = ctypes.CDLL(None) if os.name == "posix" else None
    paths, here, exchange = (os.fsencode(first), os.fsencode(second)), -100, 2
    if renameat2 := getattr(system, "renameat2", None):
        return renameat2(here, paths[0], here, paths[1], exchange) == 0
    renamex_np = getattr(system, "renamex_np", None)
    return renamex_np is not None and renamex_np(*paths, exchange) == 0


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")
