"""States that are slow to build and the same for everyone, kept in the user's cache folder."""

import hashlib
import logging
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..errors import ConnormError
from .storage import State, read_state, write_state

logger = logging.getLogger("spacy_connorm")

# Environments with different versions of the package share the folder.
_VERSIONS_KEPT = 4
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def fingerprint(files: Iterable[Path], *values: str) -> str:
    """A key that changes with the files' contents and the values, and not with their paths."""
    digests = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)
    return hashlib.sha256(repr((digests, values)).encode()).hexdigest()[:16]


@cache
def code_of(module: str) -> frozenset[Path]:
    """A module's file, all of the package that it imports in turn, and the data beside those."""
    reached = [Path(module)]
    for path in reached:
        reached.extend(set(_imported_by(path)).difference(reached))
    beside = (file for folder in {path.parent for path in reached} for file in folder.iterdir())
    return frozenset(reached).union(f for f in beside if f.suffix not in ("", ".py"))


def _imported_by(path: Path) -> Iterator[Path]:
    """Inside the package all imports are relative. Parsing the files would take far longer."""
    for dots, module, names in _IMPORT.findall(path.read_text("utf-8")):
        source = path.parents[len(dots) - 1].joinpath(*module.split("."))
        submodules = re.findall(r"\w+", names) if source.is_dir() else []
        for target in (source, *map(source.joinpath, submodules)):
            yield from filter(Path.is_file, [target.with_suffix(".py"), target / "__init__.py"])


def cached_state(name: str, key: str, build: Callable[[], State]) -> State:
    """One process builds it while the others wait. Where nothing can be written, each builds it."""
    folder = user_cache_path("spacy-connorm") / name / key
    with suppress(ConnormError, OSError):
        return read_state(folder)
    with ExitStack() as held:
        with suppress(ConnormError, OSError):
            folder.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(folder.parent / "lock"))
            return read_state(folder)
        state = build()
        try:
            write_state(folder, state, checks_all=True)
            _remove_oldest(folder.parent)
            return read_state(folder)
        except (ConnormError, OSError) as error:
            logger.warning(
                "%s is built anew in each process, as it cannot be cached: %s", name, error
            )
            return state


def _remove_oldest(parent: Path) -> None:
    folders = sorted(filter(Path.is_dir, parent.iterdir()), key=lambda path: path.stat().st_mtime)
    for folder in folders[:-_VERSIONS_KEPT]:
        shutil.rmtree(folder, ignore_errors=True)
