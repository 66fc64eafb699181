"""An annotated note as the arrays that the reader learns from."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..context import Target
from ..context.cue_rules import CueRules
from ..context.pairs import ATTRIBUTES, Pairs, near_pairs
from ..context.tokens import Tokens
from ..mentions.gold_facts import GoldFacts
from ..terminology.kinds import is_finding
from ..terminology.presets import CLINICAL_TYPES
from ..text import Text
from ..text.edited import Offsets
from ..text.flags import FLAG_OF_STATUS, STATUSES

UNKNOWN = -1
_OTHER_LABELS = dict.fromkeys(["disease", "disorder", "condition", "finding", "symptom"], "problem")
_OTHER_LABELS |= {"medication": "drug", "lab": "test"}


class AnnotatedMention(NamedTuple):
    """An annotated mention, with the offsets of the Doc."""

    extent: Offsets
    label: str
    facts: GoldFacts


class ReaderLesson(NamedTuple):
    """Spans are rows of a first token, an end and a kind. What was not annotated is UNKNOWN.

    statuses, history, flags: For each mention. `flags` are those of the cue rules.
    owned: Whether each pair's attribute is its mention's.
    """

    tokens: Tokens
    mentions: np.ndarray
    statuses: np.ndarray
    history: np.ndarray
    flags: list[set[str]]
    attributes: np.ndarray
    pairs: Pairs
    owned: np.ndarray


def lesson_of(text: Text, labelled: Sequence[AnnotatedMention], rules: CueRules) -> ReaderLesson:
    tokens, labelled = Tokens.of(text), sorted(labelled, key=lambda own: own.extent)
    extents = [text.from_written(*own.extent) for own in labelled]
    kinds = [
        _number(_OTHER_LABELS.get(own.label.lower(), own.label.lower()), CLINICAL_TYPES)
        for own in labelled
    ]
    mentions = np.column_stack([tokens.between(extents), kinds]).astype(int)
    targets = [
        Target(*extent, is_finding=partial(is_finding, [own.label]))
        for extent, own in zip(extents, labelled, strict=True)
    ]
    owners = {
        (row, *tokens.between([text.from_written(*offsets)])[0].tolist(), ATTRIBUTES.index(key))
        for row, own in enumerate(labelled)
        for key, offsets in own.facts.attributes.items()
    }
    attributes = np.array(sorted({own[1:] for own in owners}), int).reshape(-1, 3)
    pairs = near_pairs(mentions[:, :2], mentions, attributes, tokens.sentences)
    cues = rules.cues_of(text, targets)
    listed = np.column_stack([pairs.mentions, attributes[pairs.attributes]]).tolist()
    return ReaderLesson(
        tokens,
        mentions,
        np.array([_number(own.facts.status, STATUSES) for own in labelled], int),
        np.array([own.facts.is_historical for own in labelled], bool),
        [{FLAG_OF_STATUS.get(cue.kind, cue.kind) for cue in own} for own in cues],
        attributes,
        pairs,
        np.array([tuple(pair) in owners for pair in listed], bool),
    )


def _number(name: str | None, names: Sequence[str]) -> int:
    return names.index(name) if name in names else UNKNOWN
