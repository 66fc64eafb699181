"""The saved format: named arrays, blobs and JSON values, with a version and no pickle."""

import json
import os.path
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from multiprocessing.context import get_spawning_popen
from pathlib import Path
from typing import Any, Self

import numpy as np
import srsly

from ..errors import ConnormError
from .replacing import replacing

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
# Of larger ones only the size is checked, or loading would have to read them.
_LARGEST_CHECKED_ARRAY = 10_000_000
# Windows cannot replace a file that is mapped, which saving a pipeline over itself must do.
_SMALLEST_MAPPED_ARRAY = 100_000_000 if os.name == "nt" else 0

State = dict[str, Any]
# For each earlier format, what turns its state into the next one's. pipeline/migrate.py fills it.
MIGRATIONS: dict[int, Callable[[State], State]] = {}


def nest(prefix: str, state: Mapping[str, Any]) -> State:
    return {f"{prefix}.{key}": value for key, value in state.items()}


def section(prefix: str, state: Mapping[str, Any]) -> State:
    """Undo `nest`."""
    start = f"{prefix}."
    return {key[len(start) :]: value for key, value in state.items() if key.startswith(start)}


def write_state(folder: Path, state: State, checks_all: bool = False) -> None:
    """Write all files anew, and then rename them: the older ones may be memory-mapped."""
    sizes, checksums, values, earlier = {}, {}, {}, set()
    with suppress(OSError, ValueError, LookupError, TypeError):
        earlier = set(json.loads((folder / MANIFEST).read_bytes())["files"])
    with ExitStack() as renames:
        manifest = renames.enter_context(replacing(folder / MANIFEST))
        for key, value in state.items():
            if not isinstance(value, np.ndarray | bytes):
                values[key] = value
                continue
            name = f"{key}.{'bin' if isinstance(value, bytes) else 'npy'}"
            draft = renames.enter_context(replacing(folder / name, like=folder / MANIFEST))
            if isinstance(value, bytes):
                draft.write_bytes(value)
            else:
                np.save(draft, value, allow_pickle=False)
            sizes[name] = draft.stat().st_size
            if checks_all or isinstance(value, bytes) or sizes[name] <= _LARGEST_CHECKED_ARRAY:
                checksums[name] = zlib.crc32(draft.read_bytes())
        content = {
            "format": FORMAT_VERSION,
            "files": sizes,
            "checksums": checksums,
            "values": values,
        }
        manifest.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
    for path in folder.iterdir():
        if path.name in earlier and path.name not in sizes:
            path.unlink()


def read_state(folder: Path) -> State:
    """Read what `write_state` wrote, in any release. Arrays are memory-mapped."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        _check_version(version := int(manifest["format"]))
        state, sizes = dict(manifest["values"]), dict(manifest["files"])
    except ConnormError:
        raise
    except (OSError, ValueError, LookupError, TypeError):
        raise damaged(folder / MANIFEST) from None
    for name, size in sizes.items():
        path, checksum = folder / name, manifest.get("checksums", {}).get(name)
        if not path.is_file() or path.stat().st_size != size:
            raise damaged(path)
        data = path.read_bytes() if path.suffix == ".bin" or checksum is not None else b""
        if checksum is not None and zlib.crc32(data) != checksum:
            raise damaged(path)
        state[path.stem] = data if path.suffix == ".bin" else _map(path)
    return _migrated(state, version)


def _map(path: Path) -> np.ndarray:
    try:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        raise damaged(path) from None
    if mapped.nbytes < _SMALLEST_MAPPED_ARRAY:
        return np.array(mapped)
    mapped.opened = path.stat()
    # A plain view is faster to index than a memmap.
    return np.asarray(mapped)


class _MappedAgain:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple:
        return _map, (self.path,)


def for_workers(value: Any) -> Any:
    """What to pickle. A process that is being spawned maps an array's file, and gets no copy."""
    mapped: Any = getattr(value, "base", None)
    if not isinstance(mapped, np.memmap) or get_spawning_popen() is None:
        return value
    path = Path(str(mapped.filename))
    is_same = path.exists() and os.path.samestat(path.stat(), vars(mapped)["opened"])
    return _MappedAgain(path) if is_same and value.shape == mapped.shape else value


def pack_state(state: State) -> bytes:
    return srsly.msgpack_dumps({"format": FORMAT_VERSION, "state": state})


def unpack_state(data: bytes) -> State:
    message = srsly.msgpack_loads(data)
    _check_version(message["format"])
    return _migrated(message["state"], message["format"])


class SavedAsState:
    """spaCy's four methods of saving and loading, for a component that has a `State`."""

    def _state(self) -> State:
        raise NotImplementedError

    def _restore(self, state: State) -> Self:
        raise NotImplementedError

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_state(Path(path), self._state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(read_state(Path(path)))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return pack_state(self._state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(unpack_state(bytes_data))


def _migrated(state: State, version: int) -> State:
    for earlier in range(version, FORMAT_VERSION):
        state = MIGRATIONS[earlier](state)
    return state


def _check_version(version: int) -> None:
    if version not in (*MIGRATIONS, FORMAT_VERSION):
        raise ConnormError(
            f"This was saved in format version {version}, and the installed spacy-connorm reads "
            f"up to version {FORMAT_VERSION}. Upgrade spacy-connorm."
        )


def damaged(path: Path) -> ConnormError:
    return ConnormError(f"{path} is missing or damaged. Copy or install the pipeline again.")
