"""The clinical corpora whose lines are fields joined by `||`: n2c2 2019 MCN and ShARe/CLEF."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import ConnormError
from ..io.files import DEFAULT_ENCODING, bare_name, files_in, open_input, plain_suffix, read_lines
from .records import AnnotatedText, GoldSpan, parse_ids
from .standoff import Located, NoteFiles, align

_SHARE_LINE = re.compile(rb"[^|]\|\|[A-Za-z_ ]+\|\|[^|]+\|\|\d+\|\|\d")


def read_mcn(
    source: Path, tally: Counter[str], encoding: str = DEFAULT_ENCODING
) -> Iterator[AnnotatedText]:
    notes = NoteFiles(source, encoding)
    by_note: dict[Path, list[tuple[Path, list[Located]]]] = defaultdict(list)
    for path in [source] if source.is_file() else files_in(source):
        if path == source or plain_suffix(path) == ".norm":
            lines = _lines(path, encoding)
            mentions = [_mention(place, "", fields[1:], "id||CUI") for place, fields in lines]
            by_note[notes.find(f"{bare_name(path)}.txt", path)].append((path, mentions))
    for versions in by_note.values():
        # The test set was handed out with `unk` for every ID, and later with its answers.
        answered = [(p, m) for p, m in versions if any(x.span.ids is not None for x in m)]
        distinct = {tuple(x.span[:3] for x in m): (p, m) for p, m in answered or versions}
        repeats = len(versions) - len(distinct)
        tally["files that repeat another, or hide its IDs (ignored)"] += repeats
        tally["further annotations of one note (kept)"] += len(distinct) - 1
        for path, mentions in distinct.values():
            name = bare_name(path)
            yield align(name, notes.read(f"{name}.txt", path), mentions, tally)
    notes.count_unused(tally)


def read_share(
    source: Path, tally: Counter[str], encoding: str = DEFAULT_ENCODING
) -> Iterator[AnnotatedText]:
    notes = NoteFiles(source, encoding)
    paths = [source] if source.is_file() else list(filter(is_share_file, files_in(source)))
    for path in paths:
        by_report = defaultdict(list)
        for place, (report, *fields) in _lines(path, encoding):
            by_report[report].append(
                _mention(place, "".join(fields[:1]), fields[1:], "report||type||CUI")
            )
        for report, mentions in by_report.items():
            note = notes.read(f"{report.removesuffix('.txt')}.txt", path)
            yield align(report, note, mentions, tally)
    notes.count_unused(tally, paths)


def is_share_file(path: Path) -> bool:
    """Annotations and notes both end in .txt, and a note's first line has bars too."""
    with open_input(path) as file:
        return _SHARE_LINE.search(file.read(1000).replace(b"\0", b"")) is not None


def _lines(path: Path, encoding: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            fields = line.strip().removesuffix("||").split("||")
            yield f"{path}, line {number}", [field.strip() for field in fields]


def _mention(place: str, label: str, fields: Sequence[str], layout: str) -> Located:
    offsets = fields[1:]
    if not offsets or len(offsets) % 2 or not all(x.isdecimal() and len(x) < 10 for x in offsets):
        raise ConnormError(f"{place}: expected {layout}||start||end, and any further start||end.")
    pieces = tuple(zip(map(int, offsets[::2]), map(int, offsets[1::2]), strict=True))
    return Located(GoldSpan(pieces, label, parse_ids(fields[0], "|, ")), place)
