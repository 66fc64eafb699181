"""The ways in which one phrase may name several concepts, as "breast and ovarian cancer" does."""

import re
from functools import cache
from typing import NamedTuple

from ..lang import LanguageRules

# Not the slash of "120/80", "mg/dL" or "h/o".
_SLASH = r"(?<=[^\W\d]{3})/(?=[^\W\d]{2})|(?<=[^\W\d]{2})/(?=[^\W\d]{3})|(?<=[A-Z]{2})/(?=[A-Z]{2})"
_PLUS = r"(?<=\w{3})\+(?=[^\W\d]{2})"
_COMMA = r"[,;](?!\d)\s*"
_MAX_LENGTH = 400
_MAX_CONJUNCTS = 8
_MAX_OWN_WORDS = 3


class Split(NamedTuple):
    """One phrase for each conjunct, and how many words they all share."""

    parts: tuple[str, ...]
    shared: int


@cache
def _patterns(rules: LanguageRules) -> list[re.Pattern[str]]:
    """What shows that a phrase is a list, what parts its items, and a prefix that stands alone."""
    joint = (
        rf"(?:,\s*|\s+)(?i:{rules.lexicon.pattern('conjunction')})\s+|\s+[&/+]\s+|{_PLUS}|{_SLASH}"
    )
    # One comma and a space make an inversion, as in "failure, renal". More, or less, make a list.
    is_list = rf"{joint}|{_COMMA}\S.*{_COMMA}|[,;][^\W\d]"
    prefix = f"(?i){rules.lexicon.pattern('elided prefix')}"
    return [re.compile(pattern) for pattern in (is_list, f"{joint}|{_COMMA}", prefix)]


def splits(text: str, rules: LanguageRules) -> list[Split]:
    """The first conjunct may lend its first words to the others, and the last its last words."""
    is_list, separator, elided_prefix = _patterns(rules)
    if len(text) > _MAX_LENGTH or not is_list.search(text):
        return []
    conjuncts = [words for part in separator.split(text) if (words := part.split())]
    if not 2 <= len(conjuncts) <= _MAX_CONJUNCTS:
        return []
    first, *middle, last = conjuncts
    for words in conjuncts[:-1]:
        # "hypo- and hyperglycemia"
        root = elided_prefix.match(last[0])
        if root and elided_prefix.fullmatch(prefix := words[-1].removesuffix("-")):
            words[-1] = prefix + last[0][root.end() :]
    found = []
    for lent in _lendable(first):
        for kept in (len(last) - count for count in _lendable(last)):
            own = [first[lent:], *middle, last[:kept]]
            parts = (" ".join([*first[:lent], *words, *last[kept:]]) for words in own)
            found.append(Split(tuple(parts), lent + len(last) - kept))
    return found


def _lendable(words: list[str]) -> list[int]:
    """A conjunct lends nothing, or all but a few words."""
    return [0, *range(max(1, len(words) - _MAX_OWN_WORDS), len(words))]
