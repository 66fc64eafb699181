"""Keeping the finder up to date with the texts that training has shown it."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..index.dictionary import Dictionary
from ..linking.finder import FinderModel
from ..linking.linker import Linker
from ..linking.search import NoteSearch
from ..matching.spotting.contenders import Pieces
from ..ranking import softmax
from ..ranking.choice_model import ChoiceModel
from ..ranking.cross_encoder import PairList
from ..ranking.network import Schedule
from ..ranking.sentences import close_calls, read_sentences, sentence_list
from ..text import Text
from ..util.arrays import hash_string
from ..util.chance import Comparison, p_value
from .choice_fit import contests, fit_choice
from .documents import GoldDocument
from .finder_fit import FinderData, Marked, RawText, Round, best_bar, f_score, fit_finder, logits_of
from .lists import without

logger = logging.getLogger("spacy_connorm")

# The finder has few weights, so this much text fits it as well as a whole corpus would.
_MAX_CHARACTERS = 1_000_000
_MIN_TEXTS = 20
_SCHEDULE = Schedule(steps=800, learn_rate=0.005, pull=10.0)
_MAX_READ = 2000
# In nats from the bar: the ranker learns from what the finder finds hard, and a little more.
_WORTH_LEARNING = 4.0


class AnnotatedNote(NamedTuple):
    """A text with its mentions' pieces and IDs, or else with the IDs that are listed for it."""

    note: Text
    mentions: Sequence[tuple[Pieces, tuple[str, ...] | None]]
    listed: tuple[str, ...] | None


class _Trial(NamedTuple):
    """A fit without the held-out texts, and what it makes of all texts."""

    rounds: list[Round]
    logits: list[np.ndarray]
    is_held_out: np.ndarray


class FinderFit:
    """Keeps the training texts, and fits the finder and weighs the ranker on them."""

    def __init__(self, linker: Linker, keep_mentions: bool) -> None:
        self.linker = linker
        self.keep_mentions = keep_mentions
        self.ranker_is_outdated = False
        self.forget()

    def forget(self) -> None:
        """What has been fitted stays, and is the start of a later fit."""
        self._texts: dict[int, tuple[AnnotatedNote, GoldDocument]] = {}
        self._search: NoteSearch | None = None
        self._first_choice: ChoiceModel | None = None
        self._start: FinderModel | None = None
        self._trial: _Trial | None = None
        self._characters, self._is_outdated = 0, False

    @property
    def text_count(self) -> int:
        return len(self._texts)

    @property
    def has_texts(self) -> bool:
        """Spans without IDs, or texts without any mention, are no annotation."""
        marked = (
            text.listed or any(ids for _, ids in text.mentions) for text, _ in self._texts.values()
        )
        return len(self._texts) >= _MIN_TEXTS and any(marked)

    def observe(self, text: AnnotatedNote, gold: GoldDocument, search: NoteSearch) -> None:
        key = hash_string(gold.text)
        if key not in self._texts and self._characters < _MAX_CHARACTERS:
            self._texts[key], self._search, self._is_outdated = (text, gold), search, True
            self._characters += len(gold.text)

    def refit(self) -> None:
        if self._is_outdated and self.has_texts:
            with self.linker.changing():
                self._fit()
        self._is_outdated = False

    def _fit(self) -> None:
        """Keep a new model only if it wins on held-out texts, and then fit it on those too."""
        assert self._search
        linker = self.linker
        start = self._start = self._start or linker.finder.model
        texts = [self._texts[key] for key in sorted(self._texts)]
        raw = [raw_text(*own, linker.dictionary) for own in texts]
        held_out = np.array([gold.is_held_out(linker.decision.held_out_share) for _, gold in texts])
        if not 0 < held_out.sum() < len(held_out):
            return
        self._fit_finder(FinderData(linker, raw, self._search.types), start, held_out)
        if self._search.has_choice:
            self._fit_choice(raw, held_out)

    def _fit_finder(self, data: FinderData, start: FinderModel, held_out: np.ndarray) -> None:
        linker = self.linker
        if not data.steps:
            return
        model, rounds = fit_finder(data, ~held_out, _SCHEDULE, start, self.keep_mentions)
        logits, earlier = logits_of(model, rounds), data.rounds(start)
        bar, earlier_logits = best_bar(data, rounds, logits, held_out), logits_of(start, earlier)
        before = data.errors(earlier, earlier_logits, start.bar)[held_out]
        after = data.errors(rounds, logits, bar)[held_out]
        if _wins("finder", before, after):
            model, _ = fit_finder(
                data, np.ones_like(held_out), _SCHEDULE, start, self.keep_mentions
            )
            linker.finder.model, self._trial = (
                replace(model, bar=bar),
                _Trial(rounds, logits, held_out),
            )
        else:
            linker.finder.model, self._trial = start, _Trial(earlier, earlier_logits, held_out)

    def _fit_choice(self, texts: Sequence[RawText], held_out: np.ndarray) -> None:
        """With clinical types, the choice has the last word on what the finder proposes."""
        assert self._search
        finder = self.linker.finder
        start = self._first_choice = self._first_choice or finder.choice
        everything = contests(self._search, texts)
        used, judged = (list(compress(everything, mask)) for mask in (~held_out, held_out))
        model = start._replace(network=fit_choice(used, _SCHEDULE, start.network))
        before, after = (np.array([own.errors(m) for own in judged]) for m in (start, model))
        if _wins("choice of spans", before, after):
            finder.own_choice = start._replace(
                network=fit_choice(everything, _SCHEDULE, start.network)
            )

    def sentence_lists(self) -> list[PairList]:
        """For the ranker: the rivals for some words of the texts that are not held out."""
        self.refit()
        if self._trial is None:
            return []
        lists, bar = [], self.linker.finder.model.bar
        for own, logits in zip(self._trial.rounds, self._trial.logits, strict=True):
            is_used = ~self._trial.is_held_out[own.texts] & (own.labels >= 0)
            is_hard = abs(logits - np.log(bar / (1 - bar))) < _WORTH_LEARNING
            for rows in _rival_groups(own, logits, np.flatnonzero(is_used & is_hard)):
                lists.append(
                    sentence_list(own.contenders, rows, own.labels, self.linker.dictionary)
                )
        return lists

    def weigh_ranker(self) -> None:
        """On the close calls of the held-out texts. The ranker counts only if it helps there."""
        linker, trial, self.ranker_is_outdated = self.linker, self._trial, False
        if trial is None or linker.ranker is None:
            return
        model, questions = linker.finder.model, list[softmax.Question]()
        for own, logits in zip(trial.rounds, trial.logits, strict=True):
            rows = close_calls(logits, model.bar)
            if len(questions) < _MAX_READ and len(rows := rows[trial.is_held_out[own.texts[rows]]]):
                read = read_sentences(
                    linker.ranker, own.contenders, linker.dictionary, rows, logits
                )
                questions += [
                    softmax.Question(softmax.Table(read.names, np.outer([0, 1], values)), label)
                    for values, label in zip(read.values, own.labels[rows].tolist(), strict=True)
                    if label >= 0
                ]
        if len(questions) < _MIN_TEXTS:
            return
        if (weights := softmax.weigh_ranker(questions, "finder")) is None:
            logger.warning("The ranker has not helped on held-out sentences, so it is not used.")
        with linker.changing():
            linker.finder.model = replace(model, with_ranker=weights)


def raw_text(text: AnnotatedNote, gold: GoldDocument, dictionary: Dictionary) -> RawText:
    """An annotated note with concepts in place of its IDs."""
    mentions = [
        Marked(pieces, None if ids is None else dictionary.answer_for(ids))
        for pieces, ids in text.mentions
    ]
    rows = [row for row in map(dictionary.terminology.row, text.listed or ()) if row is not None]
    listed = None if text.listed is None else frozenset(rows)
    return RawText(text.note, mentions, listed, without(gold.annotations(dictionary)))


def _wins(part: str, before: np.ndarray, after: np.ndarray) -> bool:
    """By each held-out document's counts of right, wrong and missed findings."""
    gains = (before - after)[:, 1:].sum(axis=1)
    comparison = Comparison(f_score(before), f_score(after), p_value(gains, "greater"))
    if wins := comparison.is_better and comparison.after > comparison.before:
        logger.info("The %s's F on held-out documents: %s.", part, comparison)
    else:
        logger.warning(
            "Training the %s has not raised its F on held-out documents by more than chance "
            "(%s). It keeps its earlier weights.",
            part,
            comparison,
        )
    return wins


def _rival_groups(own: Round, logits: np.ndarray, rows: np.ndarray) -> Iterable[list[int]]:
    """Each of the rows with those that it excludes, unless a likelier one has listed it."""
    overlaps, rivals = own.contenders.overlaps, defaultdict(list)
    for row, other in zip(
        overlaps.rows[overlaps.excludes].tolist(),
        overlaps.others[overlaps.excludes].tolist(),
        strict=True,
    ):
        rivals[row].append(other)
    left = set(rows.tolist())
    for row in sorted(left, key=lambda row: -logits[row]):
        if row in left:
            group = [other for other in rivals[row] if other in left or own.labels[other] == 1]
            left.difference_update(group)
            yield [row, *sorted(group, key=lambda other: -logits[other])]
