"""What the decision knows about each candidate: the stages' evidence, its words and its family."""

from collections.abc import Sequence

import numpy as np

from ...matching.candidates import CandidateList
from ...matching.candidates.batch import CandidateBatch
from ...matching.spotting.surroundings import Columns
from ...util.segments import best_of_each, highest, offsets_of
from ..softmax import Table
from .encoder import CLOSE_CALLS
from .standing import family
from .words import WordComparison

_COSINES = ("tokens", "trigrams")
_SHORT_KEY = 4


def add_features(lists: Sequence[CandidateList]) -> None:
    """Give each list a row for each candidate, and a last one for "none of these"."""
    kinds = {
        _settled: [item for item in lists if item.settled],
        _rivals: [item for item in lists if item.closed and not item.settled],
        _inexact: [item for item in lists if not item.closed],
    }
    for describe, group in kinds.items():
        if group:
            batch = CandidateBatch(group)
            _assign(batch, *describe(batch))


def _assign(batch: CandidateBatch, candidates: Columns, none: Columns) -> None:
    names = (*candidates, *none)
    bounds = offsets_of(np.bincount(batch.owners, minlength=len(batch.lists)) + 1)
    values = np.zeros((bounds[-1], len(names)), np.float32)
    rows = np.array(list(candidates.values()), np.float32).T
    rows[np.isnan(rows)] = 0
    values[np.arange(len(batch)) + batch.owners, : len(candidates)] = rows
    values[bounds[1:] - 1, len(candidates) :] = np.array(list(none.values())).T if none else 0
    for item, start, end in zip(batch.lists, bounds.tolist(), bounds[1:].tolist(), strict=False):
        item.features = Table(names, values[start:end])


def _settled(batch: CandidateBatch) -> tuple[Columns, Columns]:
    return _exact("settled", batch, short=_is_short(batch)), {}


def _rivals(batch: CandidateBatch) -> tuple[Columns, Columns]:
    is_above = np.zeros(len(batch), bool)
    is_above[family(batch)[1]] = True
    none = {
        "rival_none_short": _is_short(batch),
        "rival_none_log_rivals": np.log([max(1, len(item.candidates)) for item in batch.lists]),
    }
    return _exact("rival", batch, is_above=is_above), none


def _exact(prefix: str, batch: CandidateBatch, **more: np.ndarray) -> Columns:
    words = np.log([len(query.stems) for query in batch.queries])[batch.owners]
    columns = batch.evidence | _concept_columns(batch) | {"log_words": words} | more
    return {prefix: np.ones(len(batch))} | {f"{prefix}_{k}": v for k, v in columns.items()}


def _inexact(batch: CandidateBatch) -> tuple[Columns, Columns]:
    comparison, columns = WordComparison(batch), dict(batch.evidence)
    derived = comparison.columns() | _concept_columns(batch)
    for measure in _COSINES:
        # A stage that did not list a candidate scored it no higher than the last one that it did.
        has, cosines = batch.has(measure), columns.pop(measure, np.zeros(len(batch)))
        floors = -highest(batch.owners[has], -cosines[has], len(batch.lists), -np.inf)
        derived[measure] = np.where(has, cosines, np.nan_to_num(floors, posinf=0)[batch.owners])
    if "encoder" in columns:
        cosines = columns["encoder"]
        derived["second_opinion"] = _lead(batch, np.nan_to_num(cosines))
        derived["encoder_high"] = np.maximum(0, cosines) ** 4
        # An encoder makes little of a misspelt word, so its doubt says little there.
        derived["encoder_doubt_of_typo"] = (
            derived["misspelt"] * derived["same_words"] * (1 - cosines)
        )
    if "real_words" in columns:
        # Shared letters bring "prednisolone" near "prednisone", but a real word is no misspelling.
        is_alike = derived["look_alike"] * derived["no_word_shared"]
        derived["real_look_alike"] = columns.pop("real_words") * is_alike
    derived |= _family_columns(batch, derived)
    # The parts of a composite have been judged one by one.
    if any(is_split := [bool(candidate.order) for candidate in batch.candidates]):
        derived = {name: np.where(is_split, 0, values) for name, values in derived.items()}
    for row in np.flatnonzero(derived["same_words"]).tolist():
        # A drug's strengths can be the same words in another order, so there only a product counts.
        query = batch.queries[batch.owners[row]]
        batch.candidates[row].is_whole = not query.rules.strengths(query.mention.text)
    words = np.diff(comparison.ours.offsets)
    none = {
        "none": np.ones(len(words)),
        "none_one_word": words == 1,
        "none_log_words": np.log(words),
        "none_short": _is_short(batch),
    }
    return columns | derived, none


def _lead(batch: CandidateBatch, cosines: np.ndarray) -> np.ndarray:
    """Each cosine less the mean of its list's highest."""
    best = best_of_each(batch.owners, (cosines.round(4) + 1) / 2, CLOSE_CALLS)
    sums, counts = np.bincount(batch.owners[best], cosines[best]), np.bincount(batch.owners[best])
    return cosines - sums[batch.owners] / counts[batch.owners]


def _is_short(batch: CandidateBatch) -> np.ndarray:
    return np.array([len(query.mention.key) <= _SHORT_KEY for query in batch.queries])


def _concept_columns(batch: CandidateBatch) -> Columns:
    dictionary, answers = batch.dictionary, [candidate.answer for candidate in batch.candidates]
    sizes, counts = np.fromiter(map(len, answers), int), np.zeros(len(batch))
    firsts = np.array([answer[0] if answer else -1 for answer in answers], int)
    seen = np.flatnonzero(list(map(dictionary.concept_counts.__contains__, firsts.tolist())))
    for row, owner in zip(seen.tolist(), batch.owners[seen].tolist(), strict=True):
        counts[row] = min(map(batch.queries[owner].concept_count, answers[row]))
    return {
        "cui_less": sizes == 0,
        "log_names": (sizes > 0) * np.log1p(np.diff(batch.entries.offsets)) / 3,
        "log_concept_count": np.log1p(counts) / 3,
        "seen_concept": counts > 0,
        "composite": sizes > 1,
        "log_children": (sizes > 0) * np.log1p(dictionary.terminology.child_counts[firsts]) / 3,
    }


def _family_columns(batch: CandidateBatch, words: Columns) -> Columns:
    """A concept that claims more than the mention speaks for its parent, and against itself."""
    child, parent = family(batch)
    adds_nothing, covered = words["no_word_extra"] > 0, words["mention_covered"]
    claims = adds_nothing[parent] & ~adds_nothing[child]
    is_exacter = adds_nothing[parent] & adds_nothing[child] & (covered[child] > covered[parent])
    return {
        "best_child": highest(parent, words["word_overlap"][child], len(batch)),
        "child_adds_claim": highest(child, claims, len(batch)),
        "child_is_exacter": highest(parent, is_exacter, len(batch)),
    }
