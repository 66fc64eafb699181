"""A mention without the words around its concept, which are let go only where they must be."""

import re
from itertools import combinations

from ..rules import Modifier
from .lexicon import LEXICON


def _escaped(name: str) -> list[str]:
    return [re.escape(word.replace(" ", "_")) for word in LEXICON.listed(name)]


def _any_of(words: str) -> re.Pattern[str]:
    """Regular expressions, with an underscore for a space, and the lexicon's <classes>."""
    words = re.sub(r"<(\w+)>", lambda match: " ".join(_escaped(match[1])), words)
    choices = sorted((word.replace("_", r"\s+") for word in words.split()), key=len, reverse=True)
    return re.compile(rf"(?<![\w/-])(?=\w)({'|'.join(choices)})(?![\w/-])", re.IGNORECASE)


# These say nothing about which concept it is.
_FILLER_WORDS = {
    "history": r"""(?:past_)?(?:medical_)?history(?:_of)? status_post h/o s/p hx(?:_of)? known prior
        previous past remote""",
    "uncertain": "<doubt> rule_out r/o concern(?:ing)?_for consistent_with",
    "filler": r"""complain(?:s|ing|ts?)_of present(?:s|ed|ing)_with complicated_by due_to
        (?:evidence|signs?|symptoms?|episodes?|bouts?|diagnosis|sensation)_of secondary_to the ^an?
        <possessive> your this that these some (?:patient|pt)['’]s is are was were has had
        have been feels? felt appears? appeared underlying incidental documented reported
        newly(?:_diagnosed)?""",
}
# These may, so each goes only if no name has it.
_QUALIFIER_WORDS = {
    "severity": r"<severity> [1-4]\+ (?:grade|stage|class)_(?:[0-5]|i{1,3}|iv|v)[ab]?",
    "side": "<extent> (?:left|right)_(?:upper|middle|lower)_lobe",
    "course": "<course> resolved exacerbations?(?:_of)? flares?(?:-up)?(?:_of)? episodes?",
}
# These are never let go, since the mention would then say something else.
_KEPT_WORDS = {"family": r"family_(?:history|hx)(?:_of)? fhx?", "negated": "<denial> denies"}
_ALL_WORDS = _FILLER_WORDS | _QUALIFIER_WORDS | _KEPT_WORDS
_KINDS = {kind: _any_of(words) for kind, words in _ALL_WORDS.items()}
_FILLERS, _QUALIFIERS, _ANY = (
    _any_of(" ".join(words.values())) for words in (_FILLER_WORDS, _QUALIFIER_WORDS, _ALL_WORDS)
)
# What follows a term that was copied from a code list: "asthma NOS", "Asthma (J45)".
_OF_A_CODE_LIST = re.compile(
    r"(?:,? (?:NOS|nos|[Uu]nspecified|not otherwise specified)"
    r"| ?[(\[](?:[A-Z]\w+:[\w.]+|[A-Z]\d\d(?:\.\w+)?|[A-Z]?\d{6,})[)\]]){1,2}$"
)
_MAX_QUALIFIERS = 4


def modifiers(text: str) -> list[Modifier]:
    """What the words around a concept say: its severity, side, course, history and so on."""
    return [
        Modifier(kind, match[0], *match.span())
        for match in _ANY.finditer(text)
        for kind, pattern in _KINDS.items()
        if kind != "filler" and pattern.fullmatch(match[0])
    ]


def trimmings(text: str) -> list[str]:
    """The text without fillers, and then with fewer and fewer qualifiers. The last has none."""
    plain = _tidy(_FILLERS.sub(" ", _OF_A_CODE_LIST.sub("", text))) or text
    # The words between the qualifiers are at even positions.
    pieces = _QUALIFIERS.split(plain, maxsplit=_MAX_QUALIFIERS)
    qualifiers = range(1, len(pieces), 2)
    choices = (c for size in range(len(qualifiers) + 1) for c in combinations(qualifiers, size))
    trimmed = (" ".join(p for at, p in enumerate(pieces) if at not in gone) for gone in choices)
    return list(dict.fromkeys(filter(None, map(_tidy, trimmed)))) or [text]


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(",;: ")
