"""A sentence as the scope rules see it: its cues, grammar words and mentions."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from .cues import AFFIRMED, ITEM, NEXT, TOKEN, Meaning

Scopes = Sequence[tuple[str, str]]

_NOTHING = Meaning()
_NEXT_LABEL = re.compile(r"\s+[A-Z][\w /'-]{0,30}[:?]")
_PLUS = re.compile(r"(?<!\w)\+ ?[^\W\d]")
_SIGNS_APART = 80


class Target(NamedTuple):
    """A mention to be judged.

    names: Gives the names of its concept, and none where it has no link.
    is_finding: Says whether it is something that a patient has, unlike a test or a drug.
    """

    start: int
    end: int
    names: Callable[[], Sequence[str]] = tuple
    is_finding: Callable[[], bool] = lambda: True


@dataclass(slots=True)
class Mark:
    """A phrase of the tables, or the mention numbered `target`. `gap` counts the words before."""

    start: int
    end: int
    gap: int
    meaning: Meaning = _NOTHING
    target: int | None = None
    forward: Scopes = ()
    backward: Scopes = ()
    # Whether a list goes on from here to an "or".
    or_follows: bool = False


class Stretch(NamedTuple):
    """A stretch of text as tokens. `pieces` has them, and what lies between."""

    start: int
    pieces: list[str]
    words: list[str]

    @staticmethod
    def of(lowered: str, start: int, end: int) -> "Stretch":
        pieces = TOKEN.split(lowered[start:end])
        return Stretch(start, pieces, pieces[1::2])


def find_marks(
    stretch: Stretch, targets: Sequence[tuple[int, Target]], trie: dict[Any, Any]
) -> tuple[list[Mark], dict[int, list[Mark]], int]:
    """The marks in order, the cues inside each target, and the count of words after the last.

    targets: Numbered, in order, and without overlap.
    """
    words = stretch.words
    edges = list(accumulate(map(len, stretch.pieces), initial=stretch.start))
    starts, ends = edges[1::2], edges[2::2]
    marks: list[Mark] = []
    inside: dict[int, list[Mark]] = {}
    # Stretch before `done` belong to a mark or are counted, and those before `resume` to a phrase.
    done = resume = 0
    own = Mark(-1, -1, 0)
    for number, target in [*targets, (None, None)]:
        # A phrase stops at a target: "no change in" must not swallow "change in vision".
        limit = bisect_right(ends, target.start, 0, len(words)) if target else len(words)
        for at in range(resume, limit):
            if (node := trie.get(words[at])) is None or at < resume:
                continue
            meaning, last = None, at
            while node is not None:
                last += 1
                if None in node:
                    meaning, resume = node[None], last
                node = node.get(words[last]) if last < limit else None
            if meaning is None or meaning.is_void:
                continue
            mark = Mark(starts[at], ends[resume - 1], at - done if at > done else 0, meaning)
            if mark.end <= own.end and meaning.cues and own.target is not None:
                inside.setdefault(own.target, []).append(mark)
            # A mention that is a cue as a whole, such as "allergy", bears on its neighbours.
            if mark.end > own.end or (mark.start <= own.start and mark.end == own.end):
                marks.append(mark)
                done = resume
        if target:
            own = Mark(target.start, target.end, max(limit - done, 0), _NOTHING, number)
            marks.append(own)
            done, resume = bisect_left(starts, target.end, 0, len(words)), limit
    return marks, inside, max(len(words) - done, 0)


def choose_directions(marks: Sequence[Mark], words_after: int, text: str, limit: int) -> bool:
    """Give each cue the scopes that it has in this place, and say whether any has one.

    limit: The sentence's end.
    """
    signs_follow = None
    for at in range(len(marks) - 1, -1, -1):
        mark = marks[at]
        cues = mark.meaning.cues
        if not cues:
            continue
        after = _after_fillers(marks, at)
        opens = bool(words_after) if after is None else _is_object(after)
        if "answer" in cues and _is_answer(marks, at, opens, text):
            mark.backward = [(kind, ITEM) for kind, _ in cues["answer"]]
            # "Asthma? No" leaves no doubt.
            if marks[at - 1].target is None:
                marks[at - 1].meaning = Meaning(roles=marks[at - 1].meaning.roles)
            continue
        mark.forward, mark.backward = cues.get("forward", ()), cues.get("backward", ())
        if "either" in cues:
            # "Likely has asthma", against "Asthma likely is the cause".
            leads = at == 0 or marks[at - 1].target is None
            if opens or (leads and after is not None and "clause" in after.meaning.roles):
                mark.forward = [*mark.forward, *cues["either"]]
            else:
                mark.backward = [*mark.backward, *cues["either"]]
        if "sign" in cues and not _is_dash(marks, at, text, limit):
            # A form puts all its boxes on one side of their words, which its last box shows.
            signs_follow = not opens if signs_follow is None else signs_follow
            on_last, on_next = (text[i : i + 1].isalnum() for i in (mark.start - 1, mark.end))
            if on_last if on_last != on_next else signs_follow:
                mark.backward = [(kind, NEXT) for kind, _ in cues["sign"]]
            else:
                mark.forward = cues["sign"]
    if not any(mark.forward or mark.backward for mark in marks):
        return False
    _note_ors(marks)
    return True


def _is_object(mark: Mark) -> bool:
    """Whether this, or a word before it, is what a cue before it could be about."""
    meaning = mark.meaning
    if mark.gap or mark.target is not None:
        return True
    starts_a_phrase = "forward" in meaning.cues or not meaning.roles.isdisjoint(("opener", "known"))
    return starts_a_phrase and "preposition" not in meaning.roles and not meaning.ends


def _after_fillers(marks: Sequence[Mark], at: int) -> Mark | None:
    for mark in marks[at + 1 : at + 6]:
        if mark.gap or "filler" not in mark.meaning.roles:
            return mark
    return None


def _is_answer(marks: Sequence[Mark], at: int, opens: bool, text: str) -> bool:
    """As in "Edema: none" and "Fever: patient denies", but not "Pain: no radiation"."""
    first = at - 1 if at and "subject" in marks[at - 1].meaning.roles else at
    if first == 0 or marks[at].gap or marks[first].gap:
        return False
    before, mark = marks[first - 1], marks[at]
    is_parted = not before.meaning.roles.isdisjoint(("separator", "open"))
    if not is_parted and (before.target is None or not text[before.end : mark.start].isspace()):
        return False
    return not opens or (is_parted and bool(_NEXT_LABEL.match(text, mark.end)))


def _is_dash(marks: Sequence[Mark], at: int, text: str, limit: int) -> bool:
    """A bullet or a separator, unlike the minus of "+cough -fever"."""
    mark = marks[at]
    if text[mark.start : mark.end] not in "-–—":
        return False
    around = max(marks[0].start, mark.start - _SIGNS_APART), min(limit, mark.end + _SIGNS_APART)
    return not (text[mark.end : mark.end + 1].isalpha() and _PLUS.search(text, *around))


def _note_ors(marks: Sequence[Mark]) -> None:
    or_follows = False
    for mark in reversed(marks):
        mark.or_follows = or_follows
        meaning = mark.meaning
        if "or" in meaning.roles:
            or_follows = True
        elif meaning.ends or "clause" in meaning.roles or (mark.forward and _starts_a_list(mark)):
            or_follows = False


def _starts_a_list(mark: Mark) -> bool:
    return any(kind == AFFIRMED or reach not in (ITEM, NEXT) for kind, reach in mark.forward)
