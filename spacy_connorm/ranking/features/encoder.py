"""The evidence that comes from comparing a mention's vector with those of names."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ...index.dense.index import DenseIndex
from ...matching.candidates import Candidate, CandidateList
from ...matching.candidates.batch import CandidateBatch
from ...matching.candidates.stages.dense import VectorSearch
from ...models.encoder import COSINE_SCALE, Encoder, NameEncoder
from ...util.segments import best_of_each, is_first

CLOSE_CALLS = 5
_DESCRIBING_NAMES = 3
_MEASURES = ("votes", "centre", "first_name")

# Adds evidence to every candidate of lists that are in doubt.
Rescorer = Callable[[Sequence[CandidateList]], None]


class AllNames:
    """Adds a `measure` over all of a concept's names, whose vectors a stage has at hand."""

    def __init__(self, stage: VectorSearch, measure: str) -> None:
        self.stage = stage
        self.measure = measure

    def __call__(self, lists: Sequence[CandidateList]) -> None:
        index = self.stage.index(lists[0].query.dictionary)
        texts = [item.query.mention.text for item in lists]
        vectors = index.encoder.encode(texts)
        _rescore(CandidateBatch(lists), index, [vectors[text] for text in texts], self.measure)


def _rescore(
    batch: CandidateBatch, index: DenseIndex, mentions: Sequence[np.ndarray], measure: str
) -> None:
    entries = index.among(batch.entries)
    owners = entries.owners()
    firsts = np.flatnonzero(is_first(owners))
    cosines, lengths = np.zeros(len(owners)), np.ones(len(batch))
    bounds = batch.owners[owners].searchsorted(np.arange(len(mentions) + 1)).tolist()
    for mention, start, end in zip(mentions, bounds, bounds[1:], strict=False):
        vectors, own = index.vectors_of(entries.values[start:end]), owners[start:end]
        cosines[start:end] = vectors @ mention
        rows = own[is_first(own)]
        lengths[rows] = np.linalg.norm((rows[:, None] == own).astype(np.float32) @ vectors, axis=1)
    best = best_of_each(owners, (cosines.round(4) + 1) / 2, 1)
    rows = owners[best]
    votes = (
        np.log(entries.sums(np.exp(COSINE_SCALE * cosines))[rows]) - COSINE_SCALE * cosines[best]
    )
    centres = entries.sums(cosines)[rows] / np.maximum(lengths[rows], 1e-9)
    measures = np.stack([cosines[best], votes, centres, cosines[firsts]], axis=1).tolist()
    names = batch.dictionary.names(entries.values[best])
    titles = [f"{measure}_{m}" for m in _MEASURES]
    for row, nearest, (cosine, *others) in zip(rows.tolist(), names, measures, strict=True):
        candidate = batch.candidates[row]
        if not candidate.has_equal_name:
            candidate.names = [nearest, *(n for n in candidate.names if n.key != nearest.key)]
        candidate.evidence[measure] = cosine
        if candidate.answer:
            candidate.evidence.update(zip(titles, others, strict=True))


def second_opinion(lists: Sequence[CandidateList], sizes: Sequence[int], encoder: Encoder) -> None:
    """Add `second_opinion` to a list's first `size` candidates: each one's lead by this encoder."""
    jobs = [
        (item, [c for c in item.candidates[: min(size, CLOSE_CALLS)] if c.names and not c.order])
        for item, size in zip(lists, sizes, strict=True)
    ]
    jobs = [(item, read) for item, read in jobs if len(read) > 1]
    texts = [[item.query.mention.text, *(c.names[0].text for c in read)] for item, read in jobs]
    vectors = encoder.encode(list(chain(*texts)))
    for (item, read), (mention, *names) in zip(jobs, texts, strict=True):
        cosines = np.array([vectors[name] @ vectors[mention] for name in names])
        for candidate, lead in zip(read, (cosines - cosines.mean()).tolist(), strict=True):
            candidate.evidence["second_opinion"] = lead
        if item.features is not None:
            column = [c.evidence.get("second_opinion", 0.0) for c in item.candidates]
            item.features = item.features.with_column("second_opinion", [*column, 0.0])


def read_context(lists: Sequence[CandidateList], encoder: NameEncoder) -> None:
    """Add `context` where names cannot decide: how well each concept fits the words around."""
    jobs = [
        (item, item.query.mention.context(), [_describe(item, c) for c in item.candidates])
        for item in lists
        if item.needs_context
    ]
    vectors = encoder.encode([text for _, context, texts in jobs for text in (context, *texts)])
    for item, context, descriptions in jobs:
        cosines = np.array([vectors[text] @ vectors[context] for text in descriptions])
        has_concept = [bool(candidate.answer) for candidate in item.candidates]
        leads = cosines - cosines[has_concept].mean()
        for candidate, lead in zip(item.candidates, leads, strict=True):
            candidate.evidence["context"] = float(lead) if candidate.answer else 0.0


def _describe(item: CandidateList, candidate: Candidate) -> str:
    """The names that the mention does not share, and the definition."""
    query, terminology = item.query, item.query.dictionary.terminology
    names = {n.key: n.text for n in query.names_of(candidate.answer) if n.key != query.mention.key}
    described = list(names.values())[:_DESCRIBING_NAMES] or [query.mention.text]
    return "; ".join(
        [*described, *filter(None, map(terminology.definitions.__getitem__, candidate.answer))]
    )
