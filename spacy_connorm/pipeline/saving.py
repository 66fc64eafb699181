"""A pipeline with one of our components is saved with its credits, and without its notes' words.

spaCy saves every word that it has read. It has no hook before that, and tells a sourced component
nothing of its new pipeline, so `Language`'s two methods are wrapped. Other pipelines pass through.
"""

from collections.abc import Iterable
from functools import wraps
from pathlib import Path

import srsly
from spacy.language import Language

NOTICE = Path(__file__).parent.parent / "NOTICE"
_LICENCE = "The terms of its terminology and its models. NOTICE credits the data of spacy-connorm."
_OURS = {"concept_spotter", "concept_normalizer", "concept_assertion"}
_FORMS = ("orth_", "lower_", "norm_", "prefix_", "suffix_", "shape_")
_to_disk, _to_bytes = Language.to_disk, Language.to_bytes


def strings_to_save(nlp: Language) -> list[str]:
    """What other components need of the vocabulary's strings. Ours need none."""
    vocab = nlp.vocab
    kept = {vocab.strings[key] for key in vocab.vectors.key2row if key in vocab.strings}
    for _, component in nlp.components:
        kept.update(map(str, getattr(component, "labels", None) or ()))
    metas = map(nlp.get_pipe_meta, nlp.component_names)
    others = [meta for meta in metas if meta.factory not in _OURS]
    # A lemma is made of a word that was read, and cannot be told from a component's own string.
    if others and not any("token.lemma" in meta.assigns for meta in others):
        read = {getattr(word, form) for word in vocab for form in _FORMS}
        kept.update(string for string in vocab.strings if string not in read)
    return sorted(kept)


def _has_ours(nlp: Language) -> bool:
    return any(nlp.get_pipe_meta(name).factory in _OURS for name in nlp.component_names)


@wraps(_to_disk)
def to_disk(nlp: Language, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
    if not _has_ours(nlp):
        _to_disk(nlp, path, exclude=exclude)
        return
    nlp.meta["license"] = nlp.meta["license"] or _LICENCE
    _to_disk(nlp, path, exclude=[*exclude, "strings"])
    Path(path, NOTICE.name).write_bytes(NOTICE.read_bytes())
    if {"vocab", "strings"}.isdisjoint(exclude):
        srsly.write_json(Path(path, "vocab", "strings.json"), strings_to_save(nlp))


@wraps(_to_bytes)
def to_bytes(nlp: Language, *, exclude: Iterable[str] = ()) -> bytes:
    if not _has_ours(nlp):
        return _to_bytes(nlp, exclude=exclude)
    nlp.meta["license"] = nlp.meta["license"] or _LICENCE
    parts = srsly.msgpack_loads(_to_bytes(nlp, exclude=[*exclude, "strings"]))
    if {"vocab", "strings"}.isdisjoint(exclude):
        strings = {"strings": srsly.json_dumps(strings_to_save(nlp))}
        parts["vocab"] = srsly.msgpack_dumps(srsly.msgpack_loads(parts["vocab"]) | strings)
    return srsly.msgpack_dumps(parts | {NOTICE.name: NOTICE.read_bytes()})


Language.to_disk, Language.to_bytes = to_disk, to_bytes  # type: ignore[method-assign, assignment]
