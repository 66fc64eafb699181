"""How far a cue reaches. One pass in each direction carries the open scopes along."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ..text.flags import FAMILY, HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from .cues import AFFIRMED, ITEM, LIST, NEXT, OWNER, flag_of
from .marks import Mark

# The most plain words between a cue and a mention, counted anew at each item of a list.
_WORDS_FORWARD = {LIST: 14, ITEM: 8, NEXT: 2, OWNER: 14}
_WORDS_BACKWARD = {LIST: 7, ITEM: 5, NEXT: 0, OWNER: 7}
_JOINERS = frozenset(["comma", "and", "or"])
# What may stand between a mention and a cue after it: "edema (was) absent", "ileus, resolved".
_BEFORE_A_CUE = frozenset(["clause", "filler", "separator", "open", "comma"])


@dataclass(slots=True)
class _Scope:
    cue: Mark
    kind: str
    flag: str
    reach: str
    depth: int = 0
    words: int = 0
    # Nothing but grammar words and cues has come yet, so the cue's own clause is still opening.
    is_fresh: bool = True
    # Within an aside, which the next item of the list ends.
    is_hidden: bool = False
    is_owned: bool = False
    joiners: frozenset[str] = frozenset()


def reached(marks: Sequence[Mark]) -> Iterator[tuple[int, str, Mark]]:
    """Each target's number, with the kind and the mark of each cue that reaches it."""
    return chain(_forward(marks), _backward(marks))


def _forward(marks: Sequence[Mark]) -> Iterator[tuple[int, str, Mark]]:
    scopes: list[_Scope] = []
    depth = 0
    for at, mark in enumerate(marks):
        if not scopes and not mark.forward:
            continue
        roles = mark.meaning.roles
        depth += ("open" in roles) - ("close" in roles)
        scopes = [s for s in scopes if s.depth <= depth and _goes_on(s, marks, at)]
        if mark.target is not None:
            is_known = at > 0 and mark.gap <= 1 and "known" in marks[at - 1].meaning.roles
            for scope in scopes:
                if _covers(scope, is_known):
                    yield mark.target, scope.kind, scope.cue
                scope.is_fresh = False
                scope.words += 1
        for kind, reach in mark.forward:
            if kind == AFFIRMED:
                scopes = [scope for scope in scopes if scope.flag != NEGATED]
            else:
                # The nearest cue of a sort stands for the others, which keeps the pass linear.
                scopes = [s for s in scopes if s.kind != kind or s.reach != reach]
                scopes.append(_Scope(mark, kind, flag_of(kind), reach, depth))


def _covers(scope: _Scope, is_known: bool) -> bool:
    # In "if her asthma worsens" the asthma is in no doubt.
    if scope.is_hidden or (is_known and scope.flag in (UNCERTAIN, HYPOTHETICAL)):
        return False
    if scope.reach == OWNER:
        scope.is_owned |= scope.is_fresh
        return scope.is_owned
    return scope.reach != NEXT or not scope.words


def _goes_on(scope: _Scope, marks: Sequence[Mark], at: int) -> bool:
    """Whether a forward scope passes this mark. It is brought up to date on the way."""
    mark, flag = marks[at], scope.flag
    roles = mark.meaning.roles
    if mark.gap:
        scope.words += mark.gap
        scope.is_fresh = False
    if scope.words > _WORDS_FORWARD[scope.reach] or flag in mark.meaning.ends:
        return False
    if not roles.isdisjoint(_JOINERS):
        return _passes_joiner(scope, mark)
    if mark.target is not None:
        return flag != NEGATED or not _is_subject(scope, marks, at)
    if scope.reach == NEXT:
        return "filler" in roles or (bool(mark.forward) and not scope.words)
    scope.is_owned |= not roles.isdisjoint(("owns", "separator", "close"))
    # Right after its cue, "with" belongs to the cue, and "cause of" does not.
    if flag in mark.meaning.hides and not (
        scope.is_fresh and (flag != NEGATED or "preposition" in roles)
    ):
        scope.is_hidden = True
    scope.is_hidden &= "resumes" not in roles
    if scope.is_fresh:
        return True
    joined_by = _joiner_before(marks, at)
    if "clause" in roles:
        if flag == HYPOTHETICAL:
            return "comma" not in joined_by
        return flag == FAMILY or (flag == UNCERTAIN and not joined_by) or "or" in joined_by
    if "colon" in roles:
        return flag in (FAMILY, HYPOTHETICAL)
    # "no effusion, mild edema", against "no fever, severe pain or rash"
    is_new_item = "opener" in roles and joined_by and "or" not in joined_by
    return not (is_new_item and flag in (NEGATED, UNCERTAIN) and not mark.or_follows)


def _joiner_before(marks: Sequence[Mark], at: int) -> frozenset[str]:
    """The joiners just before a mark, as in ", and then"."""
    found: frozenset[str] = frozenset()
    for before in range(at - 1, max(at - 4, -1), -1):
        roles = marks[before].meaning.roles
        if marks[before + 1].gap or not ("filler" in roles or roles & _JOINERS):
            break
        found |= roles & _JOINERS
    return found


def _passes_joiner(scope: _Scope, mark: Mark) -> bool:
    roles = mark.meaning.roles
    # A cue just before a joiner has had its say, as in "No, she has a fever".
    is_spent = scope.is_fresh and not scope.joiners and "or" not in roles
    if is_spent and scope.flag not in (FAMILY, HYPOTHETICAL):
        return False
    is_listing = "or" in roles or ("comma" in roles and mark.or_follows and not scope.is_fresh)
    if scope.reach in (ITEM, NEXT) and not is_listing:
        return False
    scope.joiners = roles
    scope.words = 0
    scope.is_hidden &= "and" in roles
    return True


def _is_subject(scope: _Scope, marks: Sequence[Mark], at: int) -> bool:
    """Whether the mention starts a statement of its own, as in "no fever, cough persists"."""
    if not scope.joiners or "or" in scope.joiners or at + 1 == len(marks) or marks[at].or_follows:
        return False
    return not marks[at + 1].gap and "affirms" in marks[at + 1].meaning.roles


def _backward(marks: Sequence[Mark]) -> Iterator[tuple[int, str, Mark]]:
    scopes: list[_Scope] = []
    for at in range(len(marks) - 1, -1, -1):
        mark = marks[at]
        if not scopes and not mark.backward:
            continue
        scopes = [scope for scope in scopes if _goes_back(scope, mark, marks[at + 1])]
        if mark.target is not None:
            for scope in scopes:
                if not _is_in_aside(scope.flag, marks, at):
                    yield mark.target, scope.kind, scope.cue
                scope.is_fresh = False
                scope.words += 1
        for kind, reach in mark.backward:
            scopes = [s for s in scopes if s.flag != (NEGATED if kind == AFFIRMED else kind)]
            scopes.append(_Scope(mark, kind, flag_of(kind), reach))


def _goes_back(scope: _Scope, mark: Mark, following: Mark) -> bool:
    roles, flag = mark.meaning.roles, scope.flag
    if following.gap:
        scope.words += following.gap
        scope.is_fresh = False
    if scope.words > _WORDS_BACKWARD[scope.reach]:
        return False
    if scope.is_fresh and not roles.isdisjoint(_BEFORE_A_CUE):
        if scope.reach == LIST and flag != FAMILY and roles & {"singular", "comma", "open"}:
            scope.reach = ITEM
        return (
            scope.reach != NEXT or not roles & {"comma", "separator"} or mark.end == following.start
        )
    if flag in mark.meaning.ends or "colon" in roles or "open" in roles:
        return False
    if mark.target is not None:
        return True
    if roles.isdisjoint(_JOINERS):
        return scope.reach != NEXT and (flag == FAMILY or "clause" not in roles)
    is_new_item = not following.gap and following.meaning.roles & {"opener", "known"}
    if scope.is_fresh or is_new_item or (scope.reach != LIST and "or" not in roles):
        return False
    # A comma belongs to a list only if that list closes with "and" or "or".
    if "comma" in roles and not scope.joiners:
        return False
    scope.joiners, scope.words = roles, 0
    return True


def _is_in_aside(flag: str, marks: Sequence[Mark], at: int) -> bool:
    """In "pain from the fracture has resolved", only the pain has."""
    for before in range(at - 1, max(at - 3, 0), -1):
        if flag in marks[before].meaning.hides:
            return flag != HISTORICAL and marks[before - 1].target is not None
        if marks[before].target is not None:
            break
    return False
