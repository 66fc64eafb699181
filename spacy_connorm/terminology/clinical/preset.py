"""Cutting a large terminology down to the four clinical types."""

from collections import Counter

import numpy as np

from ...errors import ConnormError
from ...lang import ENGLISH
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.clinical import stem_key, vague_keys
from ..presets import CLINICAL, TEST, clinical_types
from ..store import Terminology
from ..subsets import copy_into


def with_clinical_preset(whole: Terminology, built_in: Terminology) -> Terminology:
    """The built-in terminology knows what the types cannot tell.

    It gives a type to "Blood pressure", which UMLS files as a function of the organism. And it
    knows that of two everyday words, "pain" is a finding and "married" is none.
    """
    known = _types_by_name(built_in)
    types = clinical_types(whole)
    _add_types_by_name(types, whole, known)
    if not any(types):
        raise ConnormError(
            f"{whole.name} has nothing for the clinical preset to keep. It needs UMLS's semantic "
            "types, SNOMED CT's tags, OMOP's domains or MeSH's tree numbers as types."
        )
    vague = set()

    def kind_of(cui: str, name: str, kind: NameKind) -> NameKind:
        is_everyday = ENGLISH.is_ordinary_word(name) and name.lower() not in known
        if not is_everyday and not _is_vague(name):
            return kind
        if kind == NameKind.PREFERRED:
            vague.add(cui)
            return kind
        return NameKind.BROAD

    builder = TerminologyBuilder(whole.name)
    kept = np.array(list(map(bool, types)))
    copy_into(builder, whole, kept, kind_of, types.__getitem__, "concepts of no clinical type")
    builder.follow(CLINICAL, vague=sorted(vague))
    return builder.build()


def _is_vague(name: str) -> bool:
    return name.count(" ") < 4 and stem_key(name) in vague_keys()


def _types_by_name(built_in: Terminology) -> dict[str, str]:
    """A preferred name outweighs a synonym: potassium is a drug before it is a test."""
    types = [built_in.type_names[code] for code in built_in.concept_types.values.tolist()]
    rows = np.flatnonzero(built_in.name_kinds <= NameKind.SYNONYM)
    rows = rows[np.argsort(built_in.name_kinds[rows], kind="stable")[::-1]]
    names, owners = built_in.names.take(rows), built_in.name_concepts[rows].tolist()
    return {name.lower(): types[row] for name, row in zip(names, owners, strict=True)}


def _add_types_by_name(types: list[str], whole: Terminology, known: dict[str, str]) -> None:
    """Only a name that no other concept has, or "Abscess" would also be kept as a morphology."""
    names = whole.names.take(whole.name_offsets[:-1])
    uses = Counter(name for name in map(str.lower, names) if name in known)
    for row, name in enumerate(names):
        # A name in capitals is as likely a gene's.
        if uses[name.lower()] == 1 and not name.isupper():
            kind = known[name.lower()]
            # The types call "Blood Glucose" a chemical, and "Body Weight" a sign.
            types[row] = kind if kind == TEST else types[row] or kind
