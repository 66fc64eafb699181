"""Making, loading and saving whole pipelines."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import is_package

from ..errors import ConnormError
from ..files import replacing
from .normalizer import ConceptNormalizer


def blank_pipeline(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError:
        raise ConnormError(f"spaCy cannot load the language {lang!r}. Try xx.") from None


def new_pipeline(config: dict[str, Any], *, spotter: bool = True, lang: str = "en") -> Language:
    nlp = blank_pipeline(lang)
    if spotter:
        nlp.add_pipe("concept_spotter")
    nlp.add_pipe("concept_normalizer", config=config)
    return nlp


def load_pipeline(name: str | Path) -> Language:
    try:
        return spacy.load(name)
    except OSError:
        raise ConnormError(
            f"{name} is neither a pipeline's folder nor an installed one. `connorm build` makes one."
        ) from None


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
    """Saving replaces the folder, so it must hold nothing but an earlier pipeline."""
    if path.exists() and not is_pipeline(path) and (path.is_file() or any(path.iterdir())):
        raise ConnormError(f"{path} exists and is not a pipeline. Name a new or empty folder.")


def save_pipeline(nlp: Language, path: Path) -> None:
    check_output(path)
    with replacing(path) as draft:
        nlp.to_disk(draft)
