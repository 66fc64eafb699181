"""MedCATtrainer's JSON export: projects of documents, with each link and its verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..errors import ConnormError, located
from ..io.json_fields import flag, objects, text, whole_number
from ..io.json_records import Record, read_records
from .records import AnnotatedText, GoldSpan, Offsets, parse_ids
from .standoff import Located, align, one_for_each_place
from .statuses import attribute_key, with_defaults, with_status

# These say that a link is wrong, which is not to say that the mention has no concept.
_REJECTIONS = {"killed": "killed", "deleted": "marked incorrect", "irrelevant": "marked irrelevant"}


def read_medcat_trainer(path: Path, tally: Counter[str]) -> Iterator[AnnotatedText]:
    return with_defaults(_texts(path, tally))


def _texts(path: Path, tally: Counter[str]) -> Iterator[AnnotatedText]:
    for place, export in read_records(path):
        with located(place):
            if "projects" not in export:
                raise ConnormError("expected MedCATtrainer's list of projects.")
            projects = objects(export, "projects")
            documents = [item for project in projects for item in objects(project, "documents")]
        for number, document in enumerate(documents, 1):
            with located(f"{place}, document {number}"):
                yield _annotated(document, tally)


def _annotated(document: Record, tally: Counter[str]) -> AnnotatedText:
    if "text" not in document:
        raise ConnormError("it has no text. Export the project again, with text.")
    mentions, attributes = [], _attributes(document, tally)
    attached = {offsets for own in attributes.values() for offsets in own.values()}
    for number, link in enumerate(objects(document, "annotations"), 1):
        if verdicts := [verdict for field, verdict in _REJECTIONS.items() if flag(link, field)]:
            tally[f"links that were {verdicts[0]} (left out)"] += 1
        elif not flag(link, "validated", True) and not flag(link, "manually_created"):
            tally["links that nobody checked (left out)"] += 1
        else:
            # A corrected link has the annotator's concept in `cui`, though `correct` is false.
            tally["links that were corrected (kept as corrected)"] += flag(link, "alternative")
            offsets = whole_number(link, "start"), whole_number(link, "end")
            span = GoldSpan(
                (offsets,), "", parse_ids(text(link, "cui")), attributes=attributes[offsets]
            )
            span = with_status(span, _meta_annotations(link), tally)
            if offsets not in attached:
                mentions.append(Located(span, f"annotation {number}", text(link, "value") or None))
    name = text(document, "name") or text(document, "id")
    return align(name, text(document, "text"), one_for_each_place(mentions, tally), tally)


def _meta_annotations(link: Record) -> list[tuple[str, str]]:
    """They are a list in older exports, and keyed by their names in newer ones."""
    found = link.get("meta_anns")
    listed = objects(
        {"meta_anns": [*found.values()] if isinstance(found, dict) else found}, "meta_anns"
    )
    return [
        (text(own, "name"), text(own, "value")) for own in listed if flag(own, "validated", True)
    ]


def _attributes(document: Record, tally: Counter[str]) -> dict[Offsets, dict[str, Offsets]]:
    """By a mention's offsets. A relation such as "dose" leads from a mention to its attribute."""
    attributes: dict[Offsets, dict[str, Offsets]] = defaultdict(dict)
    for relation in objects(document, "relations"):
        if key := attribute_key(text(relation, "relation")):
            owner, attribute = _extent(relation, "start_entity"), _extent(relation, "end_entity")
            attributes[owner].setdefault(key, attribute)
        else:
            tally["relations that give no attribute (ignored)"] += 1
    return attributes


def _extent(relation: Record, entity: str) -> Offsets:
    return whole_number(relation, f"{entity}_start_idx"), whole_number(
        relation, f"{entity}_end_idx"
    )
