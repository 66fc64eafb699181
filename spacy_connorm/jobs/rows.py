"""From Docs to the rows of a data frame."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import ConnormError
from ..linking.finding import read
from ..matching.mentions import select_spans
from ..pipeline.loading import find_normalizer
from ..util.options import as_list
from .flags import assertion_cells, assertion_fields
from .linking import attribute_values, check_attributes


def to_rows(
    docs: Doc | Iterable[Doc | tuple[Doc, Any]],
    nlp: Language | None = None,
    *,
    spans_key: str | None = None,
    attrs: str | Sequence[str] = (),
) -> list[dict[str, Any]]:
    """A flat dict for each mention and concept, as `pandas.DataFrame` and `polars.DataFrame` take.

    docs: Docs, or pairs of a Doc and its ID, as `nlp.pipe(as_tuples=True)` gives them. A Doc
        without an ID is named by its position.
    nlp (Language): The pipeline, whose normalizer then says where the spans are.
    spans_key (str): Read this span group, and not `doc.ents`.
    attrs (list[str]): Further span attributes.
    """
    attributes = as_list(attrs or None)
    normalizer = find_normalizer(nlp) if nlp else None
    spans_key = spans_key or (normalizer.spans_key if normalizer else None)
    rows = []
    for position, item in enumerate([docs] if isinstance(docs, Doc | str) else docs):
        doc, note = item if isinstance(item, tuple) and len(item) == 2 else (item, position)
        if not isinstance(doc, Doc):
            raise ConnormError(
                f"Item {position} is a {type(doc).__name__}, not a Doc. Give nlp.pipe(texts)."
            )
        check_attributes(attributes)
        text = doc.text
        for span in select_spans(doc, spans_key, None):
            place = {"start": span.start_char, "end": span.end_char, "text": span.text}
            fields = assertion_fields(span, text)
            rest = (assertion_cells(fields) if fields else {}) | attribute_values(span, attributes)
            names = {c["cui"]: c["name"] for c in read(span, "candidates") or ()}
            # Empty strings and not None, since polars takes a column's type from its first rows.
            for cui in read(span, "cuis") or [""]:
                is_known = normalizer and cui in normalizer.terminology
                name = (
                    normalizer.terminology[cui].name
                    if normalizer and is_known
                    else names.get(cui, "")
                )
                link = {"concept_id": cui, "concept_name": name}
                score = {"score": read(span, "score")}
                rows.append({"note": note, **place, "label": span.label_, **link, **score, **rest})
    return rows
