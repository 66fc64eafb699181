"""A term that names several conditions, as "cough and fever" or "diabetes with gout" does."""

from collections.abc import Iterator
from functools import cache

from ...lang.en import icd10cm as english
from ...lang.lexicon import Wordings
from ...mentions.mention import Setting
from .coder import Coded, Coder
from .ranges import is_in
from .statuses import by_status, drug_code, without_cues
from .words import words

# These say which organism it is themselves, or are no infection.
_NO_ORGANISM_CODE = "A00-F99 J09-J18 S00-Z99"


def coded_parts(coder: Coder, text: str) -> list[Coded]:
    """A code for every part, or else none. together.py relates them to each other."""
    parts = _split(text)
    if len(parts) < 2:
        return with_its_organism(coder, text)
    if not (main := coder.whole(parts[0])):
        return []
    found = [main]
    for part in parts[1:]:
        setting = without_cues(coder, part)
        alone = coder.whole(setting.text)
        both = None if setting.cues else coder.whole(f"{parts[0]} with {part}")
        is_joint = both and (not alone or (coder.joins(both) and both.concept != alone.concept))
        if both and is_joint and both.concept != main.concept:
            # "With exacerbation" is no condition of its own.
            found = [coded for coded in found if coded is not main] + [both]
        elif alone:
            found.append(alone._replace(concept=by_status(coder, alone.concept, setting, ())))
        elif drug := drug_code(coder, Setting(part, before=text.partition(part)[0].strip())):
            found.append(drug)
        elif not both:
            return []
    return found


def _split(text: str) -> list[str]:
    """ "Acute on chronic" is two conditions where it has no code. What is denied is no part."""
    text = english.ACUTE_ON_CHRONIC.sub(r"\1 \3, \2 \3", text)
    end = denial.start() if (denial := english.DENIAL.search(text)) else len(text)
    parts = [part for part in english.BETWEEN_CONDITIONS.split(text[:end]) if part and words(part)]
    return [*parts[:-1], f"{parts[-1]} {text[end:]}"] if parts else []


def with_its_organism(coder: Coder, text: str) -> list[Coded]:
    """ "E. coli cystitis" is a cystitis, with a second code for its cause."""
    said = words(text)
    for start, end, [code] in _organisms().longest(said):
        for infection in coder.code(text, said[:start] + said[end:])[:1]:
            is_named = infection.is_whole and not is_in(coder.id_of(infection), _NO_ORGANISM_CODE)
            if is_named and (row := coder.row(code)) is not None:
                return [
                    infection,
                    infection._replace(concept=row, name=coder.terminology[code].name),
                ]
    return []


@cache
def _organisms() -> Wordings:
    rows = english.guidelines("organism")
    return Wordings((words(name), [code]) for code, names in rows for name in names.split("; "))


def both_sides(coder: Coder, text: str) -> Iterator[Coded]:
    """Where there is no bilateral code, the right one and the left one are given."""
    [both], said = words(english.BILATERAL), words(text)
    for side in english.SIDES:
        yield from coder.code(text, tuple(side if word == both else word for word in said))[:1]
