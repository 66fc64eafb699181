"""From a term to its codes, by the words alone."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import permutations
from typing import NamedTuple

from rapidfuzz import fuzz

from ...index.dictionary import Dictionary
from ...lang import ENGLISH
from ...lang.en import icd10cm as english
from ...terminology.concept import NameKind
from ...terminology.store import Terminology
from .entries import Entry, entries_of
from .lookup import CodedName, NameLookup, Said
from .ranges import is_in
from .tabular import Step, Tabular
from .words import DENIED, Phrase, is_modifier, word_class, words

MAX_WORDS = 30
_ENTRIES_TRIED = 8
_WEIGHT_OF_A_MODIFIER = 0.7
_FOR_A_REWORDING = 0.1
_OF_A_COMMON_NAME, _OF_A_RELATED_NAME = -0.15, 0.1
# A code that is this much more doubtful than another is no rival.
_TIE = 0.02
_PLAIN = 0.6
_OF_A_COURSE, _OF_A_CATEGORY = 0.25, 0.65
_FOR_A_RARE_WORD = 0.8
# A word that so few categories have names one condition, wherever that is.
_FEW_CATEGORIES = 8


class Coded(NamedTuple):
    """A code for a term.

    name: The name by which it was found.
    unexplained: The term's words that the code does not account for.
    is_billable: Whether it needs no further character.
    """

    concept: int
    name: str
    explained: int
    unexplained: Phrase
    doubt: float
    is_billable: bool

    @property
    def is_whole(self) -> bool:
        return self.is_billable and not self.left_over

    @property
    def lacks_both_sides(self) -> bool:
        return words(english.BILATERAL)[0] in self.unexplained

    @property
    def left_over(self) -> list[str]:
        """The unexplained words that could make it another condition."""
        return [word for word in self.unexplained if not is_modifier(word)]


class Coder:
    def __init__(self, dictionary: Dictionary, billable: bool) -> None:
        self._dictionary = dictionary
        self.terminology = terminology = dictionary.terminology
        self.billable = billable
        self.tabular = Tabular(terminology)
        self.lookup = NameLookup(_names_to_look_up(terminology))
        self.complete = lru_cache(maxsize=50_000)(self._complete)
        self._candidates = lru_cache(maxsize=50_000)(self._find_candidates)

    @cached_property
    def names_of_drugs(self) -> frozenset[Phrase]:
        """Such as "long-term warfarin" and "codeine allergy"."""
        categories = (row for row in map(self.row, ("Z79", "Z88")) if row is not None)
        rows = (row for category in categories for row in self.terminology.below(category))
        names = (at for row in rows for at in self.terminology.name_rows(row))
        return frozenset(words(self.terminology.names[at]) for at in names)

    def code(self, text: str, said: Phrase | None = None) -> list[Coded]:
        """The codes that account for most of the term's words, the best first."""
        found = list(self._candidates(words(text) if said is None else said))
        tied = [coded for coded in found if is_rival(coded, found[0])]
        if len(tied) > 1:
            # The same words in another order or form, as "cystic kidney" and "kidney cyst".
            likeness = {c: fuzz.token_set_ratio(text.lower(), c.name.lower()) for c in tied}
            order = {c: fuzz.ratio(text.lower(), c.name.lower()) for c in tied}
            tied.sort(key=lambda coded: (-likeness[coded], -order[coded]))
        return tied + found[len(tied) :]

    def whole(self, text: str) -> Coded | None:
        """The best code, if it is billable and has all of the term's words."""
        return next((c for c in self.code(text)[:1] if c.is_whole and self.is_plain(c)), None)

    def said(self, phrase: Phrase, granted: Iterable[str] = ()) -> Said:
        return Said(phrase, self._dictionary.matcher, granted)

    def knows(self, text: str) -> bool:
        """Whether each of its words is in some name."""
        return all(map(self._dictionary.word_table.has, words(text)))

    def row(self, code: str | None) -> int | None:
        """None also where this release lacks the code."""
        return self.terminology.row(code) if code else None

    def id_of(self, coded: Coded) -> str:
        return self.terminology.ids[coded.concept]

    def _complete(self, concept: int, name: str, phrase: Phrase) -> list[Coded]:
        """The billable codes that these words choose under a concept."""
        said = self.said(phrase[:MAX_WORDS])
        title = self.tabular.title(concept)[:1]
        return self._best(said, [(e._replace(name=name), said.explained_by(e), 0.0) for e in title])

    def _find_candidates(self, phrase: Phrase) -> list[Coded]:
        if not 0 < len(phrase) <= MAX_WORDS:
            return []
        said = self.said(phrase)
        found = [(e, said.explained_by(e), said.doubt_of(e)) for e in self.lookup.find(said)]
        return self._best(said, found)

    def _best(self, said: Said, found: Sequence[tuple[Entry, int, float]]) -> list[Coded]:
        starts = self._first(said, found)
        # Where one name has every word, there is no rest to look up.
        if all(said.outside(explained) for _, explained, _ in starts[:1]):
            reworded = [new for start in starts[:3] for new in self._reworded(said, *start)]
            starts += self._first(said, reworded)
        best: dict[int, Coded] = {}
        coded = [c for start in starts for c in self._descend(said, *start)]
        for item in sorted(coded, key=lambda c: self._rank(said, c)):
            if self.lookup.has_word_for(self.id_of(item), said) or self._says_what_it_is(item):
                best.setdefault(item.concept, item)
        found_codes = list(best.values())
        return [c for c in found_codes if not self._presumes_a_course(c, found_codes, said)]

    def _says_what_it_is(self, coded: Coded) -> bool:
        """A primary cancer's title does, as "Mesothelioma". A note under it may be only a site."""
        rows = coded.concept, *self.terminology.above(coded.concept)
        return is_in(self.id_of(coded), "C00-C76 C7A-C96") and coded.name in map(
            self.terminology.preferred_name, rows
        )

    def _presumes_a_course(self, coded: Coded, others: Sequence[Coded], said: Said) -> bool:
        """To give its side, a conjunctivitis is not made an acute or a chronic one."""
        courses, title = word_class("tempo"), self.tabular.title_words
        if coded.doubt < _OF_A_COURSE or (title(coded.concept) & courses) <= said.known:
            return False
        return any(
            other.is_billable
            and other.doubt <= _TIE
            and self.id_of(other)[:3] == self.id_of(coded)[:3]
            and courses.isdisjoint(title(other.concept))
            and self.lookup.body_parts.issuperset(other.left_over)
            for other in others
        )

    def _rank(self, said: Said, coded: Coded) -> tuple[float, int]:
        doubt = coded.doubt + _OF_A_CATEGORY * (not coded.is_billable)
        return round(doubt - self._weight(said, coded.explained), 4), coded.concept

    def _weight(self, said: Said, positions: int) -> float:
        """A rare word says more: a Colles fracture of the wrist is above all a Colles fracture."""
        counts = self.lookup.counts
        return sum(
            _WEIGHT_OF_A_MODIFIER
            if is_modifier(word)
            else 1 + _FOR_A_RARE_WORD / (1 + counts[word])
            for at, word in enumerate(said.words)
            if positions >> at & 1
        )

    def lacks_only_a_site(self, coded: Coded) -> bool:
        """A rash has one code wherever it is. Pain, infection and cancer do not."""
        counts, sites, named = self.lookup.counts, self.lookup.body_parts, words(coded.name)
        is_specific = any(counts[word] <= _FEW_CATEGORIES for word in named)
        return is_specific and sites.isdisjoint(named) and sites.issuperset(coded.left_over)

    def _first(
        self, said: Said, found: Iterable[tuple[Entry, int, float]]
    ) -> list[tuple[Entry, int, float]]:
        ordered = sorted(found, key=lambda item: item[2] - self._weight(said, item[1]))
        distinct: dict[int, tuple[Entry, int, float]] = {}
        for item in ordered:
            if len(distinct) < _ENTRIES_TRIED:
                distinct.setdefault(item[0].concept, item)
        return list(distinct.values())

    def _reworded(
        self, said: Said, entry: Entry, explained: int, doubt: float
    ) -> Iterator[tuple[Entry, int, float]]:
        """Look the rest up beside the code's own title: "allergic hives" is allergic urticaria."""
        if not said.outside(explained):
            return
        for title in self.tabular.title(entry.concept)[:1]:
            if english.OTHER in title.optional:
                continue
            again = self.said(said.words, title.required)
            course = title.optional & word_class("tempo")
            for other in self.lookup.find(again):
                more = explained | again.explained_by(other)
                if (
                    more != explained
                    and (title.required | course) - other.optional <= other.required
                ):
                    yield other, more, doubt + again.doubt_of(other) + _FOR_A_REWORDING

    def _descend(self, said: Said, entry: Entry, explained: int, doubt: float) -> list[Coded]:
        start = Step(entry.concept, explained, doubt)
        granted = entry.required | entry.optional
        steps = list(self.tabular.descend(start, said, granted, self.billable))
        return [self._coded(said, entry.name, step, bool(steps)) for step in steps or [start]]

    def _coded(self, said: Said, name: str, step: Step, is_billable: bool) -> Coded:
        concept, explained, doubt = step
        # On the way here a name may have accounted for "acute", where this title says "chronic".
        for word in _opposites().keys() & said.positions.keys():
            title = self.tabular.title_words(concept)
            if word not in title and title & _opposites()[word] and word not in words(name):
                explained &= ~said.positions[word]
        unexplained = self._unexplained(concept, said.outside(explained))
        return Coded(concept, name, explained, unexplained, doubt, is_billable)

    def _unexplained(self, concept: int, outside: Sequence[str]) -> Phrase:
        """The chapter and block say where a code is, so glaucoma accounts for "eye"."""
        places = self.lookup.body_parts.intersection(outside) - word_class("passed over")
        if places:
            above = map(self.tabular.title_words, self.terminology.above(concept))
            places &= frozenset().union(*above)
        own = (
            self.tabular.title_words(concept) & word_class("passed over")
            if outside
            else frozenset()
        )
        return tuple(word for word in outside if word not in places and word not in own)

    def joins(self, coded: Coded) -> bool:
        """Two conditions have one code only if its name joins them, as "nausea with vomiting"."""
        names = coded.name, self.terminology.preferred_name(coded.concept)
        return any(map(english.JOINS.search, names))

    def is_plain(self, coded: Coded) -> bool:
        """Whether it takes so little for granted that it can be read out of running text."""
        return coded.doubt < _PLAIN and not self.contradicts(coded)

    def compare(self, concept: int, name: str, said: Said) -> tuple[frozenset[str], list[str]]:
        """The words that a name has and a term lacks, and the other way round."""
        pairs = (
            (
                e.required - said.known,
                [w for w in said.outside(said.explained_by(e)) if not is_modifier(w)],
            )
            for e in entries_of(concept, name)
        )
        return min(pairs, key=lambda pair: len(pair[0]) + len(pair[1]), default=(frozenset(), []))

    def contradicts(self, coded: Coded) -> bool:
        """Whether the code's title says the opposite of a word that it leaves unexplained."""
        if not coded.unexplained:
            return False
        title = self.tabular.title_words(coded.concept)
        for word in coded.unexplained:
            kind = word.partition("_")[0] + "_"
            opposites = _opposites().get(word) or {w for w in title if w.startswith(kind)}
            if title & opposites - {word} or (word[0] == DENIED and word[1:] in title):
                return True
        return False


def is_rival(coded: Coded, best: Coded) -> bool:
    is_alike = (coded.explained, coded.is_billable) == (best.explained, best.is_billable)
    return is_alike and coded.doubt - best.doubt < _TIE


@cache
def _opposites() -> dict[str, frozenset[str]]:
    opposites: dict[str, frozenset[str]] = {}
    for pair in ENGLISH.lexicon.pairs("opposite in a code"):
        for word, other in permutations(words(own)[0] for own in pair):
            opposites[word] = opposites.get(word, frozenset()) | {other}
    return opposites


def _names_to_look_up(terminology: Terminology) -> Iterator[CodedName]:
    """Not the chapters and blocks, nor the titles that only add a seventh character."""
    names, offsets = list(terminology.names), terminology.name_offsets.tolist()
    kinds, edges = terminology.name_kinds.tolist(), terminology.concept_parents
    parents = dict(zip(edges.owners().tolist(), edges.values.tolist(), strict=True))
    common = set(english.common_names())
    for row, code in enumerate(terminology.ids):
        if code.isdigit() or code[3:4] == "-":
            continue
        first = offsets[row]
        if len(code) == 8 and row in parents:
            first += names[first].startswith(names[offsets[parents[row]]])
        for at in range(first, offsets[row + 1]):
            is_related = kinds[at] == NameKind.RELATED
            doubt = (
                _OF_A_COMMON_NAME
                if (code, names[at]) in common
                else _OF_A_RELATED_NAME * is_related
            )
            yield CodedName(row, code, names[at], doubt, is_related)
