"""BRAT standoff: a .txt note and an .ann file with mentions, and IDs in N lines or in notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..errors import ConnormError
from ..io.files import DEFAULT_ENCODING, bare_name, files_in, plain_suffix, read_lines
from .records import AnnotatedText, GoldSpan, ids_in_free_text, parse_ids, with_colon
from .standoff import Located, NoteFiles, align
from .statuses import attribute_key, with_defaults, with_status

_MENTION = re.compile(r"(T\S*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_NORMALIZATION = re.compile(r"N\S*\t\S+ (\S+) ([^\t]+)(?:\t.*)?")
_NOTE = re.compile(r"#\S*\t\S+ (\S+)\t(.*)")
_ATTRIBUTE = re.compile(r"[AM]\S*\t(\S+) (T\S*)(?: (.+))?")
_RELATION = re.compile(r"R\S*\t(\S+) \w+:(T\S*) \w+:(T\S*)\s*")
_LOOKS_LIKE_ID = re.compile(r"\w{0,40}[:_]?\d{4}\w*|CUI-?less|NIL", re.IGNORECASE)
# BRAT puts its database's name before an ID. These terminologies have no prefix of their own.
_DATABASE = re.compile(
    r"(?:umls|snomed\w*|snomed-ct|sct\w*|rxnorm|meddra|omop):|[^:|]+:(?=\w+:)", re.I
)


def read_brat(
    source: Path, tally: Counter[str], encoding: str = DEFAULT_ENCODING
) -> Iterator[AnnotatedText]:
    return with_defaults(_texts(source, tally, encoding))


def _texts(source: Path, tally: Counter[str], encoding: str) -> Iterator[AnnotatedText]:
    notes = NoteFiles(source, encoding)
    for path in [source] if source.is_file() else files_in(source):
        if path == source or plain_suffix(path) == ".ann":
            note = notes.read(f"{bare_name(path)}.txt", path)
            yield align(bare_name(path), note, _mentions(path, tally, encoding), tally)
    notes.count_unused(tally)


def _mentions(path: Path, tally: Counter[str], encoding: str) -> list[Located]:
    mentions: dict[str, Located] = {}
    ids = defaultdict(list)
    noted: dict[str, list[str]] = defaultdict(list)
    tags: dict[str, list[tuple[str, str]]] = defaultdict(list)
    relations = []
    for number, raw_line in enumerate(read_lines(path, encoding), 1):
        line, place = raw_line.rstrip("\r\n"), f"{path}, line {number}"
        if (match := _MENTION.fullmatch(line)) and match[1] not in mentions:
            offsets = [piece.split() for piece in match[3].split(";")]
            pieces = tuple((int(start), int(end)) for start, end in offsets)
            mentions[match[1]] = Located(GoldSpan(pieces, match[2], None), place, match[4])
        elif match := _NORMALIZATION.fullmatch(line):
            database = _DATABASE.match(match[2])
            ids[match[1]].append(match[2][database.end() if database else 0 :])
        elif (match := _NOTE.fullmatch(line)) and (found := ids_in_free_text(match[2])) is not None:
            noted[match[1]] += found or ["NIL"]
        elif match:
            tally["annotators' notes that are no IDs (ignored)"] += 1
        elif match := _ATTRIBUTE.fullmatch(line):
            tags[match[2]].append((match[1], match[3] or ""))
        elif match := _RELATION.fullmatch(line):
            relations.append(match.groups())
        elif re.match(r"[TN]\d+\s", line):
            raise ConnormError(
                f"{place}: expected 'T1<tab>Label start end<tab>text' or "
                "'N1<tab>Reference T1 Database:ID', with each number used once."
            )
        elif line.strip():
            tally["other annotation lines (ignored)"] += 1
    for target, found_ids in noted.items():
        if target in ids:
            tally["IDs in notes, where an N line has the ID (ignored)"] += 1
        else:
            tally["mentions with their ID in an annotator's note"] += 1
            ids[target] = found_ids
    tally.update("IDs of something that is no mention (ignored)" for t in ids if t not in mentions)
    spans = {
        target: with_status(_with_ids(own.span, ids.get(target)), tags[target], tally)
        for target, own in mentions.items()
    }
    return [mentions[t]._replace(span=s) for t, s in _attached(spans, relations, tally).items()]


def _attached(
    spans: dict[str, GoldSpan], relations: list[tuple[str, ...]], tally: Counter[str]
) -> dict[str, GoldSpan]:
    """An entity such as a Dose that a relation joins to a mention is that mention's attribute."""
    used = set()
    for _, *ends in relations:
        keys = [attribute_key(spans[end].label) if end in spans else "" for end in ends]
        if keys.count(None) != 1 or "" in keys:
            tally["relations that give no attribute (ignored)"] += 1
            continue
        (owner, attribute), key = ends if keys[0] is None else ends[::-1], keys[0] or keys[1]
        pieces = spans[attribute].pieces
        attributes = {str(key): (pieces[0][0], pieces[-1][1]), **spans[owner].attributes}
        spans[owner] = spans[owner]._replace(attributes=attributes)
        used.add(attribute)
    return {target: span for target, span in spans.items() if target not in used}


def _with_ids(span: GoldSpan, ids: list[str] | None) -> GoldSpan:
    if ids:
        return span._replace(ids=parse_ids("|".join(ids), "|+"))
    if _LOOKS_LIKE_ID.fullmatch(span.label):
        return span._replace(label="", ids=parse_ids(with_colon(span.label)))
    return span
