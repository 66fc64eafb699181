"""Reading users' files."""

import hashlib
import io
import logging
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, AnyStr

from smart_open.compression import compression_wrapper

from ..errors import ConnormError

logger = logging.getLogger("spacy_connorm")

DEFAULT_ENCODING = "utf-8-sig"
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*JSON_LINES_SUFFIXES, ".json")
MAX_LINE_LENGTH = 10_000_000
_HEAD_BYTES, _SAMPLE_BYTES = 50_000, 4_000_000

# A file on disk, or in a zip archive.
File = Path | zipfile.Path


@contextmanager
def open_input(
    path: File, encoding: str | None = None, errors: str | None = None
) -> Iterator[IO[Any]]:
    """Open a plain or gzipped file: as text if an encoding is given, or else as bytes."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ConnormError(f"{path} {problem}. Check the path.")
    try:
        with (
            _open_bytes(path) as packed,
            compression_wrapper(packed, "rb", filename=path.name.lower()) as file,
        ):
            yield io.TextIOWrapper(file, encoding, errors, newline="") if encoding else file
    except UnicodeError:
        raise ConnormError(
            f"{path} is not {str(encoding or 'utf-8').removesuffix('-sig')} text. Save it as "
            "UTF-8, or set the encoding option (such as cp1252 or utf-16)."
        ) from None
    except (KeyError, IndexError):
        raise
    except (
        OSError,
        EOFError,
        LookupError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        raise ConnormError(f"{path} cannot be read: {error}.") from None


def _open_bytes(path: File) -> IO[bytes]:
    try:
        return path.open("rb")
    except RuntimeError:
        raise ConnormError(
            f"{path} has a password, or is packed in a way that cannot be read. Unpack the archive."
        ) from None


def encoding_of(path: File, is_quiet: bool = False) -> str:
    """Windows saves text as UTF-8, as UTF-16 or in its Western code page."""
    with open_input(path) as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
        sample += file.read(len(sample) % 2)
    found = decoded(sample).original_encoding
    if found in ("cp1252", "latin-1") and not is_quiet:
        logger.warning(
            "%s is not UTF-8, and is read as %s. The encoding option sets it.", path, found
        )
    return (
        DEFAULT_ENCODING if found in (None, "utf-8") else re.sub(r"(?<=16|32)[lb]e", "", str(found))
    )


def decoded(data: bytes, declared: str | None = None) -> Any:
    """The one guess at an encoding: `original_encoding`, and the text as `unicode_markup`."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(
        data, [declared] if declared else [], user_encodings=["utf-8", "cp1252", "latin-1"]
    )


def encodable(text: str) -> str:
    """JSON can spell half of an emoji, which UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def read_lines(
    path: File, encoding: str = DEFAULT_ENCODING, errors: str = "strict"
) -> Iterator[str]:
    """Stream a text file. Line ends are kept as they are."""
    with open_input(path, encoding, errors) as file:
        yield from limited_lines(file, path)


def limited_lines(file: IO[AnyStr], path: File | str) -> Iterator[AnyStr]:
    while line := file.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise ConnormError(f"{path} has a line of {MAX_LINE_LENGTH:,} characters or more.")
        yield line


def first_lines(path: File) -> list[str]:
    """The first filled lines, which tell formats apart."""
    with open_input(path) as file:
        text = decoded(file.read(_HEAD_BYTES)).unicode_markup or ""
    return [line for line in text.splitlines() if line.strip()] or [""]


def plain_name(path: File) -> str:
    """The lower-case file name, without `.gz`."""
    return path.name.lower().removesuffix(".gz")


def plain_suffix(path: File) -> str:
    return Path(plain_name(path)).suffix


def bare_name(path: Path) -> str:
    """The file name as it is spelled, without its suffix and `.gz`."""
    return path.name[: len(plain_name(path)) - len(plain_suffix(path))]


def files_in(folder: Path) -> Iterator[Path]:
    """Every file below a folder but the hidden ones, such as those that macOS and Excel leave."""
    for name in sorted(name for name in os.listdir(folder) if not name.startswith((".", "~$"))):
        path = folder / name
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from files_in(path)


def files_in_zip(archive: Path) -> list[zipfile.Path]:
    """Every file in a zip archive but the hidden ones."""
    try:
        root = zipfile.Path(archive)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise ConnormError(f"{archive} is damaged or no zip archive. Download it again.") from None
    members = (root / name for name in sorted(root.root.namelist()))
    return [file for file in members if not file.is_dir() and not file.name.startswith(".")]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
