"""Records as FHIR R4 Condition resources."""

import json
import logging
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..terminology import Terminology
from ..terminology.code_systems import codes_of, system_and_code
from ..terminology.kinds import is_finding
from .records import Record
from .xrefs import codes_in

logger = logging.getLogger("spacy_connorm")

Resource = dict[str, Any]

_STATUS_SYSTEM = "http://terminology.hl7.org/CodeSystem/condition-{}"
_RESOURCE_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_CONTROL_CODES = re.compile(r"[\x00-\x1f]")
_MAX_EVIDENCE = 20


def conditions(
    records: Iterable[Record],
    terminology: Terminology,
    code_system: str | None = None,
    xref_sources: Sequence[str] = (),
) -> Iterator[Resource]:
    """One Condition for each note, concept and verification status.

    code_system: The URI for the concepts that belong to no known system.
    xref_sources: The sources whose codes for a concept become further codings.
    """
    has_warned = False
    for record in records:
        groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for mention in record["mentions"]:
            for cui in mention["cuis"] if (status := _verification(mention)) else ():
                groups[cui, status].append(mention)
        for (cui, status), mentions in groups.items():
            concept = terminology[cui]
            if not is_finding(concept.types):
                continue
            codes = codes_of(terminology, cui) or ([(code_system, cui)] if code_system else [])
            if not codes and not has_warned:
                has_warned = True
                logger.warning(
                    "%s has no known URI. Give one with --code-system.", terminology.name
                )
            codings = [{"system": system, "code": code} for system, code in codes or [("", cui)]]
            codings = [_filled(coding | {"display": concept.name}) for coding in codings]
            xrefs = (f"{s}:{c}" for s in xref_sources for c in codes_in(s, [cui], terminology))
            others = (pair for pair in map(system_and_code, xrefs) if pair and pair not in codes)
            code = {
                "coding": codings + [{"system": system, "code": code} for system, code in others],
                "text": _string(mentions[0]["text"]),
            }
            yield _condition(record, cui, code, status, mentions)


def _verification(mention: Record) -> str:
    """Empty for what is no statement about this patient."""
    if mention["is_family"] or mention["is_hypothetical"]:
        return ""
    if mention["is_negated"]:
        return "refuted"
    if mention["is_uncertain"]:
        return "differential" if mention["section"] == "differential_diagnosis" else "provisional"
    return "confirmed"


def _condition(
    record: Record, cui: str, code: Resource, status: str, mentions: list[Record]
) -> Resource:
    note = _string(record["id"])
    sentences = list(dict.fromkeys(_string(m["sentence"]) for m in mentions))[:_MAX_EVIDENCE]
    # The same note gives the same IDs again, so that loading it twice adds nothing.
    key = json.dumps([note, record.get("patient"), cui, status, mentions[0]["start"], sentences])
    # "History of asthma" does not say whether it has resolved.
    is_active = status == "confirmed" and not all(m["is_historical"] for m in mentions)
    source = {"type": "DocumentReference", "identifier": {"value": note}}
    return _filled(
        {
            "resourceType": "Condition",
            "id": str(uuid.uuid5(uuid.NAMESPACE_OID, key)),
            "clinicalStatus": _status("clinical", "active") if is_active else None,
            "verificationStatus": _status("ver-status", status),
            "code": _filled(code),
            "subject": _subject(record.get("patient"), note),
            "evidence": [{"detail": [source]}],
            "note": [{"text": sentence} for sentence in sentences if sentence],
        }
    )


def _subject(patient: Any, note: str) -> Resource:
    if patient is None:
        return {"type": "Patient", "display": f"The patient of note {note}"}
    if _RESOURCE_ID.fullmatch(str(patient)):
        return {"reference": f"Patient/{patient}"}
    return {"type": "Patient", "identifier": {"value": _string(patient)}}


def _status(kind: str, code: str) -> Resource:
    return {"coding": [{"system": _STATUS_SYSTEM.format(kind), "code": code}]}


def _string(value: Any) -> str:
    return " ".join(_CONTROL_CODES.sub(" ", str(value)).split())


def _filled(resource: Resource) -> Resource:
    """FHIR allows no null, and no empty string or list."""
    return {key: value for key, value in resource.items() if value}
