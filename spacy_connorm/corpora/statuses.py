"""What annotation tools call a mention's status and attributes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..text.flags import HISTORICAL, PRESENT, status_of_flags
from .records import AnnotatedText, GoldSpan

# Each of these is a value under any name, or a name that is set without a value.
_WORDS = {
    "present": "present affirmed positive confirmed current recent patient",
    "negated": "negated negation negative neg absent denied",
    "resolved": "resolved",
    "uncertain": "uncertain possible probable suspected speculation",
    "hypothetical": "hypothetical conditional",
    "allergy": "allergy allergen",
    "family": "family relative associatedwithsomeoneelse",
    "planned": "planned future",
    "stopped": "stopped discontinued",
    HISTORICAL: "historical history past",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
# Values that mean something only under their name.
_UNDER_A_NAME = {
    ("presence", "true"): "present",
    ("presence", "false"): "negated",
    ("experiencer", "other"): "family",
    ("subject", "other"): "family",
}
_NAMES = re.compile("status|assertion|presence|polarity|certainty|experiencer|subject|tempora|time")
_KEYS = {key: key for key in ("dose", "route", "frequency", "value", "unit", "side")}
_KEYS |= {"dosage": "dose", "strength": "dose", "labvalue": "value", "laterality": "side"}
# MedCAT's Status is Affirmed or Other, which says that it is not present and not what it is.
_UNCLEAR = "unclear"


def with_status(span: GoldSpan, tags: Iterable[tuple[str, str]], tally: Counter[str]) -> GoldSpan:
    """`tags` are the names and values of a mention's own attributes or meta-annotations."""
    said = set()
    for name, value in ((_plain(name), _plain(value)) for name, value in tags):
        if name in _MEANINGS and value in ("", "true", "yes", "false", "no"):
            said.add(PRESENT if value in ("false", "no") else _MEANINGS[name])
        elif (name, value) in _UNDER_A_NAME or _NAMES.search(name) or name in _MEANINGS:
            said.add(_UNDER_A_NAME.get((name, value)) or _MEANINGS.get(value, _UNCLEAR))
        else:
            tally["attributes that are no status (ignored)"] += 1
    if not said:
        return span
    status = status_of_flags(said)
    if status == PRESENT and _UNCLEAR in said:
        tally["mentions whose status has no known meaning (kept without one)"] += 1
        return span._replace(status="")
    return span._replace(status=status, is_historical=HISTORICAL in said)


def attribute_key(*labels: str) -> str | None:
    """The key that the first of these labels names, as "Dosage" and "Route-Drug" do."""
    words = (word for label in labels for word in (label, *re.split(r"[\W_]+", label)))
    return next((_KEYS[_plain(word)] for word in words if _plain(word) in _KEYS), None)


def with_defaults(texts: Iterable[AnnotatedText]) -> Iterator[AnnotatedText]:
    """Annotators mark the exceptions, so where any status is marked, the rest are present."""
    texts = list(texts)
    default = PRESENT if any(span.status for text in texts for span in text.spans) else None
    for text in texts:
        statuses = (default if span.status is None else span.status or None for span in text.spans)
        spans = [s._replace(status=status) for s, status in zip(text.spans, statuses, strict=True)]
        yield text._replace(spans=spans)


def _plain(word: str) -> str:
    return re.sub(r"[\W_]+", "", word.lower()).removeprefix("is")
