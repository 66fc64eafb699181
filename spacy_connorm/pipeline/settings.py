"""A mention's sentence and cues, for terminologies whose codes depend on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..context import Assessor, Cues, Target, read_cues
from ..lang import LanguageRules, language_rules
from ..matching.mentions import Mention
from ..terminology.conventions.coding import Setting
from ..text.sections import shipped_headings

_REACH = 200


def assessor_of(nlp: Language) -> Assessor:
    """The assertion component's, which may have the user's cues, or else the shipped one."""
    for name, component in nlp.components:
        if nlp.get_pipe_meta(name).factory == "concept_assertion":
            return cast(Any, component).assessor
    return _shipped_assessor(language_rules(nlp.lang or "xx"))


@cache
def _shipped_assessor(rules: LanguageRules) -> Assessor:
    paths = map(rules.table, ("scope_words.tsv", "cues.tsv"))
    grammar, cues = (read_cues(path) if path else [] for path in paths)
    return Assessor(Cues(grammar, [cues]), shipped_headings(rules.table("headings.tsv")))


def with_settings(
    doc: Doc, spans: Sequence[Span], mentions: Sequence[Mention], assessor: Assessor
) -> list[Mention]:
    text = doc.text
    targets = [Target(s.start_char, s.end_char) for s in spans]
    placed = []
    for mention, target, found in zip(
        mentions, targets, assessor.assess(text, targets), strict=True
    ):
        cues: dict[str, str] = {}
        for kind, start, end in found.cues:
            cues[kind] = f"{cues.get(kind, '')} {text[start:end]}".strip()
        first, last = found.sentence
        before = text[max(first, target.start - _REACH) : target.start]
        after = text[target.end : min(last, target.end + _REACH)]
        setting = Setting(mention.text, before, after, tuple(cues.items()))
        placed.append(replace(mention, setting=setting))
    return placed
