"""Each ingredient's classes: the FDA's, those of our table, and DrugCentral's for the rest."""

import re
from collections import defaultdict

from .records import bag, listed, model_written, table
from .wordings import add_synonym


def add_drug_classes(graph, folder):
    ingredients = [concept for concept in graph.values() if concept.source == "RXNORM"]
    established = _established_classes(graph, folder)
    ours = _everyday_classes(graph)
    for row, own in ours:
        for name in listed(row["members"], ","):
            graph.link(graph.require(name, "drug"), own)
        for concept in ingredients if row["stems"] else ():
            if re.search(rf"({row['stems']})\b", concept.names[0], re.I):
                graph.link(concept, own)
        for name in list(established) if row["fda"] else ():
            if re.search(rf"\b({row['fda']})", name):
                for concept in established[name]:
                    graph.link(concept, own)
    everyday = {own.id for _, own in ours}
    classed = {concept.id for concept in ingredients if concept.parents}
    for concept, own in _actions(graph, folder):
        # MeSH lists all that a drug was ever tried for: aspirin is a fibrinolytic there.
        implied = everyday & {own.id, *graph.above(own)}
        if concept.id not in classed or implied <= graph.above(concept):
            graph.link(concept, own)
    for name, members in established.items():
        for concept in members:
            if not concept.parents:
                graph.link(concept, graph.named(name, "drug") or graph.add("drug", name))
    for row, own in ours:
        for name in listed(row["not_members"], ","):
            graph.move_out(graph.require(name, "drug"), own)


def _everyday_classes(graph):
    """A class of our table stands under the parents that it has there, and under no others."""
    ours = []
    for row in model_written("drug_classes"):
        first, *names = listed(row["class"])
        own = graph.named(first, "drug")
        # A source may have "inhaled corticosteroid" as one more name of an earlier class.
        is_taken = any(own is earlier for _, earlier in ours)
        if own is None or is_taken or (own.source == "RXNORM" and bag(own.names[0]) != bag(first)):
            own = graph.add("drug", first)
        for name in names:
            add_synonym(graph, own, name)
        for cui in list(own.parents):
            graph.unlink(own, graph[cui])
        ours.append((row, own))
    for row, own in ours:
        for name in listed(row["parents"]):
            graph.link(own, graph.require(name, "drug"))
    return ours


def _ingredient(graph, rxcui, name):
    concept = graph.resolve(f"RXNORM:{rxcui}") or graph.named(name, "drug")
    return concept if concept and concept.source == "RXNORM" else None


def _established_classes(graph, folder):
    members = defaultdict(list)
    for row in table(folder / "drug-classes-fda/classes.tsv.gz"):
        concept = _ingredient(graph, row["rxcui"], row["substance"])
        if concept and row["class_type"] == "EPC" and "Allergen" not in row["class"]:
            members[row["class"].rpartition("],")[2]].append(concept)
    return members


def _actions(graph, folder):
    for row in table(folder / "drug-classes-drugcentral/classes.tsv.gz"):
        concept = _ingredient(graph, row["rxcui"], row["name"])
        own = graph.resolve(f"MESH:{row['class_id']}")
        if concept and own and own.type == "drug":
            yield concept, own
