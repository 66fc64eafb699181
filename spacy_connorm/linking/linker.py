"""The parts that link mentions. passes.py has the path through them."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from thinc.api import Model

from ..coding import NoteCoder, TermCoder, coders_of
from ..errors import ConnormError
from ..index.dense.subword import SubwordEncoder
from ..index.dictionary import Dictionary
from ..index.records import Answer
from ..index.view import NOTHING_HIDDEN, Hidden
from ..lang import LanguageRules
from ..matching.candidates import Query, Sieve
from ..matching.candidates.stages.dense import Dense, Subword, VectorSearch
from ..matching.spotting.types import clinical_conventions
from ..mentions import Mention
from ..models.encoder import DEFAULT_ENCODER, Encoder, NameEncoder
from ..models.transformer import BACKENDS, quantized_state, use_backend
from ..ranking import Decision, Ranker
from ..ranking.features.alignment import AlignedWords
from ..ranking.features.encoder import AllNames, Rescorer
from ..ranking.features.standing import add_standing
from ..ranking.verdict import Verdict
from ..ranking.weights import RANKER_TRUST
from ..terminology import Terminology
from ..terminology.conventions.base import Conventions
from ..terminology.conventions.rxnorm import Ingredients
from ..text.shorthand import Shorthand, table_key
from .cache import Cache
from .finder import Finder
from .result import Link, to_links

logger = logging.getLogger("spacy_connorm")

_CONTEXT_TOKENS = 10


class Linker:
    """Whoever changes a name or a weight does so inside `changing`."""

    def __init__(
        self,
        load_terminology: Callable[[], Terminology],
        *,
        generator: Sieve,
        encoder: Encoder | None,
        by_meaning: bool,
        ranker: Ranker | None,
        decision: Decision,
        shorthand: Shorthand,
        label_types: Mapping[str, Sequence[str]],
        ingredients: bool,
        backend: str,
    ) -> None:
        self._load_terminology = load_terminology
        self.generator = generator
        self.encoder = encoder
        self.ranker = ranker
        self.decision = decision
        self.shorthand = shorthand
        self.ingredients = ingredients
        self.label_types = {label: frozenset(types) for label, types in label_types.items()}
        # The cache and the models' train and eval modes are shared between threads.
        self.lock = threading.RLock()
        self.revision = 0
        self._cache = self.revision, Cache()
        self._dictionary: Dictionary | None = None
        self._conventions: list[Conventions] = []
        self._coders: list[TermCoder] = []
        self.subword: SubwordEncoder | None = None
        # The transformer, where it reads only the close calls.
        self.referee: Encoder | None = None
        self.rescorers: list[Rescorer] = []
        # The stems of the names that the user has removed, or given to concepts of their own.
        self.edited_names: frozenset[tuple[str, ...]] = frozenset()
        self.finder = Finder(by_meaning)
        self._use_encoders(by_meaning)
        self.level = "subword" if self.subword else "no_meaning"
        decision.start(self.level)
        self.use_backend(backend)

    def _use_encoders(self, by_meaning: bool) -> None:
        """Give each encoder its job."""
        subword, dense = self.generator.find(Subword), self.generator.find(Dense)
        if subword and not by_meaning:
            subword.encoder = None
        if subword and subword.encoder:
            self.subword = subword.encoder
            self.rescorers += [
                AllNames(subword, "subword"),
                AlignedWords(subword.encoder),
                add_standing,
            ]
        if self.encoder and dense:
            dense.encoder = self.encoder
            self.rescorers.append(AllNames(dense, "encoder"))
        else:
            self.referee = self.encoder

    @property
    def encoders(self) -> list[NameEncoder]:
        return [encoder for encoder in (self.encoder, self.subword) if encoder]

    @property
    def ranks_mentions(self) -> bool:
        return bool(self.ranker and self.ranker.is_trained and not self.ranker.reads_sentences)

    @property
    def reads_close_calls(self) -> bool:
        """Whether it has a ranker for them. Codes that depend on the note follow rules alone."""
        ranker = self.ranker
        if not (ranker and ranker.reads_sentences and (ranker.is_trained or ranker.is_built_in)):
            return False
        return self.decision.weighs_readings and not self.note_coder

    @property
    def trust_in_ranker(self) -> float:
        """Until training has weighed it, only the shipped one counts, with the clinical types."""
        if not (self.ranker and self.reads_close_calls):
            return 0.0
        if self.ranker.trust is not None:
            return self.ranker.trust
        is_at_home = self.rules.word_classes and clinical_conventions(self.dictionary)
        return RANKER_TRUST if self.ranker.is_built_in and is_at_home else 0.0

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Keep other threads out, and outdate what was linked before."""
        with self.lock:
            try:
                yield
            finally:
                self.revision += 1

    @property
    def cache(self) -> Cache:
        if self._cache[0] != self.revision:
            self._cache = self.revision, Cache()
        return self._cache[1]

    @property
    def rules(self) -> LanguageRules:
        return self.shorthand.rules

    @property
    def dictionary(self) -> Dictionary:
        """It is read and indexed on first use, unless a saved one has been restored."""
        with self.lock:
            if self._dictionary is None:
                self.use_dictionary(Dictionary(self._load_terminology(), self.rules))
                self._warn_of_weights()
            assert self._dictionary is not None
            return self._dictionary

    def use_dictionary(self, dictionary: Dictionary) -> None:
        for types in self.label_types.values():
            dictionary.terminology.check_types(types)
        ingredients = [Ingredients(dictionary.terminology)] if self.ingredients else []
        self._dictionary, self._conventions = dictionary, [*dictionary.conventions, *ingredients]
        dictionary.match_words_with(self.finder.encoder, self.finder.by_meaning)
        self._coders = coders_of(dictionary)

    @property
    def coders(self) -> list[TermCoder]:
        """The rules of the terminology's code sets."""
        _ = self._dictionary or self.dictionary
        return self._coders

    @property
    def note_coder(self) -> NoteCoder | None:
        """The coder whose codes depend on the note around a mention, as ICD-10-CM's do."""
        return next((coder for coder in self.coders if isinstance(coder, NoteCoder)), None)

    def change_terminology(
        self, terminology: Terminology, records: Iterable[dict[str, Any]]
    ) -> None:
        """Keep the models, and give them another dictionary with these extra names."""
        old = self.dictionary
        saved = (old.index, old.substitutes) if terminology is old.terminology else None
        dictionary = Dictionary(terminology, self.rules, saved)
        dictionary.add_records(records)
        self.use_dictionary(dictionary)
        for stage in self.generator.trainable:
            if state := stage.state(old):
                stage.restore(state, dictionary)

    def _warn_of_weights(self) -> None:
        if self.encoder and self.decision.learns and self.encoder.name != DEFAULT_ENCODER:
            logger.warning(
                "The untrained decision's weights were fitted with %s, not with this encoder. "
                "Its scores are only rough until you train or calibrate the pipeline.",
                DEFAULT_ENCODER,
            )

    def use_backend(self, backend: str) -> None:
        if backend not in BACKENDS:
            raise ConnormError(f"backend must be one of {BACKENDS}, not {backend!r}.")
        with self.changing():
            for model in self.models().values():
                use_backend(model, backend)
            if self.encoder:
                self.encoder.clear_cache()

    def models(self) -> dict[str, Model]:
        owners = {"encoder": self.encoder, "ranker": self.ranker}
        models = {name: owner.model for name, owner in owners.items() if owner}
        return models | {stage.name: stage.model for stage in self.generator.trainable}

    def warm_up(self) -> None:
        _ = self.dictionary.matcher.rough_weights(), self.shorthand.table
        for coder in self.coders:
            coder.warm_up()
        if self.finder.is_used:
            self.finder.prepared(self.dictionary)
        if self.encoder:
            self.encoder.model.initialize()
        for stage in self.generator.stages:
            if isinstance(stage, VectorSearch) and stage.encoder:
                stage.index(self.dictionary).approximate.load()
        for model in self.models().values():
            quantized_state(model)

    @property
    def context_encoder(self) -> NameEncoder | None:
        """The encoder that reads the words around a mention, if any does."""
        return next(iter(self.encoders), None) if self.decision.reads_context else None

    @property
    def context_size(self) -> int:
        """How many tokens to read on each side of a mention."""
        is_read = self.decision.reads_context and bool(self.encoders or self.ranker)
        return max(self.generator.context_size, _CONTEXT_TOKENS * is_read)

    def bare(self, mention: Mention) -> Mention:
        """The mention without the context that only an ambiguous one needs."""
        return mention if self.generator.context_size else mention.without_context()

    def query(self, mention: Mention, hidden: Hidden = NOTHING_HIDDEN) -> Query:
        dictionary = self._dictionary or self.dictionary
        types = self.label_types.get(mention.label, mention.types)
        return Query(mention, dictionary, types, hidden)

    def knows_short_form(self, short: str) -> bool:
        """Whether capitals are a word or a listed abbreviation, and so no document's own."""
        stem = self.rules.stem(self.rules.fold(short))
        is_word = self.rules.is_ordinary_word(short) or self.dictionary.word_table.has(stem)
        return is_word or table_key(short) in self.shorthand.table

    @property
    def maps_answers(self) -> bool:
        return any(conventions.maps_answers for conventions in self._conventions)

    def as_linked(self, answer: Answer) -> Answer:
        """The concepts that are given for an answer, such as a drug's ingredients."""
        for conventions in self._conventions:
            answer = conventions.map_answer(answer)
        return answer

    def to_links(self, verdicts: Sequence[Verdict], threshold: float | None) -> list[Link]:
        if not verdicts:
            return []
        limit = self.decision.threshold if threshold is None else threshold
        return to_links(verdicts, limit, threshold == 0, self.dictionary.terminology)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "lock": None, "_cache": (self.revision, Cache())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())
