"""Reading users' text files, and writing results whole or not at all."""

import hashlib
import json
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import smart_open

from .errors import ConnormError

DEFAULT_ENCODING = "utf-8-sig"


def read_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[str]:
    """Stream a plain or compressed text file. Line ends are kept as they are."""
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ConnormError(f"{path} {problem}. Check the path.")
    try:
        with smart_open.open(path.absolute(), encoding=encoding, newline="") as file:
            yield from file
    except UnicodeError:
        raise ConnormError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or set the "
            "encoding option (such as cp1252 or utf-16)."
        ) from None
    except (OSError, EOFError, LookupError, zlib.error) as error:
        raise ConnormError(f"{path} cannot be read: {error}.") from None


def plain_suffix(path: Path) -> str:
    """The lower-case extension, looking through `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder to. It becomes `target` only on success."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{target.name}-", dir=target.parent))
    draft, old = staging / target.name, staging / f"{target.name}.old"
    try:
        yield draft
        if target.is_dir() and draft.is_dir():
            target.rename(old)
        draft.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(staging)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
