# `from __future__ import annotations` here would break spaCy's validation of `initialize`.
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans, minibatch

from ..context import Target
from ..errors import ConnormError
from ..lang import language_rules
from ..linking.passes import fewer_collections
from ..linking.spots import Finding, clear_of, find, spot_plainly
from ..matching.mentions import gold_ids, gold_spans, listed_concepts, pieces_of
from ..matching.spotting.passages import Passage
from ..matching.spotting.types import clinical_conventions, clinical_type
from ..text.abbreviations import Abbreviations
from ..text.placeholders import blank_markup, blank_placeholders
from ..text.sections import Headings, shipped_headings
from ..training.finding import AnnotatedPassage
from .assertion import ConceptAssertion
from .extensions import write_findings
from .normalizer import ConceptNormalizer
from .placing import Cover, covers, on_tokens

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
        listener.linker.finder.is_used |= self._uses_finder(listener)

    def remove_listener(self, listener: ConceptNormalizer, component_name: str) -> bool:
        return self.listener_map.pop(component_name, None) is not None

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, ConceptNormalizer):
            self.add_listener(component, component.name)

    def __call__(self, doc: Doc) -> Doc:
        self._spot([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            try:
                self._spot(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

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
        """The finder is fitted on all that it has been shown, when it is next used or saved."""
        for doc in (example.reference for example in examples):
            normalizer = self._find_normalizer(doc)
            spans = gold_spans(
                doc, self.spans_key or normalizer.spans_key, normalizer.linked_labels
            )
            # A list of phrases has nothing to say about finding them.
            if self._uses_finder(normalizer) and not any(len(span) == len(doc) for span in spans):
                marked = [(pieces_of(span), gold_ids(span)) for span in spans]
                text = AnnotatedPassage(self.passage(doc), marked, listed_concepts(doc))
                normalizer.trainer.finding.observe(
                    text, normalizer.gold(doc, with_overlaps=True), self.types
                )

    def passage(self, doc: Doc, taken: Iterable[Span] = ()) -> Passage:
        """The text as the finder reads it."""
        text = blank_placeholders(blank_markup(doc.text))
        closed = [*self._titles(text), *((span.start_char, span.end_char) for span in taken)]
        return Passage(text, closed, Abbreviations.defined_in(doc, text, ()).long_forms)

    def _uses_finder(self, normalizer: ConceptNormalizer) -> bool:
        linker = normalizer.linker
        is_default = linker.finder.is_default and bool(linker.rules.word_classes)
        return self.method == "finder" if self.method else is_default

    @fewer_collections()
    def _spot(self, docs: Sequence[Doc]) -> None:
        normalizer = self._find_normalizer(docs[0])
        spans_key = self.spans_key or normalizer.spans_key
        if not self._uses_finder(normalizer):
            texts, taken = [d.text for d in docs], [() if spans_key else d.ents for d in docs]
            spots = spot_plainly(normalizer.linker, docs, texts, self.types, taken)
            for doc, text, own in zip(docs, texts, spots, strict=True):
                plain = self._plain_covers(doc, text, own, normalizer, spans_key)
                self._add(doc, spans_key, plain, normalizer)
            return
        passages = [self.passage(doc, () if spans_key else doc.ents) for doc in docs]
        with normalizer.linker.lock:
            normalizer.trainer.refit()
            findings = find(normalizer.linker, passages, self.types, normalizer.threshold)
        for doc, passage, found in zip(docs, passages, findings, strict=True):
            if spans_key:
                spans = [Cover(finding.start, finding.end, [finding]) for finding in found]
            else:
                spans = covers(found, partial(self._flags, passage.text, normalizer))
            self._add(doc, spans_key, on_tokens(doc, spans, bool(spans_key)), normalizer)

    def _plain_covers(
        self,
        doc: Doc,
        text: str,
        found: list[Span],
        normalizer: ConceptNormalizer,
        spans_key: str | None,
    ) -> list[Cover]:
        found = [
            span for span in found if not normalizer.linker.dictionary.is_no_mention(span.text)
        ]
        found = _with_short_forms(doc, text, found, _existing(doc, spans_key))
        titled = {at for title in (self._titles(text) if found else ()) for at in range(*title)}
        return [
            Cover(s.start, s.end, []) for s in found if not {s.start_char, s.end_char - 1} <= titled
        ]

    def _add(
        self, doc: Doc, spans_key: str | None, found: Sequence[Cover], normalizer: ConceptNormalizer
    ) -> None:
        existing = _existing(doc, spans_key)
        taken = {(span.start, span.end) for span in existing}
        findings = {cover[:2]: cover.findings for cover in found if cover[:2] not in taken}
        labels = self._labels(doc, findings, normalizer)
        new = [Span(doc, *extent, label) for extent, label in zip(findings, labels, strict=True)]
        if spans_key is None:
            doc.set_ents(new := clear_of(new, existing), default="unmodified")
        elif spans_key in doc.spans:
            doc.spans[spans_key].extend(new)
        else:
            doc.spans[spans_key] = new
        for span in new:
            write_findings(span, findings[span.start, span.end], normalizer.name)

    def _labels(
        self,
        doc: Doc,
        findings: Mapping[tuple[int, int], Sequence[Finding]],
        normalizer: ConceptNormalizer,
    ) -> list[str]:
        """Unless a label is set, each span's clinical type, where the terminology has those."""
        dictionary = normalizer.linker.dictionary
        if self.label or not clinical_conventions(dictionary):
            return [self.label or _UNTYPED_LABEL] * len(findings)
        if all(findings.values()):
            return [own[0].type or _UNTYPED_LABEL for own in findings.values()]
        # The plain spotter has not chosen a concept.
        links = normalizer.normalize([doc[start:end].text for start, end in findings])
        best = (link.cuis or [c["cui"] for c in link.candidates] for link in links)
        types = (
            c and clinical_type(dictionary, dictionary.terminology.require(c[0])) for c in best
        )
        return [kind or _UNTYPED_LABEL for kind in types]

    def _flags(
        self, text: str, normalizer: ConceptNormalizer, findings: Sequence[Finding]
    ) -> list[frozenset[str]]:
        """What findings must have in common to share a span."""
        if (assertion := self._assertion() or self._default_assertion) is None:
            return [frozenset([finding.type]) for finding in findings]
        terminology = normalizer.terminology
        targets = [
            Target(f.start, f.end, partial(terminology.own_names, f.cui), lambda: True)
            for f in findings
        ]
        return [
            frozenset([finding.type, *(cue.kind for cue in own.cues)])
            for finding, own in zip(findings, assertion.assessor.assess(text, targets), strict=True)
        ]

    def _assertion(self) -> ConceptAssertion | None:
        """Its cues and headings may be the user's own."""
        return next((c for _, c in self._home.components if isinstance(c, ConceptAssertion)), None)

    @cached_property
    def _default_assertion(self) -> ConceptAssertion | None:
        has_cues = language_rules(self._home.lang or "xx").table("cues.tsv")
        return ConceptAssertion(self._home) if has_cues else None

    def _headings(self) -> Headings:
        if assertion := self._assertion():
            return assertion.headings
        return shipped_headings(language_rules(self._home.lang or "xx").table("headings.tsv"))

    def _titles(self, text: str) -> list[tuple[int, int]]:
        """A text that is only "Allergies" heads nothing, and so keeps its mention."""
        sections = self._headings().sections(text)
        if len(sections) == 1 and not text[sections[0].body :].strip():
            return []
        return [
            (section.start, section.body) for section in sections if section.body > section.start
        ]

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


def _existing(doc: Doc, spans_key: str | None) -> list[Span]:
    return list(doc.ents if spans_key is None else doc.spans.get(spans_key, ()))


def _with_short_forms(doc: Doc, text: str, found: list[Span], existing: list[Span]) -> list[Span]:
    """Add the short forms that the document defines for what was found."""
    long_forms = Abbreviations.defined_in(doc, text, found + existing).long_forms
    texts = {" ".join(span.text.split()) for span in found}
    ours = Abbreviations({short: long for short, long in long_forms.items() if long in texts})
    if not ours.long_forms:
        return found
    short_forms = [doc.char_span(start, end) for start, end, _ in ours.find(text)]
    return filter_spans(found + [span for span in short_forms if span])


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
