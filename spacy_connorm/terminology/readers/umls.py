"""The UMLS Metathesaurus in Rich Release Format: a META folder."""

import os.path
import re
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING
from ...util.options import as_list, the_nearest
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.rxnorm import MADE_OF, STANDS_BELOW
from ..conventions.snomed import split_tag, without_tag
from ..semantic_types import SEMANTIC_TYPES, type_key
from .languages import ENGLISH, check_languages, language_code, language_codes
from .release import Release, check_present
from .rrf import (
    ATOM_WIDTH,
    CODE,
    CUI,
    ISPREF,
    LAT,
    SAB,
    SRL,
    STR,
    STT,
    SUPPRESS,
    SUPPRESSED,
    TS,
    TTY,
    Atom,
    read_relations,
)

_ATOMS = "mrconso.rrf"
# SNOMED CT's fully specified names, current and obsolete, and NLM's respellings of them.
_TAGGED_TYPES = ("FN", "OF", "MTH_FN", "MTH_OF")


def read_umls(
    path: Path,
    builder: TerminologyBuilder,
    sources: str | Sequence[str] | None = None,
    synonym_sources: str | Sequence[str] | None = None,
    languages: str | Sequence[str] = "ENG",
    types: str | Sequence[str] | None = None,
    parents: bool = True,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Add the CUIs of the chosen sources and types, with their current names."""
    release = Release(path, _ATOMS, encoding=encoding)
    builder.meta.update(name="UMLS", version=_version(release))
    wanted_sources, wanted_languages = set(as_list(sources)), language_codes(languages)
    gives_name = _name_filter(wanted_sources, as_list(synonym_sources))
    of_type = _concepts_of_types(release, [types] if isinstance(types, str) else types)
    in_sources = _concepts_in_sources(
        release, wanted_sources, set(as_list(synonym_sources)) - {"all", "level0"}
    )
    ranked = (row for row in release.rows("mrrank.rrf", 4) if row[0].isdecimal())
    ranks = {(row[1], row[2]): int(row[0]) for row in ranked}
    present: set[str] = set()

    def precedence(atom: Atom) -> tuple[int, int, bool, bool, bool]:
        language = wanted_languages.index(atom[LAT])
        rank = ranks.get((atom[SAB], atom[TTY]), 0)
        return language, -rank, atom[TS] != "P", atom[STT] != "PF", atom[ISPREF] != "Y"

    for cui, group in groupby(release.rows(_ATOMS, ATOM_WIDTH), itemgetter(CUI)):
        atoms = list(group)
        for atom in atoms:
            atom[LAT] = language_code(atom[LAT])
            present.add(atom[LAT])
        if any(kept is not None and cui not in kept for kept in (of_type, in_sources)):
            builder.skipped["atoms of concepts outside the chosen sources or types"] += len(atoms)
            continue
        current = [atom for atom in atoms if atom[SUPPRESS] not in SUPPRESSED]
        named = [atom for atom in current if atom[LAT] in wanted_languages and gives_name(atom)]
        builder.skipped["suppressed atoms"] += len(atoms) - len(current)
        builder.skipped["atoms in other languages or sources"] += len(current) - len(named)
        if not named:
            continue
        named.sort(key=precedence)
        coded = (atom for atom in current if atom[LAT] in wanted_languages or atom[LAT] == ENGLISH)
        xrefs = dict.fromkeys(f"{a[SAB]}:{a[CODE]}" for a in coded if a[CODE] not in ("", "NOCODE"))
        names = list(dict.fromkeys(map(_name, named)))
        with located(str(release.main)):
            builder.add(cui, names, xrefs=xrefs)
        # Marked, so that it also wins where a concept's atoms are not on adjacent lines.
        if precedence(named[0])[0] == 0 and not any(precedence(named[0])[2:]):
            builder.add(cui, names[:1], kind=NameKind.PREFERRED)
    check_languages(wanted_languages, present, release.main)
    _add_details(release, builder)
    if parents:
        _add_relations(release, builder, wanted_sources)


def _name(atom: Atom) -> str:
    is_tagged = atom[TTY] in _TAGGED_TYPES and atom[SAB].startswith(("SNOMEDCT", "SCT", "MEDCIN"))
    return split_tag(atom[STR])[0] if is_tagged else without_tag(atom[STR])


def _add_details(release: Release, builder: TerminologyBuilder) -> None:
    for cui, tui, *_ in release.rows("mrsty.rrf", 6):
        if cui in builder:
            builder.add(cui, types=[tui])
    for cui, rows in groupby(release.rows("mrdef.rrf", 8), itemgetter(0)):
        if cui in builder:
            builder.add(cui, definition=next((r[5] for r in rows if r[6] not in SUPPRESSED), ""))
    # SY is a merge. The other relations only point at something similar.
    for old, _, relation, _, _, new, *_ in release.rows("mrcui.rrf", 7):
        if relation == "SY":
            builder.redirect(old, new)
        else:
            builder.skipped["links from retired CUIs that are no merges"] += 1


def _add_relations(release: Release, builder: TerminologyBuilder, sources: set[str]) -> None:
    relations = read_relations(release, "mrrel.rrf", "|PAR|", "|RXNORM|")
    for subject, kind, relation, other, source in relations:
        if subject not in builder or other not in builder:
            continue
        is_chosen = not sources or source in sources
        if kind == "PAR" and is_chosen:
            builder.add(other, parents=[subject])
        elif source == "RXNORM" and relation in STANDS_BELOW:
            builder.add(
                subject,
                parents=[other] if is_chosen else [],
                ingredients=[other] if relation in MADE_OF else [],
            )


def _name_filter(sources: set[str], synonym_sources: list[str]) -> Callable[[Atom], bool]:
    if "all" in synonym_sources or not (sources or synonym_sources):
        return lambda atom: True
    allowed, level_0 = sources.union(synonym_sources), "level0" in synonym_sources
    return lambda atom: atom[SAB] in allowed or (level_0 and atom[SRL] == "0")


def _concepts_in_sources(release: Release, sources: set[str], others: set[str]) -> set[str] | None:
    """The concepts that `sources` have, or None for all. The `others` are only checked."""
    concepts, present = set(), set()
    for atom in release.rows(_ATOMS, ATOM_WIDTH) if sources or others else ():
        present.add(atom[SAB])
        if atom[SAB] in sources and atom[SUPPRESS] not in SUPPRESSED:
            concepts.add(atom[CUI])
    check_present(sources | others, present, "source", release.main)
    return concepts if sources else None


def _concepts_of_types(release: Release, types: Sequence[str] | None) -> set[str] | None:
    """A type is its TUI or its name."""
    if not types:
        return None
    if not release.parts("mrsty.rrf"):
        raise ConnormError(f"The types option needs MRSTY.RRF, which is not beside {release.main}.")
    wanted = {part for item in types for part in (as_list(item) if item[1:2].isdigit() else [item])}
    keys = set(map(type_key, wanted))
    concepts: set[str] = set()
    present = {*SEMANTIC_TYPES.values()}
    for cui, tui, _, name, *_ in release.rows("mrsty.rrf", 6):
        present.update((tui, name))
        if type_key(tui) in keys or name in wanted:
            concepts.add(cui)
    # A subset of UMLS may lack a type, but an unknown name is more likely a slip.
    known = set(map(type_key, present))
    if absent := sorted(name for name in wanted if type_key(name) not in known):
        raise ConnormError(
            f"UMLS has no semantic type {absent[0]!r}.{the_nearest(absent[0], present)}"
        )
    return concepts


def _version(release: Release) -> str | None:
    stated = (row[3] for row in release.rows("mrdoc.rrf", 4) if row[1] == "umls.release.name")
    in_path = re.findall(r"\d{4}A[AB]", os.path.abspath(str(release.main)))
    return next(stated, None) or next(iter(in_path), None)
