"""Which of the sources' records mean one thing."""

from collections import Counter, defaultdict
from itertools import combinations, product

from rapidfuzz import fuzz

from .meaning import gist, says_more
from .records import EMPTY_WORDS, bag, is_acronym, model_written

# The first source that has a thing gives its ID and its preferred name.
SOURCES = ("HP", "MONDO", "RXNORM", "COMBINATION", "NCIT", "MAXO", "MESH", "SYMP", "ICD10CM")
_SAME_SPELLING, _LIKE_SPELLING = 95, 70
_MALFORMATIONS = "C16.131"
FAMILY = {"problem": "problem", "drug": "drug", "procedure": "care", "test": "care"}


class Groups:
    """Records that mean one thing. No source's own distinctions are ever lost."""

    def __init__(self, records):
        self.of = {record.id: [record] for record in records}
        self._apart = {
            (row["first"], row["second"]): row["relation"] for row in model_written("apart")
        }

    def _keep_apart(self, first, second):
        """Whether two records differ. The narrower one then stands under the other."""
        for ours, theirs in ((first, second), (second, first)):
            relation = self._apart.get((ours.id, theirs.id))
            if not relation and ours.type == "problem" and _is_a_kind_of(theirs, ours):
                relation = "narrower"
            if relation == "narrower":
                theirs.parents.append(ours.id)
            elif relation == "broader":
                ours.parents.append(theirs.id)
            if relation:
                return True
        return False

    def join(self, first, second):
        ours, theirs = self.of[first], self.of[second]
        if not {r.source for r in ours}.isdisjoint(r.source for r in theirs):
            return
        if not any(self._keep_apart(*pair) for pair in product(ours, theirs)):
            ours += theirs
            ours.sort(key=lambda record: SOURCES.index(record.source))
            self.of.update({record.id: ours for record in theirs})

    def join_unambiguous(self, pairs):
        """Join two records unless either has another partner in the other's source."""
        pairs = [pair for pair in pairs if not _only_resemble(*pair)]
        pairs = sorted({(a.id, a.source, b.id, b.source) for a, b in pairs if a.source != b.source})
        pairs = [
            pair for pair in pairs if not self._has(*pair[::3]) and not self._has(*pair[2:0:-1])
        ]
        partners = Counter(end for a, ours, b, theirs in pairs for end in ((a, theirs), (b, ours)))
        for first, ours, second, theirs in pairs:
            if partners[first, theirs] == partners[second, ours] == 1:
                self.join(first, second)

    def _has(self, cui, source):
        return any(record.source == source for record in self.of[cui])

    def all(self):
        groups = {id(group): group for group in self.of.values()}.values()
        return [group for group in groups if not all(record.only_joins for record in group)]


def _is_a_kind_of(record, other):
    """HPO's "Abnormality of the eye" is any, where MeSH's "Eye Abnormalities" are inborn."""
    if other.source == "HP" and other.names[0].startswith("Abnormality of"):
        is_inborn = any(tree.startswith(_MALFORMATIONS) for tree in record.trees)
        if is_inborn or "malformation" in record.names[0].lower():
            return True
    return says_more(record.names[0], other.names[0])


def join(records):
    """Equal preferred names come first, then exact mappings, then a name that is a synonym."""
    records = {record.id: record for record in records}
    groups = Groups(records.values())
    by_gist = defaultdict(list)
    for record in records.values():
        by_gist[FAMILY[record.type], gist(record.names[0])].append(record)
    alike = [pair for same in by_gist.values() for pair in combinations(same, 2)]
    groups.join_unambiguous(pair for pair in alike if pair[0].type == "problem")
    mapped = [(r, records[cui]) for r in records.values() for cui in r.same if cui in records]
    for record, other in mapped:
        if other.source != "HP":
            groups.join(record.id, other.id)
    _place_under_findings(records.values())
    by_label, by_cui, by_synonym = defaultdict(list), defaultdict(list), defaultdict(list)
    for record in records.values():
        by_label[FAMILY[record.type], bag(record.names[0])].append(record)
        for key in {bag(name) for name in record.names[1:] if not is_acronym(name)}:
            by_synonym[FAMILY[record.type], key].append(record)
        for xref in record.xrefs:
            by_cui[xref] += [record] * xref.startswith("UMLS:")
    groups.join_unambiguous(pair for same in by_label.values() for pair in combinations(same, 2))
    groups.join_unambiguous(pair for pair in alike if pair[0].type != "drug")
    groups.join_unambiguous(pair for pair in mapped if not _is_narrower(*pair))
    groups.join_unambiguous(pair for same in by_cui.values() for pair in combinations(same, 2))
    groups.join_unambiguous(
        tuple(sorted((labelled, other), key=lambda record: record.id))
        for key, same in by_label.items()
        for labelled in same
        for other in by_synonym.get(key, ())
        if not _is_narrower(labelled, other)
    )
    return groups.all()


def _place_under_findings(records):
    """A disease that HPO lists as a finding's synonym is that finding, or stands under it."""
    findings = {bag(name): r.id for r in records if r.source == "HP" for name in r.names}
    for record in records:
        if record.source == "MONDO" and (finding := findings.get(bag(record.names[0]))):
            record.parents.append(finding)


def _only_resemble(first, second):
    """HPO gives a finding the names and codes of its disease, as it does "Kinetic tremor" those of
    essential tremor. So a disease and a finding must name each other, or be spelled alike."""
    if {first.source, second.source} != {"HP", "MONDO"}:
        return False
    if gist(first.names[0]) == gist(second.names[0]):
        return False
    ours, theirs = (" ".join(sorted(_telling_words(record))) for record in (first, second))
    if fuzz.ratio(ours, theirs) >= _SAME_SPELLING:
        return False
    cuis = [{xref for xref in r.xrefs if xref.startswith("UMLS:")} for r in (first, second)]
    if all(cuis) and cuis[0].isdisjoint(cuis[1]):
        return True
    is_mutual = _has_label_of(first, second) and _has_label_of(second, first)
    return not is_mutual and fuzz.ratio(ours, theirs) < _LIKE_SPELLING


def _has_label_of(record, other):
    return bag(other.names[0]) in map(bag, record.names)


def _telling_words(record):
    return set(bag(record.names[0]).split()) - EMPTY_WORDS


def _is_narrower(first, second):
    """ "Ptosis" is a synonym of "congenital ptosis" in some sources, and is not the same thing."""
    ours, theirs = _telling_words(first), _telling_words(second)
    return first.type != "drug" and (ours < theirs or theirs < ours)
