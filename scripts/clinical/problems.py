"""Diseases and findings."""

import re
from collections import Counter, defaultdict
from functools import cache

import srsly
from defusedxml import ElementTree
from smart_open import open as open_compressed

from spacy_connorm import load_terminology
from spacy_connorm.io.files import read_lines
from spacy_connorm.terminology import NameKind
from spacy_connorm.terminology.conventions.hpo import PHENOTYPES

from .meaning import says_more
from .records import EMPTY_WORDS, Record, bag, table

_HUMAN_DISEASE, _INJURY, _SUSCEPTIBILITY = "MONDO:0700096", "MONDO:0021178", "MONDO:0042489"
_MONDO_PREFIXES = {"SCTID": "SNOMEDCT_US", "MESH": "MESH", "ORPHANET": "ORPHA"}
_DOID_PREFIXES = {"UMLS_CUI": "UMLS", "ICD10CM": "ICD10CM", "SNOMEDCT_US": "SNOMEDCT_US"}
# Disease, sign or symptom, injury, mass, and finding by site.
_NCIT_ROOTS = ("C2991", "C100104", "C3671", "C34808", "C36278")
_NCIT_LONGEST = 4
_FOR_TRIALS = re.compile(
    r"\b(stage|ajcc|grade|recurrent|refractory|adult|childhood|by|ctcae|positive|negative|"
    r"(un)?resectable|finding|present|absent|and|or|other|non-neoplastic)\b",
    re.I,
)
_ICD_LONGEST = 6
_NARROWING = frozenset(["secondary", "primary", "acute", "chronic", "congenital"])
# Chapters S and T up to T34 are injuries. V to Z are causes and circumstances.
_ICD_CONDITION = re.compile(r"[A-NQ-S]|T[0-2]|T3[0-4]|T78|O[0-8]|P[2-9]")
_ICD_UNSPECIFIED = re.compile(
    r",? (of )?unspecified( (site|type|part|cause|organism))?$|\bNOS\b|^unspecified "
    r"|, site not specified$"
)
_ICD_GROUPING = re.compile(
    r"\b(other|unspecified|specified|elsewhere|and|or|with|without|due|in(?! [a-z]+$)|not|left|"
    r"right|bilateral|level|sequelae?|certain|code|following|complicating|associated|involving|"
    r"as|for|to|sites?|parts?|region|trimester|pregnancy|childbirth|puerperium|newborn|"
    r"multiple|type|stage|grade|category|conditions?|symptoms?|findings?|any)\b|[,:\d]",
    re.I,
)


def from_ontology(terminology, rows, kind_of):
    for row in rows:
        concept = terminology.concept(row)
        kinds = map(NameKind, terminology.name_kinds[terminology.name_rows(row)])
        loose = [name for name, kind in zip(concept.names, kinds, strict=True) if kind.is_loose]
        names = [name for name in concept.names if name not in loose]
        yield Record(concept.id, kind_of(row), names, concept.parents, loose=loose)


def hpo():
    terminology = load_terminology("hpo")
    rows = terminology.below(terminology.require(PHENOTYPES))
    for record in from_ontology(terminology, rows, lambda row: "problem"):
        record.xrefs = terminology[record.id].xrefs
        yield record


def symptoms(folder):
    """They only add names. The rest are those of animals, or other words for HPO's findings."""
    terminology = load_terminology(folder / "symp/symp.obo.gz")
    for record in from_ontology(terminology, range(len(terminology)), lambda row: "problem"):
        record.only_joins = True
        yield record


def mondo(folder):
    terms = srsly.read_gzip_json(next(folder.glob("mondo/MONDO-*.json.gz")))
    records = {}
    for cui, term in terms.items():
        above = {cui, *term["ancestors"]}
        is_human = above & {_HUMAN_DISEASE, _INJURY} and _SUSCEPTIBILITY not in above
        if is_human and cui.startswith("MONDO:") and not term["deprecated"]:
            parents = [parent for parent, steps in term["ancestors"].items() if steps == 1]
            names = [term["label"], *term.get("synonyms", ())]
            records[cui] = Record(cui, "problem", names, parents)
    for cui, term in terms.items():
        if term.get("replaced_by") in records:
            records[term["replaced_by"]].alt_ids.append(cui)
    for source in ("umls", "sctid", "icd10cm", "mesh", "ncit", "doid", "omim", "orphanet"):
        for cui, other in _mappings(folder / f"mondo/mondo_exactmatch_{source}.sssom.tsv.gz"):
            if record := records.get(cui):
                if source in ("mesh", "ncit", "icd10cm"):
                    record.same.append(other)
                (record.alt_ids if source in ("ncit", "doid") else record.xrefs).append(other)
    for cui, other in _mappings(folder / "mondo/mondo_hasdbxref_hp.sssom.tsv.gz"):
        if cui in records:
            records[cui].same.append(other)
    _add_doid_xrefs(folder, records.values())
    return records.values()


def _mappings(path):
    for row in table(path):
        prefix, _, code = row["object_id"].partition(":")
        labels = row["subject_label"], row.get("object_label")
        if prefix == "ICD10CM" and ("-" in code or not _fits_its_code(*labels)):
            continue
        yield row["subject_id"], _xref(row["object_id"])


def _xref(curie):
    prefix, _, code = curie.partition(":")
    return f"{_MONDO_PREFIXES.get(prefix.upper(), prefix.upper())}:{code}"


def unequal_mappings(folder):
    """The codes that Mondo calls exact, though their title says more or less than its name."""
    mesh = {}
    for line in read_lines(folder.parent / "mesh/mesh.tsv.gz"):
        code, name, _ = line.split("\t")
        mesh.setdefault(f"MESH:{code}", name)
    for source in ("mesh", "orphanet"):
        for row in table(folder / f"mondo/mondo_exactmatch_{source}.sssom.tsv.gz"):
            label, xref = row["subject_label"], _xref(row["object_id"])
            title = row.get("object_label") or mesh.get(xref, label)
            if says_more(label, title) or says_more(title, label):
                yield xref


def _fits_its_code(label, title):
    """Mondo also maps hypertension to "Secondary hypertension"."""
    ours, theirs = (
        set(bag(name).split()) - EMPTY_WORDS for name in (label, _plain(title) or label)
    )
    return not (ours < theirs or (theirs & _NARROWING) - ours)


def _add_doid_xrefs(folder, records):
    """They need not be equivalences, so one counts only if it is one to one and fills a gap."""
    codes = defaultdict(list)
    for row in table(folder / "doid/allXREFinDO.tsv.gz"):
        prefix, _, code = row["xref"].partition(":")
        if system := _DOID_PREFIXES.get(re.sub(r"(_\d+)+$", "", prefix)):
            codes[row["id"], system].append(f"{system}:{code}")
    uses = Counter(code for listed in codes.values() for code in listed)
    uses.update(xref for record in records for xref in record.xrefs)
    for record in records:
        for system in _DOID_PREFIXES.values():
            found = [code for doid in record.alt_ids for code in codes.get((doid, system), ())]
            has_one = any(xref.startswith(f"{system}:") for xref in record.xrefs)
            if len(found) == 1 and uses[found[0]] == 1 and "-" not in found[0] and not has_one:
                record.xrefs += found


def ncit_diseases(folder):
    graph = srsly.read_gzip_json(next(folder.glob("ncit-disease/*.json.gz")))["graphs"][0]
    parents, children = defaultdict(list), defaultdict(list)
    for edge in graph["edges"]:
        if edge["pred"] == "is_a":
            child, parent = (edge[end].rpartition("_")[2] for end in ("sub", "obj"))
            parents[child].append(f"NCIT:{parent}")
            children[parent].append(child)
    kept = list(_NCIT_ROOTS)
    for code in kept:
        kept += children.pop(code, ())
    kept = set(kept)
    for node in graph["nodes"]:
        if (code := node["id"].rpartition("_")[2]) in kept:
            synonyms = [synonym["val"] for synonym in node.get("meta", {}).get("synonyms", ())]
            label = node["lbl"]
            is_plain = len(label.split()) <= _NCIT_LONGEST and not _FOR_TRIALS.search(label)
            names = [label, *synonyms]
            yield Record(f"NCIT:{code}", "problem", names, parents[code], only_joins=not is_plain)


def icd10cm(folder):
    """The codes whose title is a plain name. They have the injuries and aches that others lack."""
    sections = _tabular_list(folder).iter("section")
    records = [r for section in sections for top in section.findall("diag") for r in _codes(top)]
    # "Asthma" and "Unspecified asthma" are one thing, under the category's code.
    first = {}
    for record in records:
        twin = first.setdefault(record.names[0].lower(), record)
        if twin is record:
            yield record
        elif record.id.startswith(twin.id[: len("ICD10CM:A00")]):
            twin.loose += record.loose


def icd10cm_terms(folder):
    """The code that the tabular list gives each term, where it gives one code and no other."""
    codes = defaultdict(set)
    for element in _tabular_list(folder).iter("diag"):
        code = element.findtext("name")
        notes = [*element.findall("inclusionTerm/note"), *element.findall("includes/note")]
        for term in filter(None, (_plain(note.text or "") for note in notes)):
            if _ICD_CONDITION.match(code) and code[0] not in "OP":
                codes[bag(term)].add(code)
    return {term: min(found) for term, found in codes.items() if len(found) == 1}


def icd10cm_titles(folder):
    """Each code with its title, without the optional words and without "unspecified"."""
    for element in _tabular_list(folder).iter("diag"):
        title = _bare(element.findtext("desc"))
        if not re.search(r"\bother\b", title, re.I):
            yield element.findtext("name"), title


@cache
def _tabular_list(folder):
    with open_compressed(next(folder.glob("icd10cm/*tabular*.xml.gz")), "rb") as file:
        return ElementTree.parse(file)


def _codes(element, parents=()):
    code = element.findtext("name")
    if not _ICD_CONDITION.match(code):
        return
    cui, title = f"ICD10CM:{code}", _plain(element.findtext("desc"))
    if title:
        terms = [note.text or "" for note in element.findall("inclusionTerm/note")]
        loose = list(filter(None, (_plain(term) for term in terms if "NOS" in term)))
        yield Record(cui, "problem", [title], list(parents), [cui], loose=loose)
    for child in element.findall("diag"):
        yield from _codes(child, [cui] if title else parents)


def _bare(title):
    title = re.sub(r" ?(\([^()]*\)|\[[^\]]*\])", "", title)
    title = re.sub(r"\b(of|in) unspecified (?=[a-z]+( [a-z]+)?$)", r"\1 ", title)
    return re.sub(_ICD_UNSPECIFIED.pattern, "", title, flags=re.I).strip(" ,")


def _plain(title):
    """A title without its optional words and its "unspecified", unless it names a group."""
    title = _bare(title)
    is_plain = 0 < len(title.split()) <= _ICD_LONGEST and not _ICD_GROUPING.search(title)
    return title[0].upper() + title[1:] if is_plain else None
