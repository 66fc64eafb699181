"""An annotated mention's status and attributes, in span groups, which spaCy's corpora keep."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..text.edited import Offsets
from ..text.flags import HISTORICAL

# Its spans are mentions, labelled with a status or as historical.
STATUS_KEY = "status"
# Its spans are labelled with their key. Their `id` has the offsets of their mention.
ATTRIBUTES_KEY = "attributes"


class GoldFacts(NamedTuple):
    """What the annotation says of a mention beyond its concept."""

    status: str | None = None
    is_historical: bool = False
    attributes: Mapping[str, Offsets] = {}


def add_gold_facts(span: Span, facts: GoldFacts) -> None:
    """The attributes' offsets must be edges of tokens."""
    doc = span.doc
    for label in filter(None, [facts.status, HISTORICAL * facts.is_historical]):
        _add(doc, STATUS_KEY, Span(doc, span.start, span.end, label))
    for key, offsets in facts.attributes.items():
        own = doc.char_span(*offsets, key, span_id=f"{span.start_char}-{span.end_char}")
        if own is not None:
            _add(doc, ATTRIBUTES_KEY, own)


def _add(doc: Doc, key: str, span: Span) -> None:
    if key not in doc.spans:
        doc.spans[key] = []
    doc.spans[key].append(span)


def gold_facts(doc: Doc) -> dict[Offsets, GoldFacts]:
    """By each mention's offsets. A mention without any has the default."""
    found: dict[Offsets, GoldFacts] = defaultdict(GoldFacts)
    for span in doc.spans.get(STATUS_KEY, ()):
        key, is_history = (span.start_char, span.end_char), span.label_ == HISTORICAL
        own = found[key]
        found[key] = (
            own._replace(is_historical=True) if is_history else own._replace(status=span.label_)
        )
    for span in doc.spans.get(ATTRIBUTES_KEY, ()):
        start, _, end = span.id_.partition("-")
        own = found[key := (int(start), int(end))]
        attribute = {span.label_: (span.start_char, span.end_char)}
        found[key] = own._replace(attributes={**own.attributes, **attribute})
    return found


def has_gold_facts(doc: Doc) -> bool:
    return STATUS_KEY in doc.spans or ATTRIBUTES_KEY in doc.spans
