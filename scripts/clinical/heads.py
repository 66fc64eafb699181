"""The broad words that people ask by: what each takes in, and what the witnesses put out of it."""

import re

from .meaning import gist
from .records import in_ranges, listed, model_written

# These chapters hold the diseases of every organ, so a code of theirs says nothing against one.
_OF_ANY_ORGAN = "A00-D49 E08-E13 O00-Q99 S00-Z99"
_INFECTIONS = "A00-B99"
_SYMPTOM_CODES, _SYMPTOM_TREE = "R00-R99", "C23.888"


def place_under_heads(graph):
    """All are placed before any is judged, since one head's members are often another's."""
    problems = [concept for concept in graph.values() if concept.type == "problem"]
    heads = [Head(row, graph, problems) for row in model_written("heads")]
    for step in (Head.take_in, Head.put_out, Head.take_in, Head.put_out_barred):
        for head in heads:
            step(head)


class Head:
    """A row of the table of heads."""

    def __init__(self, row, graph, problems):
        self._graph, self._ranges = graph, row["codes"]
        self._concept = graph.require(row["head"], "problem")
        self._trees = tuple(self._concept.trees)
        named, others = (
            {graph.require(name, "problem").id for name in listed(row[column])}
            for column in ("members", "not_members")
        )
        self._barred = (_chosen(problems, row["not_codes"], row["not_names"]) | others) - named
        self._members = _chosen(problems, row["codes"], row["names"]) | named
        self._listed = self._members | {self._concept.id}
        if self._trees and "disease" in gist(row["head"]):
            self._members |= {own.id for own in problems if _needs_mesh(own) and self._verdict(own)}
        self._members -= self._barred

    def take_in(self):
        for concept in self._graph.from_the_top(self._members):
            self._graph.place(concept, self._concept)

    def put_out(self):
        """What no witness knows goes with most of what stands under it."""
        inside = self._graph.from_the_top(self._graph.below(self._concept))
        verdicts = {concept.id: self._verdict(concept) for concept in inside}
        for concept in inside:
            verdict = verdicts[concept.id]
            if verdict is None:
                under = [verdicts.get(cui) for cui in self._graph.below(concept)]
                verdict = under.count(False) <= under.count(True) + 1
            if not verdict and (concept.id in self._barred or not self._named_after(concept)):
                self._move_out(concept)

    def put_out_barred(self):
        for concept in self._graph.from_the_top(self._barred & self._graph.below(self._concept)):
            self._move_out(concept)

    def _move_out(self, concept):
        """Ovarian cancer stays an ovarian neoplasm, so that leaves "endocrine disease" with it."""
        for parent in self._named_after(concept):
            if parent.id not in self._listed and "neoplasm" in gist(parent.names[0]):
                self._graph.move_out(parent, self._concept)
        self._graph.move_out(concept, self._concept)

    def _named_after(self, concept):
        """Its parents under the head whose name is part of its own."""
        parents = [self._graph[cui] for cui in concept.parents]
        alike = [own for own in parents if gist(own.names[0]) < gist(concept.names[0])]
        return [own for own in alike if self._graph.is_a(own, self._concept)]

    def _verdict(self, concept):
        """Whether it belongs, by our table, its name, its ICD-10-CM code and its MeSH trees."""
        if concept.id in self._barred:
            return False
        if concept.id in self._members or gist(self._concept.names[0]) < gist(concept.names[0]):
            return True
        if not self._ranges:
            return None
        code = concept.filed_under[0] if concept.filed_under else ""
        is_symptom = any(tree.startswith(_SYMPTOM_TREE) for tree in concept.trees) and not code
        if is_symptom or in_ranges(code, _SYMPTOM_CODES) or concept.names[0].startswith("Abnormal"):
            return False
        if self._trees and concept.trees:
            return any(tree.startswith(self._trees) for tree in concept.trees)
        return False if code and not in_ranges(code, _OF_ANY_ORGAN) else None


def _needs_mesh(concept):
    """MeSH's trees are wide, so they give an organ only to a disease whose code names none."""
    if not concept.trees or not any(member.source == "MONDO" for member in concept.members):
        return False
    return all(in_ranges(code, _INFECTIONS) for code in concept.filed_under[:1])


def _chosen(problems, ranges, pattern):
    """The IDs of those that are coded to one of the ranges, or whose preferred name fits."""
    fits = re.compile(rf"\b({pattern})\b", re.I).search
    named = {own.id for own in problems if fits(own.names[0])} if pattern else set()
    coded = [own for own in problems if own.filed_under] if ranges else []
    return named.union(own.id for own in coded if in_ranges(own.filed_under[0], ranges))
