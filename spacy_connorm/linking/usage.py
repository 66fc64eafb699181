"""How clinicians word each concept: a shipped table of counts, for the clinical types.

It holds standard names and no IDs, so it serves any terminology under the `clinical` preset.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from ..index.records import Answer
from ..io.files import read_lines
from ..lang import LanguageRules
from ..matching.candidates import Query
from ..matching.spotting.types import clinical_conventions
from ..ranking.mixing import mix
from ..ranking.verdict import Option, Verdict
from ..terminology import NameKind
from ..terminology.presets import DRUG
from .linker import Linker

TABLE = "usage.tsv"
COLUMNS = ("wording", "type", "name", "notes", "needs_note")
# As how many notes the verdict on a mention's words counts, and as how many more if it is sure.
_PRIOR_NOTES, _SURE_NOTES = 0.3, 1.0


class UsedSense(NamedTuple):
    """What a wording meant in some notes. One that `needs_note` says nothing of a lone term."""

    type: str
    name: str
    notes: int
    needs_note: bool


class Usage(NamedTuple):
    """In how many notes a wording meant each answer, and in how many something else."""

    counts: Counter[Answer]
    others: int = 0

    def without(self, answers: Collection[Answer]) -> "Usage":
        """As if a note that gave it these answers had not been counted."""
        return self._replace(counts=self.counts - Counter(answers))


NO_USAGE = Usage(Counter())


@cache
def _senses(rules: LanguageRules) -> dict[str, list[UsedSense]]:
    senses, path = defaultdict(list), rules.table(TABLE)
    for line in list(read_lines(path))[1:] if path else ():
        wording, kind, name, notes, needs_note = line.split("\t")
        senses[_stems(wording, rules)].append(
            UsedSense(kind, name, int(notes), int(needs_note) > 0)
        )
    return dict(senses)


def _stems(key: str, rules: LanguageRules) -> str:
    return " ".join(rules.stems(key))


def is_in_use(key: str, rules: LanguageRules) -> bool:
    return _stems(key, rules) in _senses(rules)


def only_name(key: str, kind: str, rules: LanguageRules) -> str | None:
    """The standard name of a wording that has always meant one thing of this type."""
    senses = [own for own in _senses(rules).get(_stems(key, rules), ()) if own.type == kind]
    return senses[0].name if len(senses) == 1 else None


def usage_of(linker: Linker, query: Query, is_in_note: bool) -> Usage:
    """What the table knows of a mention's words, in this terminology."""
    counts, others = Counter[Answer](), 0
    senses = _senses(query.rules).get(" ".join(query.stems))
    if not senses or not (conventions := clinical_conventions(query.dictionary)):
        return NO_USAGE
    named = [name for name in query.own_names if name.answer and not name.kind.is_loose]
    # The labels give a brand's ingredient, where a terminology may have the brand itself.
    is_a_drug = any(conventions.clinical_type(name.answer[0]) == DRUG for name in named)
    for kind, name, notes, needs_note in senses:
        if query.types is not None and kind not in query.types:
            continue
        answers = [] if needs_note and not is_in_note else _answers(linker, query, name, kind)
        if kind == DRUG and is_a_drug:
            answers = [a for a in answers if any(a == linker.as_linked(n.answer) for n in named)]
        counts.update(dict.fromkeys(answers, notes))
        others += notes * (not answers)
    return Usage(counts, others)


def _answers(linker: Linker, query: Query, name: str, kind: str) -> list[Answer]:
    """The concepts of a type that have a standard name, or else the parts of "a + b"."""
    conventions = clinical_conventions(query.dictionary)
    assert conventions
    names = [
        own
        for own in query.named(name)
        if own.kind < NameKind.TRAINING and conventions.clinical_type(own.answer[0]) == kind
    ]
    if names:
        closest = min(own.kind for own in names)
        return list({linker.as_linked(own.answer): 0 for own in names if own.kind == closest})
    parts = [_answers(linker, query, part, kind) for part in name.split(" + ") if part != name]
    return [tuple(sorted({c for part in parts for c in part[0]}))] if parts and all(parts) else []


def is_the_users(linker: Linker, query: Query) -> bool:
    """Whether the user has said what these words mean, so that no shipped table may."""
    text = query.mention.text
    return (
        any(name.kind >= NameKind.TRAINING for name in query.own_names)
        or tuple(query.stems) in linker.edited_names
        or any(map(linker.shorthand.has_own_senses, {text, *text.split()}))
    )


def with_usage(query: Query, verdict: Verdict, usage: Usage) -> Verdict:
    """The counts, smoothed by the verdict, which also stands for the senses that are unknown."""
    if not (total := usage.counts.total()):
        return verdict
    listed = {option.answer: option for option in verdict.options}
    options = [
        listed.get(answer, Option(answer, 0.0, query.mention.text, "usage"))._replace(
            probability=count / total
        )
        for answer, count in usage.counts.most_common()
    ]
    best = verdict.answer(0.5)
    sureness = best[1] * bool(best[0])
    weights = [total, usage.others + _PRIOR_NOTES + _SURE_NOTES * sureness]
    return mix([Verdict(options, 0.0), verdict], weights)
