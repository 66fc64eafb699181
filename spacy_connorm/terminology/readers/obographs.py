"""OBO ontologies as OBO Graphs JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...errors import located
from ...io.json_fields import flag, nested, objects, text
from ...io.json_records import Record
from ..builder import TerminologyBuilder
from ..concept import NameKind
from .ontology import SCOPES, Term, add_terms

_IS_A = ("is_a", "subClassOf", "rdfs:subClassOf")
_SCOPES = {f"has{scope.title()}Synonym": kind for scope, kind in SCOPES.items()}
_ALTERNATIVE_ID, _REPLACED_BY = "hasAlternativeId", "IAO_0100001"
_PREFIXED = re.compile(r"https?://[^#]*/([A-Za-z][\w.-]*)_([^/_#]+)")


def add_graphs(document: Record, builder: TerminologyBuilder, scopes: Sequence[str] | None) -> None:
    """Add the classes of all the document's graphs."""
    graphs = objects(document, "graphs")
    version = text(nested(graphs[0], "meta"), "version") if graphs else ""
    builder.meta["version"] = version.removeprefix("http://purl.obolibrary.org/obo/") or None
    add_terms(_terms(graphs, builder.skipped), builder, scopes)


def _terms(graphs: list[Record], skipped: Counter[str]) -> Iterator[Term]:
    parents = defaultdict(list)
    for edge in (edge for graph in graphs for edge in objects(graph, "edges")):
        if _local_name(text(edge, "pred")) in _IS_A:
            subject = text(edge, "sub") or text(edge, "subj")
            parents[_short_id(subject)].append(_short_id(text(edge, "obj")))
        else:
            skipped["relations other than is_a"] += 1
    nodes = (node for graph in graphs for node in objects(graph, "nodes"))
    for number, node in enumerate(nodes, 1):
        if text(node, "type") in ("CLASS", ""):
            with located(place := f"node {number}"):
                term = _term(place, node, parents, skipped)
            yield term
        else:
            skipped["nodes that are no classes"] += 1


def _term(place: str, node: Record, parents: dict[str, list[str]], skipped: Counter[str]) -> Term:
    cui, meta = _short_id(text(node, "id")), nested(node, "meta")
    values = defaultdict(list)
    for item in objects(meta, "basicPropertyValues"):
        values[_local_name(text(item, "pred"))].append(text(item, "val"))
    synonyms = []
    for item in objects(meta, "synonyms"):
        if text(item, "synonymType").endswith("obsolete_synonym"):
            skipped["synonyms marked as obsolete"] += 1
        else:
            kind = _SCOPES.get(_local_name(text(item, "pred")), NameKind.RELATED)
            synonyms.append((text(item, "val"), kind))
    return Term(
        place,
        cui,
        names=[text(node, "lbl")] if text(node, "lbl") else [],
        synonyms=synonyms,
        alt_ids=[_short_id(value) for value in values[_ALTERNATIVE_ID]],
        xrefs=[text(item, "val") for item in objects(meta, "xrefs")],
        parents=parents.get(cui, []),
        definition=text(nested(meta, "definition"), "val"),
        is_obsolete=flag(meta, "deprecated"),
        successors=[_short_id(value) for value in values[_REPLACED_BY]],
    )


def _short_id(iri: str) -> str:
    """.../obo/HP_0001250 is HP:0001250. An IRI of another shape stays as it is."""
    match = _PREFIXED.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else iri


def _local_name(iri: str) -> str:
    return re.split("[#/]", iri)[-1]
