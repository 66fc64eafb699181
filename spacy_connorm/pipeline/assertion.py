"""The component that says whether the patient has what a mention names."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from ..context import Assessor, Cues, Target, read_cues
from ..errors import ConnormError
from ..lang import language_rules
from ..linking.coding import coding_conventions
from ..matching.mentions import select_spans
from ..terminology.kinds import is_finding
from ..text.flags import ABSENT, FLAGS
from ..text.phrase_tables import DEFAULT_TABLE, PhraseTables, TableSource
from ..text.sections import Headings, read_headings
from ..util.storage import State, pack_state, read_state, unpack_state, write_state
from .normalizer import ConceptNormalizer

_EXTENSION_OF = {flag: f"is_{flag}" for flag in FLAGS}


class ConceptAssertion:
    """Flags mentions that are denied, doubted, conditional, another's or past.

    docs/assertion.md describes the settings.
    """

    def __init__(
        self,
        nlp: Language,
        name: str = "concept_assertion",
        *,
        spans_key: str | None = None,
        labels: Sequence[str] | None = None,
        cues: TableSource = DEFAULT_TABLE,
        headings: TableSource = DEFAULT_TABLE,
    ) -> None:
        shipped = language_rules(nlp.lang or "xx").table
        if shipped("cues.tsv") is None and cues in (DEFAULT_TABLE, [DEFAULT_TABLE]):
            raise ConnormError(
                f"No assertion cues are shipped for the language {nlp.lang!r}. Name a table of "
                "your own in the setting cues."
            )
        self.name = name
        self.spans_key = spans_key
        self.flagged_labels = None if labels is None else frozenset(labels)
        self._tables = {
            "grammar": PhraseTables(DEFAULT_TABLE, shipped("scope_words.tsv"), read_cues),
            "cues": PhraseTables(cues, shipped("cues.tsv"), read_cues),
            "headings": PhraseTables(headings, shipped("headings.tsv"), read_headings),
        }
        self._home = nlp
        register_extensions()

    @cached_property
    def headings(self) -> Headings:
        return Headings(self._tables["headings"].tables)

    @cached_property
    def assessor(self) -> Assessor:
        tables = [self._tables[key].tables for key in ("grammar", "cues")]
        return Assessor(_compiled(json.dumps(tables)), self.headings)

    def __call__(self, doc: Doc) -> Doc:
        # A process that unpickled the pipeline has not run its factory.
        register_extensions()
        normalizer, assessor = self._normalizer(), self.assessor
        spans_key = self.spans_key or (normalizer.spans_key if normalizer else None)
        spans = [span for span in select_spans(doc, spans_key, self.flagged_labels) if len(span)]
        if not spans:
            return doc
        text, stored = doc.text, _stored(doc)
        targets = [_target(span, normalizer) for span in spans]
        for span, result in zip(spans, assessor.assess(text, targets), strict=True):
            # Through `span._`, these writes would take as long as finding the cues.
            start, end = span.start_char, span.end_char
            stated = _stated_flags(span, result.section, normalizer) if result.cues else ()
            cues = [cue for cue in result.cues if cue.kind not in stated]
            stored["._.", "section", start, end] = result.section
            stored["._.", "sentence_offsets", start, end] = list(result.sentence)
            stored["._.", "cues", start, end] = [
                {"kind": kind, "text": text[first:last], "start": first, "end": last}
                for kind, first, last in cues
            ]
            for extension in _EXTENSION_OF.values():
                stored.setdefault(("._.", extension, start, end), False)
            for cue in cues:
                span._.set(_EXTENSION_OF[cue.kind], True)
        return doc

    def _normalizer(self) -> ConceptNormalizer | None:
        found = [c for _, c in self._home.components if isinstance(c, ConceptNormalizer)]
        same = [c for c in found if self.spans_key in (None, c.spans_key)]
        return same[-1] if same else None

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_state(Path(path), self._state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(read_state(Path(path)))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return pack_state(self._state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._restore(unpack_state(bytes_data))

    def _state(self) -> State:
        return {key: json.dumps(source.state()).encode() for key, source in self._tables.items()}

    def _restore(self, state: State) -> Self:
        for key, source in self._tables.items():
            source.restore(json.loads(state[key]))
        for compiled in ("headings", "assessor"):
            vars(self).pop(compiled, None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "assessor"}


@lru_cache(maxsize=4)
def _compiled(tables: str) -> Cues:
    """Pipelines with the same tables share the work of compiling them."""
    grammar, cues = json.loads(tables)
    return Cues([row for table in grammar for row in table], cues)


def _target(span: Span, normalizer: ConceptNormalizer | None) -> Target:
    names, finding = partial(_names, span, normalizer), partial(_is_finding, span, normalizer)
    return Target(span.start_char, span.end_char, names, finding)


def _known_ids(span: Span, normalizer: ConceptNormalizer) -> list[str]:
    return [cui for cui in stored_value(span, "cuis") or () if cui in normalizer.terminology]


def _names(span: Span, normalizer: ConceptNormalizer | None) -> list[str]:
    """Not the added names: training may have taught "palate intact" as one of cleft palate."""
    if normalizer is None:
        return []
    return [
        n for cui in _known_ids(span, normalizer) for n in normalizer.terminology.own_names(cui)
    ]


def _stated_flags(
    span: Span, section: str | None, normalizer: ConceptNormalizer | None
) -> frozenset[str]:
    """A code for a family history is true of the patient, so its mention is no relative's."""
    cui = stored_value(span, "cui")
    conventions = coding_conventions(normalizer.linker) if normalizer and cui else None
    row = conventions.terminology.row(cui) if conventions else None
    return conventions.flags_in(row, section) if conventions and row is not None else frozenset()


def _is_finding(span: Span, normalizer: ConceptNormalizer | None) -> bool:
    types: list[str] = []
    if normalizer:
        rows = map(normalizer.terminology.require, _known_ids(span, normalizer))
        types = [name for row in rows for name in normalizer.terminology.types_of(row)]
    return is_finding(types or [span.label_])


def _stored(doc: Doc) -> dict[Any, Any]:
    """spaCy declares its keys as strings, and keeps extensions under tuples."""
    return doc.user_data


def stored_value(span: Span, name: str) -> Any:
    """What this package wrote, even where another has registered the extension."""
    return _stored(span.doc).get(("._.", name, span.start_char, span.end_char))


def register_extensions() -> None:
    """medspaCy has the flags and `section` too, and may come before or after."""
    defaults = dict.fromkeys(_EXTENSION_OF.values(), False) | {
        "cues": None,
        "sentence_offsets": None,
    }
    for name, default in defaults.items():
        if not Span.has_extension(name):
            Span.set_extension(name, default=default)
    if not Span.has_extension("is_present"):
        Span.set_extension("is_present", getter=is_present)
    getter = Span.get_extension("section")[2] if Span.has_extension("section") else None
    if not Span.has_extension("section") or getattr(getter, "__module__", "").startswith(
        "medspacy"
    ):
        Span.set_extension("section", getter=_section, force=True)


def is_present(span: Span) -> bool:
    """Worked out when asked for, so that it counts the flags of a later component."""
    extensions = span._
    return not any(extensions.get(_EXTENSION_OF[flag]) for flag in ABSENT)


def _section(span: Span) -> Any:
    """medspaCy's sectionizer reads its own object here, which it keeps on the tokens."""
    theirs = span[0]._.section if len(span) and Token.has_extension("section") else None
    return theirs or stored_value(span, "section")


@Language.factory(
    "concept_assertion",
    default_config={
        "spans_key": None,
        "labels": None,
        "cues": DEFAULT_TABLE,
        "headings": DEFAULT_TABLE,
    },
    assigns=[f"span._.{name}" for name in (*_EXTENSION_OF.values(), "section", "cues")],
)
def make_concept_assertion(
    nlp: Language,
    name: str,
    spans_key: str | None,
    labels: list[str] | None,
    cues: str | list[str] | None,
    headings: str | list[str] | None,
) -> ConceptAssertion:
    return ConceptAssertion(
        nlp, name, spans_key=spans_key, labels=labels, cues=cues, headings=headings
    )
