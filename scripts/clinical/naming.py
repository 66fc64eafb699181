"""From groups of records to concepts: each name on one concept, and the sources' own parents."""

from collections import defaultdict

from spacy_connorm.lang import ENGLISH

from .graph import reached
from .joining import FAMILY, SOURCES
from .meaning import qualifiers
from .records import Record, bag, is_usable

# These trees also hold what is merely related, so they place only what no ontology has.
_WEAK_HIERARCHIES = ("MESH", "SYMP", "ICD10CM")
_KEPT_WHOLE = ("HP", "MONDO", "RXNORM", "COMBINATION")


def concepts(groups, records):
    """One record for each group, with only the names that it has the best claim to."""
    ids = {record.id: group[0].id for group in groups for record in group}
    parents = _hierarchy(groups, ids, {record.id: record for record in records})
    claims = defaultdict(dict)
    for group in groups:
        for key, claim in _claims(group).items():
            claims[key][group[0].id] = claim
    owners = {key: _owners(claimants, parents) for key, claimants in claims.items()}
    for group in groups:
        first = group[0]
        usable = [name for record in group for name in _usable_names(record)]
        names = _distinct([first.names[0], *(n for n in usable if first.id in owners[bag(n)])])
        loose = [n for r in group for n in r.loose if is_usable(n) and bag(n) not in owners]
        xrefs = [xref for record in group for xref in record.xrefs]
        # A preferred name that is another concept's too would make both doubtful.
        if first.source not in ("HP", "MONDO") and first.id not in owners[bag(names[0])]:
            names = names[1:] if first.type != "problem" else []
        if names and (first.source in _KEPT_WHOLE or is_usable(names[0])):
            yield Record(
                first.id,
                first.type,
                names,
                parents[first.id],
                list(dict.fromkeys(xrefs)),
                loose=_distinct(loose),
                alt_ids=list(dict.fromkeys(c for r in group for c in (r.id, *r.alt_ids)))[1:],
                ingredients=first.ingredients,
                members=group,
                trees=[tree for record in group for tree in record.trees],
            )


def _usable_names(record):
    if record.source == "MESH" and record.type == "drug" and record.only_joins:
        return [name for name in record.names if is_usable(name) and _is_plain(name)]
    return [name for name in record.names if record.source == "HP" or is_usable(name)]


def _is_plain(name):
    return len(name.split()) <= 3 and name.replace(" ", "").isalpha()


def _claims(group):
    """By name: whether it is the preferred one, or a source's, and how many sources give it."""
    keys = [{bag(name) for name in _usable_names(record)} for record in group]
    labels = [bag(record.names[0]) for record in group]
    return {
        key: (
            key == labels[0] and group[0].source in ("HP", "MONDO", "RXNORM"),
            _is_malignant(key) == _is_malignant(labels[0]),
            group[0].type != "test",
            any(
                key == label
                for label, r in zip(labels, group, strict=True)
                if r.source != "ICD10CM"
            ),
            key in keys[0] and group[0].source in ("HP", "RXNORM", "COMBINATION"),
            sum(key in own for own in keys),
            key == labels[0],
        )
        for key in {labels[0]}.union(*keys)
    }


def _is_malignant(name):
    return "malignant" in qualifiers(name)


def _owners(claimants, parents):
    """Those with the best claim. Of these, a concept gives way to one above it."""
    best = {cui for cui, claim in claimants.items() if claim == max(claimants.values())}
    return {
        cui for cui in best if len(best) == 1 or best.isdisjoint(reached(parents[cui], parents.get))
    }


def _distinct(names):
    keys = {}
    for name in names:
        if ", " not in name or bag(name) not in map(bag, keys.values()):
            keys.setdefault(ENGLISH.fold(name), name)
    return list(keys.values())


def _hierarchy(groups, ids, records):
    """The sources' parents, source by source, without any link that would close a circle."""
    types = {group[0].id: FAMILY[group[0].type] for group in groups}
    parents = {cui: [] for cui in types}
    members = [record for group in groups for record in group]
    for record in sorted(members, key=lambda record: SOURCES.index(record.source)):
        cui = ids[record.id]
        if parents[cui] and record.source in _WEAK_HIERARCHIES:
            continue
        for parent in _kept_parents(record, ids, records):
            is_new = parent != cui and parent not in parents[cui] and types[parent] == types[cui]
            if is_new and cui not in reached(parents[parent], parents.get):
                parents[cui].append(parent)
    return parents


def _kept_parents(record, ids, records):
    for cui in record.parents:
        if cui in ids:
            yield ids[cui]
        elif cui in records:
            yield from _kept_parents(records[cui], ids, records)
