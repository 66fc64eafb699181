"""The concepts while they are being made: their names, their hierarchy and their other IDs."""

import re
from collections import defaultdict

from .records import Record, bag


class Graph(dict):
    """The concepts by ID. `spare` are the sources' records, for a name that no concept has."""

    def __init__(self, concepts, spare):
        super().__init__({concept.id: concept for concept in concepts})
        self._moved = {cui: c.id for c in self.values() for cui in c.alt_ids if cui not in self}
        self._by_name, self._children = defaultdict(dict), defaultdict(dict)
        for concept in self.values():
            for name in concept.names:
                self._by_name[bag(name)][concept.id] = None
            for parent in concept.parents:
                self._children[parent][concept.id] = None
        self._spare = {bag(record.names[0]): record for record in reversed(spare)}

    def resolve(self, cui):
        while cui not in self and cui in self._moved:
            cui = self._moved[cui]
        return self.get(cui)

    def all_named(self, name):
        return [self[cui] for cui in self._by_name.get(bag(name), ())]

    def named(self, name, kind=None):
        """The concept of a type that has this name, and best the one that prefers it."""
        found = [concept for concept in self.all_named(name) if kind in (None, concept.type)]
        return min(found, key=lambda c: bag(c.names[0]) != bag(name), default=None)

    def require(self, name, kind=None):
        """The concept that one of our tables means by an ID or a name."""
        if concept := self.resolve(name) or self.named(name, kind):
            return concept
        raise LookupError(f"A table names the {kind or 'concept'} {name!r}, and there is none.")

    def add(self, kind, name, cui=None):
        """A new concept. Its ID is our own only where no source has a record of that name."""
        record = self._spare.get(bag(name))
        if not cui and record and record.type in (None, kind) and not self.resolve(record.id):
            cui = record.id
        cui = cui or "CONNORM:" + "-".join(re.findall(r"[a-z\d]+", name.lower().replace("'", "")))
        if cui in self:
            raise LookupError(f"{cui} is there already, as a {self[cui].type}.")
        concept = self[cui] = Record(cui, kind, [], xrefs=[cui] * cui.startswith("MESH:"))
        self.give_name(concept, name)
        return concept

    def give_name(self, concept, name):
        """Others lose it, unless they prefer it. Another type keeps it as a loose name."""
        key = bag(name)
        for other in self.all_named(name):
            if other is not concept and (len(other.names) > 1 or other.type != concept.type):
                own = [n for n in other.names[1:] if bag(n) == key]
                other.names = [n for n in other.names if n not in own]
                other.loose += own * (other.type != concept.type)
                if bag(other.names[0]) != key:
                    del self._by_name[key][other.id]
        concept.names += [name] * (name not in concept.names)
        concept.given.append(name)
        self._by_name[key][concept.id] = None

    def merge(self, concept, twin):
        """The twin's ID, names, codes and place all go to the concept."""
        for child in map(self.get, list(self._children[twin.id])):
            self.unlink(child, twin)
            self.link(child, concept)
        for parent in map(self.get, list(twin.parents)):
            self.unlink(twin, parent)
            self.link(concept, parent)
        for name in twin.names:
            self._by_name[bag(name)].pop(twin.id, None)
            self._by_name[bag(name)][concept.id] = None
        for field in ("names", "loose", "xrefs", "members", "trees", "given", "alt_ids"):
            both = getattr(concept, field) + getattr(twin, field)
            setattr(concept, field, list(dict.fromkeys(both)))
        del self[twin.id]
        self.redirect(twin.id, concept)

    def redirect(self, cui, concept):
        concept.alt_ids.append(cui)
        self._moved[cui] = concept.id

    def link(self, child, parent):
        """Unless it would close a circle."""
        if parent.id not in child.parents and not self.is_a(parent, child):
            child.parents.append(parent.id)
            self._children[parent.id][child.id] = None

    def unlink(self, child, parent):
        child.parents.remove(parent.id)
        del self._children[parent.id][child.id]

    def place(self, child, head):
        if not self.is_a(child, head):
            self.link(child, head)

    def move_out(self, concept, head):
        """It stays under all that is not the head or under it."""
        while inside := [self[cui] for cui in concept.parents if self.is_a(self[cui], head)]:
            for parent in inside:
                self.unlink(concept, parent)
                for cui in parent.parents if parent is not head else ():
                    self.link(concept, self[cui])

    def is_a(self, concept, head):
        return concept is head or head.id in self.above(concept)

    def above(self, concept):
        return reached(concept.parents, lambda cui: self[cui].parents)

    def below(self, concept):
        return reached(self._children[concept.id], self._children.__getitem__)

    def from_the_top(self, cuis):
        """Parents before their children, so that a link is made or cut as high up as it can be."""
        return sorted(map(self.get, cuis), key=lambda own: (len(self.above(own)), own.id))

    def drop_implied_links(self, keep):
        """A parent that stands above another parent says nothing more."""
        for concept in self.values():
            implied = set().union(*(self.above(self[cui]) for cui in concept.parents))
            for cui in implied.intersection(concept.parents).difference(keep(concept)):
                self.unlink(concept, self[cui])


def reached(start, neighbours):
    found, waiting = set(), list(start)
    while waiting:
        if (cui := waiting.pop()) not in found:
            found.add(cui)
            waiting += neighbours(cui)
    return found
