"""The phrases that name a drug, from a terminology's concepts and from its products' names."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from ...lang import ENGLISH
from ...matching.products import BRAND
from ...terminology.clinical.facts import read_facts
from ...terminology.concept import NameKind
from ...terminology.conventions.shapes import PRODUCT, STRENGTH
from ...terminology.presets import DRUG, has_clinical_types
from ...terminology.store import Terminology

Phrase = tuple[str, ...]
Ingredients = frozenset[int]

WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
_COMPONENT = re.compile(rf"(?:[\d.]+ [A-Z]+ |A?NDA\d+ )*(.+?){STRENGTH}.*")
_DOSE_FORM = re.compile(r"(?: (?:[A-Z][a-z]+|for))+$")
_MOST_WORDS = 12
_SMALLEST_CLASS = 4
_SHORTEST_MISSPELLING = 8


class Drug(NamedTuple):
    """What a phrase is made of, and the concept of just that name, if there is one."""

    ingredients: Ingredients
    concept: int | None = None
    is_brand: bool = False


class DrugNames:
    """A product's name also tells of its brand and its salt, which may be no concepts."""

    def __init__(self, terminology: Terminology, is_drug: np.ndarray) -> None:
        self._terminology = terminology
        self.phrases: dict[Phrase, Drug] = {}
        self.products: dict[Ingredients, list[int]] = defaultdict(list)
        self.combinations: dict[Ingredients, int] = {}
        # The words of dose forms, such as "oral" and "spray".
        self.form_words: set[str] = set()
        self._other_drugs: set[str] = set()
        rows = np.flatnonzero(is_drug)
        names = terminology.names.take(terminology.name_offsets[rows])
        named = dict(zip(rows.tolist(), names, strict=True))
        products = {row: name for row, name in named.items() if PRODUCT.search(name)}
        others = [row for row in named if row not in products]
        self._add_concepts(others)
        self._add_products(products)
        for phrase, drug in list(self.phrases.items()):
            if shorter := tuple(
                w for w in phrase if w not in ENGLISH.lexicon["needless in a drug"]
            ):
                self.phrases.setdefault(shorter[shorter[0].isdigit() :] or shorter, drug)
        if not has_clinical_types(terminology):
            self._add_known_names()
        for row in others:
            if " / " in named[row] and self.form_words.isdisjoint(phrase_of(named[row])[-1:]):
                self.combinations.setdefault(self._made_of(row), row)
        self._in_products = frozenset[int]().union(*self.products, *self.combinations)
        self.longest = min(_MOST_WORDS, max(map(len, self.phrases), default=0))
        self._sorted = sorted(self.phrases)
        self._words_by_end: dict[str, list[str]] = defaultdict(list)
        for word in (phrase[0] for phrase in self._sorted if len(phrase) == 1):
            for end in _ends(word):
                self._words_by_end[end].append(word)
        # The words that stand with a phrase's first word in the names of other ingredients.
        self.beside: dict[str, set[str]] = defaultdict(set)
        for phrase, drug in self.phrases.items():
            if len(drug.ingredients) == 1 and not drug.is_brand and len(phrase) > 1:
                alone = self.phrases.get(phrase[:1])
                if alone and alone.ingredients != drug.ingredients:
                    self.beside[phrase[0]].update(phrase[1:])

    def starting_with(self, start: str, in_any_phrase: bool) -> list[Drug]:
        """The drugs that a word may be cut from. A brand counts only if nothing else does."""
        first, last = (bisect_left(self._sorted, (key,)) for key in (start, f"{start}~"))
        phrases = (p for p in self._sorted[first:last] if in_any_phrase or p[1:] in ((), ("acid",)))
        drugs = list(map(self.phrases.__getitem__, phrases))
        drugs = [d for d in drugs if len(d.ingredients) == 1 and not d.is_brand] or drugs
        return list({drug.ingredients: drug for drug in reversed(drugs)}.values())

    def misspelled_as(self, word: str) -> list[Drug]:
        """Those one keystroke away, if the word is long and is no other drug's name."""
        if len(word) < _SHORTEST_MISSPELLING or word in self._other_drugs:
            return []
        words = [own for end in _ends(word) for own in self._words_by_end.get(end, ())]
        near = process.extract(word, words, scorer=OSA.distance, score_cutoff=1)
        drugs = (self.phrases[own,] for own, *_ in near)
        return list({drug.ingredients: drug for drug in drugs}.values())

    def is_class(self, drug: Drug) -> bool:
        """As "vaccine" is, which says nothing of a product's ingredients."""
        counts = self._terminology.child_counts
        has_members = all(counts[row] >= _SMALLEST_CLASS for row in drug.ingredients)
        # An ingredient stands above its products and its combinations too.
        return has_members and not drug.ingredients <= self._in_products

    def count_with(self, ingredients: Ingredients) -> int:
        """How many products and combinations have all of these."""
        products = (len(rows) for own, rows in self.products.items() if ingredients <= own)
        return sum(products) + sum(ingredients <= own for own in self.combinations)

    def _made_of(self, row: int) -> Ingredients:
        return frozenset(self._terminology.ingredients_of(row))

    def _add_concepts(self, rows: list[int]) -> None:
        terminology, found = self._terminology, []
        for row in rows:
            drug = Drug(self._made_of(row), row)
            for at in terminology.name_rows(row):
                if (kind := terminology.name_kinds.item(at)) <= NameKind.SYNONYM:
                    found.append((kind, phrase_of(terminology.names[at]), drug))
        for _, phrase, drug in sorted(found, key=lambda item: item[0]):
            self.phrases.setdefault(phrase, drug)

    def _add_products(self, products: dict[int, str]) -> None:
        votes: dict[Phrase, Counter[Ingredients]] = defaultdict(Counter)
        shared: dict[Phrase, Ingredients] = {}
        brands, forms = set(), set()
        for row, name in products.items():
            components = list(self._components(BRAND.sub("", name)))
            forms.update(_DOSE_FORM.findall(BRAND.sub("", name)))
            made_of = self._made_of(row)
            if made_of == {row}:
                made_of = self._by_names(components) or made_of
            self.products[made_of].append(row)
            if brand := BRAND.search(name):
                brands.add(phrase := phrase_of(brand[1]))
                votes[phrase][made_of] += 1
            for phrase in {form for own in components for form in self._forms(own)}:
                shared[phrase] = shared.get(phrase, made_of) & made_of
                if len(components) == 1:
                    votes[phrase][made_of] += 1
        self.form_words = {
            word for form in forms for word in phrase_of(form) if (word,) not in shared
        }
        meant = {phrase: own for phrase, own in shared.items() if len(own) == 1}
        meant |= {phrase: counts.most_common(1)[0][0] for phrase, counts in votes.items()}
        in_use = set[int]().union(*self.products)
        for phrase, made_of in meant.items():
            known = self.phrases.get(phrase)
            # An ingredient that no product has is mostly one that was retired.
            drug = known if known and known.ingredients <= in_use else Drug(made_of)
            self.phrases[phrase] = drug._replace(is_brand=phrase in brands and phrase not in shared)

    def _add_known_names(self) -> None:
        """The built-in terminology's names of the same drugs: glucose is also dextrose."""
        names: dict[str, list[str]] = defaultdict(list)
        for facts in read_facts()[1]:
            if facts.type == DRUG:
                names[facts.id] += facts.names
        for own in names.values():
            if own and (drug := self.phrases.get(phrase_of(own[0]))):
                for name in own[1:]:
                    self.phrases.setdefault(phrase_of(name), drug)
            else:
                self._other_drugs.update(map(str.lower, own))

    def _components(self, name: str) -> Iterator[Phrase]:
        # A pack lists whole products.
        for part in name.split(" / ") if not name.startswith("{") else ():
            if match := _COMPONENT.fullmatch(part):
                yield phrase_of(match[1])

    def _forms(self, component: Phrase) -> list[Phrase]:
        """Also without its salt, unless that is part of the ingredient, as in "copper sulfate"."""
        known = self.phrases.get(component)
        is_ingredient = known and known.ingredients == {known.concept}
        return [component] if is_ingredient else [component, without_salt(component)]

    def _by_names(self, components: list[Phrase]) -> Ingredients | None:
        """For a table that does not say what its products are made of."""
        drugs = [self.phrases.get(own) or self.phrases.get(without_salt(own)) for own in components]
        known = [drug.ingredients for drug in drugs if drug]
        return frozenset[int]().union(*known) if len(known) == len(drugs) else None


def _ends(word: str) -> tuple[str, str]:
    """One keystroke in a long word leaves at least one of these as it is."""
    return f"{word[:3]}-", f"-{word[-3:]}"


@lru_cache(maxsize=50_000)
def phrase_of(text: str) -> Phrase:
    return tuple(stem for word in WORD.findall(text) for stem in ENGLISH.stems(ENGLISH.fold(word)))


def has_dose_form(product: str) -> bool:
    return bool(_DOSE_FORM.search(BRAND.sub("", product)))


def without_salt(phrase: Phrase) -> Phrase:
    """In "calcium gluconate" the salt is the drug."""
    if not phrase or phrase[0] in ENGLISH.lexicon["salt"]:
        return phrase
    return tuple(word for word in phrase if word not in ENGLISH.lexicon["salt"])
