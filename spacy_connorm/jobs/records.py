"""A mention as plain data: the `Finding` as a JSON object, and as the cells of a table's row."""

import json
from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc, Span

from ..errors import ConnormError
from ..linking.finding import CONTEXT, LINK, PLACE, Finding, names_of, schema_of
from ..linking.result import Link
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from ..text.flags import FLAGS, PRESENT

Record = dict[str, Any]

_CANDIDATES = 5
_ARROW_TYPES = {"int": "int64", "double": "float64", "boolean": "bool"}
CONTEXT_COLUMNS = [name for name in schema_of(CONTEXT) if name != "attributes"]
# The Arrow type of each column that is no text.
COLUMN_TYPES = {
    name: _ARROW_TYPES[schema]
    for part in (PLACE, LINK, CONTEXT)
    for name, schema in schema_of(part).items()
    if schema in _ARROW_TYPES
}


def mention_records(
    doc: Doc, normalizer: ConceptNormalizer, attrs: Sequence[str] = ()
) -> list[Record]:
    text, terminology = doc.text, normalizer.terminology
    return [mention_record(span, text, terminology, attrs) for span in normalizer.spans(doc)]


def mention_record(
    span: Span, text: str, terminology: Terminology | None, attrs: Sequence[str]
) -> Record:
    """`text` is the Doc's. `attrs` are further extensions, or plain attributes of a span."""
    finding = Finding.of(span, terminology, text)
    record = finding.part(PLACE) | finding.part(LINK)
    record["cuis"] = finding.cuis or []
    record["candidates"] = (finding.candidates or [])[: max(_CANDIDATES, len(record["cuis"]))]
    record["attrs"] = {
        name: _plain(getattr(span._ if Span.has_extension(name) else span, name)) for name in attrs
    }
    return record | finding.part(CONTEXT) if finding.status else record


def term_record(link: Link, terminology: Terminology) -> Record:
    found = {"cui": link.cui, "cuis": link.cuis, "score": link.score}
    return found | names_of(link.cuis, terminology) | {"candidates": link.candidates[:_CANDIDATES]}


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
    return {name: mention.get(name) for name in CONTEXT_COLUMNS} | {"cues": "; ".join(cues)}


def attr_cells(mention: Record) -> dict[str, str]:
    return {
        name: value if isinstance(value, str) else "" if value is None else json.dumps(value)
        for name, value in mention["attrs"].items()
    }


def status_words(mention: Record) -> list[str]:
    """Such as "present" and "historical". There are none where the mention was not assessed."""
    return [PRESENT] * bool(mention.get("is_present")) + [
        flag for flag in FLAGS if mention.get(f"is_{flag}")
    ]
