"""Our own tables of names: the twins that they merge, and the concepts that they add."""

from .meaning import gist
from .records import bag, listed, model_written


def add_everyday_terms(graph):
    rows = model_written("everyday_terms")
    for row in rows:
        names = listed(row["names"])
        concept = graph.resolve(row["id"])
        # The test for a hormone has the MeSH ID that the drug was joined with.
        if concept is None or (concept.id != row["id"] and concept.type == "drug" != row["type"]):
            concept = graph.add(row["type"], names[0], row["id"])
        concept.type = row["type"]
        for cui in listed(row["alt_ids"]):
            twin = graph.resolve(cui)
            if twin is None:
                graph.redirect(cui, concept)
            elif twin is not concept:
                graph.merge(concept, twin)
        for name in names:
            graph.give_name(concept, name)
        # The sources' own names of drugs, tests and procedures are often ones that nobody says.
        if concept.type != "problem":
            concept.names.sort(key=names[0].__ne__)
        if concept.source == "COMBINATION":
            concept.ingredients = concept.ingredients or listed(row["parents"])
        concept.filed_under += [xref.partition(":")[2] for xref in listed(row["filed_under"])]
    for row in rows:
        for parent in listed(row["parents"]):
            graph.link(graph.require(row["id"]), graph.require(parent))


def merge_twins(graph):
    """A source's record that says in other words what another concept's preferred name says."""
    first = {}
    for concept in list(graph.values()):
        twin = first.setdefault((concept.type, gist(concept.names[0])), concept)
        is_distinguished = any(
            member.source == concept.source != "ICD10CM" for member in twin.members
        )
        if twin is not concept and concept.type == "problem" and not is_distinguished:
            graph.merge(twin, concept)


def add_note_terms(graph):
    for row in model_written("note_terms"):
        kind = row["type"]
        concept = graph.require(row["concept"], kind) if row["concept"] else None
        for name in listed(row["synonyms"]):
            add_synonym(graph, concept, name)
        for names in map(listed, listed(row["narrower"], ";")):
            child = _narrower(graph, kind, names[0], concept)
            for name in names[1:]:
                add_synonym(graph, child, name)


def add_synonym(graph, concept, name):
    """A concept that has it as its preferred name is a twin."""
    twin = graph.named(name, concept.type)
    if twin and twin is not concept and bag(twin.names[0]) == bag(name):
        graph.merge(concept, twin)
    graph.give_name(concept, name)


def _narrower(graph, kind, name, parent):
    """A name that a broader concept had as a synonym gets a concept of its own."""
    child = graph.named(name, kind)
    if child is None or (parent and graph.is_a(parent, child) and bag(child.names[0]) != bag(name)):
        child = graph.add(kind, name if kind == "drug" else name[0].upper() + name[1:])
    if parent:
        graph.place(child, parent)
    return child
