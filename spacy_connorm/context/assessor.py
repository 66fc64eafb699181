"""A mention's status: the cue rules give their verdict, and the reader weighs it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text import Text
from ..text.edited import Offsets
from ..text.flags import (
    FLAG_OF_STATUS,
    FLAGS,
    HISTORICAL,
    NEGATED,
    PRESENT,
    STATUSES,
    status_of_flags,
)
from .cue_rules import OF_THE_NAME, Cue, CueRules
from .marks import Target
from .reader import Reader

# In nats, chosen on dev data. The network alone loses on single sentences and rare wordings.
_TRUST_IN_CUES = 2.0
_TRUST_IN_HISTORY_CUES = 3.0
_DENIALS = [FLAG_OF_STATUS.get(status) == NEGATED for status in STATUSES]


class Assessment(NamedTuple):
    """What a note says of a mention.

    score: The probability that the status is right. It is None where no reader has weighed it.
    flags: Its status's flag, "historical", and any other that its cues add to these.
    cues: Those that explain the flags.
    """

    status: str
    score: float | None
    flags: frozenset[str]
    cues: list[Cue]

    @property
    def is_historical(self) -> bool:
        return HISTORICAL in self.flags


class Assessor:
    """Gives any mentions of a note their statuses.

    shipped: The rules without the user's own tables, if `rules` has any. Wherever the two
        differ, the user has the last word.
    """

    def __init__(self, rules: CueRules, shipped: CueRules | None, reader: Reader | None) -> None:
        self.rules, self.shipped, self.reader = rules, shipped, reader

    def assess(self, text: Text, targets: Sequence[Target]) -> list[Assessment]:
        """One assessment for each target. They may overlap, and come in any order."""
        cues = self.rules.cues_of(text, targets)
        if self.reader is None or not targets or not text.plain.strip():
            return [_by_cues(own, None) for own in cues]
        [reading] = self.reader.read([text])
        spans = reading.tokens.between([target[:2] for target in targets])
        flags = [{FLAG_OF_STATUS.get(cue.kind, cue.kind) for cue in own} for own in cues]
        logits, history = self.reader.statuses(reading, spans, flags)
        logits += _TRUST_IN_CUES * _agreements(flags)
        # Only the rules know the concept, and so that "no speech" is what the patient has.
        logits[
            np.ix_([OF_THE_NAME in own and NEGATED not in own for own in flags], _DENIALS)
        ] = -np.inf
        history += _TRUST_IN_HISTORY_CUES * np.array([HISTORICAL in own for own in flags])
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        scores = (chances.max(axis=1) / chances.sum(axis=1)).tolist()
        read = zip(logits.argmax(axis=1).tolist(), scores, (history > 0).tolist(), strict=True)
        return [
            _by_cues(own, 1.0) if is_users else _by_reader(own, *verdict)
            for own, is_users, verdict in zip(
                cues, self._is_users(text, targets, cues), read, strict=True
            )
        ]

    def attributes(self, text: Text, extents: Sequence[Offsets]) -> list[dict[str, Offsets]]:
        """For the mentions at these offsets, where each of their attributes stands."""
        if self.reader is None or not extents or not text.plain.strip():
            return [{} for _ in extents]
        [reading] = self.reader.read([text])
        return self.reader.attributes(reading, reading.tokens.between(extents))

    def _is_users(
        self, text: Text, targets: Sequence[Target], cues: Sequence[list[Cue]]
    ) -> list[bool]:
        """Whether the user's tables have a say in each target's cues."""
        if self.shipped is None:
            return [False] * len(targets)
        return [
            own != usual or any(self.rules.is_users(text.plain[c.start : c.end]) for c in own)
            for own, usual in zip(cues, self.shipped.cues_of(text, targets), strict=True)
        ]


def _agreements(flags: Sequence[set[str]]) -> np.ndarray:
    """For each mention, a mask of the statuses that have the flag of the rules' verdict."""
    verdicts = np.array([FLAG_OF_STATUS.get(status_of_flags(own), "") for own in flags])
    return (verdicts[:, None] == [FLAG_OF_STATUS.get(s, "") for s in STATUSES]) & (verdicts != "")[
        :, None
    ]


def _by_cues(cues: list[Cue], score: float | None) -> Assessment:
    kept = [cue for cue in cues if cue.kind != OF_THE_NAME]
    kinds = {cue.kind for cue in kept}
    flags = frozenset(FLAG_OF_STATUS.get(kind, kind) for kind in kinds).intersection(FLAGS)
    return Assessment(status_of_flags(kinds), score, flags, kept)


def _by_reader(cues: list[Cue], number: int, score: float, is_history: bool) -> Assessment:
    """Cues that the reader overrules are dropped. "No family history" keeps both of its flags."""
    status, kinds = STATUSES[number], {cue.kind for cue in cues}.intersection(FLAGS)
    flags = {FLAG_OF_STATUS[status]} if status in FLAG_OF_STATUS else set()
    if flags & kinds:
        flags |= kinds
    if is_history and (status == PRESENT or HISTORICAL in kinds):
        flags.add(HISTORICAL)
    kept = [cue for cue in cues if cue.kind in flags]
    return Assessment(status, round(score, 3), frozenset(flags), kept)
