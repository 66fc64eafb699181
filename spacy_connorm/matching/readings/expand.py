"""The other ways in which a clinician's mention may be read."""

import heapq
import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from ...index.lexical.spelling import corrections, known_nouns
from ...index.lexical.words import WordTable, remembered
from ...lang import LanguageRules
from ...terminology import NameKind
from ...text.shorthand import Shorthand, table_key
from ..candidates.query import Query
from .reading import Priors, Reading, Variant

MAX_WORDS = 20
_SENSES = 6
_LOWEST_SHARE = 0.03
_WORD = re.compile(r"[^\W\d]+")
_BARE_NUMBER = re.compile(r"(?<=[a-z] )(?=\d( [a-z])?$)")


def expand(
    query: Query, shorthand: Shorthand, priors: Priors, coders: Sequence[Callable[[str], str]] = ()
) -> list[Reading]:
    """A mention's readings, and none where it can only mean what it says.

    coders: For each coder, what gives the part of a text that it needs explained.
    """
    text, names, rules = query.mention.text, query.own_names, query.rules
    is_taught = any(name.kind in (NameKind.ADDED, NameKind.TRAINING) for name in names)
    if is_taught or not 0 < len(query.mention.key.split()) <= MAX_WORDS:
        return []
    # A name is read in no other way, unless it is an abbreviation as a whole.
    if names and table_key(text) not in shorthand.table:
        return []
    text = rules.folding.broken_word.sub(lambda match: _mend(match, query), text)
    for to_expand in coders:
        if not (text := to_expand(text)):
            return []
    order = rules.parse_order(text)
    plain, readings = order.drug if order else text, []
    for expanded, prior in _expansions(plain, query, shorthand, priors):
        if order and order.details:
            readings.append(Reading(prior, _drugs(expanded, order.details, rules), is_drug=True))
            continue
        # The "IV" of "cranial nerve IV palsy" is no route, so the whole text is tried first.
        variants = [Variant(text)] * bool(order) + _variants(expanded, query, priors)
        if coders:
            # There a history, a side or a specimen is part of the code.
            variants = list(dict.fromkeys([Variant(expanded), *variants]))
        readings.append(Reading(prior, variants, is_expanded=expanded != plain))
    if all(r.variants == [Variant(query.mention.text)] and not r.is_drug for r in readings):
        return []
    modifiers = rules.modifiers(query.mention.text)
    return [reading._replace(modifiers=modifiers) for reading in readings]


def _drugs(drug: str, details: str, rules: LanguageRules) -> list[Variant]:
    """The product, then the ingredient with its salt, then without."""
    words = drug.split()
    # In "calcium gluconate" the salt is the drug.
    if words[0].lower() not in rules.lexicon["salt"]:
        words = [word for word in words if word.lower() not in rules.lexicon["salt"]]
    return list(map(Variant, dict.fromkeys([f"{drug} {details}", drug, " ".join(words)])))


def _expansions(
    text: str, query: Query, shorthand: Shorthand, priors: Priors
) -> list[tuple[str, float]]:
    """The likeliest choices of a sense for each abbreviation."""
    beam, position, rules = [("", 1.0)], 0, query.rules
    for start, end, senses, _ in shorthand.find(text, lambda *_: query.mention.in_capitals):
        written = text[start:end]
        if len(written) == 1 and _is_part_of_a_term(text, start, query.dictionary.word_table):
            continue
        key = rules.fold(written)
        is_word = rules.is_ordinary_word(written) or query.dictionary.word_table.has(
            rules.stem(key)
        )
        own = {name.answer for name in query.equal_to(key)}
        listed = {name.answer for sense in senses for name in query.named(sense)}
        # Where the table has the terminology's own sense, it also knows how common that is.
        literal = priors.as_word if is_word and not own else priors.as_neither
        literal = priors.as_name if own - listed else literal
        # A space, for the "w/" of "w/pain".
        gap = " " * text[end : end + 1].isalnum()
        choices = [*((sense + gap, share) for sense, share in senses.items()), (written, literal)]
        grown = [(f"{t}{text[position:start]}{s}", p * q) for t, p in beam for s, q in choices]
        beam, position = heapq.nlargest(_SENSES, grown, key=lambda pair: pair[1]), end
    total = math.fsum(prior for _, prior in beam)
    choices = [(start + text[position:], prior / total) for start, prior in beam]
    # A rare sense that is a concept here is still a better candidate than a look-alike.
    return [(t, p) for t, p in choices if p >= _LOWEST_SHARE or (t != text and query.named(t))]


def _is_part_of_a_term(text: str, position: int, word_table: WordTable) -> bool:
    """Names say "T cell" and "troponin T", so there the letter is no temperature."""
    rules = word_table.rules
    before, after = (
        rules.stems(rules.fold(part)) for part in (text[:position], text[position + 1 :])
    )
    pairs = pairwise([*before[-1:], text[position].lower(), *after[:1]])
    return any(_has_pair(pair, word_table) for pair in pairs)


@remembered
def _has_pair(pair: tuple[str, str], word_table: WordTable) -> bool:
    return word_table.has_pair(pair)


def _variants(text: str, query: Query, priors: Priors) -> list[Variant]:
    """The first trimming as it is, and then the first that is a name or else the last."""
    if query.named(text):
        return [Variant(text)]
    trimmed = query.rules.trimmings(text)
    for position, variant in enumerate(trimmed):
        forms = (form for form in _forms(variant, query, priors) if form.text != text)
        if named := next((form for form in forms if query.named(form.text)), None):
            return [Variant(trimmed[0]), named] if position else [named]
    return list(map(Variant, dict.fromkeys([trimmed[0], trimmed[-1]])))


def _mend(match: re.Match[str], query: Query) -> str:
    """Join "thrombo- cytopenia" and "co-infection", but not "iron- deficiency"."""
    text, word_table = match.string, query.dictionary.word_table
    first, second = _WORD.findall(text[: match.start()])[-1], _WORD.findall(text[match.end() :])[0]
    joined, *halves = (
        query.rules.stem(query.rules.fold(w)) for w in (first + second, first, second)
    )
    if not word_table.has(joined):
        return match[0]
    is_usual = match[0] == "-" and _has_pair(tuple(halves), word_table)
    return match[0] if is_usual else ""


def _forms(text: str, query: Query, priors: Priors) -> Iterator[Variant]:
    yield Variant(text)
    key = query.rules.fold(text)
    if _BARE_NUMBER.search(key):
        kinds = query.rules.lexicon.listed("before a number")
        yield from (Variant(_BARE_NUMBER.sub(f"{word} ", key)) for word in kinds)
    words = key.split()
    for start, end, meaning in query.dictionary.wordings.find(query.rules.stems(key)):
        yield Variant(" ".join([*words[:start], *meaning, *words[end:]]))
    for position, word in enumerate(words):
        before, after = words[:position], words[position + 1 :]
        for noun in known_nouns(word, query.dictionary.word_table):
            yield Variant(" ".join([*before, noun, *after]))
        for correction in corrections(word, query.dictionary.word_table):
            yield Variant(" ".join([*before, correction, *after]), priors.corrected)
