"""Finding the dictionary's names in running text."""

import re
from collections.abc import Iterator

from spacy.tokens import Doc, Span

from ..terminology import NameKind
from ..terminology.folding import NUMBERED, fold_words, stem
from .dictionary import Dictionary
from .records import Name

# A line's end is a break too, unless the next line reads like the rest of a wrapped sentence.
_BREAK = re.compile(r"[,;:!?()\[\]•*]|\.(?=\s)|\s[/-]\s|\n\s*(?:[\n\d-]|[A-Z][a-z])")
_MIN_LETTERS = 2


def spot_names(doc: Doc, dictionary: Dictionary, types: frozenset[str] | None) -> Iterator[Span]:
    """Every run of whole tokens that is a name. The spans may overlap."""
    text = doc.text
    words = fold_words(text)
    terminology = dictionary.terminology
    if types is None:
        allowed = ~terminology.type_mask(frozenset(terminology.meta.get("unspotted_types", ())))
    else:
        allowed = terminology.type_mask(types)
    unspotted = {terminology.row(cui) for cui in terminology.meta.get("unspotted_ids", ())}
    for first, last, name in dictionary.found_in([stem(word.text) for word in words]):
        if name.kind == NameKind.BROAD or not name.answer or unspotted.intersection(name.answer):
            continue
        start, end = words[first].start, words[last - 1].end
        if text.count("(", start, end) > text.count(")", start, end) and text[end : end + 1] == ")":
            end += 1
        span = doc.char_span(start, end, alignment_mode="expand")
        # spaCy leaves the dash of "Asthma- stable" and the stop of "hepatitis A." on the word.
        if not span or (text[span.start_char : start] + text[end : span.end_char]).strip("+-."):
            continue
        if allowed[name.answer[0]] and _reads_as(span, text[start:end], name, dictionary):
            yield span


def _reads_as(span: Span, written: str, name: Name, dictionary: Dictionary) -> bool:
    """Folding ignores punctuation and case, which in running text tell things apart."""
    if not all(mark.strip() and mark.strip() in name.text for mark in _BREAK.findall(written)):
        return False
    if _is_acronym(name, dictionary):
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
