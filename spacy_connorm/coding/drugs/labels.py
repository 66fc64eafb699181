"""Reading the drug in a pharmacy's label, such as "INV-Sulfameth/Trimethoprim DS (Bactrim)"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...lang import ENGLISH
from .names import WORD, Drug, DrugNames, phrase_of

_JOINS = re.compile(r"%?(?:-|\s*[/+&]\s*)")
_SHORTEST_CUT_WORD, _SHORTEST_CUT_ALONE = 4, 5
_MOST_COMPLETIONS, _USUAL_SHARE = 20, 0.75
_LONGEST_TAG = 3
_SALTS, _IGNORED = ENGLISH.lexicon["salt"], ENGLISH.lexicon["ignored in an order"]
_FORMS, _NO_DRUGS = ENGLISH.lexicon["dose form"], ENGLISH.lexicon["no drug by itself"]
_DETAILS = _IGNORED | ENGLISH.lexicon["implied in an order"] | ENGLISH.lexicon["manner"]


class Label(NamedTuple):
    """has_remarks: It has words that are neither the drug nor its form.
    is_doubtful: One of them may be another ingredient, or make this one another.
    has_a_name: The drug is more than a salt or an everyday word, as "calcium" and "water" are.
    """

    drug: Drug
    has_remarks: bool
    is_doubtful: bool
    has_a_name: bool


class _Part(NamedTuple):
    """A drug's phrase, or one other word."""

    word: str
    drug: Drug | None
    is_joined: bool
    in_brackets: bool


def read_label(text: str, names: DrugNames) -> Label | None:
    parts = list(_parts(text, names))
    for at in range(len(parts)):
        parts[at] = _completed(parts, at, names)
    unknown = [at for at, p in enumerate(parts) if not p.drug and not _is_detail(p.word, names)]
    found = [at for at in range(len(parts)) if _is_a_drug(parts, at, unknown)]
    # A class only describes the drug beside it, as in "pentamidine inhalation".
    found = [at for at in found if not _is_general(parts[at], names)] or found
    if not (has_a_name := bool(found)):
        # "Calcium 500 mg" is calcium, but "calcium gluconate" is not.
        found = [at for at, part in enumerate(parts) if part.drug]
        if len(found) != 1 or unknown or sum(p.word in _SALTS for p in parts) > 1:
            return None
    # An earlier drug was passed over.
    drug, is_doubtful = parts[found[0]].drug, found[0] > 0 and parts[0].drug is not None
    assert drug is not None
    for at in found[1:]:
        other = parts[at].drug
        assert other is not None
        both = drug.ingredients | other.ingredients
        if other.is_brand and other.ingredients & drug.ingredients:
            drug = other
        elif other.ingredients <= drug.ingredients:
            continue
        elif parts[at].is_joined or (both in names.products and not other.is_brand):
            drug = Drug(both, names.combinations.get(both))
        else:
            # In "Fleet (mineral oil)" the brackets say that it is not the brand's usual product.
            is_doubtful |= not other.is_brand and (drug.is_brand or not parts[at].in_brackets)
    # A "varicella virus vaccine" is one that has no name here, and factor 7a is not factor 7.
    is_doubtful |= _is_general(parts[found[0]], names) and any(at < found[0] for at in unknown)
    following = "".join(part.word for part in parts[found[0] + 1 : found[0] + 2])
    is_doubtful |= (
        parts[found[0]].word[-1].isdigit() and len(following) == 1 and following.isalpha()
    )
    beside = names.beside.get(parts[found[0]].word, ())
    for at in unknown if not drug.is_brand else ():
        is_word = len(parts[at].word) > _LONGEST_TAG and not ENGLISH.is_ordinary_word(
            parts[at].word
        )
        is_doubtful |= is_word and bool(_joined_drugs(parts, at))
        is_doubtful |= parts[at].word in beside and not parts[at].in_brackets
    return Label(drug, any(not parts[at].in_brackets for at in unknown), is_doubtful, has_a_name)


def _is_general(part: _Part, names: DrugNames) -> bool:
    is_listed = part.word.rpartition(" ")[2] in _FORMS or part.word in _NO_DRUGS
    return is_listed or (part.drug is not None and names.is_class(part.drug))


def _parts(text: str, names: DrugNames) -> Iterator[_Part]:
    """The longest phrases, from left to right."""
    words, end, depth = [], 0, 0
    for match in WORD.finditer(text):
        gap, end = text[end : match.start()], match.end()
        depth += gap.count("(") - gap.count(")")
        is_joined = bool(_JOINS.fullmatch(gap))
        words += [_Part(word, None, is_joined, depth > 0) for word in phrase_of(match[0])]
    stems, at = tuple(part.word for part in words), 0
    while at < len(words):
        phrases = (stems[at:end] for end in range(min(len(words), at + names.longest), at, -1))
        phrase = next((p for p in phrases if p in names.phrases and _is_a_name(p, names)), ())
        word = " ".join(phrase) or stems[at]
        yield words[at]._replace(word=word, drug=names.phrases.get(phrase) if phrase else None)
        at += len(phrase) or 1


def _is_a_name(phrase: Sequence[str], names: DrugNames) -> bool:
    """Unlike the brands "Low Dose" and "Gel"."""
    is_brand = names.phrases[tuple(phrase)].is_brand
    return not all(
        word not in _SALTS
        and (
            len(word) < 3
            or _is_detail(word, names)
            or (is_brand and ENGLISH.is_ordinary_word(word))
        )
        for word in phrase
    )


def _is_detail(word: str, names: DrugNames) -> bool:
    return word[0].isdigit() or word in names.form_words or word in _DETAILS


def _is_a_drug(parts: Sequence[_Part], at: int, unknown: Sequence[int]) -> bool:
    """Calcium is a salt in "rosuvastatin calcium", and a drug in "calcium/vitamin D"."""
    part = parts[at]
    if part.drug is None or (at > 0 and parts[at - 1].word == "in"):
        return False
    if part.word in _SALTS:
        return bool(_joined_drugs(parts, at)) and (at == 0 or part.is_joined)
    if part.drug.is_brand and part.in_brackets:
        return not any(parts[other].in_brackets for other in unknown if abs(other - at) == 1)
    return not ENGLISH.is_ordinary_word(part.word)


def _joined_drugs(parts: Sequence[_Part], at: int) -> list[Drug]:
    """Those that a hyphen or a slash ties to a part, also across a salt or a strength."""
    passed = _SALTS | _IGNORED
    before = (p for p in reversed(parts[:at]) if p.word not in passed and not p.word[0].isdigit())
    sides = [next(before, None)] * parts[at].is_joined
    sides += [part for part in parts[at + 1 : at + 2] if part.is_joined]
    return [part.drug for part in sides if part and part.drug]


def _completed(parts: Sequence[_Part], at: int, names: DrugNames) -> _Part:
    """Labels cut long names short. In a combination, the other drugs tell which one is meant."""
    part = parts[at]
    if part.drug or ENGLISH.is_ordinary_word(part.word) or _is_detail(part.word, names):
        return part
    others = frozenset[int]().union(*(drug.ingredients for drug in _joined_drugs(parts, at)))
    if len(part.word) < (_SHORTEST_CUT_WORD if others else _SHORTEST_CUT_ALONE) or (
        at and not others
    ):
        return part
    drugs = names.starting_with(part.word, in_any_phrase=bool(others))
    drugs = drugs or names.misspelled_as(part.word)
    if 1 < len(drugs) <= _MOST_COMPLETIONS and others:
        counts = [names.count_with(drug.ingredients | others) for drug in drugs]
        drugs = [d for d, n in zip(drugs, counts, strict=True) if n >= _USUAL_SHARE * sum(counts)]
    return part._replace(drug=drugs[0]) if len(drugs) == 1 else part
