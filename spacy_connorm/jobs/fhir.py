"""Records as FHIR R4 resources. docs/exports.md has the rules as a table."""

import json
import logging
import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..terminology import Terminology
from ..terminology.code_systems import codes_of, equivalent_codes
from ..terminology.presets import DRUG, PROBLEM, PROCEDURE, TEST, clinical_type
from ..text.flags import ALLERGY, FAMILY, NEGATED, PLANNED, PRESENT, RESOLVED, STOPPED, UNCERTAIN
from .fhir_parts import HL7, Resource, body_sites, coded, dosage, filled, relative, result
from .records import Record, assessed_concepts, attribute_words, status_words

logger = logging.getLogger("spacy_connorm")

# For each type of concept, its resource and what each status becomes. The others give none.
_RESOURCES = {
    PROBLEM: (
        "Condition",
        {PRESENT: "confirmed", RESOLVED: "confirmed", NEGATED: "refuted", UNCERTAIN: "provisional"},
    ),
    DRUG: (
        "MedicationStatement",
        {PRESENT: "active", PLANNED: "intended", STOPPED: "stopped", NEGATED: "not-taken"},
    ),
    PROCEDURE: ("Procedure", {PRESENT: "completed", NEGATED: "not-done", STOPPED: "stopped"}),
    TEST: ("Observation", {PRESENT: "final"}),
}
RESOURCE_TYPES = [name for name, _ in _RESOURCES.values()] + [
    "AllergyIntolerance",
    "FamilyMemberHistory",
]
_LISTS_OF_PROBLEMS = ("past_medical_history", "problem_list")
_RESOURCE_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_MAX_EVIDENCE = 20


def resources(
    records: Iterable[Record],
    terminology: Terminology,
    code_system: str | None,
    xref_sources: Sequence[str],
) -> Iterator[Resource]:
    """One for each fact of a note, however often the note states it.

    code_system: The URI for the concepts that belong to no known system.
    xref_sources: The sources whose code for a concept becomes a further coding.
    """
    has_warned = False
    for record in records:
        facts: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        for cui, own in assessed_concepts(record):
            if cui and (fact := _fact(own, clinical_type(terminology, cui))):
                facts[cui, *fact].append(own)
        variants = Counter(key[:3] for key in facts)
        for (cui, kind, status, *details), mentions in facts.items():
            # "Continue metformin" adds nothing to "metformin 500 mg".
            if details == [""] and variants[cui, kind, status] > 1:
                continue
            codes = codes_of(terminology, cui) or [(code_system or "", cui)]
            if not (codes[0][0] or has_warned):
                has_warned = True
                logger.warning(
                    "%s has no known URI. Give one with --code-system.", terminology.name
                )
            name = terminology[cui].name
            codings = [{"system": system, "code": code, "display": name} for system, code in codes]
            others = equivalent_codes(terminology, cui, xref_sources)
            codings += [{"system": s, "code": c} for s, c in others if (s, c) not in codes]
            concept = {"coding": codings, "text": mentions[0]["text"]}
            body = _body(kind, status, concept, record, mentions, terminology.is_chronic(cui))
            yield filled(_frame(kind, record, [cui, status], mentions) | body)


def _fact(mention: Record, concept_type: str) -> tuple[str, ...] | None:
    """The resource's type, its status, and whatever else makes it another fact."""
    status = next(iter(status_words(mention)), None)
    if status == FAMILY or mention["is_family"]:
        is_had = concept_type == PROBLEM and not (mention["is_negated"] or mention["is_uncertain"])
        return ("FamilyMemberHistory", "partial", relative(mention)) if is_had else None
    if status == ALLERGY:
        return ("AllergyIntolerance", "confirmed") if concept_type == DRUG else None
    kind, statuses = _RESOURCES.get(concept_type, ("", {}))
    # "No allergy to penicillin" does not say that none is taken.
    is_of_allergy = mention["section"] == "allergies" or "allerg" in mention["sentence"].lower()
    if status not in statuses or (concept_type == DRUG and status == NEGATED and is_of_allergy):
        return None
    if concept_type == PROBLEM:
        is_listed = status == UNCERTAIN and mention["section"] == "differential_diagnosis"
        return kind, "differential" if is_listed else statuses[status]
    if concept_type == DRUG and status == PRESENT and mention["is_historical"]:
        return kind, "unknown", attribute_words(mention)
    return kind, statuses[status], attribute_words(mention)


def _frame(kind: str, record: Record, fact: list[str], mentions: list[Record]) -> Resource:
    """What every resource has: its ID, its patient, and the note and sentences that it rests on."""
    note, patient = str(record["id"]), record.get("patient")
    sentences = list(dict.fromkeys(mention["sentence"] for mention in mentions))[:_MAX_EVIDENCE]
    # The same note gives the same IDs again, so that loading it twice adds nothing.
    key = json.dumps([note, patient, *fact, mentions[0]["start"], sentences])
    subject: Resource = {"type": "Patient", "identifier": {"value": str(patient)}}
    if patient is None:
        subject = {"type": "Patient", "display": f"The patient of note {note}"}
    elif _RESOURCE_ID.fullmatch(str(patient)):
        subject = {"reference": f"Patient/{patient}"}
    source = [{"type": "DocumentReference", "identifier": {"value": note}}]
    sources: dict[str, Any] = {
        "Condition": {"evidence": [{"detail": source}]},
        "Procedure": {"report": source},
        "FamilyMemberHistory": {"reasonReference": source},
        "AllergyIntolerance": {},
    }
    return {
        "resourceType": kind,
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, key)),
        "patient" if kind in RESOURCE_TYPES[-2:] else "subject": subject,
        **sources.get(kind, {"derivedFrom": source}),
        "note": [{"text": sentence} for sentence in sentences],
    }


def _body(
    kind: str, status: str, code: Resource, record: Record, mentions: list[Record], lasts: bool
) -> Resource:
    date, first = record.get("date"), mentions[0]
    # The note's date is not that of what lies in the past history.
    is_past = all(mention["is_historical"] for mention in mentions)
    if kind == "Condition":
        condition = _condition(status, mentions, is_past and not lasts)
        return condition | {"code": code, "recordedDate": date}
    if kind == "MedicationStatement":
        drug = {"medicationCodeableConcept": code, "dosage": [dosage(first)]}
        return {"status": status, **drug, "dateAsserted": date}
    if kind == "Procedure":
        when = (
            {"performedString": date and f"Before {date}"}
            if is_past
            else {"performedDateTime": date}
        )
        done = {"code": code, "bodySite": body_sites(mentions)}
        return {"status": status, **done, **(when if status == "completed" else {})}
    if kind == "Observation":
        when = {"effectiveDateTime": None if is_past else date}
        value = result(first, code["coding"][0]["display"])
        return {"status": status, "code": code, **when, **value}
    if kind == "AllergyIntolerance":
        return {
            "clinicalStatus": coded(f"{HL7}allergyintolerance-clinical", "active"),
            "verificationStatus": coded(f"{HL7}allergyintolerance-verification", status),
            "category": ["medication"],
            "code": code,
            "recordedDate": date,
        }
    relationship = coded(f"{HL7}v3-RoleCode", relative(first))
    return {
        "status": status,
        "date": date,
        "relationship": relationship,
        "condition": [{"code": code}],
    }


def _condition(status: str, mentions: list[Record], may_be_over: bool) -> Resource:
    """What the note says last decides whether it has resolved."""
    clinical = "resolved" if mentions[-1]["status"] == RESOLVED else "" if may_be_over else "active"
    clinical = clinical if status == "confirmed" else ""
    is_listed = all(m["is_historical"] or m["section"] in _LISTS_OF_PROBLEMS for m in mentions)
    # FHIR wants a clinical status of whatever is on the problem list.
    category = "problem-list-item" * bool(clinical) if is_listed else "encounter-diagnosis"
    return {
        "clinicalStatus": coded(f"{HL7}condition-clinical", clinical),
        "verificationStatus": coded(f"{HL7}condition-ver-status", status),
        "category": [coded(f"{HL7}condition-category", category)],
        "bodySite": body_sites(mentions),
    }
