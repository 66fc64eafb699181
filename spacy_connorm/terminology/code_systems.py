"""The URIs by which FHIR knows terminologies."""

import re
from collections.abc import Iterable

from .store import Terminology

# By an ID's prefix or a terminology's name, in lower case and without punctuation.
_URIS = {
    "hp": "http://human-phenotype-ontology.org",
    "mondo": "http://purl.obolibrary.org/obo/mondo.owl",
    "snomed": "http://snomed.info/sct",
    "snomedct": "http://snomed.info/sct",
    "snomedctus": "http://snomed.info/sct",
    "sctid": "http://snomed.info/sct",
    "icd10cm": "http://hl7.org/fhir/sid/icd-10-cm",
    "icd9cm": "http://hl7.org/fhir/sid/icd-9-cm",
    "icd10": "http://hl7.org/fhir/sid/icd-10",
    "umls": "http://terminology.hl7.org/CodeSystem/umls",
    "mesh": "https://www.nlm.nih.gov/mesh",
    "msh": "https://www.nlm.nih.gov/mesh",
    "ncit": "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl",
    "maxo": "http://purl.obolibrary.org/obo/maxo.owl",
    "symp": "http://purl.obolibrary.org/obo/symp.owl",
    "connorm": "urn:spacy-connorm:clinical",
    "combination": "urn:spacy-connorm:combination",
    "omim": "http://www.omim.org",
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "loinc": "http://loinc.org",
    "omop": "https://fhir-terminology.ohdsi.org",
}
_PREFIX_IS_PART_OF_CODE = ("hp", "maxo", "mondo", "symp")

Code = tuple[str, str]


def codes_of(terminology: Terminology, cui: str) -> list[Code]:
    """A concept's system and code. OMOP's also has those of the vocabulary that it comes from."""
    if prefixed := system_and_code(cui):
        return [prefixed]
    name = _key(terminology.name)
    system = terminology.meta.get("url") or _URIS.get(name)
    if not system:
        return []
    # The reader puts a concept's own code before those that map to it.
    own = map(system_and_code, terminology[cui].xrefs[:1] if name == "omop" else ())
    return [*filter(None, own), (system, cui)]


def equivalent_codes(terminology: Terminology, cui: str, sources: Iterable[str]) -> list[Code]:
    """Where a source has several codes for a concept, some mean other things, so none is taken."""
    listed = set(filter(None, map(system_and_code, [cui, *terminology[cui].xrefs])))
    systems = dict.fromkeys(_URIS.get(_key(source)) for source in sources)
    by_system = ([code for code in listed if code[0] == system] for system in systems)
    return [codes[0] for codes in by_system if len(codes) == 1]


def system_and_code(cui: str) -> Code | None:
    prefix, _, code = cui.partition(":")
    key = _key(prefix)
    if not code or key not in _URIS:
        return None
    return _URIS[key], cui if key in _PREFIX_IS_PART_OF_CODE else code


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
