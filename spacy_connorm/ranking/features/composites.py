"""Adds a candidate of several concepts to the list of a mention whose parts link one by one."""

import math
from collections.abc import Mapping, Sequence

from ...matching.candidates import Candidate, CandidateList, Name
from ...mentions.coordination import Split
from ...terminology import NameKind
from ..verdict import Option, Verdict

# "Breast" may be a concept too, yet "breast and ovarian cancer" means breast cancer.
_GAIN_PER_SHARED_WORD = 0.1
_LOWEST_PROBABILITY = 0.01
_SURE = 0.85


def add_composite(
    item: CandidateList, found: Sequence[Split], parts: Mapping[str, Verdict]
) -> None:
    """Add the best of a mention's splits, given the verdicts on their parts."""
    best = {part: _best_concept(verdict) for part, verdict in parts.items()}
    rules = item.query.rules
    # A part that is no concept here, such as a procedure among diseases, is left out.
    needed = {s: [p for p in s.parts if not rules.names_a_treatment(rules.fold(p))] for s in found}
    linked = [
        (split, options)
        for split in found
        if all(map(best.get, needed[split])) and (options := _options(split, best))
    ]
    if linked:
        _add(item, max(linked, key=lambda pair: _merit(*pair))[1])


def _best_concept(verdict: Verdict) -> Option | None:
    single = (option for option in verdict.options if len(option.answer) == 1)
    return next((option for option in single if option.probability >= _LOWEST_PROBABILITY), None)


def _options(split: Split, best: dict[str, Option | None]) -> list[Option]:
    return [option for part in split.parts if (option := best[part])]


def _merit(split: Split, options: list[Option]) -> float:
    log_probability = sum(math.log(option.probability) for option in options)
    return log_probability + _GAIN_PER_SHARED_WORD * split.shared


def _add(item: CandidateList, options: list[Option]) -> None:
    order = tuple(dict.fromkeys(option.answer[0] for option in options))
    answer = tuple(sorted(order))
    probabilities = [option.probability for option in options]
    listed = next((c for c in item.candidates if c.answer == answer), None)
    if len(answer) == 1 and listed:
        listed.evidence["parts_agree"] = min(probabilities)
        return
    evidence = {
        "split": 1.0,
        "split_log_probability": sum(map(math.log, probabilities)) / len(options),
        "split_weakest": min(probabilities),
        "split_seen": listed is not None,
    }
    matched = " + ".join(dict.fromkeys(option.matched for option in options))
    name = Name(matched, item.query.mention.key, answer, NameKind.SYNONYM)
    # Where every part is sure, one of them alone would leave out what the text says.
    is_sure = min(probabilities) > _SURE
    halves = {(concept,) for concept in answer} if is_sure else set()
    others = [c for c in item.candidates if c is not listed and c.answer not in halves]
    joined = Candidate(answer, "composite", [name], evidence, order=order, is_whole=is_sure)
    item.candidates = [*others, joined]
