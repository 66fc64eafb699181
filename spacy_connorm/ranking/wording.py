"""A word-by-word comparison of a mention with names, which gives rare words more weight."""

from functools import lru_cache
from os.path import commonprefix

from rapidfuzz import fuzz

from ..candidates import Candidate, CandidateList, Name
from ..candidates.respelling import is_slip
from ..terminology import NameKind
from ..terminology.arrays import hash_string
from ..terminology.folding import content_stems, is_code

Features = dict[str, float]

_NAMES_FOR_COVERAGE = 40
_ONE_EDIT = 0.9
_SAME_ROOT = 0.7
_BEST_SUBSTITUTE = 0.85
# Words that differ only in these have one meaning: "sclerotic" and "sclerosis" (stem "sclerose").
_ENDING_LIST = (
    "a e y ia ic al ar ed is on um us se cy ce t nt ing ion ism ity ous tic ial ical ation ary"
)
_ENDINGS = frozenset(["", *_ENDING_LIST.split()])


class Wording:
    def __init__(self, item: CandidateList) -> None:
        self.query = query = item.query
        self.words = _words(query.mention.key)
        names = [name for candidate in item.candidates for name in candidate.names]
        vocabulary = list({word for name in names for word in _words(name.key)}.union(self.words))
        self._weights = dict(
            zip(vocabulary, query.dictionary.word_weights(vocabulary), strict=True)
        )
        substitutes = [query.dictionary.substitutes(word) for word in self.words]
        # For each of the names' words, how well it matches each of the mention's.
        self._matches = {
            theirs: [
                max(_word_match(ours, theirs), _BEST_SUBSTITUTE * others.get(hashed, 0.0))
                for ours, others in zip(self.words, substitutes, strict=True)
            ]
            for theirs, hashed in zip(vocabulary, map(hash_string, vocabulary), strict=True)
        }

    def features(self, candidate: Candidate) -> Features:
        by_name = map(self._name_features, candidate.names)
        features = max(by_name, key=lambda row: row["word_overlap"], default={})
        if candidate.answer:
            names = self.query.names_of(candidate.answer)[:_NAMES_FOR_COVERAGE]
            known = {word for name in names for word in _words(name.key)}
            covered = self._share(self.words, [word in known for word in self.words])
            features["covered_by_any_name"] = covered
        return features

    def _name_features(self, name: Name) -> Features:
        key, words = self.query.mention.key, _words(name.key)
        table = [self._matches[word] for word in words]
        ours, theirs = [max(column) for column in zip(*table, strict=True)], list(map(max, table))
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
            "missing_code": any(map(is_code, missing)),
            "extra_code": any(map(is_code, extra)),
            "misspelt": _ONE_EDIT in ours and not missing,
            # "hypotension" for "hypertension": close in spelling, yet no slip of the pen.
            "look_alike": any(fuzz.ratio(a, b) >= 75 for a in missing for b in extra),
            "same_letters": key.replace(" ", "") == name.key.replace(" ", ""),
            "edit_similarity": fuzz.token_sort_ratio(key, name.key) / 100,
            "preferred_name": name.kind == NameKind.PREFERRED,
            "training_name": name.kind == NameKind.TRAINING,
        }

    def _share(self, words: tuple[str, ...], matches: list[float] | list[bool]) -> float:
        weights = [self._weights[word] for word in words]
        return sum(w * match for w, match in zip(weights, matches, strict=True)) / sum(weights)


@lru_cache(maxsize=100_000)
def _words(key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(content_stems(key))) or (key,)


@lru_cache(maxsize=200_000)
def _word_match(first: str, second: str) -> float:
    if first == second:
        return 1.0
    if min(len(first), len(second)) < 5 or first[0].isdigit():
        return 0.0
    if is_slip(first, second):
        return _ONE_EDIT
    root = len(commonprefix([first, second]))
    for length in range(root, max(3, root - 3), -1):
        if first[length:] in _ENDINGS and second[length:] in _ENDINGS:
            return _SAME_ROOT
    return 0.0
