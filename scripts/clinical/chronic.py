"""Which conditions last, so that a patient with one in the past history still has it."""

import re
from collections import defaultdict
from functools import cache

from .meaning import gist
from .records import in_ranges, listed, model_written, table

# AHRQ also counts what only leaves a need for care. A history of cancer, of an infarction or of
# a stroke does not say that the patient has one now.
_PASSING = """A00-B17 B25-B99 C00-C87 C91.0 C92.0 C92.2-C96 D00-D44 D48-D50 D62 D65 D70 D72
    E10.1 E11.0-E11.1 E15-E16 E40-E64 E83.3-E83.5 E86-E87 F05 F23 F43.0 F43.2 F53 G00-G09 G45-G46
    G61.0 G92 G93.1 G93.4-G93.6 H25-H28 H33 I16 I21-I24 I26 I30-I33 I40 I46-I47 I49.0 I51.3 I60-I63
    I74-I76 I80-I82 I96 J80 J81.0 J96.0 J96.9 K25-K28 K57.2 K57.32 K57.92 K72.0 L89 L97 M00-M01
    M86.0-M86.2 M86.9 N17 N80.0 N81 N83 N91-N94 O00-P96 R00-T88"""
_LASTING = "B18 B20 G89.2 G89.4 I25.2 J45 K21 L20 L40 L71 M10 M47-M48 M79.7 N40 R73.03"
_SAYS_PASSING = re.compile(
    r"\b((sub)?acute|transient|gestational|neonatal|postpartum|postoperative|exacerbation|crisis"
    r"|attack|flare|ketoacidosis|coma|withdrawal|intoxication|overdose|status|drug-induced)\b",
    re.I,
)
_OF_AN_ORGAN = re.compile(r"([a-z]+ ){1,2}disorder|Abnormal.*")
_SAYS_LASTING = re.compile(r"\b(chronic|permanent|end.stage)\b", re.I)
_SAYS_INBORN = re.compile(
    r"\b(congenital|hereditary|familial|inherited|autosomal|x-linked)\b", re.I
)


def mark_chronic(graph, folder):
    """By our table, its name or its ICD-10-CM code, or else as the concepts just above it are."""
    indicator = code_indicator(folder)
    ours = {
        graph.require(name, "problem").id: row["lasts"] == "yes"
        for row in model_written("chronic")
        for name in listed(row["concepts"])
    }

    @cache
    def is_chronic(cui):
        """None where nothing tells."""
        concept = graph[cui]
        name = concept.names[0]
        if cui in ours:
            return ours[cui]
        if _SAYS_PASSING.search(name):
            return False
        if _SAYS_LASTING.search(name):
            return True
        votes = [vote for code in concept.filed_under[:1] if (vote := indicator(code)) is not None]
        if not votes and _SAYS_INBORN.search(name):
            return True
        above = [own for own in concept.parents if _takes_after(concept, graph[own])]
        votes = votes or [vote for vote in map(is_chronic, above) if vote is not None]
        return 2 * sum(votes) > len(votes) if votes else None

    for concept in graph.values():
        if concept.type == "problem" and is_chronic(concept.id):
            concept.marks.append("chronic")


def _takes_after(concept, parent):
    """A symptom is not chronic for standing under a disease, nor a disease under an organ's."""
    if gist(parent.names[0]) < gist(concept.names[0]):
        return True
    is_disease = any(member.source in ("MONDO", "NCIT") for member in concept.members)
    return is_disease and not _OF_AN_ORGAN.fullmatch(parent.names[0])


def code_indicator(folder):
    """AHRQ's Chronic Condition Indicator, for a code or for most of a category's codes."""
    under = defaultdict(list)
    for row in table(folder / "ccs/cci_icd10cm_2019_1.tsv.gz"):
        code = row["ICD-10-CM CODE"]
        for length in range(3, len(code) + 1):
            under[code[:length]].append(row["CHRONIC INDICATOR"] == "1")

    def indicator(code):
        if in_ranges(code, _LASTING) or in_ranges(code, _PASSING):
            return in_ranges(code, _LASTING)
        votes = under.get(code.replace(".", "")) or under.get(code[:3])
        return 2 * sum(votes) > len(votes) if votes else None

    return indicator
