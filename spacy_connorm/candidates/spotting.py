"""Finding the dictionary's names in running text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from spacy.tokens import Doc, Span

from ..mentions.debris import blank_placeholders, in_capitals
from ..mentions.medications import end_of_details
from ..mentions.shorthand import Shorthand, is_ordinary_word
from ..terminology import NameKind
from ..terminology.folding import FUNCTION_WORDS, NUMBERED
from .dictionary import Dictionary
from .records import Name
from .rewriting import Stem, rewritings
from .substitutes import bag_hash

# A line's end is a break too, unless the next line reads like the rest of a wrapped sentence.
_BREAK = re.compile(r"[,;:!?()\[\]•*]|\.(?=\s)|\s[/-]\s|\n\s*(?:[\n\d-]|[A-Z][a-z])")
_MIN_LETTERS = 2
# An abbreviation with no word beside it is spotted only in a sense that is this common.
_MIN_SHARE_ALONE = 0.3
_MAX_REORDERED_WORDS = 3
_INVERTED = re.compile(r"[^,\n]+, ?[^,\n]+")
_STARTS_AN_ITEM = re.compile(r"(?:^|[\n.:;#*•)-])[ \t]*$")
_ENDS_AN_ITEM = re.compile(r"[ \t]*(?:$|[\r\n.:;(-])")


def spot_names(
    doc: Doc, dictionary: Dictionary, shorthand: Shorthand, types: frozenset[str] | None
) -> Iterator[Span]:
    """Every run of whole tokens that is a name, or reads as one. The spans may overlap."""
    text = blank_placeholders(doc.text)
    terminology = dictionary.terminology
    if types is None:
        allowed = ~terminology.type_mask(frozenset(terminology.meta.get("unspotted_types", ())))
    else:
        allowed = terminology.type_mask(types)
    unspotted = {terminology.row(cui) for cui in terminology.meta.get("unspotted_ids", ())}
    for words, name, is_reordered in _occurrences(text, dictionary, shorthand):
        if name.kind == NameKind.BROAD or not name.answer or unspotted.intersection(name.answer):
            continue
        start, end = words[0].start, words[-1].end
        if text.count("(", start, end) > text.count(")", start, end) and text[end : end + 1] == ")":
            end += 1
        span = _whole_tokens(doc, text, start, end)
        if not span or not allowed[name.answer[0]]:
            continue
        written = text[start:end]
        if is_reordered or any(word.share for word in words):
            is_found = _stands_for(written, words, name, dictionary, is_reordered)
        else:
            is_found = _reads_as(span, written, name, dictionary, in_capitals(text, start, end))
        if is_found:
            yield _whole_tokens(doc, text, start, end_of_details(text, end)) or span


def _occurrences(
    text: str, dictionary: Dictionary, shorthand: Shorthand
) -> Iterator[tuple[Sequence[Stem], Name, bool]]:
    """The runs of words that are a name, and whether in another order."""
    for number, words in enumerate(rewritings(text, dictionary, shorthand)):
        in_order = ((*found, False) for found in dictionary.found_in([w.text for w in words]))
        runs = list(_reorderable(text, words))
        bags = [
            bag_hash(w.text for w in words[a:b] if w.text not in FUNCTION_WORDS) for a, b in runs
        ]
        reordered = ((*runs[row], name, True) for row, name in dictionary.with_bags(bags))
        for first, last, name, is_reordered in chain(in_order, reordered):
            run = words[first:last]
            is_new = not number or any(word.share for word in run)
            if is_new and not (_cuts_shorthand(words, first) or _cuts_shorthand(words, last)):
                yield run, name, is_reordered


def _cuts_shorthand(words: Sequence[Stem], edge: int) -> bool:
    return (
        0 < edge < len(words) and bool(words[edge].share) and words[edge - 1][1:] == words[edge][1:]
    )


def _reorderable(text: str, words: Sequence[Stem]) -> Iterator[tuple[int, int]]:
    """Runs such as "fracture of the hip", a list's item "failure, renal", and one abbreviation."""
    start_of_sense = 0
    for middle in range(1, len(words) + 1):
        if not _cuts_shorthand(words, middle):
            if middle - start_of_sense > 1:
                yield start_of_sense, middle
            start_of_sense = middle
        if middle == len(words):
            return
        has_comma = "," in text[words[middle - 1].end : words[middle].start]
        if not has_comma and words[middle].text not in ("of", "in"):
            continue
        for first in range(max(0, middle - _MAX_REORDERED_WORDS), middle):
            for last in range(middle + 1, min(len(words), middle + _MAX_REORDERED_WORDS + 2) + 1):
                has_bare_edge = FUNCTION_WORDS.intersection(
                    [words[first].text, words[last - 1].text]
                )
                start, end = words[first].start, words[last - 1].end
                if not has_bare_edge and (
                    _is_item(text, start, end) if has_comma else "," not in text[start:end]
                ):
                    yield first, last


def _is_item(text: str, start: int, end: int) -> bool:
    """Elsewhere a comma more likely parts two things, as in "denies pain, abdominal distension"."""
    return bool(
        _ENDS_AN_ITEM.match(text, end)
        and _INVERTED.fullmatch(text, start, end)
        and _STARTS_AN_ITEM.search(text, max(0, start - 10), start)
    )


def _whole_tokens(doc: Doc, text: str, start: int, end: int) -> Span | None:
    span = doc.char_span(start, end, alignment_mode="expand")
    # spaCy leaves the dash of "Asthma- stable" and the stop of "hepatitis A." on the word.
    if not span or (text[span.start_char : start] + text[end : span.end_char]).strip("+-. "):
        return None
    return span


def _stands_for(
    written: str, words: Sequence[Stem], name: Name, dictionary: Dictionary, is_reordered: bool
) -> bool:
    """Whether words that were expanded, respelled or reordered can be taken for the name."""
    if any(not (is_reordered and mark == ",") for mark in _BREAK.findall(written)):
        return False
    if words[0].start == words[-1].start:
        is_conspicuous = len(written) > _MIN_LETTERS or written.isupper() and len(written) > 1
        if not is_conspicuous or (words[0].share or 0) < _MIN_SHARE_ALONE:
            return False
    return not _is_acronym(name, dictionary)


def _reads_as(
    span: Span, written: str, name: Name, dictionary: Dictionary, is_in_capitals: bool
) -> bool:
    """Folding ignores punctuation and case, which in running text tell things apart."""
    if not all(mark.strip() and mark.strip() in name.text for mark in _BREAK.findall(written)):
        return False
    if _is_acronym(name, dictionary):
        if is_in_capitals and is_ordinary_word(written):
            return False
        return _alphanumeric(written).removesuffix("s") == _alphanumeric(name.text)
    if len(span) == 1:
        is_function_word = span[0].is_stop and written != name.text
        return (
            len(written) >= _MIN_LETTERS and any(map(str.isalpha, written)) and not is_function_word
        )
    # "hepatitis a year ago" and "for diabetes I take" end in an article and a pronoun.
    last, following = span[-1].text, span.doc[span.end : span.end + 1].text
    may_be_a_word = (
        last in ("a", "I") and not name.text.endswith(f" {last}") and following.isalpha()
    )
    return not may_be_a_word or span[-2].lower_ in NUMBERED


def _is_acronym(name: Name, dictionary: Dictionary) -> bool:
    """ "ALL" and "CHARGE" are acronyms. "FEVER" in a terminology of capitals is not."""
    letters = sum(map(str.isalpha, name.text))
    if not name.text.isupper() or " " in name.text or not _MIN_LETTERS <= letters <= 8:
        return False
    return letters <= 4 or not all(n.text.isupper() for n in dictionary.names_of(name.answer))


def _alphanumeric(text: str) -> str:
    return "".join(filter(str.isalnum, text))
