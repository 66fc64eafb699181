"""The terms of an OBO ontology, whichever way its file is written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...errors import ConnormError, located
from ...util.options import as_list
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.hpo import PHENOTYPES

SCOPES = {
    "EXACT": NameKind.SYNONYM,
    "NARROW": NameKind.NARROW,
    "RELATED": NameKind.RELATED,
    "BROAD": NameKind.BROAD,
}
_OBSOLETE_MARK = re.compile(r"^obsolete[\s:_]+|\s\(obsolete\)$", re.IGNORECASE)


class Term(NamedTuple):
    """An ontology's term. `place` says where its file has it."""

    place: str
    id: str
    names: list[str]
    synonyms: list[tuple[str, NameKind]]
    alt_ids: list[str]
    xrefs: list[str]
    parents: list[str]
    definition: str
    is_obsolete: bool
    successors: list[str]


def add_terms(
    terms: Iterable[Term], builder: TerminologyBuilder, scopes: str | Sequence[str] | None
) -> None:
    """Add the current terms, with their branches as types, and redirect the obsolete ones."""
    chosen = as_list(tuple(SCOPES) if scopes is None else scopes)
    if unknown := [scope for scope in chosen if scope.upper() not in SCOPES]:
        raise ConnormError(f"Unknown synonym scope {unknown[0]!r}. Choose from {list(SCOPES)}.")
    kinds = {SCOPES[scope.upper()] for scope in chosen}
    names: dict[str, str] = {}
    children: dict[str, list[str]] = defaultdict(list)
    obsolete: list[Term] = []
    in_use: set[str] = set()
    for term in terms:
        if term.is_obsolete:
            obsolete.append(term)
            continue
        with located(term.place):
            _add_term(term, builder, kinds)
        in_use.update(name.casefold() for name in (*term.names, *(n for n, _ in term.synonyms)))
        if term.names:
            names[term.id] = term.names[0]
            for parent in term.parents:
                children[parent].append(term.id)
    _add_obsolete(obsolete, builder, kinds, in_use)
    _add_branches_as_types(names, children, builder)


def _add_term(term: Term, builder: TerminologyBuilder, kinds: set[NameKind]) -> None:
    builder.add(
        term.id,
        term.names,
        kind=NameKind.PREFERRED,
        alt_ids=term.alt_ids,
        xrefs=term.xrefs,
        parents=term.parents,
        definition=term.definition,
    )
    for text, kind in term.synonyms:
        if kind in kinds:
            builder.add(term.id, [text], kind=kind)
        else:
            builder.skipped["synonyms of other scopes"] += 1


def _add_obsolete(
    terms: list[Term], builder: TerminologyBuilder, kinds: set[NameKind], in_use: set[str]
) -> None:
    """A replaced term's IDs lead to its successor, and so do those names that no other term has.

    The successor may be broader, so they are only related names of it.
    """
    replaced = [term for term in terms if len(term.successors) == 1]
    builder.skipped["obsolete terms"] += len(terms)
    builder.skipped["obsolete terms with no successor, or several"] += len(terms) - len(replaced)
    for term in replaced:
        for old in (term.id, *term.alt_ids):
            builder.redirect(old, term.successors[0])
    current = builder.current_ids()
    for term in replaced:
        exact = [text for text, kind in term.synonyms if kind == NameKind.SYNONYM]
        names = [_OBSOLETE_MARK.sub("", name) for name in (*term.names, *exact)]
        if term.id in current and NameKind.RELATED in kinds:
            unused = [name for name in names if name.casefold() not in in_use]
            with located(term.place):
                builder.add(current[term.id], unused, kind=NameKind.RELATED)


def _add_branches_as_types(
    names: dict[str, str], children: dict[str, list[str]], builder: TerminologyBuilder
) -> None:
    """A term's types are the top-level branches above it; in HPO also the organ systems."""
    below_another = {child for parent in names for child in children[parent]}
    roots = [cui for cui in names if cui not in below_another]
    branches = children[roots[0]] if len(roots) == 1 else [r for r in roots if children[r]]
    if PHENOTYPES in branches and len(roots) == 1:
        branches = branches + children[PHENOTYPES]
        builder.meta["name"] = "Human Phenotype Ontology"
        others = [names[cui] for cui in children[roots[0]] if cui != PHENOTYPES]
        builder.follow("hpo", other_branches=others, roots=roots)
    for branch in branches:
        members, frontier = {branch}, {branch}
        while frontier := {child for cui in frontier for child in children[cui]} - members:
            members |= frontier
        for cui in members:
            builder.add(cui, types=[names[branch]])
