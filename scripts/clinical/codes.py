"""Each concept's one code in each code set: one that means the same, or else none."""

import re
from collections import defaultdict

from .meaning import gist, qualifiers, says_more
from .problems import icd10cm_terms, icd10cm_titles, unequal_mappings
from .records import EMPTY_WORDS, bag, listed, model_written, table

ICD = "ICD10CM"
_IN_SERUM = re.compile(r"([^\[]+) \[[^\]]*/volume\] in (Serum or Plasma|Serum|Plasma)")


def code_set(xref):
    return xref.partition(":")[0]


def file_under_codes(graph, folder):
    """The ICD-10-CM codes that a problem is coded to, the surest first. They may be broader."""
    title_of, terms = dict(icd10cm_titles(folder)), icd10cm_terms(folder)
    titles = _by_gist(title_of.items())
    for concept in graph.values():
        if concept.type == "problem":
            mapped = [x.partition(":")[2] for x in concept.xrefs if code_set(x) == ICD]
            same = _titled(concept, titles, mapped)
            term = terms.get(bag(concept.names[0]))
            fitting = [code for code in mapped if not _claims_more(title_of.get(code, ""), concept)]
            codes = [*concept.filed_under, same, term, *fitting]
            concept.filed_under = list(dict.fromkeys(filter(None, codes)))
            concept.xrefs = [xref for xref in concept.xrefs if code_set(xref) != ICD]
            concept.xrefs += [f"{ICD}:{same}"] if same else []


def _claims_more(title, concept):
    """Sinusitis is not coded as "Acute sinusitis", nor dementia as one in another disease."""
    return (
        says_more(title, concept.names[0]) or "classified elsewhere" in title.partition(", not")[0]
    )


def _by_gist(titles):
    """A category comes before its "unspecified" code. Other codes of one title are ambiguous."""
    codes = defaultdict(list)
    for code, title in titles:
        codes[gist(title)].append(code)
    return {key: own[0] for key, own in codes.items() if all(c[:3] == own[0][:3] for c in own)}


def _titled(concept, titles, mapped):
    """The code whose title is the concept's name. A synonym counts where a source maps it so."""
    label = concept.names[0]
    if code := titles.get(gist(label)):
        return code
    joined = [member.names[0] for member in concept.members]
    names = [name for name in concept.names if _says_as_much(name, label)]
    for name in [*joined, *names]:
        code = titles.get(gist(name))
        if code and (name in joined or any(own[:3] == code[:3] for own in mapped)):
            return code
    return None


def _says_as_much(name, label):
    ours, theirs = gist(name) - EMPTY_WORDS, gist(label) - EMPTY_WORDS
    return qualifiers(name) == qualifiers(label) and not (ours < theirs or theirs < ours)


def choose_codes(graph, records, folder):
    descriptors = {record.id for record in records if record.source == "MESH"}
    unequal = set(unequal_mappings(folder))
    for concept in graph.values():
        # A mapping to a descriptor that was not joined is one that says more or less.
        joined = {concept.id, *(member.id for member in concept.members)}
        offered = defaultdict(list)
        for xref in concept.xrefs:
            if xref in joined or not (xref in descriptors or xref in unequal):
                offered[code_set(xref)].append(xref)
        if concept.source == "HP":
            # An entry of OMIM is one inherited cause of a finding.
            offered.pop("OMIM", None)
        concept.xrefs = [xref for own in offered.values() if (xref := _surest(concept, own))]
    _keep_shared_codes_for_one(graph)
    _add_our_codes(graph)


def _add_our_codes(graph):
    rows = model_written("codes")
    ours = [(graph.require(row["concept"], row["type"]), listed(row["xrefs"])) for row in rows]
    taken = {xref for _, xrefs in ours for xref in xrefs}
    for concept in graph.values():
        concept.xrefs = [xref for xref in concept.xrefs if xref not in taken]
    for concept, xrefs in ours:
        concept.xrefs = [x for x in concept.xrefs if code_set(x) not in map(code_set, xrefs)]
        concept.xrefs += xrefs


def _surest(concept, xrefs):
    """Mondo's are exact mappings. HPO's are those of a term and of its narrower synonyms alike."""
    if code_set(xrefs[0]) == "MESH":
        joined = [xref for xref in xrefs if xref in (concept.id, *(m.id for m in concept.members))]
        xrefs = joined[:1] or xrefs
    given = {member.source: member.xrefs for member in reversed(concept.members)}
    exact = [xref for xref in xrefs if xref in _exact_mappings(concept)]
    agreed = [xref for xref in exact if xref in given.get("HP", ())]
    best = agreed or exact or xrefs
    covers_several = sum(code_set(xref) == "UMLS" for xref in given.get("HP", ())) > 1
    is_doubtful = covers_several and not exact and best[0] in given["HP"]
    return best[0] if len(best) == 1 and not is_doubtful else None


def _exact_mappings(concept):
    return [xref for own in concept.members if own.source == "MONDO" for xref in own.xrefs]


def _keep_shared_codes_for_one(graph):
    """Two concepts cannot both mean what one code does. An exact mapping outweighs the others."""
    holders = defaultdict(list)
    for concept in graph.values():
        for xref in concept.xrefs:
            holders[xref].append(concept)
    for xref, concepts in holders.items():
        sure = [own for own in concepts if own.id == xref]
        sure = sure or [own for own in concepts if any(m.id == xref for m in own.members)]
        sure = sure or [own for own in concepts if xref in _exact_mappings(own)]
        for concept in concepts if len(concepts) > 1 else ():
            if sure != [concept]:
                concept.xrefs.remove(xref)


def add_loinc_codes(graph, folder):
    """Our table's choice, or else the flowsheet's one plain code for the analyte in serum.

    LOINC's terms ask that a code go with its name, so that becomes a loose name of the test.
    """
    rows = table(folder / "loinc-flowsheet/flowsheet.tsv.gz")
    titles = {f"LOINC:{row['LOINC_MERGED']}": row["LONG_COMMON_NAME_LOINC"] for row in rows}
    offered, taken = defaultdict(list), {xref for own in graph.values() for xref in own.xrefs}
    for xref, title in titles.items():
        if xref not in taken and (match := _IN_SERUM.fullmatch(title)):
            names = f"{match[1]} measurement", f"{match[1]} count"
            if concept := next(filter(None, (graph.named(name, "test") for name in names)), None):
                offered[concept.id].append(xref)
    for concept in graph.values():
        chosen = [xref for xref in concept.xrefs if code_set(xref) == "LOINC"]
        if not chosen and len(offered[concept.id]) == 1:
            chosen = offered[concept.id]
            concept.xrefs += chosen
        concept.loose += [titles[xref] for xref in chosen]
