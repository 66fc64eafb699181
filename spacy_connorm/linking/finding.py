"""The record of one mention. Spans, rows, JSON, Spark's schema and the exports are made from it.

To add a field, declare it in `Finding`, and have a component pass it to `write`.
"""

from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

from spacy.tokens import Span, Token

from ..text.flags import ABSENT, FLAGS, PRESENT, status_of_flags

_CANDIDATE = "struct<cui: string, name: string, score: double, matched: string, source: string>"
_CUE = "struct<kind: string, text: string, start: int, end: int>"
_ATTRIBUTES = (
    "map<string, struct<text: string, start: int, end: int, number: double, comparator: string, "
    "unit: string, name: string, times_a_day: double>>"
)
# Where the span started when its offsets were written. `Doc.from_docs` and `as_doc` move it.
_ORIGIN = "connorm_origin"


def _extension(schema: str, name: str = "", *, default: Any = None, offsets: bool = False) -> Any:
    """A field that a span holds under `_.name`, or else under its own name.

    schema: Its type, as Spark spells it.
    offsets: Whether it holds character offsets of the Doc.
    """
    return field(default=default, metadata={"schema": schema, "name": name, "offsets": offsets})


@dataclass(frozen=True)
class Finding:
    """A span with all that the components say of it. docs/usage.md describes the fields."""

    text: str
    start: int
    end: int
    label: str

    cui: str | None = _extension("string")
    cuis: list[str] | None = _extension("array<string>")
    score: float | None = _extension("double", "cui_score")
    candidates: list[dict[str, Any]] | None = _extension(f"array<{_CANDIDATE}>", "cui_candidates")
    findings: list[dict[str, Any]] | None = _extension("", offsets=True)

    status: str | None = _extension("string")
    status_score: float | None = _extension("double")
    attributes: dict[str, dict[str, Any]] | None = _extension(_ATTRIBUTES, offsets=True)
    is_negated: bool = _extension("boolean", default=False)
    is_uncertain: bool = _extension("boolean", default=False)
    is_hypothetical: bool = _extension("boolean", default=False)
    is_family: bool = _extension("boolean", default=False)
    is_historical: bool = _extension("boolean", default=False)
    section: str | None = _extension("string")
    cues: list[dict[str, Any]] | None = _extension(f"array<{_CUE}>", offsets=True)
    sentence_offsets: list[int] | None = _extension("array<int>", offsets=True)

    @classmethod
    def of(cls, span: Span) -> Self:
        values = {own: read(span, own) for own in _EXTENSIONS}
        return cls(span.text, span.start_char, span.end_char, span.label_, **values)

    @property
    def is_present(self) -> bool | None:
        return _is_present(self.status, [getattr(self, f"is_{flag}") for flag in ABSENT])


_FIELDS = {own.name: own for own in fields(Finding) if own.metadata}
_EXTENSIONS = {name: own.metadata["name"] or name for name, own in _FIELDS.items()}
_WITH_OFFSETS = [name for name, own in _FIELDS.items() if own.metadata["offsets"]]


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
    extensions = span._
    return _is_present(read(span, "status"), [extensions.get(f"is_{flag}") for flag in ABSENT])


def _is_present(status: str | None, flags: list[bool]) -> bool | None:
    return None if status is None else status == PRESENT and not any(flags)


def _section(span: Span) -> Any:
    """medspaCy's sectionizer reads its own object here, which it keeps on the tokens."""
    theirs = span[0]._.section if len(span) and Token.has_extension("section") else None
    return theirs or read(span, "section")
