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
from ...text.shorthand import Shorthand, table_key

_LOOSE = (NameKind.RELATED, NameKind.NARROW, NameKind.BROAD)
_TELLING_CLASSES = ("level", "side", "degree", "normal", "abnormal")
_MIN_LETTERS = 2
# As the "E." of "E. coli" is, whose full stop may have been taken for the end of a sentence.
_LONGEST_INITIAL = 4
_UNAMBIGUOUS = 0.9
_REACH = 12
_NEXT_WORD = re.compile(r" ([^\W_]+)")
_LINE_START = re.compile(r"(?:^|\n)[ \t]*$")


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
        is_plain = letters.isalnum() and not _is_conspicuous(letters)
        if is_plain:
            return True
        if _denies(written, name, note.shorthand):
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


def _denies(written: str, name: Name, shorthand: Shorthand) -> bool:
    """The "no" of "NAD" is not in the text, where the assertion would find it."""
    senses, classes = shorthand.table.get(table_key(written), {}), shorthand.rules.word_classes
    denied = [sense.partition(" ")[2] for sense in senses if classes.get(sense.split()[0]) == "not"]
    return any(name.key in sense for sense in denied)


def _is_function_word(note: Text, start: int, end: int, name: Name) -> bool:
    """ "He" is helium only where no sentence starts."""
    written = note.plain[start:end]
    if note.rules.word_classes.get(written.lower(), "level") in _TELLING_CLASSES:
        return False
    before = note.around(start, end, _REACH)[0].rpartition(":")[2]
    return written != name.text or written.islower() or not any(map(str.isalnum, before))


def _is_part_of_something_else(note: Text, start: int, end: int, is_finding: bool) -> bool:
    """As in "non-anemic", "Dr. Brady", "hernia repair", "CVA tenderness" or the heading "PE:"."""
    text, shorthand, rules = note.plain, note.shorthand, note.rules
    written, following = text[start:end], _NEXT_WORD.match(text, end)
    if rules.follows_a_barrier(text, start, end):
        return True
    if is_finding and following and rules.is_treatment_word(following[1].lower()):
        return True
    senses = shorthand.table.get(table_key(written), {})
    if not senses and not (written.isupper() and rules.is_ordinary_word(written)):
        return False
    window = text[start : end + 2 * _REACH]
    if any(f.start == 0 and " " in window[: f.end][len(written) :] for f in shorthand.find(window)):
        return True
    # "CD" in "diltiazem CD 180 mg", and the title in "MR. SMITH".
    if start and rules.end_of_details(text, start - 1) > end:
        return True
    is_title = written.lower() in rules.lexicon["title"] and text[end : end + 1] == "."
    if is_title and in_capitals(text, start, end, rules):
        return True
    is_heading = text[end : end + 1] == ":" and _LINE_START.search(
        text, max(0, start - _REACH), start
    )
    return bool(is_heading) and max(senses.values(), default=0) < _UNAMBIGUOUS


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
