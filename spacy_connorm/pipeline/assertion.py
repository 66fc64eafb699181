"""The component that says whether the patient has what a mention names."""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..context import Assessment, Target
from ..context.tables import ContextTables
from ..errors import ConnormError
from ..lang import language_rules
from ..linking.finding import read, register_extensions, write
from ..matching.mentions import select_spans
from ..terminology import Terminology
from ..terminology.kinds import is_finding
from ..text import Text
from ..text.flags import FLAGS, status_of_flags
from ..text.phrase_tables import DEFAULT_TABLE, TableSource
from ..text.shorthand import Shorthand
from ..util.storage import State, pack_state, read_state, unpack_state, write_state
from .normalizer import ConceptNormalizer
from .shared import components, release_text, text_of
from .tokenizer import use_linear_tokenizer


class ConceptAssertion:
    """Says whether the patient has what each mention names. docs/assertion.md has the settings."""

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
        rules = language_rules(nlp.lang or "xx")
        if rules.table("cues.tsv") is None and cues in (DEFAULT_TABLE, [DEFAULT_TABLE]):
            raise ConnormError(
                f"No assertion cues are shipped for the language {nlp.lang!r}. Name a table of "
                "your own in the setting cues."
            )
        self.name = name
        self.spans_key = spans_key
        self.flagged_labels = None if labels is None else frozenset(labels)
        self.tables = ContextTables(rules, cues, headings)
        self._no_shorthand = Shorthand(None, rules)
        self._home = nlp
        register_extensions()

    def __call__(self, doc: Doc) -> Doc:
        # A process that unpickled the pipeline has not run its factory.
        register_extensions()
        normalizer, assessor = self._normalizer(), self.tables.assessor
        spans_key = self.spans_key or (normalizer.spans_key if normalizer else None)
        spans = [span for span in select_spans(doc, spans_key, self.flagged_labels) if len(span)]
        if spans:
            shorthand = normalizer.linker.shorthand if normalizer else self._no_shorthand
            text = text_of(doc, self.tables, shorthand)
            targets = [_target(text, span, normalizer) for span in spans]
            for span, result in zip(spans, assessor.assess(text, targets), strict=True):
                _write(span, result, text, normalizer)
        release_text(doc)
        return doc

    def _normalizer(self) -> ConceptNormalizer | None:
        found = components(self._home, "concept_normalizer")
        same = [own for own in found if self.spans_key in (None, own.spans_key)]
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
        return {"tables": json.dumps(self.tables.state()).encode()}

    def _restore(self, state: State) -> Self:
        self.tables.restore(json.loads(state["tables"]))
        return self


def target_of(
    start: int, end: int, label: str, cuis: Sequence[str], terminology: Terminology | None
) -> Target:
    """A mention for the cue rules, which ask about its concepts only where they must."""
    names, finding = partial(_names, cuis, terminology), partial(_is_finding, cuis, terminology)
    return Target(start, end, names, partial(finding, label))


def _target(text: Text, span: Span, normalizer: ConceptNormalizer | None) -> Target:
    start, end = text.from_written(span.start_char, span.end_char)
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


def _write(
    span: Span, result: Assessment, text: Text, normalizer: ConceptNormalizer | None
) -> None:
    """A flag is set where it holds and never cleared, since another component may have set it."""
    stated = _stated_flags(span, result.section, normalizer) if result.cues else ()
    cues = [cue for cue in result.cues if cue.kind not in stated]
    flags = {cue.kind for cue in cues}
    write(
        span,
        status=status_of_flags(flags),
        section=result.section,
        sentence_offsets=list(text.to_written(*result.sentence)),
        cues=[{"kind": kind, **_quoted(text, start, end)} for kind, start, end in cues],
        **{f"is_{flag}": flag in flags or read(span, f"is_{flag}") for flag in FLAGS},
    )


def _quoted(text: Text, start: int, end: int) -> dict[str, Any]:
    first, last = text.to_written(start, end)
    return {"text": text.plain[start:end], "start": first, "end": last}


def _stated_flags(
    span: Span, section: str | None, normalizer: ConceptNormalizer | None
) -> frozenset[str]:
    """A code for a family history is true of the patient, so its mention is no relative's."""
    cui = read(span, "cui")
    coder = normalizer.linker.note_coder if normalizer and cui else None
    row = coder.terminology.row(cui) if coder else None
    return coder.flags_in(row, section) if coder and row is not None else frozenset()


@Language.factory(
    "concept_assertion",
    default_config={
        "spans_key": None,
        "labels": None,
        "cues": DEFAULT_TABLE,
        "headings": DEFAULT_TABLE,
    },
    assigns=[f"span._.{name}" for name in ("status", "cues", *(f"is_{flag}" for flag in FLAGS))],
)
def make_concept_assertion(
    nlp: Language,
    name: str,
    spans_key: str | None,
    labels: list[str] | None,
    cues: str | list[str] | None,
    headings: str | list[str] | None,
) -> ConceptAssertion:
    use_linear_tokenizer(nlp)
    return ConceptAssertion(
        nlp, name, spans_key=spans_key, labels=labels, cues=cues, headings=headings
    )
