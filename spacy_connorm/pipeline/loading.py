"""Making, loading and saving whole pipelines."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import spacy
import srsly
from spacy.language import Language
from spacy.util import get_lang_class, is_package, load_config, load_meta

from ..errors import ConnormError
from ..lang import language_rules
from ..util.locking import locked
from ..util.replacing import check_writable, replacing
from ..util.storage import MANIFEST, damaged
from .assertion import ConceptAssertion
from .normalizer import ConceptNormalizer
from .saving import NOTICE
from .tokenizer import TOKENIZER

_SPACYS_FILES: dict[str, Callable[[Path], Any]] = {
    "meta.json": srsly.read_json,
    # Its last section shows that it is whole.
    "config.cfg": lambda path: load_config(path)["initialize"]["tokenizer"],
    "tokenizer": srsly.read_msgpack,
    "vocab/strings.json": srsly.read_json,
    "vocab/vectors": np.load,
    "vocab/vectors.cfg": srsly.read_json,
    "vocab/key2row": lambda path: dict(srsly.read_msgpack(path)),
    "vocab/lookups.bin": lambda path: dict(srsly.read_msgpack(path)),
}


def blank_pipeline(lang: str) -> Language:
    """With the linear tokenizer, unless the language has a tokenizer of another kind."""
    try:
        usual = get_lang_class(lang).Defaults.config.get("nlp", {}).get("tokenizer") is None
        config = {"nlp": {"tokenizer": {"@tokenizers": TOKENIZER}}} if usual else {}
        return spacy.blank(lang, config=config)
    except ImportError:
        raise ConnormError(f"spaCy cannot load the language {lang!r}. Try xx.") from None


def new_pipeline(
    config: dict[str, Any], *, spotter: bool = True, lang: str = "en", assertion: bool | None = None
) -> Language:
    """By default it has the assertion component if cues are shipped for the language."""
    nlp = blank_pipeline(lang)
    if spotter:
        nlp.add_pipe("concept_spotter")
    nlp.add_pipe("concept_normalizer", config=config)
    has_cues = language_rules(nlp.lang or lang).table("cues.tsv") is not None
    set_assertion(nlp, has_cues if assertion is None else assertion)
    return nlp


def has_assertion(nlp: Language) -> bool:
    return any(isinstance(component, ConceptAssertion) for _, component in nlp.pipeline)


def set_assertion(nlp: Language, is_wanted: bool | None) -> None:
    """Add the assertion component or take it out. None leaves the pipeline as it is."""
    names = [name for name, component in nlp.components if isinstance(component, ConceptAssertion)]
    if is_wanted is False:
        for name in names:
            nlp.remove_pipe(name)
    elif is_wanted and not names:
        nlp.add_pipe("concept_assertion")
    elif is_wanted and not has_assertion(nlp):
        nlp.enable_pipe(names[0])


def load_pipeline(name: str | Path, exclude: Sequence[str] = ()) -> Language:
    try:
        return spacy.load(name, exclude=exclude)
    except ConnormError:
        raise
    except Exception as error:
        _check_spacys_files(Path(name))
        if unknown := re.search(r"\[E(?:002|893)\].*? '(.+?)'", str(error)):
            raise ConnormError(
                f"{name} uses {unknown[1]}, which is not registered. Give --code a "
                "Python file that defines it, or that imports its package."
            ) from None
        if not isinstance(error, OSError):
            raise
        if Path(name).is_dir() and error.filename:
            raise damaged(Path(error.filename)) from None
        raise ConnormError(
            f"{name} is neither a pipeline's folder nor an installed one. See `connorm build`."
        ) from None


def _check_spacys_files(folder: Path) -> None:
    """spaCy's own errors do not say which file is at fault."""
    for name, read in _SPACYS_FILES.items() if any(folder.glob(f"*/{MANIFEST}")) else ():
        try:
            read(folder / name)
        except Exception:
            raise damaged(folder / name) from None


def is_pipeline(path: Path) -> bool:
    return (path / "config.cfg").is_file() and (path / "meta.json").is_file()


def open_pipeline_or_terminology(source: str, config: dict[str, Any]) -> Language:
    """A saved pipeline, or else a new one for the terminology at `source`."""
    if is_pipeline(Path(source)) or (not Path(source).exists() and is_package(source)):
        return load_pipeline(source)
    return new_pipeline({"terminology": source, **config})


def find_normalizer(nlp: Language) -> ConceptNormalizer:
    """The pipeline's last normalizer, whose links are the ones that stay."""
    for _, component in reversed(nlp.pipeline):
        if isinstance(component, ConceptNormalizer):
            return component
    raise ConnormError(
        "The pipeline has no concept_normalizer. `connorm build` makes one that has."
    )


def check_output(path: Path) -> None:
    """Saving replaces the folder, so it must hold nothing but an earlier pipeline of ours."""
    check_writable(path)
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not is_pipeline(path) or not any(path.glob(f"*/{MANIFEST}")):
        raise ConnormError(
            f"{path} exists and is not a pipeline with a normalizer. Name a new or empty folder."
        )
    saved = {
        "config.cfg",
        "meta.json",
        "tokenizer",
        "vocab",
        NOTICE.name,
        *load_meta(path / "meta.json")["components"],
    }
    if others := sorted(
        p.name for p in path.iterdir() if p.name not in saved and p.name != ".DS_Store"
    ):
        raise ConnormError(
            f"Saving would delete {path / others[0]}. Move it, or name another folder."
        )


def save_pipeline(nlp: Language, path: Path) -> None:
    check_output(path)
    with replacing(path) as draft:
        nlp.to_disk(draft)


@contextmanager
def editing(name: str, output: Path, exclude: Sequence[str] = ()) -> Iterator[Language]:
    """Load a pipeline, and save it once it is changed. Edits of one folder take turns."""
    check_output(output)
    with locked(output) if output.exists() else nullcontext():
        nlp = load_pipeline(name, exclude)
        yield nlp
        save_pipeline(nlp, output)
