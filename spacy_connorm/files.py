"""Reading users' files, and writing results whole or not at all."""

import ctypes
import hashlib
import json
import os.path
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

import smart_open

from .errors import ConnormError

DEFAULT_ENCODING = "utf-8-sig"
MAX_LINE_LENGTH = 10_000_000


@contextmanager
def open_input(
    path: Path, encoding: str | None = None, errors: str | None = None
) -> Iterator[IO[Any]]:
    """Open a plain or gzipped file: as text if an encoding is given, or else as bytes."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ConnormError(f"{path} {problem}. Check the path.")
    mode, newline = ("r", "") if encoding else ("rb", None)
    try:
        with smart_open.open(
            path.absolute(), mode, encoding=encoding, errors=errors, newline=newline
        ) as file:
            yield file
    except UnicodeError:
        raise ConnormError(
            f"{path} is not {str(encoding or 'utf-8').removesuffix('-sig')} text. Save it as "
            "UTF-8, or set the encoding option (such as cp1252 or utf-16)."
        ) from None
    except (KeyError, IndexError):
        raise
    except (OSError, EOFError, LookupError, zlib.error) as error:
        raise ConnormError(f"{path} cannot be read: {error}.") from None


def read_lines(
    path: Path, encoding: str = DEFAULT_ENCODING, errors: str = "strict"
) -> Iterator[str]:
    """Stream a text file. Line ends are kept as they are."""
    with open_input(path, encoding, errors) as file:
        while line := file.readline(MAX_LINE_LENGTH):
            if len(line) == MAX_LINE_LENGTH:
                raise ConnormError(f"{path} has a line of {MAX_LINE_LENGTH:,} characters or more.")
            yield line


def read_json(path: Path) -> Any:
    with open_input(path) as file:
        return parse_json(file.read(), str(path), 0)


def parse_json_lines(lines: Iterator[str], source: str) -> Iterator[tuple[int, Any]]:
    """Each line's number and value."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, parse_json(line.strip(), source, number - 1)


def parse_json(data: str | bytes, source: str, lines_before: int) -> Any:
    try:
        # Numbers stay as they were written, since an ID such as 250.10 is not 250.1.
        return json.loads(data, parse_float=str)
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise ConnormError(f"{source}, line {line}: not valid JSON. {error.msg}.") from None
    except UnicodeError:
        raise ConnormError(f"{source} is not UTF-8, as JSON must be. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise ConnormError(f"{source} is nested too deeply, or has too long a number.") from None


def plain_name(path: Path) -> str:
    """The lower-case file name, without `.gz`."""
    return path.name.lower().removesuffix(".gz")


def plain_suffix(path: Path) -> str:
    return Path(plain_name(path)).suffix


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below a folder but the hidden ones, such as those that macOS and Excel leave."""
    for name in sorted(name for name in os.listdir(folder) if not name.startswith((".", "~$"))):
        path = folder / name
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from files_in(path)


def stamp(source: str | None) -> Any:
    """What changes when a file or folder does."""
    if not source or not os.path.exists(source):
        return source
    files = files_in(Path(source)) if os.path.isdir(source) else [Path(source)]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
