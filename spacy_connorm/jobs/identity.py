"""What a job's output depends on, so that it resumes only as the same job."""

import hashlib
import json
import os.path
from collections.abc import Iterable
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..io.files import file_digest, files_in
from ..pipeline import ConceptNormalizer
from .inputs import Notes, is_path

# A larger file is known by its size and time.
_LARGEST_READ = 100_000_000


def job_identity(
    notes: Notes, nlp: Language, code: Iterable[Path], options: dict[str, Any]
) -> dict[str, Any]:
    """Each part under the name that a user knows it by. The journal checks the notes' texts."""
    normalizers = [c for _, c in nlp.pipeline if isinstance(c, ConceptNormalizer)]
    return {
        **{
            f"--{own.name.replace('_', '-')}": getattr(notes, own.name) for own in fields(notes)[1:]
        },
        "inputs": [os.path.abspath(i) if is_path(i) else i for i in notes.inputs or ()],
        "--code": list(map(contents, code)),
        # As it was read, since a reader also opens the files that options name, and their siblings.
        "terminology": [_arrays_digest(c.terminology.state()) for c in normalizers],
        "pipeline": [nlp.pipe_names, nlp.config.to_str(), nlp.path and contents(nlp.path)],
        "version of spacy-connorm": version("spacy-connorm"),
        **options,
    }


def contents(source: Path) -> list[Any]:
    """What changes when a file or a folder's files do, and not when they are copied."""
    source = source.expanduser()
    found: list[Any] = []
    for path in files_in(source) if source.is_dir() else [source]:
        size, time = path.stat().st_size, path.stat().st_mtime_ns
        mark = file_digest(path) if size <= _LARGEST_READ else [size, time]
        found.append([path.relative_to(source).as_posix(), mark])
    return found


def _arrays_digest(state: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for key, value in sorted(state.items()):
        digest.update(key.encode())
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).data)
        else:
            digest.update(value if isinstance(value, bytes) else json.dumps(value).encode())
    return digest.hexdigest()
