"""Mentions that are a code, or end in one: "HP:0001250", "C0036572", "Asthma (J45)"."""

import re

from ..matching.candidates import Query
from ..ranking.verdict import Option, Verdict
from ..terminology import Terminology
from ..text.shorthand import Shorthand, table_key

# Hand-set.
_OF_A_CODE = 0.99
_CODE = r"(?=\S*\d)[A-Za-z\d][\w:.+-]{2,40}"
_WITH_CODE = re.compile(rf"(?P<bare>{_CODE})|.+[(\[](?P<added>{_CODE})[)\]]")
# Another terminology's code needs its prefix or a telling shape, as "140" and "CD34" have not.
_TELLING_XREF = re.compile(r"[A-Z]\w+:.+|[A-Z]\d\d(?:\.\w+)?|[A-Z]?\d{6,}")


def with_code(query: Query, verdict: Verdict, shorthand: Shorthand) -> Verdict:
    """A code in brackets only chooses among the concepts that the words before it may mean."""
    match = _WITH_CODE.fullmatch(query.mention.text)
    if not match or query.own_names or table_key(match[0]) in shorthand.table:
        return verdict
    code = match["bare"] or match["added"]
    terminology = query.dictionary.terminology
    answers = [(row,) for row in _concepts(code, terminology) if query.allows((row,))]
    if match["added"]:
        answers = [option.answer for option in verdict.options if option.answer in answers]
    if len(answers) != 1:
        return verdict
    return Verdict([Option(answers[0], _OF_A_CODE, code, "code")], 1 - _OF_A_CODE, 1 - _OF_A_CODE)


def _concepts(code: str, terminology: Terminology) -> list[int]:
    for spelling in (code, code.upper(), code.upper().replace("_", ":")):
        if (row := terminology.row(spelling)) is not None:
            return [row]
    return terminology.with_xref(code) if _TELLING_XREF.fullmatch(code) else []
