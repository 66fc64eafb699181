"""What the formats share that keep annotations apart from their notes."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import ConnormError
from ..io.files import MAX_LINE_LENGTH, files_in, open_input, plain_name, plain_suffix
from .records import AnnotatedText, GoldSpan

DIFFERS = "mentions that differ from the text at their offsets (kept)"
_MENTIONS_TO_ADD_CHARACTERS = 3
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Located(NamedTuple):
    """An annotation, where it was read, and its text where the format has it."""

    span: GoldSpan
    place: str
    written: str | None = None


class NoteFiles:
    """Finds an annotation file's note: beside it, or else anywhere in the corpus's folder."""

    def __init__(self, source: Path, encoding: str) -> None:
        self.folder = source if source.is_dir() else source.parent
        self.encoding = encoding
        self._is_folder = source.is_dir()
        self._found: set[Path] = set()

    def read(self, name: str, annotations: Path) -> str:
        path = self.find(name, annotations)
        with open_input(path, self.encoding) as file:
            note = file.read(MAX_LINE_LENGTH)
        if len(note) == MAX_LINE_LENGTH:
            raise ConnormError(f"{path} has {MAX_LINE_LENGTH:,} characters or more. Split it.")
        return note

    def count_unused(self, tally: Counter[str], annotations: Iterable[Path] = ()) -> None:
        used = self._found.union(annotations)
        files = files_in(self.folder) if self._is_folder else ()
        unused = (file for file in files if plain_suffix(file) == ".txt" and file not in used)
        tally.update("text files without annotations (ignored)" for _ in unused)

    def find(self, name: str, annotations: Path) -> Path:
        path = annotations.parent / name
        if Path(name).name != name or not path.is_file():
            found = self._by_name.get(name.lower(), [])
            if len(found) != 1:
                raise ConnormError(
                    f"{annotations}: expected one note {name} in {self.folder}, and found "
                    f"{len(found)}. Name the folder that holds both the notes and the annotations."
                )
            path = found[0]
        self._found.add(path)
        return path

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in files_in(self.folder):
            files[plain_name(file)].append(file)
        return files


def align(name: str, note: str, mentions: Sequence[Located], tally: Counter[str]) -> AnnotatedText:
    """Take the reading of the note that the offsets fit best.

    Tools differ in whether they count a carriage return or a byte order mark, and copying a
    corpus between systems adds and removes them. A browser counts an emoji as two characters.
    """
    recounted = _from_utf16(note, mentions)
    before, after = (sum(_fits(m, note) for m in own if m.written) for own in (mentions, recounted))
    if after > before:
        tally["notes whose offsets count an emoji twice (adjusted)"] += 1
        mentions = recounted
    unix = note.replace("\r\n", "\n")
    # Word edges are weak evidence: without the mentions' text it takes several to add characters.
    doubt = 0 if any(mention.written for mention in mentions) else _MENTIONS_TO_ADD_CHARACTERS - 1
    handicaps = {note: 0, unix: 0}
    for longer in (unix.replace("\n", "\r\n"), f" {note}"):
        handicaps.setdefault(longer, doubt)
    text = max(handicaps, key=lambda x: sum(_fits(m, x) for m in mentions) - handicaps[x])
    if text != note:
        tally["notes whose offsets count line ends otherwise than the file (adjusted)"] += 1
    for mention in mentions:
        if not all(
            0 <= start < end <= len(text)
            for start, end in (*mention.span.pieces, *mention.span.attributes.values())
        ):
            raise ConnormError(f"{mention.place}: the offsets lie outside the note.")
        if mention.written is not None and not _fits(mention, text):
            tally[DIFFERS] += 1
    return AnnotatedText(name, text, [mention.span for mention in mentions])


def one_for_each_place(mentions: Iterable[Located], tally: Counter[str]) -> list[Located]:
    """Where several people annotated the same words, the last one who gave an ID decides."""
    kept: dict[object, Located] = {}
    for mention in mentions:
        earlier = kept.setdefault(mention.span.pieces, mention)
        if earlier is mention:
            continue
        if len({earlier.span.ids, mention.span.ids} - {None}) > 1:
            tally["mentions annotated again with another ID (the last is kept)"] += 1
        else:
            tally["mentions annotated again (kept once)"] += 1
        if mention.span.ids is not None:
            kept[mention.span.pieces] = mention
    return list(kept.values())


def _from_utf16(note: str, mentions: Sequence[Located]) -> list[Located]:
    wide = [match.start() + seen for seen, match in enumerate(_TWO_UNITS.finditer(note))]

    def narrowed(start: int, end: int) -> tuple[int, int]:
        return start - bisect_left(wide, start), end - bisect_left(wide, end)

    def moved(span: GoldSpan) -> GoldSpan:
        attributes = {key: narrowed(*offsets) for key, offsets in span.attributes.items()}
        return span._replace(pieces=tuple(narrowed(*p) for p in span.pieces), attributes=attributes)

    return [mention._replace(span=moved(mention.span)) for mention in mentions] if wide else []


def _fits(mention: Located, text: str) -> bool:
    pieces = [text[start:end] for start, end in mention.span.pieces]
    if mention.written is not None:
        return " ".join(pieces).split() == mention.written.split()
    edges = (text[max(0, i - 1) : i + 1] for piece in mention.span.pieces for i in piece)
    cuts_a_word = any(len(pair) == 2 and pair.isalnum() for pair in edges)
    is_whole = all(end <= len(text) for _, end in mention.span.pieces)
    return is_whole and not cuts_a_word and all(piece == piece.strip() for piece in pieces)
