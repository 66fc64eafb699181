"""One hierarchy from several: what two witnesses agree on."""

import re
from collections import Counter
from functools import cache

from .graph import reached
from .meaning import gist
from .records import EMPTY_WORDS, bag, table

_GROUP_COLUMNS = "CCS CATEGORY DESCRIPTION", "MULTI CCS LVL 2 LABEL"

# After one of these, a name no longer means the disease that its last words name.
_NOT_A_KIND = re.compile(
    r"\b(non|pseudo|pre|post|anti|false|without|with|and|or|to|by|in|for|from|after|due|history"
    r"|susceptibility|absen\w+|lack|loss|fear|decreased|reduced|impaired|abnormal\w*|benign"
    r"|associated|related|induced|like)\b",
    re.I,
)


def add_witnessed_links(graph, records, folder):
    """MeSH's trees, ICD-10-CM's categories, AHRQ's groups and a name's own words each also suggest
    what is merely related. So a link takes two of them, unless its concept has no other place."""
    records = {record.id: record for record in records}
    by_gist = {gist(c.names[0]): c for c in reversed(graph.values()) if c.type == "problem"}
    groups = _clinical_groups(graph, by_gist, folder)
    for concept in graph.values():
        if concept.type != "problem":
            continue
        # Several words in common are proof enough: "acute myocardial infarction".
        named = _head_words(concept, graph, by_gist)
        votes = Counter({cui: len(_shared_words(concept, graph[cui])) or 1 for cui in named})
        for member in concept.members:
            if member.source in ("MESH", "ICD10CM", "SYMP"):
                above = map(graph.resolve, _above(member, records))
                votes.update(dict.fromkeys((own.id for own in above if own), 1))
        for code in concept.filed_under[:1]:
            votes.update(groups.get(code.replace(".", ""), ()))
        for cui, count in votes.items():
            if count > 1 and graph[cui].type == "problem":
                graph.place(concept, graph[cui])
        if not concept.parents or concept.source == "ICD10CM":
            for cui in named:
                graph.place(concept, graph[cui])


def _clinical_groups(graph, by_gist, folder):
    """For a code or its start, the concepts that AHRQ's groups of all its codes are named after."""
    groups = {}
    concept_of = cache(lambda label: by_gist.get(gist(label)) or graph.named(label, "problem"))
    for row in table(folder / "ccs/ccs_dx_icd10cm_2019_1.tsv.gz"):
        named = (concept_of(row[column]) for column in _GROUP_COLUMNS)
        own, code = {concept.id for concept in named if concept}, row["ICD-10-CM CODE"]
        for length in range(3, len(code) + 1):
            groups[code[:length]] = groups.get(code[:length], own) & own
    return {code: sorted(own) for code, own in groups.items()}


def _shared_words(concept, other):
    return gist(concept.names[0]) & gist(other.names[0]) - EMPTY_WORDS


def _above(record, records):
    """In its own source's tree."""

    def parents(cui):
        other = records.get(cui)
        return other.parents if other and other.source == record.source else ()

    return sorted(reached(record.parents, parents))


def _head_words(concept, graph, by_gist):
    """The concepts that "closed fracture of femur" names without its first or its last words."""
    name = concept.names[0]
    if _NOT_A_KIND.search(name) or "," in name:
        return []
    head, _, site = name.partition(" of ")
    words = head.split()
    shorter = [f"{' '.join(words[at:])} {site}" for at in range(1, len(words))] if site else []
    shorter += [" ".join(words[at:]) for at in range(not site, len(words))]
    found = (by_gist.get(gist(own)) or graph.named(own, "problem") for own in shorter if bag(own))
    return list(dict.fromkeys(own.id for own in found if own and own is not concept))
