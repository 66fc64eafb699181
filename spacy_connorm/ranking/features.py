"""What the decision knows about each candidate: the stages' evidence, its words and its family."""

import math

from ..candidates import Candidate, CandidateList
from .wording import Features, Wording

_COSINES = ("tokens", "trigrams")
_SHORT_KEY = 4


def list_features(item: CandidateList) -> list[Features]:
    """One row for each candidate, and a last one for "none of these"."""
    is_short = len(item.query.mention.key) <= _SHORT_KEY
    just_above = item.query.dictionary.terminology.just_above
    if item.settled:
        [candidate] = item.candidates
        return [_prefixed("settled", {**_exact_features(item, candidate), "short": is_short}), {}]
    if item.closed:
        above = {row for c in item.candidates for one in c.answer for row in just_above(one)}
        rivals = [
            _prefixed("rival", {**_exact_features(item, c), "is_above": bool(above & {*c.answer})})
            for c in item.candidates
        ]
        return [
            *rivals,
            {"rival_none_short": is_short, "rival_none_log_rivals": math.log(len(rivals))},
        ]
    wording = Wording(item)
    # A stage that did not list a candidate scored it no higher than the last one that it did.
    floors = {
        measure: min(
            (c.evidence[measure] for c in item.candidates if measure in c.evidence), default=0
        )
        for measure in _COSINES
    }
    rows = [
        dict(c.evidence)
        if "split" in c.evidence
        else floors | c.evidence | wording.features(c) | _concept_features(item, c)
        for c in item.candidates
    ]
    _add_encoder_features(rows)
    _add_family_features(item, rows)
    words = len(wording.words)
    none = {
        "none": 1.0,
        "none_one_word": words == 1,
        "none_log_words": math.log(max(1, words)),
        "none_short": is_short,
    }
    return [*rows, none]


def _prefixed(prefix: str, features: Features) -> Features:
    return {prefix: 1.0, **{f"{prefix}_{name}": value for name, value in features.items()}}


def _exact_features(item: CandidateList, candidate: Candidate) -> Features:
    words = {"log_words": math.log(len(item.query.mention.key.split()))}
    return candidate.evidence | _concept_features(item, candidate) | words


def _concept_features(item: CandidateList, candidate: Candidate) -> Features:
    query, answer = item.query, candidate.answer
    if not answer:
        return {"cui_less": 1.0}
    count = min(map(query.concept_count, answer))
    children = query.dictionary.terminology.concept_children[answer[0]]
    return {
        "log_names": math.log1p(len(query.names_of(answer))) / 3,
        "log_concept_count": math.log1p(count) / 3,
        "seen_concept": count > 0,
        "composite": len(answer) > 1,
        "log_children": math.log1p(len(children)) / 3,
    }


def _add_encoder_features(rows: list[Features]) -> None:
    for row in rows:
        if "encoder" in row:
            row["encoder_high"] = max(0.0, row["encoder"]) ** 4
            # An encoder makes little of a misspelt word, so its doubt says little there.
            is_typo = row.get("misspelt", 0) * row.get("same_words", 0)
            row["encoder_doubt_of_typo"] = is_typo * (1 - row["encoder"])


def _add_family_features(item: CandidateList, rows: list[Features]) -> None:
    """A concept that claims more than the mention speaks for its parent, and against itself."""
    terminology = item.query.dictionary.terminology
    by_concept = {
        candidate.answer[0]: row
        for candidate, row in zip(item.candidates, rows, strict=True)
        if len(candidate.answer) == 1 and "word_overlap" in row
    }
    for concept, row in by_concept.items():
        for above in (by_concept[c] for c in terminology.just_above(concept) if c in by_concept):
            above["best_child"] = max(row["word_overlap"], above.get("best_child", 0.0))
            if above["no_word_extra"]:
                gain = row["mention_covered"] - above["mention_covered"]
                if not row["no_word_extra"]:
                    row["child_adds_claim"] = 1.0
                elif gain > 0:
                    above["child_is_exacter"] = 1.0
