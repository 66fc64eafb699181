"""The record of one mention. Spans, rows, JSON, Spark's schema and the exports are made from it.

To add a field, declare it in `Finding`, and have a component pass it to `write`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

from spacy.tokens import Span, Token

from ..terminology import Terminology
from ..text.flags import ABSENT, FLAGS, PRESENT, status_of_flags

# The span group of the mentions that no concept fits.
UNLINKED_KEY = "unlinked"

_CANDIDATE = "struct<cui: string, name: string, score: double, matched: string, source: string>"
_CUE = "struct<kind: string, text: string, start: int, end: int>"
_ATTRIBUTES = (
    "map<string, struct<text: string, start: int, end: int, number: double, comparator: string, "
    "unit: string, name: string, times_a_day: double>>"
)
# Where the span started when its offsets were written. `Doc.from_docs` and `as_doc` move it.
_ORIGIN = "connorm_origin"
# On each side of the mention. A note with no punctuation must not be repeated for each mention.
_SENTENCE_REACH = 250
_BULLET = re.compile(r"^[-•·▪◦*]\s+")

# The parts of the record. A term has only a link, and only an assessed span has a context.
PLACE, LINK, CONTEXT = "place", "link", "context"


def _derived(part: str, schema: str = "") -> Any:
    """A field that is worked out from a span. `schema` is its type, as Spark spells it."""
    return field(default=None, metadata={"part": part, "schema": schema})


def _extension(
    part: str, schema: str = "", name: str = "", *, default: Any = None, offsets: bool = False
) -> Any:
    """A field that a span holds under `_.name`, or else under its own name.

    offsets: Whether it holds character offsets of the Doc.
    """
    metadata = {"part": part, "schema": schema, "name": name, "offsets": offsets}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Finding:
    """A span with all that the components say of it. docs/usage.md describes the fields.

    A field with a part is in the JSON. With a schema too, it is in the tables and in Spark.
    """

    text: str = _derived(PLACE, "string")
    start: int = _derived(PLACE, "int")
    end: int = _derived(PLACE, "int")
    label: str = _derived(PLACE, "string")

    cui: str | None = _extension(LINK, "string")
    cuis: list[str] | None = _extension(LINK, "array<string>")
    name: str | None = _derived(LINK, "string")
    umls: list[str] | None = _derived(LINK)
    score: float | None = _extension(LINK, "double", "cui_score")
    candidates: list[dict[str, Any]] | None = _extension(
        LINK, f"array<{_CANDIDATE}>", "cui_candidates"
    )
    findings: list[dict[str, Any]] | None = _extension(LINK, offsets=True)

    is_present: bool | None = _derived(CONTEXT, "boolean")
    is_negated: bool = _extension(CONTEXT, "boolean", default=False)
    is_uncertain: bool = _extension(CONTEXT, "boolean", default=False)
    is_hypothetical: bool = _extension(CONTEXT, "boolean", default=False)
    is_family: bool = _extension(CONTEXT, "boolean", default=False)
    is_historical: bool = _extension(CONTEXT, "boolean", default=False)
    section: str | None = _extension(CONTEXT, "string")
    cues: list[dict[str, Any]] | None = _extension(CONTEXT, f"array<{_CUE}>", offsets=True)
    sentence: str | None = _derived(CONTEXT, "string")
    status: str | None = _extension(CONTEXT, "string")
    status_score: float | None = _extension(CONTEXT, "double")
    attributes: dict[str, dict[str, Any]] | None = _extension(CONTEXT, _ATTRIBUTES, offsets=True)

    sentence_offsets: list[int] | None = _extension("", offsets=True)

    @classmethod
    def of(cls, span: Span, terminology: Terminology | None = None, text: str = "") -> Self:
        """The names need the terminology. The sentence needs `text`, the whole Doc's."""
        values = {own: read(span, own) for own in _EXTENSIONS}
        extensions = span._
        values |= {f"is_{flag}": bool(extensions.get(f"is_{flag}")) for flag in FLAGS}
        values["is_present"] = is_present(span)
        if terminology is not None:
            values |= names_of(values["cuis"] or (), terminology)
        if text and values["sentence_offsets"]:
            values["sentence"] = _sentence(text, values["sentence_offsets"], span)
        return cls(span.text, span.start_char, span.end_char, span.label_, **values)

    def part(self, part: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARTS[part]}


_FIELDS = {own.name: own for own in fields(Finding) if "name" in own.metadata}
_EXTENSIONS = {name: own.metadata["name"] or name for name, own in _FIELDS.items()}
_WITH_OFFSETS = [name for name, own in _FIELDS.items() if own.metadata["offsets"]]
_PARTS = {
    part: {f.name: f.metadata["schema"] for f in fields(Finding) if f.metadata["part"] == part}
    for part in (PLACE, LINK, CONTEXT)
}


def schema_of(part: str) -> dict[str, str]:
    """The fields of a part that are columns, with their types."""
    return {name: schema for name, schema in _PARTS[part].items() if schema}


def names_of(cuis: Iterable[str], terminology: Terminology) -> dict[str, Any]:
    """The fields that the terminology adds to a link."""
    rows = [row for row in map(terminology.row, cuis) if row is not None]
    xrefs = [xref for row in rows for xref in terminology.xrefs_of(row)]
    return {
        "name": " | ".join(map(terminology.preferred_name, rows)) or None,
        "umls": [xref.removeprefix("UMLS:") for xref in xrefs if xref.startswith("UMLS:")],
    }


def _sentence(text: str, offsets: list[int], span: Span) -> str:
    start, end = offsets
    first = max(start, span.start_char - _SENTENCE_REACH)
    last = min(end, span.end_char + _SENTENCE_REACH)
    sentence = _BULLET.sub("", " ".join(text[first:last].split()))
    return "…" * (first > start) + sentence + "…" * (last < end)


def write(span: Span, **values: Any) -> None:
    """Set fields on a span. Through `span._`, that would take as long as finding the cues."""
    stored, start, end = _stored(span), span.start_char, span.end_char
    if stored.setdefault(("._.", _ORIGIN, start, end), start) != start:
        values = {name: read(span, name) for name in _WITH_OFFSETS} | values
        stored["._.", _ORIGIN, start, end] = start
    for name, value in values.items():
        stored["._.", _EXTENSIONS[name], start, end] = value


def read(span: Span, name: str) -> Any:
    """A field as this package wrote it, even where another has registered the extension."""
    stored, start, end = _stored(span), span.start_char, span.end_char
    value = stored.get(("._.", _EXTENSIONS[name], start, end), _FIELDS[name].default)
    if name == "status" and value is None and read(span, "cues") is not None:
        # A Doc that was saved before spans had a status has its flags.
        return status_of_flags({flag for flag in FLAGS if read(span, f"is_{flag}")})
    if name in _WITH_OFFSETS and value:
        last = span.doc[-1]
        shift, size = start - stored.get(("._.", _ORIGIN, start, end), start), last.idx + len(last)
        return _moved(value, shift, size + len(last.whitespace_))
    return value


def _moved(value: Any, shift: int, size: int) -> Any:
    """A value with its offsets shifted. Words that lie outside the Doc lose theirs."""
    if isinstance(value, dict) and "start" in value:
        start, end = value["start"], value["end"]
        is_inside = start is not None and start + shift >= 0 and end + shift <= size
        start, end = (start + shift, end + shift) if is_inside else (None, None)
        return value | {"start": start, "end": end}
    if isinstance(value, dict):
        return {key: _moved(own, shift, size) for key, own in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if value and isinstance(value[0], int):
        return [min(max(offset + shift, 0), size) for offset in value]
    moved = (_moved(own, shift, size) for own in value)
    return [own for own in moved if not isinstance(own, list) or own[0] < own[1]]


def _stored(span: Span) -> dict[Any, Any]:
    """spaCy declares its keys as strings, and keeps extensions under tuples."""
    return span.doc.user_data


def _set(span: Span, value: Any, name: str) -> None:
    write(span, **{name: value})


def register_extensions() -> None:
    """EDS-NLP has `cui` too, and medspaCy the flags and `section`. They may come first or last."""
    for name, extension in _EXTENSIONS.items():
        if name == "section" or Span.has_extension(extension):
            continue
        if name in _WITH_OFFSETS or name == "status":
            getter, setter = partial(read, name=name), partial(_set, name=name)
            Span.set_extension(extension, getter=getter, setter=setter)
        else:
            Span.set_extension(extension, default=_FIELDS[name].default)
    if not Span.has_extension("is_present"):
        Span.set_extension("is_present", getter=is_present)
    earlier = Span.get_extension("section")[2] if Span.has_extension("section") else None
    is_theirs = getattr(earlier, "__module__", "").startswith("medspacy")
    if is_theirs or not Span.has_extension("section"):
        Span.set_extension("section", getter=_section, force=True)


def is_present(span: Span) -> bool | None:
    """Worked out when asked for, so that it counts the flags of a later component."""
    status, extensions = read(span, "status"), span._
    if status is None:
        return None
    return status == PRESENT and not any(extensions.get(f"is_{flag}") for flag in ABSENT)


def _section(span: Span) -> Any:
    """medspaCy's sectionizer reads its own object here, which it keeps on the tokens."""
    theirs = span[0]._.section if len(span) and Token.has_extension("section") else None
    return theirs or read(span, "section")


def own_extent(pieces: list[list[int]], span_start: int) -> tuple[int, int]:
    """A finding's outer offsets, without a label's words, which stand before its span."""
    inside = [piece for piece in pieces if piece[0] >= span_start] or pieces
    return inside[0][0], inside[-1][1]
