# `from __future__ import annotations` here would break spaCy's validation of `initialize`.
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from thinc.api import Optimizer, noop

from ..context.tables import shipped_tables
from ..errors import ConnormError
from ..evaluation import Outcome, scored_spans
from ..linking import passes, saving
from ..linking.editor import Editor
from ..linking.finding import register_extensions
from ..linking.linker import Linker
from ..linking.mentions import MentionMaker
from ..linking.result import Link
from ..linking.search import NoteSearch
from ..linking.spots import joined
from ..mentions import (
    Mention,
    Place,
    gold_ids,
    gold_spans,
    listed_concepts,
    select_spans,
)
from ..mentions.spans import with_nesting
from ..terminology import NameKind, Terminology, TerminologySource, load_terminology
from ..text import Text
from ..text.abbreviations import from_scispacy
from ..training.calibration import Calibration, calibrate
from ..training.documents import GoldDocument
from ..training.encoder_tuning import EncoderTuning
from ..training.subword_tuning import SubwordTuning
from ..training.trainer import Trainer
from ..util.storage import SavedAsState, State, read_state
from .handover import handed_over, write_links
from .shared import components, in_batches, release_text, tables_of, text_of

logger = logging.getLogger("spacy_connorm")

# spaCy cannot save a pipeline whose loss is NaN, so a step that diverged reports this.
_DIVERGED = 1e9


class ConceptNormalizer(SavedAsState, TrainablePipe):
    """Links spans to the concepts of a terminology. docs/usage.md describes the settings."""

    def __init__(
        self,
        nlp: Language,
        linker: Linker,
        name: str = "concept_normalizer",
        *,
        spans_key: str | None = None,
        labels: Sequence[str] | None = None,
        threshold: float | None = None,
        expand_abbreviations: bool = True,
        sample_repeats: bool = True,
        keep_mentions: bool = True,
        tuning: EncoderTuning | SubwordTuning | None = None,
        scorer: Callable[..., dict[str, Any]] | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise ConnormError(f"threshold must be from 0 to 1, or null, not {threshold}.")
        self.vocab = nlp.vocab
        self.name = name
        self.model = linker.ranker.model if linker.ranker else noop()
        # Settings stay out of `cfg`, where saved values would beat overrides given at load.
        self.cfg: dict[str, Any] = {}
        self.linker = linker
        self.trainer = Trainer(linker, sample_repeats, keep_mentions, tuning)
        self.editor = Editor(linker)
        self.spans_key = spans_key
        self.linked_labels = None if labels is None else frozenset(labels)
        self.threshold = self.configured_threshold = threshold
        self.expand_abbreviations = expand_abbreviations
        self.scorer = scorer
        self._home = nlp
        self._reported_other_spans = False
        register_extensions()

    @property
    def terminology(self) -> Terminology:
        return self.linker.dictionary.terminology

    def normalize(self, texts: Iterable[str], *, label: str = "") -> list[Link]:
        """Link strings that stand alone. `label` selects an entry of `label_types`."""
        if isinstance(texts, str):
            raise ConnormError("normalize takes a list of strings. Put one string in a list.")
        texts = list(texts)
        for position, text in enumerate(texts):
            if not isinstance(text, str):
                kind = type(text).__name__
                raise ConnormError(f'Item {position} is a {kind}, not a string. Use "" for a gap.')
        alone = {
            text: [Mention.of(text, label, self.linker.rules)] for text in dict.fromkeys(texts)
        }
        return [link for [link] in self._link([alone[text] for text in texts])]

    def warm_up(self) -> None:
        """Do now what the first link would: read and index the terminology, and load the models."""
        with self.linker.lock:
            self.trainer.refit()
            self.linker.warm_up()

    def add_names(self, cui: str, names: str | Iterable[str]) -> None:
        """Give a concept more names. They count at once, win over all others and are saved."""
        with self.linker.changing():
            self.linker.dictionary.add_names(cui, _listed(names))

    def correct(self, corrections: Mapping[str, Sequence[str]], *, learn: bool = False) -> None:
        """From now on these strings link to these IDs, or with none to None.

        learn (bool): Also count them as training mentions, which helps mentions like them.
        """
        if learn and not self.trainer.keep_mentions:
            raise ConnormError("This pipeline learns no mentions: its keep_mentions is false.")
        with self._editing() as editor:
            editor.correct({text: _listed(ids) for text, ids in corrections.items()}, learn)

    def forget_mentions(self) -> None:
        """Take the training mentions out of the dictionary. The weights stay as they are."""
        with self._editing() as editor:
            editor.forget_mentions()
            self.linker.finder.forget_wordings()
            self.trainer.forget_documents()

    def remove_names(self, cui: str, names: str | Iterable[str]) -> None:
        """Take names from a concept, be they the terminology's, added or learned."""
        with self._editing() as editor:
            editor.remove_names(cui, _listed(names))

    def add_concept(
        self,
        cui: str,
        names: str | Iterable[str],
        *,
        types: str | Iterable[str] = (),
        parents: str | Iterable[str] = (),
    ) -> None:
        """Add a concept. The first name is the preferred one."""
        concept = {"names": _listed(names), "types": _listed(types), "parents": _listed(parents)}
        with self._editing() as editor:
            editor.add_concept(cui.strip(), concept)

    def remove_concepts(self, cuis: str | Iterable[str]) -> None:
        with self._editing() as editor:
            editor.remove_concepts(_listed(cuis))

    def set_terminology(self, source: TerminologySource) -> None:
        """Move to another release or terminology, keeping the models and the user's changes."""
        terminology = load_terminology(source)
        with self._editing() as editor:
            editor.move_to(terminology)

    def add_mentions(self, docs: Iterable[Doc]) -> int:
        """Add annotated mentions to the names, and change no weights. Returns how many."""
        if not self.trainer.keep_mentions:
            raise ConnormError("This pipeline keeps no mentions: its keep_mentions is false.")
        with self.linker.lock:
            self.trainer.refit()
            return self.trainer.learn_names(self.gold(doc, with_overlaps=True) for doc in docs)

    def calibrate(self, docs: Iterable[Doc], *, precision: float | None = None) -> Calibration:
        """Refit the decision on annotated documents, and pick the threshold.

        precision (float): The share of links that must be right. By default the threshold is
            the one with the best accuracy.
        """
        documents = [self.gold(doc) for doc in docs]
        self._require_gold(documents)
        with self.linker.changing():
            result = calibrate(self.trainer, documents, precision)
            self.threshold = None
            self.linker.finder.least_score = result.threshold if precision else 0.0
        return result

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return in_batches(
            self, lambda docs: self.set_annotations(docs, self.predict(docs)), stream, batch_size
        )

    def predict(self, docs: Iterable[Doc]) -> list[list[Link]]:
        """The spotter's spans come with their links. All others are linked here."""
        documents, found = [], []
        for doc in docs:
            spans = self.spans(doc)
            found.append([handed_over(span, self.name) for span in spans])
            given = [span for span, links in zip(spans, found[-1], strict=True) if not links]
            documents.append(self.mentions(doc, given))
        return [
            [joined(links, self._limit) if links else next(given) for links in own]
            for own, given in zip(found, map(iter, self._link(documents)), strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], links: list[list[Link]]) -> None:
        is_last = not components(self._home, "concept_assertion")
        for doc, doc_links in zip(docs, links, strict=True):
            write_links(doc, self.spans(doc), doc_links, self.spans_key)
            if is_last:
                release_text(doc)

    def search(self, types: frozenset[str] | None) -> NoteSearch:
        """The search of raw text for this terminology's concepts, or those of some types."""
        reader = tables_of(self._home).reader or shipped_tables(self.linker.rules).reader
        own = frozenset(self.editor.edits.added_concepts)
        return NoteSearch(self.linker, self._mention_maker, reader, types, self.threshold, own)

    @property
    def _limit(self) -> float:
        """The score under which a found mention's link is None."""
        return self.linker.finder.least_score if self.threshold is None else self.threshold

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        stages_from: Path | None = None,
        from_scratch: bool = False,
    ) -> None:
        """Read the terminology, and learn the examples' mentions as names.

        stages_from (Path): An earlier run's pipeline, whose trained stages this one takes over.
        from_scratch (bool): Train the package's own ranker anew, on the notes from which its
            table of usage was counted.
        """
        validate_get_examples(get_examples, "ConceptNormalizer.initialize")
        references = [example.reference for example in get_examples()]
        documents = [self.gold(doc, with_overlaps=True) for doc in references]
        # spaCy passes one bare example where there is no corpus.
        has_corpus = len(references) > 1 or any(doc.ents or doc.spans for doc in references)
        if has_corpus and all(listed_concepts(doc) is None for doc in references):
            self._require_gold(documents)
        earlier = read_state(Path(stages_from) / self.name) if stages_from else None
        if from_scratch:
            self.trainer.start_from_scratch()
        self.trainer.initialize(documents, self.vocab, earlier)
        self.trainer.refit()

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the reference spans. Dropout is set in the model's `transformer_config`."""
        examples = list(examples)
        validate_examples(examples, "ConceptNormalizer.update")
        losses = {} if losses is None else losses
        docs = [example.reference for example in examples]
        loss = self.trainer.update([self.gold(doc, with_overlaps=True) for doc in docs])
        losses[self.name] = losses.get(self.name, 0.0) + (loss if isfinite(loss) else _DIVERGED)
        self._report_other_spans(examples)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.trainer.finish_update(sgd)

    def outcomes(
        self, docs: Iterable[Doc], *, use_labels: bool = True, inject_gold: bool = False
    ) -> list[list[Outcome]]:
        """Link the annotated spans of each document, without writing to it.

        inject_gold (bool): Put a missed gold among the candidates. This gives an upper bound.
        """
        documents = [self.gold(doc) for doc in docs]
        self._require_gold(documents)
        groups = [[m if use_labels else m.unlabelled() for m in d.mentions] for d in documents]
        self.trainer.refit()
        if inject_gold:
            golds = [self.linker.dictionary.answer_for(ids) for d in documents for ids in d.ids]
            links: Iterator[Link] = iter(
                passes.link_with_gold(self.linker, [*chain(*groups)], golds, self.threshold)
            )
        else:
            links = chain(*self._link(groups))
        return [
            [
                Outcome.of(ids, next(links), self.terminology, *self._is_seen(mention, ids))
                for mention, ids in zip(document.mentions, document.ids, strict=True)
            ]
            for document in documents
        ]

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self.scorer is None:
            return {}
        examples, revision = list(examples), self.linker.revision
        self.trainer.refit()
        if self.linker.revision != revision and any(self.spans(x.predicted) for x in examples):
            # spaCy has predicted before the fit that the last steps made due.
            docs = self._home.pipe(example.reference.text for example in examples)
            examples = [Example(doc, x.reference) for doc, x in zip(docs, examples, strict=True)]
        self._report_other_spans(examples)
        marked = [x.reference for x in examples if listed_concepts(x.reference) is None]
        outcomes = self.outcomes(marked) if marked or not examples else []
        dev_set = hash(tuple(example.reference.text for example in examples))
        rights = [[outcome.is_right for outcome in group] for group in outcomes]
        proven = self.trainer.proven_accuracy(dev_set, rights) if marked else None
        return {"cui_proven": proven} | self.scorer(
            examples,
            outcomes=[outcome for group in outcomes for outcome in group],
            get_spans=scored_spans(self.spans_key, self.linked_labels),
            terminology=self.terminology,
        )

    def _state(self) -> State:
        with self.linker.lock:
            self.trainer.refit()
            state = saving.save(self.linker) | self.trainer.state() | self.editor.state()
        return state | {"threshold": [self.configured_threshold, self.threshold]}

    def _restore(self, state: State) -> Self:
        with self.linker.changing():
            saving.restore(self.linker, state)
            self.editor.restore(state)
            self.trainer.restore(state)
        # A threshold that was calibrated or assigned stays, unless the setting is another now.
        configured, threshold = state["threshold"]
        self.threshold = (
            threshold if configured == self.configured_threshold else self.configured_threshold
        )
        return self

    @contextmanager
    def _editing(self) -> Iterator[Editor]:
        """One edit at a time. Concepts get new rows, so the decision is fitted before."""
        with self.linker.changing():
            self.trainer.refit()
            yield self.editor
            self.trainer.forget()

    def _link(self, documents: Sequence[Sequence[Mention]]) -> list[list[Link]]:
        return passes.link(self.linker, documents, self.threshold)

    def _is_seen(self, mention: Mention, ids: Iterable[str]) -> tuple[bool, bool]:
        """Whether training had this string, and whether it had all these concepts."""
        dictionary = self.linker.dictionary
        answer = dictionary.answer_for(ids)
        return (
            any(name.kind == NameKind.TRAINING for name in dictionary.equal_to(mention.key)),
            answer is not None and all(dictionary.concept_counts[row] for row in answer),
        )

    def spans(self, doc: Doc) -> list[Span]:
        """The spans that it links."""
        return select_spans(doc, self.spans_key, self.linked_labels)

    def text(self, doc: Doc) -> Text:
        """The Doc as this pipeline reads it."""
        return text_of(doc, tables_of(self._home), self.linker.shorthand)

    def mentions(self, doc: Doc, spans: Sequence[Span]) -> list[Mention]:
        """One mention for each span. Gold IDs are not looked at."""
        if not spans:
            return []
        text = self.text(doc)
        places = [Place.of(span, text) for span in spans]
        mentions = self._mention_maker.at(text, places, dict(from_scispacy(doc, spans)))
        return with_nesting(mentions, places)

    @property
    def _mention_maker(self) -> MentionMaker:
        return MentionMaker(self.linker, tables_of(self._home), self.expand_abbreviations)

    def gold(self, doc: Doc, with_overlaps: bool = False) -> GoldDocument:
        """Training also takes the mentions that `doc.ents` had no room for."""
        spans = (gold_spans if with_overlaps else select_spans)(
            doc, self.spans_key, self.linked_labels
        )
        annotated = [
            (mention, ids)
            for mention, ids in zip(self.mentions(doc, spans), map(gold_ids, spans), strict=True)
            if ids is not None
        ]
        return GoldDocument(doc.text, [m for m, _ in annotated], [ids for _, ids in annotated])

    def _require_gold(self, documents: Sequence[GoldDocument]) -> None:
        if not any(document.ids for document in documents):
            place = "doc.ents" if self.spans_key is None else f"doc.spans[{self.spans_key!r}]"
            raise ConnormError(
                f"The corpus has no gold IDs in {place}. Put each mention's concept ID, or NIL, "
                "in its kb_id, and check the settings spans_key and labels."
            )

    def _report_other_spans(self, examples: Sequence[Example]) -> None:
        if self._reported_other_spans or self.trainer.finding.has_texts:
            return
        differing = sum(
            len(self._offsets(example.predicted) - self._offsets(example.reference))
            for example in examples
        )
        if differing:
            self._reported_other_spans = True
            logger.warning(
                "%d predicted spans differ from the gold ones. %s learns from, and cui_acc "
                "measures, the gold spans; cui_f measures the predicted ones.",
                differing,
                self.name,
            )

    def _offsets(self, doc: Doc) -> set[tuple[int, int]]:
        return {(span.start_char, span.end_char) for span in self.spans(doc)}


def _listed(strings: str | Iterable[str]) -> list[str]:
    listed = [strings] if isinstance(strings, str) else strings
    return [string.encode("utf-8", "replace").decode() for string in listed]
