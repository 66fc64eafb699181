"""What the words around a name make of it, such as whether potassium is given or measured."""

import re

from .lexicon import LEXICON

_DOSE = rf"[\d.,/-]+\s?(?:{LEXICON.pattern('dose unit')}s?|ml)(?<!%)\b(?!\s?/\s?d?l\b)"
_GIVEN_AFTER = re.compile(
    rf"""\s(?:{_DOSE}|(?:supplement|replet|replacement|tablet|pill|capsule|infusion|injection|drip
    |therapy|daily|nightly|twice|once|orally|by\ mouth|dose)|(?:po|iv|bid|tid|qd|prn)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_MEASURED_AFTER = re.compile(
    r""":?\s{0,2}(?:levels?\b|(?:(?:is|was|are|were|of|at|remains?|today|still|now)\ )*
    (?:[<>=~-]?\ ?\d(?!\+|/[2-4]\b)
    |(?:low|high|normal|elevated|within|stable|pending|negative|positive|up|down)\b))""",
    re.IGNORECASE | re.VERBOSE,
)
_NEITHER_AFTER = re.compile(
    r"""[ -](?:intake|diet|restrict|cuff|content|free\b|drinks|beverages|consumption|bearing
    |machine)""",
    re.IGNORECASE | re.VERBOSE,
)
_TESTED_FOR_AFTER = re.compile(rf"\s{LEXICON.pattern('testing')}s?\b", re.IGNORECASE)
_TREATMENT = re.compile(
    rf"""(?:\w+(?:ectom|otom|ostom|plast|scop|graph|pex|orrhaph|therap|trips)(?:y|ie)
    | \w*(?:centesi|dialysi|desi|pheresi)s | \w{{4,}}ogram | anti[a-z]+(?:ic|ive|ant|al)
    | {LEXICON.pattern("treatment")})s?""",
    re.VERBOSE,
)
_PREPOSITION = re.compile(r" (?:of|for|with|to|in|by|from|after|on) ")
_BARRIER = re.compile(
    rf"\b{LEXICON.pattern('barrier')}-$|\b{LEXICON.pattern('title')}\.? $", re.IGNORECASE
)
_PART = re.compile(rf"{LEXICON.pattern('part')}\s+of\s", re.IGNORECASE)
_HEALTHY_SKIN = re.compile(r"warm(?:,| and)? dry|dry,? (?:and )?intact", re.IGNORECASE)
_WEAK = re.compile(
    r"\b(?:[0-4][+-]?/5|decreas|reduc|diminish|loss|los[et]|poor|weak)", re.IGNORECASE
)
_NEAR = 24
# Of these words in a sentence, the nearest one before the substance tells.
_BEFORE = re.compile(
    r"""\b(?:(?P<drug>tak(?:e|es|ing|en)|took|start\w*|continu\w+|stop\w*|discontinu\w+|hold|held
    |giv(?:e|en|ing)|gave|receiv\w+|prescri\w+|refill\w*|replet\w+|supplement\w*|medications?|meds
    |(?:is|was|on)\ (?:on|oral|iv)|on(?=\ $)|of(?<=mg\ of)|treated\ with|allerg\w+)
    |(?P<test>(?:re)?check\w*|monitor\w*|measur\w+|repeat|labs?|laboratory|serum|blood|urine|panel
    |levels?|low|high|normal|elevated|results?))\b""",
    re.IGNORECASE | re.VERBOSE,
)


def substance_role(before: str, written: str, after: str) -> str | None:
    """ "drug", "test", "other" as in "sodium intake", or None where the sentence does not tell."""
    # "Pulses" are felt, and only a "pulse" is counted.
    if _NEITHER_AFTER.match(after) or written.lower() == "pulses":
        return "other"
    if _GIVEN_AFTER.match(after):
        return "drug"
    if _MEASURED_AFTER.match(after):
        return "test"
    return next((match.lastgroup for match in reversed([*_BEFORE.finditer(before)])), None)


def is_no_problem(text: str, start: int, end: int) -> bool:
    """Whether a problem's name only names a test, as in "Lyme serology", or a normal finding."""
    written, around = text[start:end].lower(), (max(0, start - _NEAR), end + _NEAR)
    if written.endswith("dry") and _HEALTHY_SKIN.search(text, *around):
        return True
    if "strength" in written and not _WEAK.search(text, *around):
        return True
    return bool(_TESTED_FOR_AFTER.match(text, end))


def is_treatment_word(word: str) -> bool:
    """Whether a word names a procedure, a device or a class of drugs."""
    return len(word) < 40 and _TREATMENT.fullmatch(word) is not None


def names_a_treatment(key: str) -> bool:
    """By its head: "hernia repair" and "repair of hernia" do, and "catheter infection" does not."""
    return is_treatment_word(_PREPOSITION.split(key)[0].rpartition(" ")[2])


def follows_a_barrier(text: str, start: int, end: int) -> bool:
    """As in "non-anemic" and "Dr. Brady"."""
    if not (before := _BARRIER.search(text, max(0, start - _NEAR), start)):
        return False
    return before[0].endswith("-") or (text[start:end].istitle() and before[0].istitle())


def names_a_part(text: str) -> bool:
    """As "back of the knee" does, which is no "back knee"."""
    return bool(_PART.match(text))
