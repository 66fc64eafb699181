from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..matching.candidates import Answer, Candidate

_SETTLED = 0.85


class Option(NamedTuple):
    """A candidate with its probability."""

    answer: Answer
    probability: float
    matched: str
    source: str
    order: Answer = ()

    @classmethod
    def of(cls, candidate: Candidate, probability: float) -> "Option":
        matched = candidate.names[0].text if candidate.names else ""
        fields = candidate.answer, probability, matched, candidate.source, candidate.order
        return tuple.__new__(cls, fields)


class Verdict(NamedTuple):
    """A decision's options, best first, and the probability that the mention has no concept.

    unlisted: The probability that no option is right, where the decision knows it.
    is_ambiguous: Whether the words around the mention could change this.
    is_whole: Whether the best option accounts for every word of the mention, and adds none.
    is_expanded: Whether it is on the senses of shorthand, not on the mention's own words.
    is_coded: Whether a code set's rules have made it, which the ranker may not undo.
    """

    options: Sequence[Option]
    cui_less: float
    unlisted: float = 0.0
    is_ambiguous: bool = False
    is_whole: bool = False
    is_expanded: bool = False
    is_coded: bool = False

    @property
    def is_settled(self) -> bool:
        """Whether it has one option, which is too likely for other mentions to overturn."""
        return len(self.options) == 1 and self.options[0].probability >= _SETTLED

    def answer(self, threshold: float, always_link: bool = False) -> tuple[Answer, float]:
        """The best option, unless it is below the threshold or less likely than CUI-less."""
        options = [option for option in self.options if option.answer or not always_link]
        lowest = max(threshold, 0.0 if always_link or not self.unlisted else self.cui_less)
        if options and options[0].answer and options[0].probability >= lowest:
            return options[0].order or options[0].answer, options[0].probability
        return (), self.cui_less

    def revised(self, options: Sequence[Option], unlisted: float) -> "Verdict":
        """With other probabilities. The same share of `unlisted` is CUI-less."""
        share = (self.cui_less - listed_cui_less(self.options)) / max(self.unlisted, 1e-12)
        cui_less = listed_cui_less(options) + min(1.0, share) * unlisted
        return Verdict(options, cui_less, unlisted, is_coded=self.is_coded)

    def probability_of(self, answer: Answer) -> float:
        if not answer:
            return self.cui_less
        return sum(option.probability for option in self.options if option.answer == answer)

    def is_right(self, gold: Answer, threshold: float) -> bool:
        return tuple(sorted(self.answer(threshold)[0])) == gold


def likeliest_first(options: Iterable[Option]) -> list[Option]:
    """The options by probability. It is rounded, so that its last digits break no tie."""
    return sorted(options, key=lambda option: -round(option.probability, 5))


def listed_cui_less(options: Sequence[Option]) -> float:
    return sum(option.probability for option in options if not option.answer)
