"""Terminologies in JSON, told apart by their keys: FHIR, OBO Graphs and scispaCy's entities."""

from collections.abc import Sequence
from pathlib import Path

from ...errors import ConnormError, located
from ...io.json_fields import text, texts
from ...io.json_records import Record, read_records
from ...util.progress import progress
from ..builder import TerminologyBuilder
from ..conventions.snomed import without_tag
from .fhir import add_resource
from .obographs import add_graphs


def read_json_terminology(
    path: Path,
    builder: TerminologyBuilder,
    languages: Sequence[str] | None = None,
    synonym_scopes: Sequence[str] | None = None,
) -> None:
    """Add one FHIR resource, one ontology, or any number of scispaCy's entities."""
    for number, (place, record) in enumerate(progress(read_records(path), "Reading", "concepts")):
        is_fhir, is_ontology = "resourceType" in record, "graphs" in record
        if languages and not is_fhir:
            raise ConnormError(f"{path} is no FHIR resource, so it has no option 'languages'.")
        if synonym_scopes and not is_ontology:
            raise ConnormError(f"{path} is no ontology, so it has no option 'synonym_scopes'.")
        if number and (is_fhir or is_ontology):
            raise ConnormError(f"{place}: a second terminology starts. Save each as its own file.")
        with located(place):
            if is_fhir:
                add_resource(record, builder, languages)
            elif is_ontology:
                add_graphs(record, builder, synonym_scopes)
            else:
                _add_entity(record, builder)


def _add_entity(entity: Record, builder: TerminologyBuilder) -> None:
    if not {"concept_id", "canonical_name"} <= set(entity):
        raise ConnormError(
            "expected a FHIR CodeSystem or ValueSet, OBO Graphs, or a scispaCy entity with "
            "concept_id and canonical_name. Save any other list of IDs and names as CSV. "
            "Annotations are for `connorm convert`."
        )
    builder.add(
        text(entity, "concept_id"),
        map(without_tag, [text(entity, "canonical_name"), *texts(entity, "aliases")]),
        types=texts(entity, "types"),
        definition=text(entity, "definition"),
    )
