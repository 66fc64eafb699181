"""Notes in, and plain records of their links out."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Span

from ..errors import ConnormError
from ..mentions import select_spans
from ..terminology import Terminology
from .whole import find_normalizer

Record = dict[str, Any]


def link_notes(
    nlp: Language, notes: Iterable[tuple[Any, str]], attributes: Sequence[str] = ()
) -> Iterator[Record]:
    """One record for each ID and text. `attributes` are extensions or plain ones of a span."""
    normalizer = find_normalizer(nlp)
    for name in attributes:
        if not (Span.has_extension(name) or hasattr(Span, name)):
            raise ConnormError(
                f"Spans have no attribute {name!r}. The pipeline needs the component that sets it, "
                "such as medspacy_context or negex."
            )

    def checked(note: tuple[Any, str]) -> tuple[str, Any]:
        note_id, text = note
        if len(text) > nlp.max_length:
            raise ConnormError(f"Note {note_id} is over {nlp.max_length:,} characters. Split it.")
        return text.encode("utf-8", "replace").decode(), note_id

    for doc, note_id in nlp.pipe(map(checked, notes), as_tuples=True, batch_size=64):
        spans = select_spans(doc, normalizer.spans_key, normalizer.linked_labels)
        mentions = [_record(span, normalizer.terminology, attributes) for span in spans]
        yield {"id": note_id, "mentions": mentions}


def _record(span: Span, terminology: Terminology, attributes: Sequence[str]) -> Record:
    concepts = [terminology[cui] for cui in span._.cuis]
    xrefs = [xref for concept in concepts for xref in concept.xrefs]
    return {
        "text": span.text,
        "start": span.start_char,
        "end": span.end_char,
        "label": span.label_,
        "cui": span._.cui,
        "cuis": span._.cuis,
        "name": " | ".join(concept.name for concept in concepts) or None,
        "umls": [xref.removeprefix("UMLS:") for xref in xrefs if xref.startswith("UMLS:")],
        "score": span._.cui_score,
        "candidates": span._.cui_candidates[:5],
        "attrs": {
            name: _plain(getattr(span._ if Span.has_extension(name) else span, name))
            for name in attributes
        },
    }


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    return list(map(_plain, value)) if isinstance(value, list | tuple) else str(value)
