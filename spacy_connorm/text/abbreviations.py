"""Abbreviations that a document defines, as in "mitral stenosis (MS)"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from spacy.tokens import Doc, Span

from .edited import Offsets

_BRACKETED = re.compile(
    r"[(\[]\s*([^\s()\[\];,]{2,12}(?: [^\s()\[\];,]{1,4})?)\s*(?:[)\];]|,(\s*[<>]?\d)?)"
)
_SHORT_THEN_LONG = re.compile(
    r"([A-Z](?<![\w-].)[\w-]{1,9}) ?(?:\(([^()\[\];,]{6,100})\)|= ?([^()\[\];,.=\n]{6,100}))"
)
_CLAUSE_END = re.compile(r"[.;:!?]\s|[()\[\]]|\n\s*\n")
_ATOM = re.compile(r"[^\W_]+")
_NEXT_WORD = re.compile(r" ([a-zA-Z]{4,})(?= |$)")
_ACRONYM = re.compile(r"\b(?![IVX]+\b)[A-Z]{2,6}(?=s?\b)")
_LOOK_BACK = 200


class Abbreviations:
    """Short forms and their long forms. Short forms are matched with their case."""

    def __init__(self, long_forms: dict[str, str]) -> None:
        self.long_forms = {short: " ".join(long.split()) for short, long in long_forms.items()}
        for short, long in list(self.long_forms.items()):
            if short.endswith("s") and is_short_form(short[:-1]):
                self.long_forms.setdefault(short[:-1], long)
        self._longest = max(map(len, self.long_forms), default=0) + 1

    @classmethod
    def defined_in(
        cls, text: str, mentions: Sequence[Offsets], known: Mapping[str, str]
    ) -> "Abbreviations":
        """The edges of `mentions` help to find a long form's. The `known` long forms win."""
        long_forms: dict[str, str] = {}
        for short, long in _definitions(text, mentions):
            long_forms.setdefault(short, long)
        return cls({**long_forms, **known})

    def expand(self, text: str) -> str:
        """Replace the short forms in a mention, and those that their long forms bring along."""
        if not self.long_forms:
            return text
        used: set[str] = set()
        return " ".join(self._expand_once(self._expand_once(text, used), used).split())

    def _expand_once(self, text: str, used: set[str]) -> str:
        pieces, position, done = [], 0, frozenset(used)
        for start, end, short in self.find(text):
            long = self.long_forms[short]
            if short in done:
                continue
            used.add(short)
            before, after = text[position:start], text[end:]
            if before.rstrip().endswith(("(", "[")) and after.lstrip().startswith((")", "]")):
                # The mention holds the definition itself: the long form is already there.
                pieces.append(before.rstrip()[:-1])
                position = len(text) - len(after.lstrip()) + 1
                continue
            if long.lower() in text.lower() and len(long) > len(short):
                continue
            # "WAS syndrome" should not end in "syndrome syndrome".
            next_word = _NEXT_WORD.match(after)
            pieces += [before, long]
            position = end
            if next_word and next_word[1].lower() in long.lower().split():
                position += next_word.end()
        return "".join(pieces) + text[position:]

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Where short forms or their plurals stand as whole words: start, end and short form."""
        atoms = [match.span() for match in _ATOM.finditer(text)]
        position = 0
        for i, (start, _) in enumerate(atoms):
            if start < position:
                continue
            for _, end in reversed(atoms[i : i + 6]):
                if end - start > self._longest:
                    continue
                form = text[start:end]
                short = form if form in self.long_forms else form.removesuffix("s")
                if short in self.long_forms:
                    yield start, end, short
                    position = end
                    break


def is_short_form(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    capitals = sum(map(str.isupper, letters))
    is_capitalised_word = text[1:].islower() and text.isalpha() and len(text) > 3
    return len(text) >= 2 and text[0].isalnum() and capitals > 0 and not is_capitalised_word


def undefined_short_forms(text: str) -> list[str]:
    """The acronyms left in an expanded mention."""
    return _ACRONYM.findall(text)


def spells(short: str, long: str) -> bool:
    """Two letters must be the initials. Of more, some may also lie inside the words."""
    letters, initials = _letters(short), _initials(long)
    unused = iter(letters)
    has_every_initial = all(initial in unused for initial in initials)
    return initials == letters or (
        len(letters) > 2 and has_every_initial and _align(short, long) == long
    )


def _definitions(text: str, mentions: Sequence[Offsets]) -> Iterator[tuple[str, str]]:
    if not any(map(text.__contains__, "([=")):
        return
    starting_at = dict(by_length := sorted(mentions, key=lambda pair: pair[1] - pair[0]))
    ending_at = {end: start for start, end in by_length}
    tails = []
    for match in _BRACKETED.finditer(text):
        short = match[1]
        if not is_short_form(short):
            continue
        window_start = max(0, match.start() - _LOOK_BACK)
        before = text[window_start : match.start()].rstrip()
        end = window_start + len(before)
        mention = text[ending_at.get(end, end) : end]
        clause, tail = _CLAUSE_END.split(before)[-1], short.rpartition("-")[2]
        if match[2]:
            # "Prostate cancer (PSA, 4.2)" has a test with its result, so the fit must be close.
            if (long := _align(short, clause)) and spells(short, long):
                yield short, long
            continue
        if tail != short and _ACRONYM.fullmatch(tail):
            # "Acute-on-chronic kidney disease (A-CKD)" defines CKD too.
            tails.append((tail, _align(tail, clause.replace("-", " "))))
        if long := _choose_long_form(short, clause, mention):
            # In "Wilson disease gene (WND)" the mention spells the short form without the rest.
            start = end - len(long)
            opening = text[start : min(end, starting_at.get(start, end))]
            yield short, opening if not mention and _align(short, opening) == opening else long
    for match in _SHORT_THEN_LONG.finditer(text):
        short = match[1]
        long = match[2].strip() if match[2] else _opening_that_spells(short, match[3])
        if is_short_form(short) and _align(short, long) == long and not is_short_form(long):
            yield short, long
    yield from ((tail, long) for tail, long in tails if long and spells(tail, long))


def _opening_that_spells(short: str, text: str) -> str:
    """Nothing marks the end of the long form in "PE = pleural effusion on both sides"."""
    words = text.split()
    openings = [" ".join(words[:count]) for count in range(min(len(words), len(short) + 2), 0, -1)]
    return next((opening for opening in openings if spells(short, opening)), "")


def _choose_long_form(short: str, clause: str, mention: str) -> str | None:
    """Choose between the words that spell the short form and the mention before the bracket."""
    aligned = _align(short, clause)
    if len(mention) <= len(short) or not _could_abbreviate(short, mention):
        return aligned
    # In "maternal phenylketonuria (PKU)" the short form stands for only part of the mention.
    if aligned and (len(aligned) < len(mention) or _initials(aligned) == _letters(short)):
        return aligned
    return mention


def _align(short: str, clause: str) -> str | None:
    """The shortest end of the clause that spells the short form (Schwartz & Hearst, 2003)."""
    letters = _letters(short)
    words = clause.split()[-min(len(letters) + 5, 2 * len(letters)) :]
    window = " ".join(words)
    for count in range(1, len(words) + 1):
        if _initials(" ".join(words[-count:])) == letters:
            return " ".join(words[-count:])
    position = len(window)
    for index in range(len(letters) - 1, -1, -1):
        position -= 1
        while position >= 0 and (
            window[position].lower() != letters[index]
            or (index == 0 and position > 0 and window[position - 1].isalnum())
        ):
            position -= 1
        if position < 0:
            return None
    long = window[window.rfind(" ", 0, position + 1) + 1 :]
    return long if len(long) > len(short) and short not in long.split() else None


def _could_abbreviate(short: str, long: str) -> bool:
    """Looser than `_align`, as "DM" stands for "myotonic dystrophy"; yet "RLL" is no pneumonia."""
    letters = [letter for letter in _letters(short) if letter.isalpha()]
    lacking = (Counter(letters) - Counter(long.lower())).total()
    initials = set(letters).intersection(_initials(long))
    return letters[0] in initials and lacking <= (len(initials) > 2)


def _letters(short: str) -> str:
    singular = short[:-1] if short.endswith("s") and short[:-1].isupper() else short
    return "".join(_ATOM.findall(singular)).lower()


def _initials(text: str) -> str:
    return "".join(atom[0] for atom in _ATOM.findall(text)).lower()


def from_scispacy(doc: Doc, spans: Iterable[Span]) -> Iterator[tuple[str, str]]:
    """What scispaCy's abbreviation detector found, as spans or in its serialisable form."""
    detected = (doc._.abbreviations or []) if Doc.has_extension("abbreviations") else []
    for item in [*detected, *spans]:
        if isinstance(item, dict) and "long_text" in item:
            yield item["short_text"], item["long_text"]
        elif isinstance(item, Span) and Span.has_extension("long_form") and item._.long_form:
            yield item.text, str(item._.long_form)
