"""A mention as plain data: the `Finding` as a JSON object, and as the cells of a table's row."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from spacy.tokens import Doc, Span

from ..errors import ConnormError
from ..linking.finding import CONTEXT, LINK, PLACE, UNLINKED_KEY, Finding, names_of, schema_of
from ..linking.result import Link
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from ..terminology.presets import CLINICAL_TYPES, clinical_type
from ..text.flags import FLAG_OF_STATUS, FLAGS, PRESENT

Record = dict[str, Any]

_CANDIDATES = 5
_ARROW_TYPES = {"int": "int64", "double": "float64", "boolean": "bool"}
# A table's column for each key of each attribute.
ATTRIBUTE_COLUMNS = {
    **{name: (name, "text") for name in ("dose", "route", "frequency", "value", "unit", "side")},
    **{f"dose_{key}": ("dose", key) for key in ("number", "comparator", "unit")},
    "route_name": ("route", "name"),
    "times_a_day": ("frequency", "times_a_day"),
    **{f"value_{key}": ("value", key) for key in ("number", "comparator")},
    "value_unit": ("unit", "unit"),
    "side_name": ("side", "name"),
}
_PLAIN_COLUMNS = [name for name in schema_of(CONTEXT) if name != "attributes"]
CONTEXT_COLUMNS = [*_PLAIN_COLUMNS, *ATTRIBUTE_COLUMNS]
# The Arrow type of each column that is no text.
COLUMN_TYPES = {
    name: _ARROW_TYPES[schema]
    for part in (PLACE, LINK, CONTEXT)
    for name, schema in schema_of(part).items()
    if schema in _ARROW_TYPES
} | dict.fromkeys(["dose_number", "times_a_day", "value_number"], "float64")


def mention_records(
    doc: Doc, normalizer: ConceptNormalizer, attrs: Sequence[str] = ()
) -> list[Record]:
    text, spans = doc.text, with_unlinked(doc, normalizer.spans(doc))
    return [mention_record(span, text, normalizer.terminology, attrs) for span in spans]


def with_unlinked(doc: Doc, spans: list[Span]) -> list[Span]:
    """The linked spans, with the mentions that no concept fits in their places among them."""
    taken = {(span.start, span.end) for span in spans}
    others = [s for s in doc.spans.get(UNLINKED_KEY, ()) if (s.start, s.end) not in taken]
    return sorted([*spans, *others], key=lambda span: span.start) if others else spans


def mention_record(
    span: Span, text: str, terminology: Terminology | None, attrs: Sequence[str]
) -> Record:
    """`text` is the Doc's. `attrs` are further extensions, or plain attributes of a span."""
    finding = Finding.of(span, terminology, text)
    record = finding.part(PLACE) | finding.part(LINK)
    record |= {"cuis": finding.cuis or [], "score": finding.score or 0.0}
    record["candidates"] = (finding.candidates or [])[: max(_CANDIDATES, len(record["cuis"]))]
    record["attrs"] = {
        name: _plain(getattr(span._ if Span.has_extension(name) else span, name)) for name in attrs
    }
    return record | finding.part(CONTEXT) if finding.status else record


def term_record(link: Link, terminology: Terminology) -> Record:
    found = {"cui": link.cui, "cuis": link.cuis, "score": link.score}
    return found | names_of(link.cuis, terminology) | {"candidates": link.candidates[:_CANDIDATES]}


def type_of(mention: Record, terminology: Terminology) -> str:
    """Which of the four clinical types its label or its concept gives it, or an empty string."""
    if mention["label"] in CLINICAL_TYPES:
        return mention["label"]
    return clinical_type(terminology, mention["cui"]) if mention["cui"] else ""


def edition(terminology: Terminology) -> str:
    """The name and version by which an output says what it was linked to."""
    return " ".join(filter(None, [terminology.name, terminology.version]))


def check_attrs(attrs: Sequence[str]) -> None:
    for name in attrs:
        if not (Span.has_extension(name) or hasattr(Span, name)):
            raise ConnormError(
                f"Spans have no attribute {name!r}. The pipeline needs the component that sets it, "
                "such as concept_assertion, medspacy_context or negex."
            )


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(own) for key, own in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else str(value)


def context_cells(mention: Record) -> Record:
    """The cells of `CONTEXT_COLUMNS`. What the mention lacks is None."""
    cues = (f"{c['kind']}: {' '.join(c['text'].split())}" for c in mention.get("cues") or ())
    attributes = mention.get("attributes") or {}
    return {
        **{name: mention.get(name) for name in _PLAIN_COLUMNS},
        "cues": "; ".join(cues),
        **{t: attributes.get(name, {}).get(key) for t, (name, key) in ATTRIBUTE_COLUMNS.items()},
    }


def by_concept(mention: Record) -> Iterator[tuple[str, Record]]:
    """Each ID, or else "", with the mention as it is for it: findings may share a span."""
    findings = {own["cui"]: own for own in mention.get("findings") or ()}
    for cui in mention["cuis"] or [""]:
        own = findings.get(cui, {}) if len(findings) > 1 else {}
        differing = {k: own[k] for k in ("status", "attributes") if own.get(k) is not None}
        if differing.get("status", status := mention.get("status")) != status:
            differing["is_present"] = differing["status"] == PRESENT
        yield cui, mention | differing


def assessed_concepts(record: Record) -> Iterator[tuple[str, Record]]:
    """`by_concept` for each of a note's mentions that has a status."""
    return (pair for own in record["mentions"] if "status" in own for pair in by_concept(own))


def attr_cells(mention: Record) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else "" if value is None else json.dumps(value)
        for name, value in mention["attrs"].items()
    }


def concept_words(mention: Record) -> str:
    """The name of its concepts, or what stands for it where there are none."""
    return mention["name"] or ("CUI-less" if mention["score"] else "unlinked")


def status_words(mention: Record) -> list[str]:
    """Such as "present" and "historical". There are none where the mention was not assessed."""
    status = mention.get("status")
    if not status:
        return []
    said = (status, FLAG_OF_STATUS.get(status))
    flags = [flag for flag in FLAGS if mention.get(f"is_{flag}") and flag not in said]
    # Another component's flag overrules a "present".
    return flags if status == PRESENT and not mention["is_present"] else [status, *flags]


def attribute_words(mention: Record) -> str:
    """Such as "40 mg p.o. daily", as the note has it."""
    attributes = mention.get("attributes") or {}
    texts = (attributes[name]["text"] for name in ATTRIBUTE_COLUMNS if name in attributes)
    return " ".join(" ".join(texts).split())
