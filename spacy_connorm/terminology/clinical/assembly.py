"""Three layers make the terminology. A later one takes a name from the concepts of an earlier."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from ...util.cache import fingerprint
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.clinical import stems_of, vague_keys
from ..conventions.hpo import PHENOTYPES
from ..presets import CLINICAL, PROBLEM, PROCEDURE, TEST
from ..readers.obo import read_obo
from ..store import Terminology
from .facts import EVERYDAY, FACTS, Facts, read_everyday_terms, read_facts


def clinical_terminology(hpo_path: Path) -> Terminology:
    """Assemble it. Its version follows the contents of its three sources."""
    hpo_builder = TerminologyBuilder("")
    read_obo(hpo_path, hpo_builder)
    hpo = hpo_builder.build()
    versions, facts = read_facts()
    layers = [list(_phenotypes(hpo)), list(facts), list(read_everyday_terms())]
    builder = TerminologyBuilder(CLINICAL)
    builder.meta.update(
        version=fingerprint([hpo_path, FACTS, EVERYDAY])[:8],
        sources={"HPO": hpo.version, **versions, "Everyday wordings": "model-written"},
    )
    for cui, row in zip(hpo.alt_ids, hpo.alt_id_concepts.tolist(), strict=True):
        builder.redirect(cui, hpo.ids[row])
    joined = {cui: f for f in layers[-1] for cui in (f.id, *f.alt_ids)}
    # A joined concept comes after the one that it joins, which so keeps its preferred name.
    layers[1].sort(key=lambda f: f.id in joined and joined[f.id].id != f.id)
    layers = [[_current(f, hpo, joined) for f in layer] for layer in layers]
    for f in chain(*layers):
        builder.add(f.id, types=[f.type], alt_ids=f.alt_ids, xrefs=f.xrefs, parents=f.parents)
        builder.add(f.id, ingredients=f.ingredients)
    builder.meta["chronic"] = [f.id for f in layers[1] if "chronic" in f.marks]
    vague = _add_names(builder, layers)
    builder.follow(CLINICAL, vague=vague, splits_combinations=True)
    builder.follow("drugs")
    return builder.build()


def _current(facts: Facts, hpo: Terminology, joined: dict[str, Facts]) -> Facts:
    """The everyday table joins or retypes concepts, and the installed HPO may have retired some."""
    if other := joined.get(facts.id):
        parents = facts.parents if facts.id == other.id else []
        facts = facts._replace(id=other.id, type=other.type, parents=parents)
    return facts._replace(id=hpo.resolve(facts.id) or facts.id)


def _add_names(builder: TerminologyBuilder, layers: list[list[Facts]]) -> list[str]:
    """Returns the concepts whose preferred name is too vague to look for."""
    owners: dict[str, list[Facts]] = {}
    for layer in layers:
        claims: dict[str, list[Facts]] = {}
        for f in layer:
            for name in f.names:
                claims.setdefault(stems_of(name), []).append(f)
        owners |= claims
    preferred = {f.id: f.names[0] for f in reversed([*chain(*layers)]) if f.names}
    # The sources' own names of tests and procedures are often ones that nobody says.
    preferred |= {f.id: f.names[0] for f in layers[-1] if f.type in (TEST, PROCEDURE)}
    vague = vague_keys()
    for cui, name in preferred.items():
        builder.add(cui, [name], kind=NameKind.PREFERRED)
    for f in chain(*layers):
        for name in [*f.names, *f.loose]:
            key = stems_of(name)
            kind = NameKind.BROAD if key in vague else _kind(f, owners.get(key, []))
            if kind is not None:
                builder.add(f.id, [name], kind=kind)
    return [cui for cui, name in preferred.items() if stems_of(name) in vague]


def _kind(facts: Facts, owners: list[Facts]) -> NameKind | None:
    """A name that a concept of another type owns stays a loose one: potassium is also a drug."""
    if any(owner.id == facts.id for owner in owners):
        return NameKind.SYNONYM
    if any(owner.type == facts.type for owner in owners):
        return None
    return NameKind.BROAD if owners else NameKind.RELATED


def _phenotypes(hpo: Terminology) -> Iterator[Facts]:
    for row in sorted(hpo.below(hpo.require(PHENOTYPES))):
        concept = hpo.concept(row)
        kinds = dict(zip(concept.names, hpo.name_kinds[hpo.name_rows(row)].tolist(), strict=True))
        names = [name for name, kind in kinds.items() if kind <= NameKind.SYNONYM]
        loose = [name for name, kind in kinds.items() if NameKind.SYNONYM < kind < NameKind.BROAD]
        parents = concept.parents if concept.id != PHENOTYPES else []
        yield Facts(concept.id, PROBLEM, names, loose, [], concept.xrefs, parents, [], [])
