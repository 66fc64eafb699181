"""What no similarity may override: numerals, sides, negating prefixes and the kind of thing."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import chain

from ...lang import LanguageRules
from ...mentions import Mention
from ...mentions.coordination import splits

# What a claim is about, such as ("number", "type"), and the values that a name gives it.
Claims = dict[tuple[str, str], set[str]]

_SHORTEST_NEGATED = 5
_ANY = ""


def contradicts(mention: Mention, keys: Sequence[str], is_contained: bool) -> bool:
    """Whether one of a concept's names says the opposite of the mention, and none says the same.

    keys: The names, the preferred one first.
    is_contained: Whether one of them stands inside the mention.
    """
    words = (word for key in keys for word in key.split())
    if is_a_treatment(mention) and not any(map(mention.rules.is_treatment_word, words)):
        return True
    return _conflict(negations, mention, keys) or claims_otherwise(mention, keys, is_contained)


def claims_otherwise(mention: Mention, keys: Sequence[str], is_contained: bool) -> bool:
    """The part of `contradicts` that needs only the preferred name and those that have claims."""
    return bool(keys) and (
        _adds_a_level(mention, keys[0]) or _conflict(claims, mention, keys, is_contained)
    )


def is_a_treatment(mention: Mention) -> bool:
    """A hernia repair is no hernia, nor an asthma inhaler asthma."""
    return mention.rules.names_a_treatment(mention.key) and not splits(mention.text, mention.rules)


def _conflict(
    read: Callable[..., Claims], mention: Mention, keys: Sequence[str], is_contained: bool = False
) -> bool:
    if not (own := read(mention.key, mention.rules)):
        return False
    theirs = [read(key, mention.rules) for key in keys]
    for topic, ours in own.items():
        stated = [name[topic] for name in theirs if topic in name]
        if not stated or any(ours <= values or values <= ours for values in stated):
            continue
        if topic[0] not in ("number", "letter") or topic in theirs[0]:
            return True
        # A general concept can have a subtype among its synonyms: then only its own name counts.
        if topic[1] != _ANY and not is_contained and all(v == stated[0] for v in stated):
            return True
    return False


def _adds_a_level(mention: Mention, preferred: str) -> bool:
    """The bare "testosterone" is no increased testosterone."""
    if mention.rules.levels.keys().isdisjoint(theirs := preferred.split()):
        return False
    ours = set(mention.key.split())
    return ours < set(theirs) and ours.isdisjoint(mention.rules.levels)


@lru_cache(maxsize=8192)
def claims(key: str, rules: LanguageRules) -> Claims:
    """What a name states, such as a number or a side, that another could contradict."""
    words, previous = rules.stems(key), _ANY
    found: Claims = {}
    for position, word in enumerate(words):
        if word[0].isdigit() or (len(word) == 1 and _is_letter(word, previous, rules)):
            kind = "number" if word[0].isdigit() else "letter"
            found.setdefault((kind, _ANY), set()).add(word)
            found.setdefault((kind, previous), set()).add(word)
        elif word in rules.lexicon["salt"] or word in rules.sides:
            found.setdefault((rules.sides.get(word, "salt"), _ANY), set()).add(word)
        elif word in rules.levels:
            following = words[position + 1 :] or words[:position]
            measured = next(
                (w for w in following if w not in rules.lexicon["around a level"]), _ANY
            )
            found.setdefault(("level", measured), set()).add(rules.levels[word])
        elif word.startswith(opposed_prefixes(rules)):
            pairs = rules.lexicon.pairs("opposed prefix")
            [(topic, prefix)] = [(p[0], x) for p in pairs for x in p if word.startswith(x)]
            root = word.removeprefix(prefix) or "".join(words[position + 1 : position + 2])
            found.setdefault((topic, root[:4]), set()).add(prefix)
        previous = word
    return found


@cache
def opposed_prefixes(rules: LanguageRules) -> tuple[str, ...]:
    """All the prefixes that have an opposite, such as hyper- and hypo-."""
    return tuple(chain(*rules.lexicon.pairs("opposed prefix")))


def _is_letter(word: str, previous: str, rules: LanguageRules) -> bool:
    """As in "hepatitis B", but not the article, nor the X of "X-linked"."""
    return (
        word.isalpha()
        and word != "x"
        and (word not in rules.lexicon["one letter word"] or bool(previous))
    )


@lru_cache(maxsize=8192)
def negations(key: str, rules: LanguageRules) -> Claims:
    """For each of a name's longer words, whether it is affirmed or negated."""
    found: Claims = {}
    words = rules.stems(key)
    for previous, word in zip([_ANY, *words], words, strict=False):
        if len(word) > 3:
            found.setdefault(("holds", word), set()).add(
                "no" if previous in rules.lexicon["negating word"] else "yes"
            )
            for root in _negated_by(word, rules):
                found.setdefault(("holds", root), set()).add("no")
    return found


def _negated_by(word: str, rules: LanguageRules) -> list[str]:
    if not word.startswith(rules.lexicon.listed("negating prefix")):
        return []
    roots = (word.removeprefix(prefix) for prefix in rules.lexicon.listed("negating prefix"))
    return [root for root in roots if _SHORTEST_NEGATED <= len(root) < len(word)]


def opposites(words: Sequence[str], rules: LanguageRules) -> list[str]:
    """Stems, most of them no words, without which no name denies what these say, but by "non"."""
    found = [root for word in words for root in _negated_by(word, rules)]
    found += [
        p + w
        for w in words
        if len(w) >= _SHORTEST_NEGATED
        for p in rules.lexicon.listed("negating prefix")
    ]
    return found + [
        word
        for previous, word in zip(words, words[1:], strict=False)
        if previous in rules.lexicon["negating word"]
    ]
