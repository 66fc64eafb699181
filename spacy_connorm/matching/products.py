"""Comparing an order with products' names, such as "clopidogrel 75 MG Oral Tablet [Plavix]"."""

import re
from collections.abc import Sequence

from ..lang import LanguageRules

BRAND = re.compile(r" \[([^\[\]]+)\]$")
# A solution or a cream of 1% is 10 MG/ML, and an ointment or a gel 0.01 MG/MG.
_PER_CENT = {"%": 1.0, "mg/ml": 10.0, "mg/mg": 0.01}


def fitting_products(order: str, names: Sequence[str], rules: LanguageRules) -> list[int]:
    """The places of the names with an order's drug, strength and form, that add the least to it."""
    ours, written = _spellings(rules.strengths(order)), _words(order, rules)
    manners = rules.lexicon["manner"].intersection(written)
    words = set(written) - manners
    excluded = {word for manner in manners for word in rules.lexicon[f"not {manner}"]}
    allowed = (words | rules.lexicon["implied in an order"]) - excluded
    fitting = []
    for at, name in enumerate(names):
        theirs = set(_words(name, rules))
        # A brand stands for its ingredients.
        is_branded = (brand := BRAND.search(name)) and set(_words(brand[1], rules)) <= words
        implied = set(_words(_without_form(name), rules)) if is_branded else set()
        if words <= theirs <= allowed | implied and _strengths(name, written, rules) in ours:
            fitting.append((at, theirs - words - implied))
    # With only a percentage, a solution is meant before an ointment.
    if len(ours) > 1 and any("solution" in added for _, added in fitting):
        fitting = [(at, added) for at, added in fitting if "ointment" not in added]
    # Of two salts or forms neither is chosen, but a plain drug is before its salt.
    return [at for at, added in fitting if not any(other < added for _, other in fitting)]


def _spellings(strengths: Sequence[str]) -> list[list[str]]:
    if not all(strength.endswith("%") for strength in strengths):
        return [list(strengths)]
    values = [float(strength.split()[0]) for strength in strengths]
    return [[f"{v * factor:.10g} {unit}" for v in values] for unit, factor in _PER_CENT.items()]


def _without_form(name: str) -> str:
    return re.sub(r"\D*$", "", BRAND.sub("", name))


def _words(text: str, rules: LanguageRules) -> list[str]:
    return [
        word
        for word in rules.content_stems(rules.fold(text))
        if not word[0].isdigit() and word not in rules.lexicon["ignored in an order"]
    ]


def _strengths(name: str, written: list[str], rules: LanguageRules) -> list[str]:
    """A combination's strengths, in the order in which the mention names its ingredients."""

    def position(component: str) -> int:
        own = set(_words(BRAND.sub("", component), rules)) - rules.lexicon["implied in an order"]
        return next((at for at, word in enumerate(written) if word in own), len(written))

    return [s for part in sorted(name.split(" / "), key=position) for s in rules.strengths(part)]
