"""HPO and the table of facts make the terminology. The table takes a name from HPO's concepts."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...util.cache import fingerprint
from ...util.progress import progress
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.clinical import stem_key, vague_keys
from ..conventions.hpo import PHENOTYPES
from ..presets import CLINICAL, PROBLEM
from ..readers.obo import read_obo
from ..store import Terminology
from .facts import FACTS, Facts, read_facts


def clinical_terminology(hpo_path: Path) -> Terminology:
    """Assemble it. Its version follows the contents of its two sources."""
    hpo_builder = TerminologyBuilder("")
    read_obo(hpo_path, hpo_builder)
    hpo = hpo_builder.build()
    versions, rows = read_facts()
    # The installed HPO may have retired some.
    facts = [own._replace(id=hpo.resolve(own.id) or own.id) for own in rows]
    phenotypes = list(_phenotypes(hpo, facts))
    builder = TerminologyBuilder(CLINICAL)
    builder.meta.update(
        version=fingerprint([hpo_path, FACTS])[:8],
        sources={"HPO": hpo.version, **versions},
        chronic=[own.id for own in facts if "chronic" in own.marks],
    )
    for cui, row in zip(hpo.alt_ids, hpo.alt_id_concepts.tolist(), strict=True):
        builder.redirect(cui, hpo.ids[row])
    names = {name for own in (*phenotypes, *facts) for name in (*own.names, *own.loose)}
    keys = dict(zip(names, map(stem_key, names), strict=True))
    owners = _claims(phenotypes, keys) | _claims(facts, keys)
    preferred: dict[str, str] = {}
    for own in progress([*phenotypes, *facts], "Assembling clinical", "concepts"):
        builder.add(own.id, types=[own.type], alt_ids=own.alt_ids, xrefs=own.xrefs)
        builder.add(own.id, parents=own.parents, ingredients=own.ingredients)
        if own.names and own.id not in preferred:
            preferred[own.id] = own.names[0]
            builder.add(own.id, own.names[:1], kind=NameKind.PREFERRED)
        for name in [*own.names, *own.loose]:
            key = keys[name]
            kind = NameKind.BROAD if key in vague_keys() else _kind(own, owners.get(key, []))
            if kind is not None:
                builder.add(own.id, [name], kind=kind)
    vague = [cui for cui, name in preferred.items() if keys[name] in vague_keys()]
    builder.follow(CLINICAL, vague=vague, splits_combinations=True)
    builder.follow("drugs")
    return builder.build()


def _claims(layer: list[Facts], keys: dict[str, str]) -> dict[str, list[Facts]]:
    """The concepts that have each name."""
    claims = defaultdict(list)
    for own in layer:
        for name in own.names:
            claims[keys[name]].append(own)
    return claims


def _kind(facts: Facts, owners: list[Facts]) -> NameKind | None:
    """A name that a concept of another type owns stays a loose one: potassium is also a drug."""
    if any(owner.id == facts.id for owner in owners):
        return NameKind.SYNONYM
    if any(owner.type == facts.type for owner in owners):
        return None
    return NameKind.BROAD if owners else NameKind.RELATED


def _phenotypes(hpo: Terminology, facts: list[Facts]) -> Iterator[Facts]:
    """HPO's findings, but for what the table merges into another concept or takes from them."""
    merged = {cui for own in facts for cui in own.alt_ids}
    without = {own.id: own.without for own in facts}
    for row in sorted(hpo.below(hpo.require(PHENOTYPES))):
        concept = hpo.concept(row)
        kinds = dict(zip(concept.names, hpo.name_kinds[hpo.name_rows(row)].tolist(), strict=True))
        names = [name for name, kind in kinds.items() if kind <= NameKind.SYNONYM]
        loose = [name for name, kind in kinds.items() if NameKind.SYNONYM < kind < NameKind.BROAD]
        unused = without.get(concept.id, [])
        xrefs = [xref for xref in concept.xrefs if xref.partition(":")[0] not in unused]
        parents = [cui for cui in concept.parents if cui not in unused and concept.id != PHENOTYPES]
        if concept.id not in merged:
            yield Facts(concept.id, PROBLEM, names, loose, [], xrefs, parents, [], [], [], [])
