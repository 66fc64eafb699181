"""A drug is linked by its name and never by a likeness: hydralazine is not hydroxyzine."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz

from ...lang import ENGLISH
from ...matching.products import fitting_products
from ...terminology.presets import DRUG, has_clinical_types
from ..base import Choice, TermCoder
from .labels import Label, read_label
from .names import DrugNames, has_dose_form, phrase_of, without_salt

# Hand-set: for a label that is all understood, one with remarks, and a doubtful one.
_SURE, _LIKELY, _DOUBTFUL = 0.96, 0.85, 0.35
_MISSPELLING = 88
_LONGEST_LABEL = 200


class Drugs(TermCoder):
    """A text links to the one product that fits it, or else to its brand, salt or ingredients."""

    def warm_up(self) -> None:
        _ = self._names

    def to_expand(self, text: str) -> str:
        if not self._is_drug.all() and " " not in text:
            return text
        # The "CR" of a drug is no creatinine.
        label = self._label(text)
        if label is None or label.is_doubtful:
            return text
        return "" if self._is_drug.all() or (label.has_a_name and not label.has_remarks) else text

    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool] | None:
        is_drug = [bool(self._is_drug[choice.answer[0]]) for choice in choices]
        if choices and (not is_drug[0] or phrase_of(choices[0].matched) == phrase_of(text)):
            return None
        if (label := self._label(text)) is None:
            doubted = [
                c._replace(probability=c.probability * _DOUBTFUL)
                if drug and not _may_be_meant(text, c.matched)
                else c
                for c, drug in zip(choices, is_drug, strict=True)
            ]
            doubted.sort(key=lambda choice: -choice.probability)
            return None if doubted == choices else (doubted, False)
        # Beside other types, "aspirin allergy" and "potassium 3.4" need not be about a drug.
        if not all(is_drug) and (label.has_remarks or not label.has_a_name):
            return None
        share = _DOUBTFUL if label.is_doubtful else _LIKELY if label.has_remarks else _SURE
        drug = label.drug
        answer = self._product(text, label) or (
            tuple(sorted(drug.ingredients)) if drug.concept is None else (drug.concept,)
        )
        name = " / ".join(map(self.terminology.preferred_name, answer))
        left = min(1 - share, share) / 2
        others = [
            c._replace(probability=c.probability * left) for c in choices if c.answer != answer
        ]
        return [Choice(answer, share, name, "drug"), *others], not label.is_doubtful

    def _label(self, text: str) -> Label | None:
        return read_label(text, self._names) if len(text) <= _LONGEST_LABEL else None

    def _product(self, text: str, label: Label) -> tuple[int, ...]:
        if not ENGLISH.strengths(text):
            return ()
        order = " ".join(ENGLISH.parse_order(text) or [text])
        rows = self._names.products.get(label.drug.ingredients, [])
        named = {row: self.terminology.preferred_name(row) for row in rows}
        # A strength with no form, "clopidogrel 75 MG", serves only where no one product fits.
        for has_form in (True, False):
            some = [row for row in rows if has_dose_form(named[row]) == has_form]
            places = fitting_products(order, [named[row] for row in some], ENGLISH)
            if len(places) == 1:
                return (some[places[0]],)
        return ()

    @cached_property
    def _is_drug(self) -> np.ndarray:
        terminology = self.terminology
        if not has_clinical_types(terminology):
            return np.ones(len(terminology), bool)
        return terminology.type_mask(frozenset([DRUG]).intersection(terminology.type_names))

    @cached_property
    def _names(self) -> DrugNames:
        return DrugNames(self.terminology, self._is_drug)


def _may_be_meant(text: str, name: str) -> bool:
    """A misspelling may, and so may a description such as "pain pills"."""
    ours, theirs = (without_salt(phrase_of(words)) for words in (text, name))
    is_near = fuzz.ratio(" ".join(ours), " ".join(theirs)) >= _MISSPELLING
    return is_near or all(map(ENGLISH.is_ordinary_word, ours))
