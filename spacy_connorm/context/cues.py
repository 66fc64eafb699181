"""The cue tables, and what each phrase of them does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..errors import ConnormError
from ..text.flags import (
    ALLERGY,
    FLAGS,
    HYPOTHETICAL,
    NEGATED,
    PLANNED,
    RESOLVED,
    STOPPED,
    read_kind,
)
from ..text.phrase_tables import Row, check_braces, expand, read_rows

# A normal result, which denies a finding but not the test that gave it.
NORMAL = "normal"
# A form's "yes".
AFFIRMED = "affirmed"
_SCOPED_AS = dict.fromkeys([NORMAL, RESOLVED, STOPPED], NEGATED)
_SCOPED_AS |= dict.fromkeys([ALLERGY, PLANNED], HYPOTHETICAL)
_ByPhrase = dict[tuple[str, ...], list[tuple[str, ...]]]
LIST, ITEM, NEXT, OWNER = REACHES = ("list", "item", "next", "owner")
_CUE_DIRECTIONS = ("forward", "backward", "both", "either", "sign", "answer", "inside")
_DIRECTIONS = (*_CUE_DIRECTIONS, "end", "aside", "ignore")
_OTHER_DIRECTIONS = {"": "forward", "bidirectional": "both", "terminate": "end", "pseudo": "ignore"}
_TITLES = [
    ["cue", "phrase", "literal", "trigger", "text"],
    ["kind", "flag", "category", "type"],
    ["direction"],
    ["reach", "scope"],
]
_LIST_NAME = re.compile(r"<[a-z_]+>")
# The lists that the scope rules read. Other lists only stand in patterns.
_ROLES = ["and", "or", "filler", "preposition", "clause", "singular", "opener", "affirms"]
_ROLES += ["owns", "known", "resumes", "subject"]
_ROLES_OF_SIGNS = {"comma": ",", "filler": "/", "open": "(", "close": ")", "colon": ":"}
_ROLES_OF_SIGNS["separator"] = ":-=?|"
_ENDS_ALL = " ".join(FLAGS), "end", ""

# Stops, quotation marks and a hyphen within a word are left out.
TOKEN = re.compile(r"([^\W_]+|[^\w\s.'\"“”*-]|-(?:(?<![^\W_]-)|(?![^\W_])))")
_PLAIN_FORMS = [("’", "'"), ("–", "-"), ("—", "-"), ("−", "-")]


@dataclass(eq=False)
class Meaning:
    """All that the tables say of one phrase. With nothing, it is a false cue."""

    # For each direction, pairs of kind and reach.
    cues: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    ends: frozenset[str] = frozenset()
    hides: frozenset[str] = frozenset()
    roles: frozenset[str] = frozenset()

    @cached_property
    def is_void(self) -> bool:
        return not (self.cues or self.roles or self.ends or self.hides)


class Cues:
    """A later table's rows for a phrase replace an earlier one's, and its lists extend them."""

    def __init__(self, grammar: Sequence[Row], tables: Sequence[Sequence[Row]]) -> None:
        self.lists = word_lists([grammar, *tables])
        rules: _ByPhrase = {}
        for table in tables:
            rules |= self._by_phrase(table)
        of_grammar = self._by_phrase(grammar)
        for phrase, rows in of_grammar.items():
            rules[phrase] = rules.get(phrase, []) + rows
        roles: dict[tuple[str, ...], frozenset[str]] = defaultdict(frozenset)
        for role, phrase in self._roles():
            roles[phrase] |= {role}
        ending: _ByPhrase = {(sign,): [_ENDS_ALL] for sign in ";|•"}
        # Tens of thousands of phrases share a few hundred meanings.
        meaning_of = cache(_meaning)
        meanings = {
            phrase: meaning_of(
                (*rules.get(phrase, ()), *ending.get(phrase, ())), roles.get(phrase, frozenset())
            )
            for phrase in (*rules, *roles, *ending)
        }
        self.trie = _trie(meanings)
        # Each cue has one of these words, so a sentence with none needs no closer look.
        self.keywords: set[str] = set()
        common = {word for phrase in of_grammar for word in phrase}
        common |= {w for role in _ROLES for text in self.listed(role) for w in text.split()}
        for phrase in sorted(filter(None, rules), key=len):
            if self.keywords.isdisjoint(phrase) and meanings[phrase].cues:
                self.keywords.add(max(phrase, key=lambda word: (word not in common, len(word))))

    def listed(self, name: str) -> frozenset[str]:
        return listed(self.lists, name)

    def _by_phrase(self, table: Sequence[Row]) -> _ByPhrase:
        rules = defaultdict(list)
        for pattern, *rule in table:
            for text in () if _LIST_NAME.fullmatch(rule[0]) else expand(pattern, self.lists):
                rules[words_of(text)].append(tuple(rule))
        return rules

    def _roles(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        for role in _ROLES:
            yield from ((role, words_of(text)) for text in self.lists.get(f"<{role}>", ()))
        for role, signs in _ROLES_OF_SIGNS.items():
            yield from ((role, (sign,)) for sign in signs)


def _trie(meanings: dict[tuple[str, ...], Meaning]) -> dict[Any, Any]:
    """Each node maps a token to the next node, and None to the meaning of the phrase so far."""
    root: dict[Any, Any] = {}
    for phrase, meaning in meanings.items():
        node = root
        for word in phrase:
            node = node.setdefault(word, {})
        node[None] = meaning
    return root


def _meaning(rules: Sequence[Row], roles: frozenset[str]) -> Meaning:
    meaning = Meaning(roles=roles)
    for rule in rules:
        _add_rule(meaning, *rule)
    return meaning


def word_lists(tables: Sequence[Sequence[Row]]) -> dict[str, list[str]]:
    """The phrases of each list, such as "<relative>"."""
    lists: dict[str, list[str]] = defaultdict(list)
    for pattern, kind, _, _ in (row for table in tables for row in table):
        if _LIST_NAME.fullmatch(kind):
            lists[kind].extend(list(expand(pattern, lists)))
    return dict(lists)


def listed(lists: dict[str, list[str]], name: str) -> frozenset[str]:
    """A list's phrases as cues are matched."""
    return frozenset(" ".join(words_of(text)) for text in lists.get(f"<{name}>", ()))


def _add_rule(meaning: Meaning, kinds: str, direction: str, reach: str) -> None:
    if direction == "end":
        meaning.ends |= set(kinds.split())
    elif direction == "aside":
        meaning.hides |= set(kinds.split())
    for side in ("forward", "backward") if direction == "both" else (direction,):
        if side in _CUE_DIRECTIONS:
            pairs = meaning.cues.setdefault(side, [])
            pairs += [(kind, reach) for kind in kinds.split() if (kind, reach) not in pairs]


def plain(text: str) -> str:
    """The text as cues are matched in it. Offsets stay as they are."""
    lowered = text.lower()
    if len(lowered) != len(text):
        lowered = "".join(character.lower()[0] for character in text)
    for fancy, simple in () if lowered.isascii() else _PLAIN_FORMS:
        lowered = lowered.replace(fancy, simple)
    return lowered


def words_of(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(plain(text)))


def flag_of(kind: str) -> str:
    """The flag whose scope rules a kind of cue follows."""
    return _SCOPED_AS.get(kind, kind)


def read_cues(path: Path) -> list[Row]:
    return read_rows(path, _TITLES, _checked)


def _checked(row: Row) -> Row:
    pattern, kinds, direction, reach = row[0], *map(str.lower, row[1:])
    if not words_of(pattern):
        raise ConnormError("the row needs a cue.")
    check_braces(pattern)
    if _LIST_NAME.fullmatch(kinds):
        return [pattern, kinds, "", ""]
    if kinds in ("ignore", "pseudo", "terminate", "end") and not direction:
        kinds, direction = "all", kinds
    direction = _OTHER_DIRECTIONS.get(direction, direction)
    if direction not in _DIRECTIONS:
        raise ConnormError(f"the direction must be one of: {', '.join(_DIRECTIONS)}.")
    if reach not in ("", *REACHES):
        raise ConnormError(f"the reach must be one of: {', '.join(REACHES)}.")
    if direction == "ignore":
        return [pattern, "", direction, ""]
    if not kinds:
        raise ConnormError("the row needs a kind, such as negated.")
    return [pattern, " ".join(_kinds(kinds, direction)), direction, reach or LIST]


def _kinds(cell: str, direction: str) -> Iterator[str]:
    for name in re.findall(r"\w+", cell) or [cell]:
        if name in ("all", "terminate") and direction not in _CUE_DIRECTIONS:
            yield from FLAGS
        else:
            yield read_kind(name, (*FLAGS, *_SCOPED_AS, AFFIRMED))
