"""The evidence on each proposal by itself: its name, its words, and what is between and around."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from ...index.view import NOTHING_HIDDEN, View
from ...index.word_matches import Way, WordMatcher
from ...lang.folding import is_code
from ...models.subword import unit_length
from ...terminology import NameKind
from ...text.words import Break
from ...util.arrays import Ragged
from ...util.segments import distinct, highest, locate, offsets_of, pairs, ranges, unpair
from .names import NameCache
from .proposals import Proposals
from .surroundings import Columns, borrows_a_size, incidence, splits_a_code, surroundings
from .words import CLASSES, Origin, WordBatch

# A neighbour joins a mention if it brings the words this much nearer to the name.
_GAIN_TO_JOIN = 0.06
# The share of a sense that a name may leave out and still say the same.
_SLACK = 0.2
_JOINING = [CLASSES.index(name) for name in ("content", "number", "grammar", "level", "abnormal")]
# In labelled notes, a sense that suits its sentence this much worse than another is never right.
_CLEAR_LAG = 0.15
# About the length of a telling word's vector. It keeps weights near 1.
_WEIGHT = 4.0


class Evidence:
    """`columns` has the features. `used` has each proposal's positions, without a label's.

    ails: For phrases' vectors, the probability that each says that something is wrong.
    """

    def __init__(
        self,
        words: WordBatch,
        proposals: Proposals,
        matcher: WordMatcher,
        names: NameCache,
        ails: Callable[[np.ndarray], np.ndarray],
        views: Sequence[View],
    ) -> None:
        self.words, self.proposals, self.names = words, proposals, names
        self.facts = names.facts(proposals.entries)
        self._matcher, self._count = matcher, len(proposals.entries)
        self._owners = proposals.words.owners()
        self._is_matched = proposals.forms >= 0
        self._in_label = self._is_matched & words.is_label[proposals.forms]
        self._senses = np.where(self._is_matched, words.form_senses[proposals.forms], -1)
        self._stem_vectors = matcher.vectors(words.distinct) / _WEIGHT
        self._vectors = self._position_vectors()
        self.weights = np.linalg.norm(self._vectors, axis=1) + 1e-3
        self.is_literal = proposals.literal[:, 0] >= 0
        self._use(self._positions(self._is_matched & ~self._in_label, with_literal=True))
        self.labels = self._positions(self._in_label)
        self.columns, around = self._meaning(ails)
        self.columns |= self._name() | self._alignment() | self._shorthand(around)
        is_named = self.is_literal & [facts.has_punctuation for facts in self.facts]
        self.columns |= surroundings(words, self.used, self.weights, is_named)
        # "Threw up" is listed for what it means, so its plain words do not count against it.
        for name in ("everyday", "uses_grammar"):
            self.columns[name] *= ~self.columns["paraphrase"]
        self.columns |= self._learned(views)
        self.columns |= self._wholeness()
        # "Pitting edema" is no "non-pitting edema".
        self.misreads |= self.lacks(words.rules.lexicon["loose prefix"].__contains__)
        self.misreads |= (
            splits_a_code(words, self.used) | borrows_a_size(words, self.used)
        ) & ~self.is_literal
        # A label such as "Additional Testing:" is a mention only in a name's own words.
        self.misreads |= self.columns["after_colon"] & (self.columns["by_meaning"] > 0)

    def on_concepts(self, rows: np.ndarray) -> Columns:
        """For some proposals: whether the concept's other names have the words left over."""
        words, table, theirs = self.words, self._matcher.table, self.proposals.words
        codes, places = np.unique(self.proposals.codes[rows], return_inverse=True)
        entries = self._matcher.names.entries_of(codes)
        entries = entries.select(entries.values < self._matcher.names.size)
        own = table.content_of(entries.values)
        known, counts = np.unique(
            pairs(entries.owners()[own.owners()], own.values), return_counts=True
        )
        names = np.diff(entries.offsets).clip(1)[places]

        def share_of_names(owners: np.ndarray, ids: np.ndarray) -> np.ndarray:
            return np.append(counts, 0)[locate(known, pairs(places[owners], ids))] / names[owners]

        ids, weights = table.ids(words.distinct), _lengths(self._stem_vectors)
        firsts, sizes = self.firsts[rows], self.lasts[rows] - self.firsts[rows] + 1
        inside = Ragged(words.written[ranges(firsts, sizes)], offsets_of(sizes))
        columns = {}
        for kind, stems in (("span", inside), ("sense", self._sense_stems.take(rows))):
            is_foreign = share_of_names(stems.owners(), ids[stems.values]) == 0
            columns[f"foreign_{kind}"] = np.log1p(stems.sums(weights[stems.values] * is_foreign))
        for side, at in (("before", firsts - 1), ("after", firsts + sizes)):
            stems_at = words.written.take(at, mode="clip")
            is_known = share_of_names(np.arange(len(rows)), ids[stems_at]) > 0
            is_near = words.breaks[at + (side == "before")] <= Break.HYPHEN
            columns[f"known_{side}"] = weights[stems_at] * is_known * is_near
        items = Ragged(np.arange(len(theirs.values)), theirs.offsets).take(rows)
        usual = share_of_names(items.owners(), theirs.values[items.values])
        columns["missing_usual"] = items.sums(usual * ~self._is_matched[items.values])
        return columns

    def lacks(self, test: Callable[[str], bool]) -> np.ndarray:
        """Whether the text lacks a word of the name that passes the test."""
        spelled, rows = self._name_words
        is_lacking = np.fromiter(map(test, spelled), bool)[rows] & ~self._is_matched
        return self.proposals.words.sums(is_lacking * 1) > 0

    def _position_vectors(self) -> np.ndarray:
        vectors = self._stem_vectors[self.words.written]
        vectors[self.words.classes == CLASSES.index("aside")] = 0
        return vectors

    def _positions(self, kept: np.ndarray, with_literal: bool = False) -> Ragged:
        forms, owners = self.proposals.forms[kept], self._owners[kept]
        firsts, lasts = self.words.form_firsts[forms], self.words.form_lasts[forms]
        if with_literal:
            spelled, rows = self.proposals.literal[self.is_literal], np.flatnonzero(self.is_literal)
            firsts, lasts = np.append(firsts, spelled[:, 0]), np.append(lasts, spelled[:, 1])
            owners = np.append(owners, rows)
        sizes = lasts - firsts + 1
        return self._grouped(owners.repeat(sizes), ranges(firsts, sizes))

    def _grouped(self, owners: np.ndarray, positions: np.ndarray) -> Ragged:
        return Ragged.group(*unpair(distinct(pairs(owners, positions))), self._count)

    def _use(self, used: Ragged) -> None:
        self.used = used
        self.firsts, self.lasts = used.values[used.offsets[:-1]], used.values[used.offsets[1:] - 1]

    def _meaning(self, ails: Callable[[np.ndarray], np.ndarray]) -> tuple[Columns, np.ndarray]:
        """Cosines with the name, and the direction of the rest of the sentence.

        A neighbour that supplies what is missing joins the mention.
        """
        words, theirs = self.words, self.proposals.words
        ids, rows = np.unique(theirs.values, return_inverse=True)
        self._name_words = self._matcher.table.spell(ids), rows
        name_words = self._matcher.vectors(self._name_words[0]) / _WEIGHT
        name = unit_length(sums(Ragged(rows, theirs.offsets), name_words))
        # Another form of a name's word, or a misspelling, counts as that word.
        is_form = (self.proposals.ways == Way.FORM) | (self.proposals.ways == Way.SLIP)
        is_other = self._is_matched & ~is_form
        forms = self._grouped(self._owners[is_other], self.proposals.forms[is_other])
        matched = sums(Ragged(words.form_stems[forms.values], forms.offsets), self._stem_vectors)
        matched += sums(Ragged(rows, theirs.offsets).select(is_form), name_words)

        def cosine(vectors: np.ndarray) -> np.ndarray:
            return _dots(vectors, name) / np.sqrt(_dots(vectors, vectors)).clip(1e-6)

        written = sums(self.used, self._vectors)
        own, columns = cosine(matched), {}
        joined = np.zeros(self._count, bool)
        sides = {"before": (self.firsts - 1, self.firsts), "after": (self.lasts + 1,) * 2}
        owners, positions = [self.used.owners()], [self.used.values]
        for side, (neighbours, gaps) in sides.items():
            is_near = words.breaks[gaps] <= Break.HYPHEN
            more = self._vectors.take(neighbours, axis=0, mode="clip") * is_near[:, None]
            gain = cosine(matched + more) - own
            joins = (gain > _GAIN_TO_JOIN) & ~self.is_literal
            joins &= np.isin(words.classes.take(neighbours, mode="clip"), _JOINING)
            matched[joins] += more[joins]
            written[joins] += more[joins]
            own, joined = own + gain * joins, joined | joins
            owners.append(np.flatnonzero(joins))
            positions.append(neighbours[joins])
            columns[f"gain_{side}"] = 3 * gain * ~joins
        self._use(self._grouped(np.concatenate(owners), np.concatenate(positions)))

        totals = np.vstack([np.zeros_like(self._vectors[:1]), self._vectors.cumsum(axis=0)])

        def between(groups: np.ndarray) -> np.ndarray:
            starts = groups.searchsorted(groups[self.firsts])
            return (
                totals[groups.searchsorted(groups[self.lasts], "right")] - totals[starts] - written
            )

        around = between(words.sentences)
        around /= _lengths(around).clip(0.5)[:, None]
        span = matched + totals[self.lasts + 1] - totals[self.firsts] - written
        clause, name_ails = matched + between(words.clauses), ails(name)
        columns |= {
            # "Muscle strength" is near to "muscle weakness", but says nothing against the muscle.
            "lost_ailment": 3 * (name_ails - ails(span)).clip(0),
            "lost_in_clause": 3 * (name_ails - ails(clause)).clip(0),
            "cosine": own,
            "cosine_high": own.clip(0) ** 6,
            "joined": joined,
            "span_cosine": cosine(span),
            "clause_cosine": cosine(clause),
            "context": 3 * _dots(around, name),
            "weight": np.log1p(_lengths(matched)),
        }
        return columns, around

    def _name(self) -> Columns:
        kinds = np.array([facts.name.kind for facts in self.facts])
        terminology, codes = self.names.dictionary.terminology, self.proposals.codes
        sizes = np.diff(self.proposals.words.offsets)
        return {
            "preferred": kinds == NameKind.PREFERRED,
            "loose": (kinds == NameKind.NARROW) | (kinds == NameKind.RELATED),
            "broad": kinds == NameKind.BROAD,
            "learned": kinds == NameKind.TRAINING,
            "acronym": np.array([facts.is_acronym for facts in self.facts]),
            "one_word_name": sizes == 1,
            "name_words": np.log(sizes),
            "has_children": terminology.child_counts.take(codes, mode="clip") > 0,
        }

    def _alignment(self) -> Columns:
        proposals, rules, total = self.proposals, self.words.rules, self.proposals.words.sums
        shares, is_missing = proposals.shares(), ~self._is_matched
        lacks = self.lacks
        in_name = np.fromiter(chain.from_iterable(facts.order for facts in self.facts), int)
        order = np.lexsort((in_name, self._owners))
        order = order[(self._is_matched & ~self._in_label)[order]]
        steps = np.diff(proposals.forms[order]) * (np.diff(self._owners[order]) == 0)
        turns = np.bincount(self._owners[order][1:], steps < 0, self._count)
        twice = np.unique(
            pairs(self._owners, proposals.forms)[self._is_matched], return_counts=True
        )
        doubt = np.where(self._is_matched, 1 - proposals.strengths, 0)
        return {
            f"by_{way.name.lower()}": total(shares * (proposals.ways == way)) for way in Way
        } | {
            "literal": self.is_literal,
            "votes": np.log1p(proposals.votes),
            "cover": total(shares * proposals.strengths),
            "weakest_match": highest(self._owners, doubt, self._count),
            "changed_weight": total(doubt * proposals.weights) / _WEIGHT,
            "missing_share": 2 * total(shares * is_missing),
            "missing_weight": total(proposals.weights * is_missing) / _WEIGHT,
            "missing_any": total(is_missing * 1) > 0,
            "missing_code": lacks(is_code),
            "missing_side": lacks(rules.sides.__contains__),
            "missing_level": lacks(rules.levels.__contains__),
            "missing_abnormal": lacks(lambda word: rules.word_classes.get(word) == "abnormal"),
            "missing_not": lacks(lambda word: rules.word_classes.get(word) == "not"),
            "label_share": total(shares * self._in_label),
            "reordered": turns > 0,
            "turns": np.log1p(turns),
            "word_used_twice": highest(unpair(twice[0])[0], twice[1] > 1, self._count),
        }

    def _shorthand(self, around: np.ndarray) -> Columns:
        """A sense counts only as far as the name has its words, and its sentence suits it."""
        words, senses = self.words, self.words.senses
        own = np.flatnonzero(self._senses >= 0)
        owners, used = self._owners[own], self._senses[own]
        origins = np.array([sense.origin for sense in senses], int)
        shares, firsts = np.array([(s.share, s.first) for s in senses]).reshape(-1, 2).T
        forms = np.flatnonzero((words.form_senses >= 0) & ~words.is_label)
        stems = Ragged.group(words.form_senses[forms], words.form_stems[forms], len(senses))
        weights = _lengths(self._stem_vectors)
        rows, numbers = unpair(jobs := distinct(pairs(owners, used)))
        # A word of the sense may also be the written one, as in "diabetes" for diabetes mellitus.
        matched = pairs(self._owners, words.form_stems[self.proposals.forms])[self._is_matched]
        said = stems.take(numbers)
        is_unused = locate(distinct(matched), pairs(rows[said.owners()], said.values)) < 0
        unused = said.sums(weights[said.values] * is_unused)
        unused /= said.sums(weights[said.values]).clip(1e-6)
        units = unit_length(sums(stems, self._stem_vectors))
        lag = np.zeros(len(jobs))
        for step in (-2, -1, 1, 2):
            others = (numbers + step).clip(0, len(senses) - 1)
            lead = _dots(around[rows], units[others] - units[numbers])
            lag = np.maximum(lag, lead * (firsts[others] == firsts[numbers]))
        has = {
            origin: highest(owners, origins[used] == origin, self._count) > 0 for origin in Origin
        }
        self.is_shorthand = has[Origin.TABLE] | has[Origin.DEFINITION]
        # "DMD" is defined as a whole, and its long form has given the muscular dystrophy.
        is_whole = (origins == Origin.DEFINITION) | (origins == Origin.PARAPHRASE)
        is_misread = (unused * is_whole[numbers] > _SLACK) | (lag > _CLEAR_LAG)
        self.misreads = highest(rows, is_misread, self._count) > 0
        self._sense_stems = self._grouped(rows[said.owners()], said.values)
        return {
            "shorthand": self.is_shorthand,
            "compound": has[Origin.COMPOUND],
            "paraphrase": has[Origin.PARAPHRASE],
            "without_sense": words.needs_a_sense[self.firsts] & ~self.is_shorthand,
            "rare_sense": highest(owners, 1 - shares[used], self._count),
            "sense_unused": highest(rows, unused, self._count),
            "sense_lag": 5 * highest(rows, lag, self._count),
        }

    def _wholeness(self) -> Columns:
        """A name is complete where the text has all its words together, in any order or form."""
        columns, words = self.columns, self.words
        is_inverting = np.fromiter(
            map(words.rules.lexicon["inverting"].__contains__, words.distinct), bool
        )
        links = offsets_of(is_inverting[words.written])
        has_link = links[self.lasts] > links[self.firsts]
        is_plain = np.array([facts.length == len(facts.order) for facts in self.facts])
        # "Back knee" is "knee of the back", never "back of the knee".
        is_twisted = has_link & is_plain & ~columns["reordered"] & (columns["label_share"] == 0)
        is_parted = sum(columns[f"across_{kind}"] for kind in ("comma", "clause", "sentence")) > 0
        is_complete = (columns["by_same"] + columns["by_form"] > 0.99) & ~is_parted & ~is_twisted
        is_complete &= (columns["gap_weight"] < _SLACK) & (columns["sense_unused"] < _SLACK)
        self.is_complete = is_complete & ~columns["word_used_twice"].astype(bool)
        return {"complete": self.is_complete, "twisted": is_twisted}

    def _learned(self, views: Sequence[View]) -> Columns:
        """How often training met the name, and its concept."""
        dictionary = self.names.dictionary
        counts = np.zeros((self._count, 2))
        is_seen = np.isin(self.proposals.codes, list(dictionary.concept_counts))
        everything = View(dictionary, None, NOTHING_HIDDEN)
        for row in np.flatnonzero(is_seen).tolist():
            view = views[self.words.owners[self.firsts[row]]] if views else everything
            name = self.facts[row].name
            counts[row] = view.documents(name.key, name.answer), view.concept_count(name.answer[0])
        names, concepts = np.log1p(counts).T / 2
        return {"name_count": names, "concept_count": concepts, "seen_concept": concepts > 0}


def sums(rows: Ragged, vectors: np.ndarray) -> np.ndarray:
    return incidence(rows, len(vectors)) @ vectors


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_dots(vectors, vectors))
