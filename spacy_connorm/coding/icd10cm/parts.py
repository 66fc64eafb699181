"""A term that names several conditions, as "cough and fever" or "diabetes with gout" does."""

from collections.abc import Sequence

from ...lang.en import icd10cm as english
from .coder import Coded, Coder
from .combinations import combined, is_also_coded
from .history import family_code, past_code
from .ranges import is_in
from .tense import FAMILY, split_history
from .words import words

# These say which organism it is themselves, or are no infection.
_NO_ORGANISM_CODE = "A00-F99 J09-J18 S00-Z99"


def coded_parts(coder: Coder, text: str) -> list[Coded]:
    """A code for every part, with combinations first, or else none."""
    parts = _split(text)
    if len(parts) < 2:
        return _with_its_organism(coder, text)
    first, *others = parts
    if not (main := coder.whole(first)):
        return []
    combinations: list[Coded] = []
    additional: list[Coded] = []
    for part in others:
        bare, cues = split_history(coder, part)
        alone = _as_history(coder, bare, cues) if cues else coder.whole(part)
        both = None if cues else coder.whole(f"{first} with {part}")
        if both and alone and (both.concept == alone.concept or not coder.joins(both)):
            both = None
        if both and both.concept != main.concept:
            combinations.append(both)
            additional += [alone] if alone and is_also_coded(coder.id_of(alone)) else []
        elif alone:
            additional.append(alone)
        elif not both:
            return []
    return _with_combinations(coder, (combinations or [main]) + additional)


def _as_history(coder: Coder, text: str, cues: dict[str, str]) -> Coded | None:
    if not (coded := coder.whole(text)):
        return None
    code = coder.id_of(coded)
    recoded = family_code(code, True) if FAMILY in cues else past_code(code, False) or code
    row = coder.terminology.row(recoded) if recoded else None
    return None if row is None else coded._replace(concept=row)


def _split(text: str) -> list[str]:
    """ "Acute on chronic" is two conditions where it has no code of its own."""
    text = english.ACUTE_ON_CHRONIC.sub(r"\1 \3, \2 \3", text)
    return [part for part in english.BETWEEN_CONDITIONS.split(text) if part and words(part)]


def _with_combinations(coder: Coder, found: Sequence[Coded]) -> list[Coded]:
    by_code = {coder.id_of(coded): coded for coded in found}
    rows = {code: coder.terminology.row(code) for code in combined(list(by_code))}
    name = coder.terminology.preferred_name
    if None in rows.values():
        return list(by_code.values())
    return [
        by_code.get(code) or found[0]._replace(concept=row, name=name(row))
        for code, row in rows.items()
        if row is not None
    ]


def _with_its_organism(coder: Coder, text: str) -> list[Coded]:
    """ "E. coli cystitis" is a cystitis, with a second code for its cause."""
    named = [(code, m) for code, names in english.ORGANISMS.items() if (m := names.search(text))]
    if not named or coder.whole(text):
        return []
    code, match = named[0]
    infection = coder.whole(text[: match.start()] + text[match.end() :])
    if not infection or is_in(coder.id_of(infection), _NO_ORGANISM_CODE):
        return []
    row = coder.terminology.row(code)
    return (
        [infection] if row is None else [infection, infection._replace(concept=row, name=match[0])]
    )
