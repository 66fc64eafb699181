"""The component that says whether the patient has what a mention names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Model, Optimizer, noop

from ..context.tables import ContextTables
from ..errors import ConnormError
from ..evaluation.facts import Pair, fact_scores, gold_facts_of, read_at
from ..lang import language_rules
from ..linking.finding import UNLINKED_KEY, register_extensions
from ..mentions import select_spans
from ..mentions.gold_facts import has_gold_facts
from ..text import Text
from ..text.flags import FLAGS
from ..text.phrase_tables import DEFAULT_TABLE, TableSource
from ..text.shorthand import Shorthand
from ..training.reader_teacher import ReaderTeacher
from ..util.storage import SavedAsState, State
from .normalizer import ConceptNormalizer
from .shared import components, in_batches, release_text, text_of
from .statuses import write_statuses
from .tokenizer import use_linear_tokenizer


class ConceptAssertion(SavedAsState, Pipe):
    """Gives each mention its status and attributes. docs/assertion.md has the settings."""

    # spaCy moves the weights of a component that has these two.
    is_trainable = True
    model: Model = noop()

    def __init__(
        self,
        nlp: Language,
        name: str = "concept_assertion",
        *,
        spans_key: str | None = None,
        labels: Sequence[str] | None = None,
        cues: TableSource = DEFAULT_TABLE,
        headings: TableSource = DEFAULT_TABLE,
        reader: str | None = DEFAULT_TABLE,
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
        self.tables = ContextTables(rules, cues, headings, reader)
        self._no_shorthand = Shorthand(None, rules)
        self._teacher = ReaderTeacher(self.tables)
        self._home = nlp
        register_extensions()

    def __call__(self, doc: Doc) -> Doc:
        self._assess([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return in_batches(self, self._assess, stream, batch_size)

    def _assess(self, docs: Sequence[Doc]) -> None:
        # A process that unpickled the pipeline has not run its factory.
        register_extensions()
        normalizer, assessor = self._normalizer(), self.tables.assessor
        jobs = [
            (self._text(doc), spans)
            for doc in docs
            if (spans := self._flagged([*self._spans(doc), *doc.spans.get(UNLINKED_KEY, ())]))
        ]
        if assessor.reader:
            assessor.reader.read([text for text, _ in jobs])
        for text, spans in jobs:
            write_statuses(text, spans, assessor, normalizer)
        for doc in docs:
            release_text(doc)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        from_scratch: bool = False,
        held_out_share: float = 0.2,
    ) -> None:
        """Start a training run, which learns from the examples that have statuses or attributes.

        from_scratch (bool): Start from random weights, and not from the present reader.
        held_out_share (float): The share of notes on which the result must beat its start.
        """
        if not 0 < held_out_share < 1:
            raise ConnormError(f"held_out_share must be between 0 and 1, not {held_out_share}.")
        self._teacher = ReaderTeacher(self.tables, from_scratch, held_out_share)
        for example in get_examples():
            self._teacher.lessons(example.reference, self._spans)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        loss = self._teacher.update([example.reference for example in examples], self._spans)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self._teacher.step(sgd)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The status and the attributes that the gold spans get, where the gold has any."""
        self._teacher.settle()
        pairs: list[Pair] = []
        for doc in (example.reference for example in examples):
            if has_gold_facts(doc):
                golds = gold_facts_of(doc, self._spans(doc))
                pairs += map(Pair, golds, read_at(golds, self._text(doc), self.tables.assessor))
        scores = fact_scores(pairs)
        return {"status_acc": scores["status"], "attributes_f": scores.get("attributes_f")}

    def _text(self, doc: Doc) -> Text:
        normalizer = self._normalizer()
        shorthand = normalizer.linker.shorthand if normalizer else self._no_shorthand
        return text_of(doc, self.tables, shorthand)

    def _spans(self, doc: Doc) -> list[Span]:
        normalizer = self._normalizer()
        return select_spans(doc, self.spans_key or (normalizer and normalizer.spans_key), None)

    def _flagged(self, spans: Iterable[Span]) -> list[Span]:
        labels = self.flagged_labels
        return [span for span in spans if len(span) and (labels is None or span.label_ in labels)]

    def _normalizer(self) -> ConceptNormalizer | None:
        found = components(self._home, "concept_normalizer")
        same = [own for own in found if self.spans_key in (None, own.spans_key)]
        return same[-1] if same else None

    def _state(self) -> State:
        self._teacher.settle()
        return self.tables.state()

    def _restore(self, state: State) -> Self:
        self.tables.restore(state)
        self._teacher = ReaderTeacher(self.tables)
        return self


@Language.factory(
    "concept_assertion",
    default_config={
        "spans_key": None,
        "labels": None,
        "cues": DEFAULT_TABLE,
        "headings": DEFAULT_TABLE,
        "reader": DEFAULT_TABLE,
    },
    default_score_weights={"status_acc": None, "attributes_f": None},
    assigns=[f"span._.{name}" for name in ("status", "cues", *(f"is_{flag}" for flag in FLAGS))],
)
def make_concept_assertion(
    nlp: Language,
    name: str,
    spans_key: str | None,
    labels: list[str] | None,
    cues: str | list[str] | None,
    headings: str | list[str] | None,
    reader: str | None = DEFAULT_TABLE,
) -> ConceptAssertion:
    use_linear_tokenizer(nlp)
    return ConceptAssertion(
        nlp, name, spans_key=spans_key, labels=labels, cues=cues, headings=headings, reader=reader
    )
