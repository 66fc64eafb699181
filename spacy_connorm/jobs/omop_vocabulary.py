"""From a terminology's concepts, through their xrefs, to OMOP's standard concepts."""

from collections import defaultdict
from pathlib import Path

from ..errors import ConnormError
from ..terminology import Terminology
from ..terminology.code_systems import Code, codes_of, equivalent_codes, system_and_code
from ..terminology.readers.release import Release

# OMOP's names for them, with the standard ones first.
_VOCABULARIES = ("SNOMED", "RxNorm", "LOINC", "MeSH", "ICD10CM", "ICD9CM", "ICD10")
_CONCEPT = ["concept_id", "vocabulary_id", "concept_code", "standard_concept", "invalid_reason"]
_RELATIONSHIP = ["concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"]
_INVALID = ("D", "U")

# The ID that OMOP has for a concept's code, and the standard concepts that this means.
Mapped = tuple[int, list[int]]


def standard_concepts(path: Path, terminology: Terminology) -> dict[str, Mapped]:
    """The vocabulary is streamed, and only what the terminology leads to is kept."""
    codes = {
        cui: codes_of(terminology, cui)[:1] + equivalent_codes(terminology, cui, _VOCABULARIES)
        for cui in terminology
    }
    ids, targets = _read(Release(path, "concept.csv"), {c for own in codes.values() for c in own})
    found = {}
    for cui, own in codes.items():
        if mapped := [ids[code] for code in own if ids.get(code) in targets]:
            found[cui] = mapped[0], targets[mapped[0]]
    if not found:
        raise ConnormError(
            f"{path} has no standard concept for any code of {terminology.name}. It needs "
            "CONCEPT_RELATIONSHIP.csv too, and vocabularies such as SNOMED, RxNorm and LOINC."
        )
    return found


def _read(release: Release, wanted: set[Code]) -> tuple[dict[Code, int], dict[int, list[int]]]:
    bare = {code for _, code in wanted}
    ids, others, targets = {}, set(), defaultdict(list)
    for concept, vocabulary, code, standard, invalid in release.columns("concept.csv", _CONCEPT):
        if code in bare and (known := system_and_code(f"{vocabulary}:{code}")) and known in wanted:
            ids[known] = _number(concept)
            if standard == "S" and invalid not in _INVALID:
                targets[ids[known]] = [ids[known]]
            else:
                others.add(concept)
    for first, second, kind, invalid in release.columns("concept_relationship.csv", _RELATIONSHIP):
        if kind == "Maps to" and first in others and invalid not in _INVALID:
            targets[int(first)].append(_number(second))
    return ids, dict(targets)


def _number(concept_id: str) -> int:
    if not concept_id.isdecimal():
        raise ConnormError(f"OMOP's concept IDs are whole numbers, and {concept_id!r} is none.")
    return int(concept_id)
