"""Where words that match a name do not mean it. Folding ignores the case and marks that tell."""

import re
from collections.abc import Sequence

import numpy as np

from ...index.dictionary import Dictionary
from ...index.records import Name
from ...lang import LanguageRules
from ...terminology import NameKind
from ...text import Text
from ...text.capitals import in_capitals
from ...text.shorthand import table_key

_LOOSE = (NameKind.RELATED, NameKind.NARROW, NameKind.BROAD)
_TELLING_CLASSES = ("level", "side", "degree", "normal", "abnormal")
_MIN_LETTERS = 2
# As the "E." of "E. coli" is, whose full stop may have been taken for the end of a sentence.
_LONGEST_INITIAL = 4
_REACH = 12
_NEXT_WORD = re.compile(r" ([^\W_]+)")


def wanted_concepts(dictionary: Dictionary, types: frozenset[str] | None) -> np.ndarray:
    """A mask of the concepts that are looked for in raw text."""
    terminology = dictionary.terminology
    mask = np.ones(len(terminology), bool) if types is None else terminology.type_mask(types)
    for conventions in dictionary.conventions:
        mask = mask & ~conventions.unspotted(types is not None)
    return mask


def is_ruled_out(
    note: Text,
    pieces: Sequence[tuple[int, int]],
    name: Name,
    *,
    is_acronym: bool,
    is_shorthand: bool,
    is_finding: bool,
) -> bool:
    """The finder's rules, for what is too rare in labelled text for a model to learn."""
    start, end, text, rules = pieces[0][0], pieces[-1][1], note.plain, note.rules
    written = text[start:end]
    opening = text[start : note.sentence_at(start).end].rstrip()
    if (
        len(written) > len(opening) > _LONGEST_INITIAL
        and opening[-1] in ".!?"
        and "." not in name.text
    ):
        return True
    if is_acronym:
        if not _is_written_as_acronym(text, start, end, name, rules):
            return True
    elif is_shorthand:
        letters = written.replace(".", "")
        if letters.isalnum() and not _is_conspicuous(letters):
            return True
    elif rules.names_a_part(written):
        return not rules.names_a_part(name.text)
    elif written.isalnum() and (
        len(written) < _MIN_LETTERS
        or written.isdigit()
        or (name.kind in _LOOSE and written.endswith(rules.lexicon.listed("ending of a specialty")))
        or _is_function_word(note, start, end, name)
    ):
        return True
    words, after = text[slice(*pieces[-1])].split(), _NEXT_WORD.match(text, end)
    is_followed = len(words) > 1 and after and after[1].isalpha()
    if is_followed and _ends_in_a_word(words[-2], words[-1], name, rules):
        return True
    return _is_part_of_something_else(note, start, end, is_finding)


def _is_function_word(note: Text, start: int, end: int, name: Name) -> bool:
    """ "He" is helium only where no sentence starts."""
    written = note.plain[start:end]
    if note.rules.word_classes.get(written.lower(), "level") in _TELLING_CLASSES:
        return False
    before = note.around(start, end, _REACH)[0].rpartition(":")[2]
    return written != name.text or written.islower() or not any(map(str.isalnum, before))


def _is_part_of_something_else(note: Text, start: int, end: int, is_finding: bool) -> bool:
    """As in "non-anemic", "Dr. Brady", "hernia repair" or "CVA tenderness"."""
    text, rules, following = note.plain, note.rules, _NEXT_WORD.match(note.plain, end)
    if rules.follows_a_barrier(text, start, end):
        return True
    if following and is_finding and rules.is_treatment_word(following[1].lower()):
        return True
    if not following or table_key(text[start:end]) not in note.shorthand.table:
        return False
    entries = note.shorthand.find(text[start : end + 2 * _REACH])
    return any(own.start == 0 and start + own.end > end + 1 for own in entries)


def _is_conspicuous(written: str) -> bool:
    """Not the "ms" of "5 ms", nor the name "Tia"."""
    if len(written) <= _MIN_LETTERS:
        return written.isupper() and len(written) > 1
    return len(written) > 3 or not (written.istitle() and written.isalpha())


def _ends_in_a_word(before: str, last: str, name: Name, rules: LanguageRules) -> bool:
    """As "hepatitis a" does before "year ago"."""
    is_code = name.text.endswith(f" {last}") or before.lower() in rules.folding.numbered
    return last in rules.lexicon["one letter word"] and not is_code


def _is_written_as_acronym(
    text: str, start: int, end: int, name: Name, rules: LanguageRules
) -> bool:
    written = text[start:end]
    if rules.is_ordinary_word(written) and in_capitals(text, start, end, rules):
        return False
    return _alphanumeric(written).removesuffix("s") == _alphanumeric(name.text)


def is_acronym(name: Name, dictionary: Dictionary) -> bool:
    """ "ALL" and "CHARGE" are acronyms. "FEVER" in a terminology of capitals is not."""
    letters = sum(map(str.isalpha, name.text))
    if not name.text.isupper() or " " in name.text or not _MIN_LETTERS <= letters <= 8:
        return False
    return letters <= 4 or not all(n.text.isupper() for n in dictionary.names_of(name.answer))


def _alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))
