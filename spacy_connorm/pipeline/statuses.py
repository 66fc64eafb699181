"""Writing on a Doc's spans what its note says of them."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import Any

from spacy.tokens import Span

from ..context import Assessment, Assessor, Target
from ..context.attributes import parsed
from ..linking.finding import own_extent, read, write
from ..terminology import Terminology
from ..terminology.kinds import is_finding
from ..text import Text
from ..text.edited import Offsets
from ..text.flags import FLAG_OF_STATUS, FLAGS, status_of_flags
from .normalizer import ConceptNormalizer


def write_statuses(
    text: Text, spans: Sequence[Span], assessor: Assessor, normalizer: ConceptNormalizer | None
) -> None:
    """A flag is set where it holds and never cleared, since another component may have set it."""
    targets = [_target(text, span, normalizer) for span in spans]
    findings = [read(span, "findings") or () for span in spans]
    extents = []
    for span, target, own in zip(spans, targets, findings, strict=True):
        parts = (own_extent(finding["pieces"], span.start_char) for finding in own)
        extents += [target[:2], *(text.from_written(*part) for part in parts)]
    attributes = (_described(text, own) for own in assessor.attributes(text, extents))
    for span, target, own, result in zip(
        spans, targets, findings, assessor.assess(text, targets), strict=True
    ):
        section = (found := text.section_at(target.start)) and found.kind
        result = _as_coded(span, result, normalizer)
        sentences = text.sentence_at(target.start), text.sentence_at(target.end - 1)
        write(
            span,
            status=result.status,
            status_score=result.score,
            attributes=next(attributes),
            section=section,
            sentence_offsets=list(text.to_written(sentences[0].start, sentences[1].end)),
            cues=[{"kind": kind, **_quoted(text, *extent)} for kind, *extent in result.cues],
            **{f"is_{flag}": flag in result.flags or read(span, f"is_{flag}") for flag in FLAGS},
        )
        if own:
            described = zip(own, islice(attributes, len(own)), strict=True)
            write(
                span,
                findings=[f | {"status": result.status, "attributes": a} for f, a in described],
            )


def target_of(
    start: int, end: int, label: str, cuis: Sequence[str], terminology: Terminology | None
) -> Target:
    """A mention for the cue rules, which ask about its concepts only where they must."""
    names, finding = partial(_names, cuis, terminology), partial(_is_finding, cuis, terminology)
    return Target(start, end, names, partial(finding, label))


def _target(text: Text, span: Span, normalizer: ConceptNormalizer | None) -> Target:
    start, end = text.from_written(span.start_char, span.end_char)
    if read(span, "cuis") == [] and read(span, "score") is None:
        # The reader has taken an unlinked "atraumatic" for a problem, which the word denies.
        return Target(start, end, lambda: [""], partial(is_finding, [span.label_]))
    cuis = read(span, "cuis") or ()
    terminology = normalizer.terminology if normalizer and cuis else None
    return target_of(start, max(end, start + 1), span.label_, cuis, terminology)


def _names(cuis: Sequence[str], terminology: Terminology | None) -> list[str]:
    """Not the added names: training may have taught "palate intact" as one of cleft palate."""
    if terminology is None:
        return []
    return [name for cui in cuis if cui in terminology for name in terminology.own_names(cui)]


def _is_finding(cuis: Sequence[str], terminology: Terminology | None, label: str) -> bool:
    types: list[str] = []
    if terminology:
        rows = (terminology.require(cui) for cui in cuis if cui in terminology)
        types = [name for row in rows for name in terminology.types_of(row)]
    return is_finding(types or [label])


def _quoted(text: Text, start: int, end: int) -> dict[str, Any]:
    first, last = text.to_written(start, end)
    return {"text": text.plain[start:end], "start": first, "end": last}


def _described(text: Text, attributes: dict[str, Offsets]) -> dict[str, dict[str, Any]]:
    return {
        key: _quoted(text, start, end) | parsed(key, text.plain, start, end)
        for key, (start, end) in sorted(attributes.items(), key=lambda pair: pair[1])
    }


def _as_coded(span: Span, result: Assessment, normalizer: ConceptNormalizer | None) -> Assessment:
    """A code for a family history is true of the patient, so its mention is no relative's."""
    cui = read(span, "cui") if result.flags else None
    coder = normalizer.linker.note_coder if normalizer and cui else None
    if not (coder and cui and coder.states(cui, result.status)):
        return result
    flags = result.flags - {FLAG_OF_STATUS[result.status]}
    cues = [cue for cue in result.cues if cue.kind in flags]
    return Assessment(status_of_flags(flags), result.score, flags, cues)
