"""What the decision knows about each candidate: the stages' evidence, and a word-by-word view."""

import math
from functools import lru_cache
from os.path import commonprefix

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from ..candidates import Candidate, CandidateList, Name
from ..terminology import NameKind
from ..terminology.folding import stems

Features = dict[str, float]

_COSINES = ("tokens", "trigrams")
_NAMES_FOR_COVERAGE = 40
_ONE_EDIT = 0.9
# Words that differ only in these have one meaning: "sclerotic" and "sclerosis" (stem "sclerose").
_ENDING_LIST = (
    "a e y ia ic al ar ed is on um us se cy ce t nt ing ion ism ity ous tic ial ical ation"
)
_ENDINGS = frozenset(["", *_ENDING_LIST.split()])


def list_features(item: CandidateList) -> list[Features]:
    """One row for each candidate, and a last one for "none of these"."""
    if item.settled:
        evidence = item.candidates[0].evidence
        is_short = len(item.query.mention.key) <= 4
        settled = {f"settled_{name}": value for name, value in evidence.items()}
        return [{**settled, "settled": 1.0, "settled_short": is_short}, {}]
    comparison = _Comparison(item)
    # A stage that did not list a candidate scored it no higher than the last one that it did.
    floors = {
        measure: min(
            (c.evidence[measure] for c in item.candidates if measure in c.evidence), default=0
        )
        for measure in _COSINES
    }
    rows = [floors | c.evidence | comparison.features(c) for c in item.candidates]
    for row in rows:
        if "encoder" in row:
            row["encoder_high"] = max(0.0, row["encoder"]) ** 4
            # An encoder makes little of a misspelt word, so its doubt says little there.
            is_typo = row.get("misspelt", 0) * row.get("same_words", 0)
            row["encoder_doubt_of_typo"] = is_typo * (1 - row["encoder"])
    words = len(comparison.words)
    none = {
        "none": 1.0,
        "none_one_word": words == 1,
        "none_log_words": math.log(max(1, words)),
        "none_short": len(item.query.mention.key) <= 4,
    }
    return [*rows, none]


class _Comparison:
    """Compares one mention with names, giving rare words more weight."""

    def __init__(self, item: CandidateList) -> None:
        self.query = item.query
        self.words = list(dict.fromkeys(stems(item.query.mention.key)))
        names = [name for candidate in item.candidates for name in candidate.names]
        vocabulary = list({word for name in names for word in stems(name.key)}.union(self.words))
        weights = item.query.dictionary.word_weights(vocabulary)
        self.weights = dict(zip(vocabulary, weights, strict=True))

    def features(self, candidate: Candidate) -> Features:
        answer = candidate.answer
        by_name = map(self._name_features, candidate.names)
        features = max(by_name, key=lambda row: row["word_overlap"], default={})
        if not answer:
            return features | {"cui_less": 1.0}
        names = self.query.names_of(answer)
        known = {word for name in names[:_NAMES_FOR_COVERAGE] for word in stems(name.key)}
        count = min(map(self.query.concept_count, answer))
        return features | {
            "covered_by_any_name": self._share(self.words, [w in known for w in self.words]),
            "log_names": math.log1p(len(names)) / 3,
            "log_concept_count": math.log1p(count) / 3,
            "seen_concept": count > 0,
            "composite": len(answer) > 1,
        }

    def _name_features(self, name: Name) -> Features:
        key = self.query.mention.key
        words = list(dict.fromkeys(stems(name.key))) or [""]
        table = [[_word_match(ours, theirs) for theirs in words] for ours in self.words]
        ours, theirs = [max(row) for row in table], [max(c) for c in zip(*table, strict=True)]
        covered, explained = self._share(self.words, ours), self._share(words, theirs)
        missing = [word for word, match in zip(self.words, ours, strict=True) if not match]
        extra = [word for word, match in zip(words, theirs, strict=True) if not match]
        return {
            "word_overlap": 2 * covered * explained / (covered + explained or 1),
            "mention_covered": covered,
            "name_explained": explained,
            "no_word_missing": not missing,
            "no_word_extra": not extra,
            "same_words": not missing and not extra,
            "no_word_shared": not covered,
            "head_covered": ours[-1],
            "missing_code": any(map(_is_code, missing)),
            "extra_code": any(map(_is_code, extra)),
            "misspelt": _ONE_EDIT in ours and not missing,
            # "hypotension" for "hypertension": close in spelling, yet no slip of the pen.
            "look_alike": any(fuzz.ratio(a, b) >= 75 for a in missing for b in extra),
            "same_letters": key.replace(" ", "") == name.key.replace(" ", ""),
            "edit_similarity": fuzz.token_sort_ratio(key, name.key) / 100,
            "preferred_name": name.kind == NameKind.PREFERRED,
            "training_name": name.kind == NameKind.TRAINING,
        }

    def _share(self, words: list[str], matches: list[float] | list[bool]) -> float:
        weights = [self.weights.get(word, 1.0) for word in words]
        return sum(w * match for w, match in zip(weights, matches, strict=True)) / sum(weights)


def _is_code(word: str) -> bool:
    """Numbers, single letters and signs, which tell subtypes apart."""
    return len(word) == 1 or word[:1].isdigit()


@lru_cache(maxsize=200_000)
def _word_match(first: str, second: str) -> float:
    if first == second:
        return 1.0
    shorter, longer = sorted((len(first), len(second)))
    if shorter < 5 or first[0].isdigit():
        return 0.0
    if OSA.distance(first, second, score_cutoff=1) <= 1:
        return _ONE_EDIT
    root = len(commonprefix([first, second]))
    for length in range(root, max(3, root - 3), -1):
        if first[length:] in _ENDINGS and second[length:] in _ENDINGS:
            return 0.7
    return 0.0
