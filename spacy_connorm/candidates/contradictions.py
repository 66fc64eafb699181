"""What no similarity may override: numerals, sides, negating prefixes and the kind of thing."""

from collections import defaultdict
from functools import lru_cache

from ..mentions import Mention
from ..mentions.composites import splits
from ..mentions.medications import SALTS
from ..mentions.treatments import is_treatment_word, names_a_treatment
from ..terminology.folding import stems
from .query import Query
from .records import Candidate

# What a claim is about, such as ("number", "type"), and the values that a name gives it.
Claims = dict[tuple[str, str], frozenset[str]]

_SIDES = {"left": "side", "right": "side", "unilateral": "sides", "bilateral": "sides"}
_OPPOSED_PREFIXES = [("hypo", "hyper"), ("brady", "tachy"), ("micro", "macro"), ("oligo", "poly")]
_NEGATING_PREFIXES = ("non", "un", "in", "an", "a")
_UP = ["high", "increased", "elevated", "raised", "↑"]
_DOWN = ["low", "decreased", "reduced", "diminished", "↓"]
_LEVELS = dict.fromkeys(_UP, "up") | dict.fromkeys(_DOWN, "down")
_NOT_WHAT_IS_MEASURED = frozenset(["blood", "serum", "plasma", "circulating", "level", "of", "in"])
_ANY = ""


def contradicts(query: Query, candidate: Candidate) -> bool:
    """Whether a name of the candidate says the opposite of the mention, and none says the same."""
    if "exact" in candidate.evidence or not candidate.answer:
        return False
    keys = [name.key for name in query.names_of(candidate.answer)]
    if _is_another_kind(query.mention, keys) or _adds_a_level(query.mention.key, "".join(keys[:1])):
        return True
    theirs = list(map(claims, keys))
    for topic, ours in claims(query.mention.key).items():
        stated = [name[topic] for name in theirs if topic in name]
        if not stated or any(ours <= values or values <= ours for values in stated):
            continue
        # A general concept can have a subtype among its synonyms: then only its own name counts.
        may_be_general = (
            topic[1] == _ANY or len(set(stated)) > 1 or "contained" in candidate.evidence
        )
        if topic[0] not in ("number", "letter") or not may_be_general or topic in theirs[0]:
            return True
    return False


def _is_another_kind(mention: Mention, names: list[str]) -> bool:
    """A hernia repair is no hernia, nor an asthma inhaler asthma."""
    if not names_a_treatment(mention.key) or splits(mention.text):
        return False
    return not any(is_treatment_word(word) for name in names for word in name.split())


def _adds_a_level(key: str, preferred: str) -> bool:
    """The bare "testosterone" is no increased testosterone."""
    ours, theirs = set(key.split()), set(preferred.split())
    return ours < theirs and ours.isdisjoint(_LEVELS) and not theirs.isdisjoint(_LEVELS)


@lru_cache(maxsize=100_000)
def claims(key: str) -> Claims:
    words = stems(key)
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for position, word in enumerate(words):
        previous = words[position - 1] if position else _ANY
        if word[0].isdigit() or _is_letter(word, previous):
            kind = "number" if word[0].isdigit() else "letter"
            found[kind, _ANY].add(word)
            found[kind, previous].add(word)
        elif word in SALTS:
            found["salt", _ANY].add(word)
        elif word in _SIDES:
            found[_SIDES[word], _ANY].add(word)
        elif word in _LEVELS:
            following = words[position + 1 :] or words[:position]
            measured = next((w for w in following if w not in _NOT_WHAT_IS_MEASURED), _ANY)
            found["level", measured].add(_LEVELS[word])
        elif len(word) > 3:
            found["holds", word].add("no" if previous == "non" else "yes")
            for topic, value in _prefix_claims(word, words[position + 1 : position + 2]):
                found[topic].add(value)
    return {topic: frozenset(values) for topic, values in found.items()}


def _is_letter(word: str, previous: str) -> bool:
    """As in "hepatitis B", but not the article, nor the X of "X-linked"."""
    return len(word) == 1 and word.isalpha() and word != "x" and (word != "a" or bool(previous))


def _prefix_claims(word: str, following: list[str]) -> list[tuple[tuple[str, str], str]]:
    found = []
    for pair in _OPPOSED_PREFIXES:
        for prefix in pair:
            if word.startswith(prefix):
                root = word.removeprefix(prefix) or "".join(following)
                found.append(((pair[0], root[:4]), prefix))
    for prefix in _NEGATING_PREFIXES:
        if word.startswith(prefix) and len(word) >= len(prefix) + 5:
            found.append((("holds", word.removeprefix(prefix)), "no"))
    return found
