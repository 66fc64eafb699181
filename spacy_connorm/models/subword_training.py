"""Training subword vectors, so that texts of one meaning lie together and all others apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from ..util.arrays import Ragged, hash_strings, numbered
from ..util.progress import progress
from ..util.segments import offsets_of
from .subword import SubwordVectors

Stems = tuple[str, ...]

_NEIGHBOURS = 16
_CELLS = 64
_CONCEPTS_PER_ROUND = 60_000
_COSINE_SCALE = 11.0
# How often a word does without its own row, so that its n-grams learn.
_WORD_DROPOUT = 0.2


class Synonyms(NamedTuple):
    """Texts of one meaning, as their words.

    descriptions: Texts that only point to the names, such as a definition.
    weight: How often it is drawn, against the others.
    """

    names: Sequence[Stems]
    descriptions: Sequence[Stems] = ()
    weight: float = 1.0


class Settings(NamedTuple):
    """How long and how fast to train."""

    steps: int
    batch_size: int = 1024
    learn_rate: float = 0.1


def with_words(vectors: SubwordVectors, concepts: Sequence[Synonyms], limit: int) -> SubwordVectors:
    """The commonest words that two names or more have get rows of their own, of zeros."""
    counts = Counter(
        word for c in concepts for text in (*c.names, *c.descriptions) for word in text
    )
    words = [word for word, count in counts.most_common() if count > 1]
    new = hash_strings(words)[vectors.own_rows(words) < 0][:limit]
    hashes, own = np.append(vectors.hashes, new), len(vectors.hashes)
    order = np.append(np.argsort(hashes), np.arange(len(hashes), len(vectors.values) + len(new)))
    values, scales = (
        np.insert(a, [own] * len(new), 0, axis=0) for a in (vectors.values, vectors.scales)
    )
    return SubwordVectors(np.sort(hashes), values[order], scales[order])


class SubwordTraining:
    """A name is told from the rest of its batch, which is made of its nearest other concepts.

    opposites: For a word, one that reverses a name's meaning. Such a name is a further rival.
    """

    def __init__(
        self,
        vectors: SubwordVectors,
        concepts: Sequence[Synonyms],
        settings: Settings,
        opposites: Mapping[str, str],
    ) -> None:
        self.hashes, self.settings, self.rng = vectors.hashes, settings, np.random.default_rng(0)
        texts = [text for c in concepts for text in (*c.names, *c.descriptions)]
        words, self.texts = numbered([*texts, *opposites.items()])
        places = dict(zip(words, range(len(words)), strict=True))
        self.opposites = np.array([places[opposites.get(word, word)] for word in words])
        self.own_rows, self.ngrams = vectors.own_rows(words), vectors.ngram_rows(words)
        self.bags = self.texts.sums(hash_strings(words)[self.texts.values])
        self.name_counts = np.array([len(c.names) for c in concepts])
        self.counts = self.name_counts + [len(c.descriptions) for c in concepts]
        self.starts = offsets_of(self.counts)[:-1]
        self.chances = np.array([c.weight for c in concepts]) / sum(c.weight for c in concepts)
        self.rows = torch.from_numpy(vectors.rows())
        self.squares = torch.full((len(self.rows), 1), 1e-8)
        self._waiting: list[np.ndarray] = []

    def run(self) -> SubwordVectors:
        """All the steps, at a rate that falls to 0 in their second half."""
        steps = self.settings.steps
        for step in progress(range(steps), "Learning", "steps"):
            self.step(self.settings.learn_rate * min(1, 2 * (1 - step / steps)))
        return self.vectors()

    def vectors(self) -> SubwordVectors:
        return SubwordVectors.of(self.hashes, self.rows.numpy())

    def _batches(self) -> list[np.ndarray]:
        """Runs of concepts that the vectors so far put near each other."""
        size = min(self.settings.batch_size, len(self.chances))
        count = min(_CONCEPTS_PER_ROUND, len(self.chances)) // size * size
        drawn = self.rng.choice(len(self.chances), count, p=self.chances)
        names = self.starts[drawn] + self.rng.integers(self.name_counts[drawn])
        chunks = np.array_split(names, len(names) // 4096 + 1)
        with torch.no_grad():
            vectors = torch.cat([self._encode(self.texts.take(chunk), 0)[0] for chunk in chunks])
        cells = [np.arange(count)]
        for _ in range(2):
            cells = list(chain(*(self._split(cell, vectors) for cell in cells)))
        runs = np.array_split(drawn[np.concatenate(cells)], count // _NEIGHBOURS + 1)
        shuffled = np.concatenate([runs[run] for run in self.rng.permutation(len(runs))])
        return list(shuffled.reshape(-1, size))

    def _split(self, rows: np.ndarray, vectors: Any) -> list[np.ndarray]:
        centres = self.rng.choice(rows, min(_CELLS, len(rows) // _NEIGHBOURS + 1), replace=False)
        nearest = (vectors[rows] @ vectors[centres].T).argmax(dim=1).numpy()
        return [rows[nearest == cell] for cell in np.unique(nearest)]

    def step(self, rate: float) -> float:
        """Learn from one batch, and return its mean loss."""
        if not self._waiting:
            self._waiting = self._batches()
        concepts = self._waiting.pop()
        names = self.rng.integers(self.name_counts[concepts])
        others = (names + self.rng.integers(1, self.counts[concepts])) % self.counts[concepts]
        first, second = self.starts[concepts] + others, self.starts[concepts] + names
        texts = self._with_reversed(self.texts.take(np.concatenate([first, second])), len(concepts))
        vectors, used, rows = self._encode(texts, _WORD_DROPOUT)
        left, right = vectors[: len(concepts)], vectors[len(concepts) :]
        # Nothing could part two concepts by a name that they share.
        ours, theirs = self.bags[first], self.bags[second]
        is_same = (
            (concepts[:, None] == concepts)
            | (ours[:, None] == theirs)
            | (theirs[:, None] == theirs)
        )
        np.fill_diagonal(is_same, False)
        barred = np.zeros((len(left), len(right)), np.float32)
        barred[:, : len(left)][is_same] = -1e4
        scores = torch.addmm(torch.from_numpy(barred), _COSINE_SCALE * left, right.T)
        loss = functional.cross_entropy(scores, torch.arange(len(concepts)))
        [gradient] = torch.autograd.grad(loss, rows)
        # Adagrad with one rate for each row. Torch's sparse one makes training 40% slower.
        self.squares[used] += gradient.norm(dim=1, keepdim=True).square() / gradient.shape[1]
        self.rows.index_add_(0, used, gradient.mul_(-rate / self.squares[used].sqrt()))
        return loss.item()

    def _with_reversed(self, texts: Ragged, first_name: int) -> Ragged:
        """Append the names that have a word with an opposite, with one such word reversed."""
        has_opposite = np.flatnonzero(self.opposites[texts.values] != texts.values)
        has_opposite = self.rng.permutation(has_opposite[has_opposite >= texts.offsets[first_name]])
        owners, chosen = np.unique(texts.owners()[has_opposite], return_index=True)
        changed = texts.values.copy()
        changed[has_opposite[chosen]] = self.opposites[changed[has_opposite[chosen]]]
        more = Ragged(changed, texts.offsets).take(owners)
        return texts.merged(more, np.arange(len(texts) + len(more)) < len(texts))

    def _encode(self, texts: Ragged, dropout: float) -> tuple[Any, Any, Any]:
        """The texts' unit vectors, and the numbers and values of the rows that they come from."""
        words, places = np.unique(texts.values, return_inverse=True)
        ngrams, own = self.ngrams.take(words), self.own_rows[words]
        is_heard = (own >= 0) & (self.rng.random(len(own)) >= dropout)
        counts = np.diff(ngrams.offsets)
        members = np.insert(ngrams.values, ngrams.offsets[:-1], own.clip(0))
        shares = np.insert((1 / counts).repeat(counts), ngrams.offsets[:-1], is_heard)
        used, local = map(torch.from_numpy, np.unique(members, return_inverse=True))
        rows = self.rows.index_select(0, used).requires_grad_()
        spelled = _sums(rows, local, offsets_of(counts + 1), torch.from_numpy(shares).float())
        vectors = _sums(spelled, torch.from_numpy(places), texts.offsets)
        return functional.normalize(vectors), used, rows


def _sums(rows: Any, members: Any, offsets: np.ndarray, shares: Any = None) -> Any:
    starts = torch.from_numpy(offsets[:-1].astype(int))
    return functional.embedding_bag(members, rows, starts, mode="sum", per_sample_weights=shares)
