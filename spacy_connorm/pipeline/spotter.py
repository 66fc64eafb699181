# `from __future__ import annotations` here would break spaCy's validation of `initialize`.
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..errors import ConnormError
from ..linking.finding import UNLINKED_KEY, register_extensions, write
from ..linking.search import Linked
from ..mentions import NIL, Place, gold_ids, gold_spans, listed_concepts
from ..text import Text
from ..training.finder_teacher import AnnotatedNote
from .handover import hand_over
from .normalizer import ConceptNormalizer
from .placing import Cover, apart, as_written, covers, on_tokens, split_tokens
from .shared import in_batches, tables_of
from .statuses import target_of

_UNTYPED_LABEL = "CONCEPT"
_METHODS = (None, "finder", "dictionary")


class ConceptSpotter(Pipe):
    """Finds a normalizer's concepts in raw text. What it learns is saved with the normalizer."""

    # With these and the listener methods, spaCy shows this component the later ones
    # whenever a pipeline changes. That is the only notice a sourced component gets.
    model = None
    listeners: Sequence[Any] = ()
    listening_components: Sequence[str] = ()

    def __init__(
        self,
        nlp: Language,
        name: str,
        *,
        normalizer: str | None,
        spans_key: str | None,
        label: str | None,
        types: Sequence[str] | None,
        method: str | None = None,
    ) -> None:
        if label == "":
            raise ConnormError("The spotter's label cannot be empty: spaCy drops such entities.")
        if method not in _METHODS:
            raise ConnormError(f"method must be 'finder', 'dictionary' or null, not {method!r}.")
        self.name = name
        self.normalizer = normalizer
        self.spans_key = spans_key
        self.label = label
        self.types = None if types is None else frozenset(types)
        self.method = method
        self.listener_map: dict[str, ConceptNormalizer] = {}
        self._home = nlp

    def add_listener(self, listener: ConceptNormalizer, component_name: str) -> None:
        self.listener_map[component_name] = listener
        listener.linker.finder.is_used = True

    def remove_listener(self, listener: ConceptNormalizer, component_name: str) -> bool:
        return self.listener_map.pop(component_name, None) is not None

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, ConceptNormalizer):
            self.add_listener(component, component.name)

    def __call__(self, doc: Doc) -> Doc:
        self._spot([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return in_batches(self, self._spot, stream, batch_size)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Learn from the examples, which are taken to have all their mentions or concepts."""
        self._check_types()
        self.update(get_examples())

    def to_disk(self, path: Any, *, exclude: Iterable[str] = ()) -> None:
        """It has nothing to save, but a pipeline that would fail on its first text is refused."""
        self._check_types()

    def _check_types(self) -> None:
        if self.types and self.listener_map:
            self._find_normalizer(self._home.make_doc("")).terminology.check_types(self.types)

    def update(self, examples: Iterable[Example], **kwargs: Any) -> None:
        """The finder is fitted on all that it has been shown, at the next evaluation or save."""
        for doc in (example.reference for example in examples):
            normalizer = self._find_normalizer(doc)
            spans = self._gold_spans(doc, normalizer)
            # A list of phrases has nothing to say about finding them.
            if self._uses_finder(normalizer) and not any(len(span) == len(doc) for span in spans):
                normalizer.trainer.finding.observe(
                    self.annotated(doc, normalizer),
                    normalizer.gold(doc, with_overlaps=True),
                    normalizer.search(self.types),
                )

    def annotated(self, doc: Doc, normalizer: ConceptNormalizer) -> AnnotatedNote:
        """A gold Doc as the finder learns from it."""
        note, spans = normalizer.text(doc), self._gold_spans(doc, normalizer)
        marked = [(tuple(Place.of(span, note).pieces), gold_ids(span)) for span in spans]
        return AnnotatedNote(note, marked, listed_concepts(doc))

    def _gold_spans(self, doc: Doc, normalizer: ConceptNormalizer) -> list[Span]:
        return gold_spans(doc, self.spans_key or normalizer.spans_key, normalizer.linked_labels)

    def _uses_finder(self, normalizer: ConceptNormalizer) -> bool:
        """The finder's model knows English, so other languages get the dictionary method."""
        return (
            self.method == "finder" if self.method else bool(normalizer.linker.rules.word_classes)
        )

    def _spot(self, docs: Sequence[Doc]) -> None:
        normalizer = self._find_normalizer(docs[0])
        spans_key = self.spans_key or normalizer.spans_key
        with normalizer.linker.lock:
            notes = list(map(normalizer.text, docs))
            taken = [
                [Place.of(ent, note).extent for ent in (() if spans_key else doc.ents)]
                for doc, note in zip(docs, notes, strict=True)
            ]
            search, uses_finder = normalizer.search(self.types), self._uses_finder(normalizer)
            found = search(notes, taken) if uses_finder else search.literal(notes, taken)
        for doc, note, own in zip(docs, notes, found, strict=True):
            linked = [finding for finding in own if not finding.is_unlinked]
            spans = (
                apart(linked)
                if spans_key
                else covers(linked, partial(self._flags, note, normalizer), note)
            )
            spans = as_written(spans, note)
            unlinked = as_written(apart([finding for finding in own if finding.is_unlinked]), note)
            split_tokens(doc, [*spans, *unlinked])
            self._add(doc, spans_key, on_tokens(doc, spans, bool(spans_key)), normalizer.name)
            if uses_finder and search.has_choice:
                self._add_unlinked(doc, on_tokens(doc, unlinked, may_overlap=True))

    def _label(self, finding: Linked) -> str:
        return self.label or finding.type or _UNTYPED_LABEL

    def _flags(
        self, note: Text, normalizer: ConceptNormalizer, findings: Sequence[Linked]
    ) -> list[frozenset[str]]:
        """What findings must have in common to share a span."""
        targets = [
            target_of(*spot[:2], kind, link.cuis if link else (), normalizer.terminology)
            for spot, link, kind, _ in findings
        ]
        assessments = tables_of(self._home).assessor.assess(note, targets)
        return [
            frozenset([self._label(finding), own.status, *own.flags])
            for finding, own in zip(findings, assessments, strict=True)
        ]

    def _add(
        self, doc: Doc, spans_key: str | None, found: Sequence[Cover], normalizer: str
    ) -> None:
        """Spans that are already there stay as they are."""
        if spans_key is None:
            new = [own for own in found if not any(t.ent_type for t in doc[own.start : own.end])]
        else:
            existing = {(span.start, span.end) for span in doc.spans.get(spans_key, ())}
            new = [own for own in found if own[:2] not in existing]
        spans = [Span(doc, start, end, self._label(findings[0])) for start, end, findings in new]
        if spans_key is None:
            doc.set_ents(spans, default="unmodified")
        elif spans_key in doc.spans:
            doc.spans[spans_key].extend(spans)
        else:
            doc.spans[spans_key] = spans
        for span, cover in zip(spans, new, strict=True):
            hand_over(span, [own.link for own in cover.findings if own.link], normalizer)

    def _add_unlinked(self, doc: Doc, found: Sequence[Cover]) -> None:
        register_extensions()
        spans = [
            Span(doc, start, end, self._label(finding), kb_id=NIL)
            for start, end, [finding, *_] in found
        ]
        theirs = [span for span in doc.spans.get(UNLINKED_KEY, ()) if span.kb_id_ != NIL]
        doc.spans[UNLINKED_KEY] = [*theirs, *spans]
        for span, cover in zip(spans, found, strict=True):
            if link := cover.findings[0].link:
                write(span, cuis=[], candidates=link.candidates)

    def _find_normalizer(self, doc: Doc) -> ConceptNormalizer:
        choices = self.listener_map
        if doc.vocab is self._home.vocab and not any(
            c.vocab is doc.vocab for c in choices.values()
        ):
            # The normalizer is disabled or comes earlier, or another pipeline has sourced this.
            choices = {n: c for n, c in self._home.components if isinstance(c, ConceptNormalizer)}
        if self.normalizer in choices:
            return choices[str(self.normalizer)]
        if self.normalizer is None and len(choices) == 1:
            return next(iter(choices.values()))
        if not choices:
            raise ConnormError(
                f"{self.name} takes its terminology from a concept_normalizer, and this pipeline "
                "has none. Add one after it: nlp.add_pipe('concept_normalizer')."
            )
        raise ConnormError(f"Set the normalizer setting of {self.name} to one of {list(choices)}.")


@Language.factory(
    "concept_spotter",
    default_config={
        "normalizer": None,
        "spans_key": None,
        "label": None,
        "types": None,
        "method": None,
    },
    assigns=["doc.ents", "doc.spans"],
)
def make_concept_spotter(
    nlp: Language,
    name: str,
    normalizer: str | None,
    spans_key: str | None,
    label: str | None,
    types: list[str] | None,
    method: str | None = None,
) -> ConceptSpotter:
    return ConceptSpotter(
        nlp,
        name,
        normalizer=normalizer,
        spans_key=spans_key,
        label=label,
        types=types,
        method=method,
    )
