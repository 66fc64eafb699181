"""BioC, as XML or JSON, and PubTator 3's form of it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from ..errors import ConnormError, located
from ..io.json_fields import objects, text, whole_number
from ..io.json_records import Record, is_json, read_records
from ..io.sheets import header_key
from ..io.xml_elements import read_elements
from .records import AnnotatedText, GoldSpan, Offsets, parse_ids
from .standoff import DIFFERS

_ID_INFONS = ("identifier", "conceptid", "cui", "mesh", "umls", "normalizedid", "concept", "id")


def read_bioc(
    path: Path, tally: Counter[str], id_column: str | None = None
) -> Iterator[AnnotatedText]:
    """`id_column` names the infon with the concept's ID, if it is none of the usual ones."""
    keys = [header_key(id_column)] if id_column else _ID_INFONS
    documents = _json_documents(path) if is_json(path) else _xml_documents(path)
    for number, document in enumerate(documents, 1):
        with located(f"{path}, document {number}"):
            yield _annotated(document, keys, tally)


def _json_documents(path: Path) -> Iterator[Record]:
    for place, record in read_records(path):
        with located(place):
            if "passages" in record:
                documents = [record]
            elif lists := [key for key in ("documents", "PubTator3") if key in record]:
                documents = objects(record, lists[0])
            else:
                raise ConnormError(
                    "expected BioC's documents or passages, a JSON export of MedCATtrainer, Label "
                    "Studio or Prodigy, or a coded record with the fields text and codes. Save a "
                    "list of phrases and IDs as CSV."
                )
        yield from documents


def _xml_documents(path: Path) -> Iterator[Record]:
    is_bioc = False
    for element in read_elements(path, "document", "collection"):
        is_bioc = is_bioc or element.tag == "collection" or element.find("passage") is not None
        if element.tag == "document":
            yield _as_json(element, ("passage", "sentence"))
    if not is_bioc:
        raise ConnormError(f"{path} is XML but not BioC. Export the annotations as BioC or BRAT.")


def _as_json(element: Element, levels: tuple[str, ...]) -> Record:
    node: Record = {field: element.findtext(field) for field in ("id", "offset", "text")}
    node["infons"] = {infon.get("key"): infon.text for infon in element.findall("infon")}
    node["locations"] = [location.attrib for location in element.findall("location")]
    node["relations"] = [relation.attrib for relation in element.findall("relation")]
    if element.tag != "annotation":
        node["annotations"] = [_as_json(item, ()) for item in element.findall("annotation")]
    if levels:
        node[f"{levels[0]}s"] = [_as_json(item, levels[1:]) for item in element.findall(levels[0])]
    return node


def _annotated(document: Record, keys: Sequence[str], tally: Counter[str]) -> AnnotatedText:
    passages = objects(document, "passages")
    sentences = [sentence for passage in passages for sentence in objects(passage, "sentences")]
    # Each part's offset in the file, its offset in our text, and its text.
    parts, joined = [], ""
    for passage in passages:
        for part in [passage] if text(passage, "text") else objects(passage, "sentences"):
            joined += " " if joined else ""
            parts.append((whole_number(part, "offset"), len(joined), text(part, "text")))
            joined += text(part, "text")
    parts.sort()
    spans = []
    for holder in [document, *passages, *sentences]:
        tally.update("relations (ignored)" for _ in objects(holder, "relations"))
        for annotation in objects(holder, "annotations"):
            given = {k: v for infon in objects(annotation, "infons") for k, v in infon.items()}
            infons = {header_key(str(key)): text(given, key) for key in given}
            if infons.get("compositerole") == "IndividualMention":
                tally["parts of composite mentions (the whole is kept)"] += 1
            elif pieces := _pieces(annotation, parts, joined, tally):
                cui = next((infons[key] for key in keys if infons.get(key)), "")
                spans.append(GoldSpan(pieces, infons.get("type", ""), parse_ids(cui, "|+;,")))
            else:
                tally["annotations without a location (dropped)"] += 1
    return AnnotatedText(text(document, "id"), joined, spans)


def _pieces(
    annotation: Record, parts: list[tuple[int, int, str]], joined: str, tally: Counter[str]
) -> tuple[Offsets, ...]:
    """Offsets count characters in some BioC files and UTF-8 bytes in others."""
    locations = objects(annotation, "locations")
    extents = [(whole_number(x, "offset"), whole_number(x, "length")) for x in locations]
    written, possible = text(annotation, "text").split(), []
    for in_bytes in (False, True):
        pieces = tuple(_place(offset, length, parts, in_bytes) for offset, length in extents)
        if all(0 <= start < end <= len(joined) for start, end in pieces):
            if not written or " ".join(joined[a:b] for a, b in pieces).split() == written:
                return pieces
            possible.append(pieces)
    if not possible:
        raise ConnormError("an annotation's offsets lie outside the text.")
    tally[DIFFERS] += bool(locations)
    return possible[0]


def _place(offset: int, length: int, parts: list[tuple[int, int, str]], in_bytes: bool) -> Offsets:
    before = bisect_right(parts, offset, key=lambda part: part[0])
    stated, actual, content = parts[before - 1] if before else (0, -1, "")
    start, end = offset - stated, offset - stated + length
    if in_bytes:
        data = content.encode("utf-8", "replace")
        if end > len(data):
            return -1, -1
        start, end = (len(data[:edge].decode("utf-8", "ignore")) for edge in (start, end))
    return (actual + start, actual + end) if actual >= 0 and start < len(content) else (-1, -1)
