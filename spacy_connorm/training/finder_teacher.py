"""Keeping the finder up to date with the texts that training has shown it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..index.dictionary import Dictionary
from ..linking.finder import FinderModel
from ..linking.linker import Linker
from ..linking.search import NoteSearch
from ..matching.spotting.contenders import Pieces
from ..ranking.choice_model import ChoiceModel
from ..ranking.network import Schedule
from ..text import Text
from ..util.arrays import hash_string
from ..util.chance import Comparison, p_value
from .choice_fit import contests, fit_choice
from .documents import GoldDocument
from .finder_fit import FinderData, Marked, RawText, best_bar, f_score, fit_finder, logits_of
from .lists import without

logger = logging.getLogger("spacy_connorm")

# The finder has few weights, so this much text fits it as well as a whole corpus would.
_MAX_CHARACTERS = 1_000_000
_MIN_TEXTS = 20
_SCHEDULE = Schedule(steps=800, learn_rate=0.005, pull=10.0)


class AnnotatedNote(NamedTuple):
    """A text with its mentions' pieces and IDs, or else with the IDs that are listed for it."""

    note: Text
    mentions: Sequence[tuple[Pieces, tuple[str, ...] | None]]
    listed: tuple[str, ...] | None


class FinderFit:
    """Keeps the training texts, and fits the finder on them."""

    def __init__(self, linker: Linker, keep_mentions: bool) -> None:
        self.linker = linker
        self.keep_mentions = keep_mentions
        self.forget()

    def forget(self) -> None:
        """What has been fitted stays, and is the start of a later fit."""
        self._texts: dict[int, tuple[AnnotatedNote, GoldDocument]] = {}
        self._search: NoteSearch | None = None
        self._first_choice: ChoiceModel | None = None
        self._start: FinderModel | None = None
        self._characters, self._is_outdated = 0, False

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
            linker.finder.model = replace(model, bar=bar)
        else:
            linker.finder.model = start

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
        elif finder.own_choice:
            finder.own_choice = start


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
    """By each held-out document's counts of right, wrong and missed findings.

    Any rise will do. The fit is held near its start, and gains again from the held-out documents.
    """
    gains = (before - after)[:, 1:].sum(axis=1)
    comparison = Comparison(f_score(before), f_score(after), p_value(gains, "greater"))
    if wins := comparison.after > comparison.before:
        logger.info("The %s's F on held-out documents: %s.", part, comparison)
    else:
        logger.warning(
            "Training the %s has not raised its F on held-out documents (%s). "
            "It keeps its earlier weights.",
            part,
            comparison,
        )
    return wins
